/* The metric families that presets fill, and the names that users' metrics cannot have. */
#include <string.h>

#include "reader.h"

#define PREFIX "pmu_"

static const struct metric_family flops_per_second = {
    .name = "pmu_flops_per_second",
    .help = "Floating-point operations per second, over the window.",
    .type = METRIC_GAUGE,
};

static const struct metric_family topdown_ratio = {
    .name = "pmu_topdown_ratio",
    .help = "Share of the pipeline slots in each top-down category, over the window.",
    .type = METRIC_GAUGE,
};

static const struct {
    const char *preset;
    struct metric_family family;
} builtins[] = {
    { "ipc", { "pmu_instructions_total", "Instructions retired.", .type = METRIC_COUNTER } },
    { "ipc", { "pmu_cycles_total", "Core clock cycles while not halted.", .type = METRIC_COUNTER } },
    { "ipc",
      { "pmu_instructions_per_cycle", "Instructions retired per cycle, over the window.", METRIC_GAUGE,
        .headline = true } },
    { "flops",
      { "pmu_flops_total", "Floating-point operations. A fused multiply-add counts as two.", METRIC_COUNTER,
        .headline = true, COMPANION_RATE, &flops_per_second } },
    { "topdown",
      { "pmu_slots_total", "Pipeline slots: chances to start one micro-operation.",
        .type = METRIC_COUNTER } },
    { "topdown",
      { "pmu_topdown_slots_total", "Pipeline slots in each top-down category.", METRIC_COUNTER,
        .headline = true, COMPANION_SHARE, &topdown_ratio } },
    { "topdown2",
      { "pmu_topdown_level2_slots_total", "Pipeline slots in each level-2 top-down category.", METRIC_COUNTER,
        .headline = true } },
    { "topdown_tree",
      { "pmu_topdown_node_ratio",
        "A node of the vendor's top-down tree, over the window. Compare siblings only.",
        .type = METRIC_GAUGE } },
    { "topdown_tree",
      { "pmu_bottleneck_info",
        "The deepest node of the top-down tree that is over its threshold, and the path to it.",
        .type = METRIC_GAUGE } },
    { "cache",
      { "pmu_cache_miss_ratio", "Cache misses per cache reference, over the window.", METRIC_GAUGE,
        .headline = true } },
    { "cache",
      { "pmu_cache_misses_per_kilo_instruction", "Cache misses per 1000 instructions, over the window.",
        .type = METRIC_GAUGE } },
    { "branch",
      { "pmu_branch_miss_ratio", "Mispredictions per branch, over the window.", METRIC_GAUGE,
        .headline = true } },
    { "branch",
      { "pmu_branch_misses_per_kilo_instruction",
        "Mispredicted branches per 1000 instructions, over the window.", .type = METRIC_GAUGE } },
    { "frequency",
      { "pmu_frequency_hertz", "The clock while not halted, over the window.", METRIC_GAUGE,
        .headline = true } },
    { "frequency",
      { "pmu_busy_ratio", "Share of the window in which the CPU was not halted.", METRIC_GAUGE,
        .holds_when_idle = true } },
    { "power",
      { "pmu_energy_joules_total", "Energy used by each power domain. Domains can overlap.", METRIC_COUNTER,
        .headline = true } },
    { "memory",
      { "pmu_memory_bytes_total", "Bytes that the memory controllers moved.", METRIC_COUNTER,
        .headline = true } },
};

/* Served by count/ itself. */
static const char *const engine_families[] = {
    "pmu_events_total",
    "pmu_event_available",
    "pmu_group_running_seconds_total",
    "pmu_estimate_error_ratio",
    "pmu_metric_available",
    "pmu_metric_unavailable_seconds_total",
    "pmu_core_type_metric_available",
    "pmu_metric_omitted_event_info",
    "pmu_rejected_readings_total",
    "pmu_cpu_info",
};

const struct metric_family *builtin_family(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(builtins); i++) {
        if (strcmp(builtins[i].family.name + strlen(PREFIX), name) == 0)
            return &builtins[i].family;
    }
    return NULL;
}

/* OpenMetrics calls the family of x_total just x, and keeps x_created for it. */
static size_t stem_length(const char *name)
{
    const char *last = strrchr(name, '_');

    if (last && (strcmp(last, "_total") == 0 || strcmp(last, "_created") == 0))
        return (size_t)(last - name);
    return strlen(name);
}

bool names_collide(const char *a, const char *b)
{
    const size_t a_stem = stem_length(a), b_stem = stem_length(b);

    /* The last two are for the counter x_created, which is served as x_created_total. */
    return (a_stem == b_stem && strncmp(a, b, a_stem) == 0) ||
           (strlen(a) == b_stem && strncmp(a, b, b_stem) == 0) ||
           (strlen(b) == a_stem && strncmp(a, b, a_stem) == 0);
}

static bool collides_with_family(const char *name, const char *family)
{
    return names_collide(name, family + strlen(PREFIX));
}

static const struct config_preset *find_servable_preset(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->n_presets; i++) {
        const struct config_preset *preset = &config->presets[i];

        if ((preset->requested || preset->automatic) && strcmp(preset->name, name) == 0)
            return preset;
    }
    return NULL;
}

/* The two presets of the tree have the same families. */
static bool may_serve(const struct config *config, const char *preset)
{
    return find_servable_preset(config, preset) ||
           (strcmp(preset, "topdown_tree") == 0 && find_servable_preset(config, "bottleneck"));
}

const char *name_owner(const struct config *config, const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(builtins); i++) {
        const struct metric_family *family = &builtins[i].family;

        for (; family && may_serve(config, builtins[i].preset); family = family->companion) {
            if (collides_with_family(name, family->name))
                return family->name;
        }
    }
    for (size_t i = 0; i < ARRAY_LEN(engine_families); i++) {
        if (collides_with_family(name, engine_families[i]))
            return engine_families[i];
    }
    if (strncmp(name, "cgroup_", strlen("cgroup_")) == 0)
        return "pmu_cgroup_* metrics";
    /* These share the `metric` label of pmu_metric_available with users' metrics. */
    if (strncmp(name, "cgroups", strlen("cgroups")) == 0 || find_servable_preset(config, name))
        return "series of that name in pmu_metric_available";
    return NULL;
}
