#include "offline_watch.h"

#include "pmustatd/host/softirqs.h"

void offline_watch_release(struct offline_watch *watch)
{
    free(watch->text);
    *watch = (struct offline_watch){ 0 };
}

static void mark(struct offline_watch *watch)
{
    if (watch->text && softirqs_sum(watch->text, watch->size, &watch->cpus, &watch->n_softirqs) == 0)
        watch->marked_ns = kernel_now_ns();
}

void offline_watch_start(struct offline_watch *watch, const struct counting *counting)
{
    struct cpulist present, possible;

    offline_watch_release(watch);
    if (topology_present(&present) < 0)
        return;
    watch->cpus = selection_choose(counting->config, &counting->topology, present);
    cpulist_subtract(&watch->cpus, &counting->topology.online);
    if (cpulist_size(&watch->cpus) == 0 || topology_possible(&possible) < 0)
        return;
    watch->size = (cpulist_size(&possible) + 2) * SOFTIRQS_BYTES_PER_CPU;
    watch->text = malloc(watch->size);
    mark(watch);
}

static bool depends_on_cpus(const struct scope *scope, const struct metric *metric)
{
    FOREACH(counter, metric->counters.items, metric->counters.n) {
        if (scope->counters[*counter].from && scope->counters[*counter].from->type)
            return true;
    }
    return scope->type;
}

bool offline_watch_check(struct offline_watch *watch, struct counting *counting)
{
    const uint64_t n_before = watch->n_softirqs, before_ns = watch->marked_ns;

    mark(watch);
    if (!before_ns || watch->n_softirqs == n_before)
        return false;
    const struct gap gap = { before_ns, watch->marked_ns };
    FOREACH(columns, counting->columns, counting->binding->n_scopes) {
        for (size_t i = 0; i < columns->scope->n_metrics; i++) {
            if (depends_on_cpus(columns->scope, &columns->scope->metrics[i]))
                gap_extend(&columns->gaps[i], gap);
        }
        gap_extend(&columns->unwatched, gap);
    }
    return true;
}
