#include "cgroup_watch.h"

#include <assert.h>
#include <linux/perf_event.h>
#include <string.h>

#include "pmustatd/base/log.h"

#define ANCHORS ((UINT64_C(1) << CGROUP_N_ANCHORS) - 1)

bool cgroup_watch_is_lent(const struct group_set *set)
{
    return set->row->withheld == REASON_PAUSED || set->room != ROOM_NONE;
}

/* Returns those that it has added, as bits. */
static uint64_t add_events(struct cgroup_watch *watch, const struct group *group, const struct scope *scope,
                           uint64_t wanted)
{
    uint64_t added = 0;
    bool has_slots = false;

    FOREACH(member, group->members, group->n_members) {
        for (uint32_t i = 0; i < scope->n_counters; i++) {
            if (scope->counters[i].from_counter != member->counter || !(wanted >> i & 1))
                continue;
            watch->events[watch->n_events++] =
                (struct cgroup_watch_event){ member->fd, i,
                                             has_slots && member->role == EVENT_TOPDOWN_METRIC };
            has_slots |= member->role == EVENT_SLOTS;
            added |= UINT64_C(1) << i;
        }
    }
    return added;
}

/* Adds the group, unless it has none of the events or does not fit. */
static bool add_group(struct cgroup_watch *watch, const struct group *group, const struct scope *scope)
{
    const size_t first = watch->n_events;

    if (!group_is_core(group) || watch->n_groups == CGROUP_MAX_GROUPS ||
        first + group->n_members > CGROUP_MAX_FDS)
        return false;
    uint64_t events = add_events(watch, group, scope, ~ANCHORS);
    events |= add_events(watch, group, scope, ANCHORS);
    if (!events)
        return false;
    if (group->withheld == REASON_OK && group->health <= REASON_STARTING)
        watch->uncounted &= ~events;
    watch->groups[watch->n_groups++] =
        (struct cgroup_watch_group){ watch->n_events - first, group->kind == GROUP_TURN, -1 };
    return true;
}

/* A software event takes no counter, and in a group it counts just while that is on the counters. */
static int give_clock(struct group *group)
{
    static const struct event_attr clock = { PERF_TYPE_SOFTWARE, .config = { PERF_COUNT_SW_CPU_CLOCK } };

    if (!group->has_clock) {
        group->clock_fd = kernel_event_open(&clock, group->cpu, group->members[0].fd);
        group->has_clock = group->clock_fd >= 0;
    }
    return group->clock_fd;
}

static int tell(struct cgroup_watches *watches, const struct group_set *set, const struct cgroup_watch *watch)
{
    const int cpu = set->source->cpu, r = kernel_cgroup_watch(watches->bpf, cpu, watch);
    struct cpulist one = { 0 };

    cpulist_add(&one, cpu);
    if (r < 0) {
        cpulist_subtract(&watches->cpus, &one);
        return r;
    }
    if (!cpulist_has(&watches->cpus, cpu))
        gap_extend(&set->row->columns->unwatched, (struct gap){ set->row->since_ns, kernel_now_ns() });
    cpulist_add(&watches->cpus, cpu);
    watches->uncounted[cpu] = watch->uncounted;
    return 0;
}

static uint64_t nothing_counted(const struct group_set *set)
{
    return CGROUP_ALL_EVENTS | (cgroup_watch_is_lent(set) ? CGROUP_LENT : 0);
}

void cgroup_watch_time(struct cgroup_watches *watches, struct group_set *set, uint32_t core_type)
{
    const int cpu = set->source->cpu;

    if (set->read_by_bpf || !cpulist_has(&watches->cpus, cpu) ||
        watches->uncounted[cpu] != nothing_counted(set))
        (void)tell(watches, set, &(struct cgroup_watch){ core_type, .uncounted = nothing_counted(set) });
    set->read_by_bpf = false;
}

void cgroup_watch_events(struct cgroup_watches *watches, struct group_set *set, const struct scope *scope,
                         uint32_t core_type)
{
    struct cgroup_watch watch = { core_type, scope->n_counters, .uncounted = nothing_counted(set) };
    struct group *groups[CGROUP_MAX_GROUPS] = { NULL };
    int r = 0;

    assert(scope->n_counters <= CGROUP_MAX_EVENTS);
    assert(!scope->anchored ||
           (scope->instructions == CGROUP_INSTRUCTIONS && scope->cycles == CGROUP_CYCLES));
    /* The anchors are read last, so that the reading itself goes to the cgroup whose task is still on the
     * CPU. */
    for (size_t i = set->n_groups; i-- > 0;) {
        if (add_group(&watch, set->groups[i], scope))
            groups[watch.n_groups - 1] = set->groups[i];
    }
    /* The rest are estimated by the anchors. */
    if (scope->anchored && watch.uncounted & ANCHORS)
        watch.uncounted |= CGROUP_ALL_EVENTS;
    if (set->read_by_bpf && watch.uncounted == watches->uncounted[set->source->cpu])
        return;
    for (size_t i = 0; i < watch.n_groups && groups[i] && r >= 0; i++) {
        groups[i]->read_by_bpf = true;
        if (kernel_cgroup_needs_clocks(watches->bpf))
            r = watch.groups[i].clock_fd = give_clock(groups[i]);
    }
    if (r < 0 || (r = tell(watches, set, &watch)) < 0)
        cgroup_watch_time(watches, set, core_type);
    set->read_by_bpf = r >= 0;
    log_debug("%s: BPF is to read %zu events in %zu groups: %s", set->source->name, watch.n_events,
              watch.n_groups, strerror(-r));
}

void cgroup_watch_only(struct cgroup_watches *watches, const struct cpulist *cpus)
{
    CPULIST_FOREACH(cpu, &watches->cpus) {
        if (!cpulist_has(cpus, cpu))
            kernel_cgroup_unwatch(watches->bpf, cpu);
    }
    cpulist_intersect(&watches->cpus, cpus);
}
