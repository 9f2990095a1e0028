#include "bind_cgroups.h"

#include <string.h>

static const struct metric_family seconds_family = { "pmu_cgroup_cpu_seconds_total",
                                                     "Time for which the cgroup ran.",
                                                     .type = METRIC_COUNTER };

/* Each is the sum of a preset's family. */
static const struct cgroup_family {
    const char *metric, *preset, *preset_family;
    struct metric_family family;
} families[] = {
    { "cgroups_ipc",
      "ipc",
      "pmu_instructions_total",
      { "pmu_cgroup_instructions_total", "Instructions that the cgroup retired.", .type = METRIC_COUNTER } },
    { "cgroups_ipc",
      "ipc",
      "pmu_cycles_total",
      { "pmu_cgroup_cycles_total", "Core cycles for which the cgroup ran.", .type = METRIC_COUNTER } },
    { "cgroups_flops",
      "flops",
      "pmu_flops_total",
      { "pmu_cgroup_flops_total", "The cgroup's floating-point operations, in all precisions.",
        .type = METRIC_COUNTER } },
};

/* What one count of `counter` adds to the family, whose formulas are weighted sums. `counts` are all 0. */
static double weight_in(const struct metric *preset, const char *family, size_t counter, double *counts)
{
    double weight = 0;

    FOREACH(series, preset->series, preset->n_series) {
        if (strcmp(series->family->name, family) == 0)
            weight += series_response(series, counts, 0, 0, counter, 1);
    }
    return weight;
}

static int add_family(struct binder *binder, struct scope *scope, const struct cgroup_family *wanted)
{
    struct arena *arena = &binder->binding->arena;
    const struct metric *preset = scope_find_metric(binder->cpus, FROM_PRESET, wanted->preset);
    struct metric *metric = binder_metric(binder, scope, FROM_PRESET, wanted->metric);
    struct series series = { &wanted->family, .inputs = ARENA_NEW(arena, struct input, 1), .n_inputs = 1 };
    double *counts = ARENA_NEW(arena, double, binder->cpus->n_counters);

    if (!metric || !series.inputs || !counts)
        return -ENOMEM;
    metric->from = preset;
    metric->reason = preset->reason;
    FOREACH(counter, preset->counters.items, preset->counters.n) {
        struct addend addend = { .weight = weight_in(preset, wanted->preset_family, *counter, counts) };

        if (addend.weight > 0 && (binder_import(binder, scope, binder->cpus, *counter, &addend.counter) < 0 ||
                                  binder_add_addend(binder, &series, 0, addend) < 0))
            return -ENOMEM;
    }
    return metric->reason == REASON_OK ? binder_add_series(binder, scope, metric, &series) : 0;
}

static int add_cpu_time(struct binder *binder, struct scope *scope)
{
    struct metric *metric = binder_metric(binder, scope, FROM_PRESET, "cgroups");
    struct input *input = ARENA_NEW(&binder->binding->arena, struct input, 1);

    if (!metric || !input)
        return -ENOMEM;
    input->kind = INPUT_SECONDS;
    return binder_add_series(binder, scope, metric,
                             &(struct series){ &seconds_family, .inputs = input, .n_inputs = 1 });
}

int bind_cgroups(struct binder *binder, struct scope *scope)
{
    const struct config_cgroups *config = &binder->config->cgroups;
    const struct scope *cpus = binder->cpus;

    *scope = (struct scope){ .width = SCOPE_CPU, .of_cgroups = true, .type = cpus->type };
    scope->anchored = cpus->anchored && (config->ipc || config->flops);
    if (scope->anchored &&
        (binder_import(binder, scope, cpus, cpus->instructions, &scope->instructions) < 0 ||
         binder_import(binder, scope, cpus, cpus->cycles, &scope->cycles) < 0))
        return -ENOMEM;

    int r = add_cpu_time(binder, scope);
    for (size_t i = 0; i < ARRAY_LEN(families) && r == 0; i++) {
        if (strcmp(families[i].preset, "ipc") == 0 ? config->ipc : config->flops)
            r = add_family(binder, scope, &families[i]);
    }
    return r;
}
