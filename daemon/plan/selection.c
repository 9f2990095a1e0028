#include "pmustatd/plan/selection.h"

#include <string.h>
#include <sys/param.h>

#include "pmustatd/host/cgroup_tally.h"

struct selector {
    const struct binding *binding;
    const struct topology *topology;
    struct arena *arena;
    struct selection *selection;
    struct cpulist shunned;  /* isolated, and not asked for */
    struct cpulist selected; /* so far */
};

static int select_cpus(struct selector *selector, const struct scope *scope, struct cpulist cpus)
{
    struct selection *selection = selector->selection;
    const struct binding *binding = selector->binding;
    /* Where others hold counters, each event may end up in a group of its own. */
    const size_t n_clocks =
        binding->cgroups ? MIN(binding->cgroups[scope - binding->scopes].n_counters, CGROUP_MAX_GROUPS) : 0;

    if (scope->type->pmu && selector->binding->n_core_types > 1)
        cpulist_intersect(&cpus, &scope->type->pmu->cpus);
    CPULIST_FOREACH(cpu, &cpus) {
        struct source *source = ARENA_APPEND(selector->arena, selection->sources, selection->n_sources);

        if (!source)
            return -ENOMEM;
        *source =
            (struct source){ scope, arena_printf(selector->arena, "CPU %d", cpu), cpu,
                             selector->topology->places[cpu],
                             .openings = ARENA_NEW(selector->arena, struct opening, scope->n_counters) };
        if (!source->name || !source->openings)
            return -ENOMEM;
        for (size_t i = 0; i < scope->n_counters; i++) {
            if (!counter_is_core(&scope->counters[i]))
                source->openings[source->n_openings++] =
                    (struct opening){ i, scope->counters[i].event.attr.type, cpu };
        }
        cpulist_add(&selector->selected, cpu);
        selection->n_cpus++;
        selection->n_fds += scope->n_counters;
        source->n_clocks = n_clocks;
        selection->n_clocks += n_clocks;
    }
    return 0;
}

static struct source *socket_of(struct selector *selector, int cpu)
{
    struct selection *selection = selector->selection;
    const int socket = selector->topology->places[cpu].socket;

    for (size_t i = selection->n_cpus; i < selection->n_sources; i++) {
        if (selection->sources[i].place.socket == socket)
            return &selection->sources[i];
    }
    struct source *source = ARENA_APPEND(selector->arena, selection->sources, selection->n_sources);
    if (source)
        *source =
            (struct source){ selector->binding->sockets, arena_printf(selector->arena, "socket %d", socket),
                             .cpu = -1, .place.socket = socket };
    return source && source->name ? source : NULL;
}

/* Only the CPUs of the cpumask: the kernel sends any other to one of them, and it would count twice. */
static int select_box(struct selector *selector, size_t counter, const struct pmu *box)
{
    struct cpulist cpus = box->cpus;

    cpulist_intersect(&cpus, &selector->topology->online);
    CPULIST_FOREACH(cpu, &cpus) {
        struct source *source = socket_of(selector, cpu);
        struct opening *opening =
            source ? ARENA_APPEND(selector->arena, source->openings, source->n_openings) : NULL;

        if (!opening)
            return -ENOMEM;
        /* It stays in the list, so that the socket's sum is withheld and not short. */
        *opening = (struct opening){ counter, box->type, cpulist_has(&selector->shunned, cpu) ? -1 : cpu };
        selector->selection->n_fds++;
    }
    return 0;
}

static int compare_openings(const void *a, const void *b)
{
    const struct opening *x = a, *y = b;

    if (x->type != y->type)
        return x->type < y->type ? -1 : 1;
    return x->cpu != y->cpu ? x->cpu - y->cpu : (int)x->counter - (int)y->counter;
}

static int select_sockets(struct selector *selector)
{
    const struct scope *scope = selector->binding->sockets;
    struct selection *selection = selector->selection;

    CPULIST_FOREACH(cpu, &selector->topology->online) {
        struct source *source = socket_of(selector, cpu);

        if (!source)
            return -ENOMEM;
        source->lacks_cpus |= !cpulist_has(&selector->selected, cpu);
    }
    for (size_t i = 0; i < scope->n_counters; i++) {
        const struct event *event = &scope->counters[i].event;

        for (const struct pmu *box = scope->counters[i].from ? NULL : event->pmu; box;
             box = event_next_box(selector->binding->resolver, event, box)) {
            if (select_box(selector, i, box) < 0)
                return -ENOMEM;
        }
    }
    for (size_t i = selection->n_cpus; i < selection->n_sources; i++) {
        struct source *source = &selection->sources[i];

        if (source->openings)
            qsort(source->openings, source->n_openings, sizeof(*source->openings), compare_openings);
    }
    return 0;
}

static int select_host(struct selector *selector)
{
    struct selection *selection = selector->selection;
    struct source *source = ARENA_APPEND(selector->arena, selection->sources, selection->n_sources);

    if (!source)
        return -ENOMEM;
    *source = (struct source){ selector->binding->host, "the host", .cpu = -1,
                               .lacks_cpus = selection->n_cpus < cpulist_size(&selector->topology->online) };
    return 0;
}

struct cpulist selection_choose(const struct config *config, const struct topology *topology,
                                struct cpulist cpus)
{
    if (config->cpu_choice == CPUS_LISTED)
        cpulist_intersect(&cpus, &config->cpus);
    else if (config->cpu_choice != CPUS_ALL)
        cpulist_subtract(&cpus, &topology->isolated);
    return cpus;
}

int selection_make(const struct config *config, const struct binding *binding,
                   const struct topology *topology, struct arena *arena, struct selection *ret)
{
    struct selector selector = { binding, topology, arena, .selection = ret };
    const struct cpulist cpus = selection_choose(config, topology, topology->online);
    int r = 0;

    *ret = (struct selection){ 0 };
    if (config->cpu_choice != CPUS_ALL)
        selector.shunned = topology->isolated;
    if (config->cpu_choice == CPUS_LISTED)
        cpulist_subtract(&selector.shunned, &config->cpus);

    for (size_t i = 0; i < binding->n_core_types && r == 0; i++)
        r = select_cpus(&selector, &binding->scopes[i], cpus);
    if (r == 0 && binding->sockets->n_counters > 0)
        r = select_sockets(&selector);
    return r == 0 && binding->host->n_counters > 0 ? select_host(&selector) : r;
}

enum aggregate scope_aggregate(const struct scope *scope, enum aggregate aggregate)
{
    return scope->width == SCOPE_CPU      ? aggregate
           : scope->width == SCOPE_SOCKET ? AGGREGATE_SOCKET
                                          : AGGREGATE_HOST;
}

int place_id(int cpu, struct cpu_place place, enum aggregate aggregate)
{
    switch (aggregate) {
    case AGGREGATE_CPU:
        return cpu;
    case AGGREGATE_CORE:
        return place.core;
    case AGGREGATE_NUMA:
        return place.numa;
    case AGGREGATE_SOCKET:
        return place.socket;
    default:
        return 0;
    }
}
