#include "bind_cgroups.h"

#include <string.h>

#include "pmustatd/host/cgroup_tally.h"

static const struct metric_family seconds_family = { "pmu_cgroup_cpu_seconds_total",
                                                     "Time for which the cgroup ran.",
                                                     .type = METRIC_COUNTER };
static const struct metric_family vector_family = {
    "pmu_cgroup_vector_flops_total", "The cgroup's floating-point operations in vector instructions.",
    .type = METRIC_COUNTER
};

static struct metric_family *family_for_cgroups(struct arena *arena, const struct metric_family *original)
{
    struct metric_family *family = ARENA_NEW(arena, struct metric_family, 1);
    /* pmu_cgroup_flops_total has no label for the precision. */
    const char *name = strcmp(original->name, "pmu_flops_total") == 0 ? "flops_by_precision_total"
                                                                      : original->name + strlen("pmu_");

    if (!family)
        return NULL;
    *family = *original;
    family->name = arena_printf(arena, "pmu_cgroup_%s", name);
    return family->name ? family : NULL;
}

/* The series of one family share it. */
static const struct metric_family *family_of_copy(struct arena *arena, const struct metric *metric,
                                                  const struct metric_family *original)
{
    for (size_t i = 0; i < metric->n_series; i++) {
        if (metric->from->series[i].family == original)
            return metric->series[i].family;
    }
    struct metric_family *family = family_for_cgroups(arena, original);
    if (family && original->companion &&
        !(family->companion = family_for_cgroups(arena, original->companion)))
        return NULL;
    return family;
}

static int import_addend(struct binder *binder, struct scope *scope, struct series *series, size_t input,
                         struct addend addend)
{
    const int r = binder_import(binder, scope, binder->cpus, addend.counter, &addend.counter);

    return r < 0 ? r : binder_add_addend(binder, series, input, addend);
}

static int copy_series(struct binder *binder, struct scope *scope, struct metric *metric,
                       const struct series *original)
{
    struct arena *arena = &binder->binding->arena;
    struct series series = { family_of_copy(arena, metric, original->family), original->labels,
                             original->formula, ARENA_NEW(arena, struct input, original->n_inputs),
                             .n_inputs = original->n_inputs };

    if (!series.family || !series.inputs)
        return -ENOMEM;
    for (size_t i = 0; i < series.n_inputs; i++) {
        const struct input *input = &original->inputs[i];

        series.inputs[i].kind = input->kind;
        FOREACH(addend, input->addends, input->n_addends) {
            if (import_addend(binder, scope, &series, i, *addend) < 0)
                return -ENOMEM;
        }
    }
    return binder_add_series(binder, scope, metric, &series);
}

/* Only where the events tell vectors from scalars, which they do by the word PACKED. */
static int add_vector_flops(struct binder *binder, struct scope *scope, struct metric *metric)
{
    struct arena *arena = &binder->binding->arena;
    struct series series = { &vector_family, .inputs = ARENA_NEW(arena, struct input, 1), .n_inputs = 1 };
    double *zeros = ARENA_NEW(arena, double, binder->cpus->n_counters);

    if (!series.inputs || !zeros)
        return -ENOMEM;
    FOREACH(counter, metric->from->counters.items, metric->from->counters.n) {
        struct addend addend = { *counter, 0 };

        FOREACH(part, metric->from->series, metric->from->n_series)
            addend.weight += series_response(part, zeros, 0, 0, *counter, 1);
        if (strcasestr(binder->cpus->counters[*counter].name, "PACKED") &&
            import_addend(binder, scope, &series, 0, addend) < 0)
            return -ENOMEM;
    }
    return series.counters.n > 0 ? binder_add_series(binder, scope, metric, &series) : 0;
}

/* NULL if there is no obstacle. */
static const char *obstacle_to(const struct binder *binder, const struct scope *scope,
                               const struct metric *from)
{
    size_t n_counters = scope->n_counters;

    if (!from)
        return "it has an event that is not the core's own";
    FOREACH(counter, from->counters.items, from->counters.n) {
        if (!counter_is_core(&binder->cpus->counters[*counter]))
            return "it has an event that is not the core's own";
        n_counters++;
        FOREACH(known, scope->counters, scope->n_counters)
            n_counters -= known->from_counter == *counter;
    }
    return n_counters > CGROUP_MAX_EVENTS ? "at most 40 events are counted per cgroup" : NULL;
}

static int add_metric(struct binder *binder, struct scope *scope, const char *name)
{
    const struct metric *from = scope_find_metric(binder->cpus, FROM_USER, name);
    const char *own_name = arena_printf(&binder->binding->arena, CGROUP_METRIC_PREFIX "%s", name);
    struct metric *metric =
        own_name ? binder_metric(binder, scope, from ? from->origin : FROM_USER, own_name) : NULL;
    const char *obstacle = obstacle_to(binder, scope, from);
    int r = 0;

    if (!metric)
        return -ENOMEM;
    metric->from = from;
    metric->reason = obstacle ? REASON_UNSUPPORTED_EVENT : from->reason;
    metric->detail = obstacle ? obstacle : from->detail;
    if (metric->reason != REASON_OK)
        return 0;
    for (size_t i = 0; i < from->n_series && r == 0; i++)
        r = copy_series(binder, scope, metric, &from->series[i]);
    return r == 0 && from->origin == FROM_PRESET && strcmp(name, "flops") == 0
               ? add_vector_flops(binder, scope, metric)
               : r;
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
    scope->anchored = cpus->anchored && config->n_metrics > 0;
    if (scope->anchored &&
        (binder_import(binder, scope, cpus, cpus->instructions, &scope->instructions) < 0 ||
         binder_import(binder, scope, cpus, cpus->cycles, &scope->cycles) < 0))
        return -ENOMEM;

    int r = add_cpu_time(binder, scope);
    for (size_t i = 0; i < config->n_metrics && r == 0; i++)
        r = add_metric(binder, scope, config->metrics[i]);
    return r;
}
