#include "bench/baseline.h"

#include <assert.h>
#include <string.h>

#include "pmustatd/plan/plan.h"

static void must(int result)
{
    assert(result >= 0);
}

static void join(struct baseline *baseline, size_t group_index, size_t counter, int cpu)
{
    struct baseline_group *group = &baseline->groups[group_index];

    group->counters[group->n] = counter;
    group->fds[group->n] =
        kernel_event_open(&baseline->scope->counters[counter].event.attr, cpu, group->n ? group->fds[0] : -1);
    must(group->fds[group->n++]);
}

struct baseline *baseline_open(enum baseline_kind kind, const char *config, int cpu)
{
    struct baseline *baseline = calloc(1, sizeof(*baseline));
    CLEANUP(freep) struct plan *plan = NULL;
    struct error err;

    assert(baseline);
    must(config_parse(config, strlen(config), "baseline", &baseline->config, &err));
    must(machine_discover(&baseline->machine, &err));
    must(resolver_new(baseline->machine, baseline->config->catalogs, &baseline->resolver, &err));
    must(binding_new(baseline->config, baseline->resolver, &baseline->binding, &err));
    const struct scope *scope = baseline->scope = baseline->binding->scopes;
    assert(scope->n_counters <= BASELINE_MAX_COUNTERS);
    must(plan_make_by_table(baseline->resolver, scope, &plan));

    baseline->n_groups = baseline->n_turns = kind == BASELINE_FIXED_SLICES ? plan->n_turns : 0;
    for (size_t i = 0; i < scope->n_counters; i++) {
        const bool rotates = baseline->n_turns > 0 && plan->of[i].turn != TURN_ALWAYS;
        join(baseline, rotates ? (size_t)plan->of[i].turn : baseline->n_groups++, i, cpu);
    }
    for (size_t i = baseline->n_turns; i < baseline->n_groups; i++)
        must(kernel_group_enable(baseline->groups[i].fds[0]));
    must(kernel_group_enable(baseline->groups[0].fds[0]));
    baseline->now_ns = kernel_now_ns();
    return baseline;
}

void baseline_close(struct baseline *baseline)
{
    for (struct baseline_group *group = baseline->groups; group < baseline->groups + baseline->n_groups;
         group++) {
        while (group->n > 0)
            kernel_event_close(group->fds[--group->n]);
    }
    binding_free(baseline->binding);
    resolver_free(baseline->resolver);
    machine_free(baseline->machine);
    config_free(baseline->config);
    free(baseline);
}

void baseline_run_window(struct baseline *baseline, uint64_t ns)
{
    for (const uint64_t end_ns = baseline->now_ns + ns; baseline->now_ns < end_ns;) {
        const uint64_t now_ns = kernel_now_ns();

        baseline->now_ns += baseline->config->slice_ns;
        kernel_sleep_ns(baseline->now_ns > now_ns ? baseline->now_ns - now_ns : 0);
        if (baseline->n_turns < 2)
            continue;
        must(kernel_group_disable(baseline->groups[baseline->active].fds[0]));
        baseline->active = (baseline->active + 1) % baseline->n_turns;
        must(kernel_group_enable(baseline->groups[baseline->active].fds[0]));
    }
    for (struct baseline_group *group = baseline->groups; group < baseline->groups + baseline->n_groups;
         group++) {
        struct group_reading reading;

        must(kernel_group_read(group->fds[0], &reading));
        for (size_t i = 0; i < group->n; i++)
            baseline->counts[group->counters[i]] = (double)(reading.values[i] - group->last.values[i]) *
                                                   (double)ns /
                                                   (double)(reading.running_ns - group->last.running_ns);
        group->last = reading;
    }
}
