#include "upkeep.h"

#include <string.h>

#include "difference.h"
#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"
#include "rotation.h"
#include "yield.h"

#define MAX_RUN_NS (10 * NS_PER_MSEC)
#define RETRY_NS (2 * NS_PER_SEC)
/* For groups that died before they gave anything: the CPU is on its way, or every call fails. */
#define REOPEN_NS (300 * NS_PER_MSEC)

struct upkeep_step {
    struct counting *counting;
    struct planner *planner;
    struct cgroups *cgroups;
    uint64_t now_ns, end_ns;
    bool has_worked;
};

static void close_set(const struct upkeep_step *step, struct group_set *set, enum reason reason)
{
    planner_cancel(step->planner, set);
    cgroups_unwatch(step->cgroups, set);
    set_close(set, reason, step->now_ns);
    cgroups_watch(step->cgroups, set);
}

void upkeep_close_all(struct counting *counting, struct planner *planner, struct cgroups *cgroups,
                      enum reason reason)
{
    const struct upkeep_step step = { counting, planner, cgroups, .now_ns = kernel_now_ns() };

    planner_stop(planner);
    FOREACH(set, counting->sets, counting->n_sets)
        close_set(&step, set, reason);
}

void upkeep_pause(struct counting *counting, struct planner *planner, struct cgroups *cgroups,
                  const struct cpulist *cpus)
{
    const struct upkeep_step step = { counting, planner, cgroups, .now_ns = kernel_now_ns() };

    FOREACH(set, counting->sets, counting->selection.n_cpus) {
        const bool is_paused = cpulist_has(cpus, set->source->cpu);

        if (is_paused != (set->row->withheld == REASON_PAUSED))
            close_set(&step, set, is_paused ? REASON_PAUSED : REASON_STARTING);
    }
}

static void bury(struct upkeep_step *step, struct group_set *set)
{
    const bool died_young = !set->has_settled;

    log_debug("%s: its groups were dissolved, or cannot be read", set->source->name);
    close_set(step, set, died_young ? REASON_OPEN_FAILED : REASON_STARTING);
    set->retry_ns = died_young ? step->now_ns + REOPEN_NS : 0;
    step->has_worked = true;
}

static void apply_difference(struct upkeep_step *step, struct group_set *set)
{
    const struct config *config = step->counting->config;
    const int planning_error = set->error;
    const bool kernel_rotates = set->room == ROOM_NONE && (config->multiplex == MULTIPLEX_KERNEL ||
                                                           (config->adaptive && set->wants_kernel));
    struct difference difference;

    step->has_worked = true;
    if (difference_open(set, kernel_rotates, &difference) < 0) {
        set->error = -ENOMEM;
        return;
    }
    FOREACH(group, difference.groups, difference.n_groups)
        yield_weigh(set, *group);
    if (!difference_is_empty(&difference))
        cgroups_unwatch(step->cgroups, set);
    (void)bottlenecks_weigh(&step->counting->bottlenecks, set, difference.groups, difference.n_groups);
    difference_apply(&difference);
    rotation_follow_weights(set, kernel_now_ns());
    set->error = set->error ? set->error : planning_error;
}

static void note_error(const struct upkeep_step *step, struct group_set *set)
{
    const enum reason reason =
        reason_from_open_error(set->error) == REASON_FD_LIMIT ? REASON_FD_LIMIT : REASON_OPEN_FAILED;

    log_debug("%s: cannot open its events: %s", set->source->name, strerror(-set->error));
    set->retry_ns = step->now_ns + RETRY_NS;
    set->outdated = true;
    if (set->row->withheld != REASON_OK)
        row_withhold(set->row, reason, step->now_ns);
    for (size_t i = 0; i < set->source->scope->n_counters; i++)
        set->unopened[i] = set->unopened[i] == REASON_STARTING ? reason : set->unopened[i];
}

/* The weights go first, since a job is waiting and they take the fewest calls. */
static void change_room(struct upkeep_step *step, struct group_set *set)
{
    planner_cancel(step->planner, set);
    cgroups_unwatch(step->cgroups, set);
    set->room = set->wanted_room;
    FOREACH_GROUP(group, set)
    yield_weigh(set, group);
    rotation_follow_weights(set, kernel_now_ns());
    set->outdated = step->has_worked = true;
}

static enum progress tend(struct upkeep_step *step, struct group_set *set)
{
    enum progress progress = PROGRESS_DONE;

    if (set->row->withheld == REASON_PAUSED)
        return progress;
    if (set->room != set->wanted_room)
        change_room(step, set);
    if (set->dead)
        bury(step, set);
    if (!set->has_fds && set->row->withheld != REASON_FD_LIMIT)
        close_set(step, set, REASON_FD_LIMIT);
    if (!set->has_fds || step->now_ns < set->retry_ns)
        return progress;

    set->error = 0;
    /* A trial would take counters from the job. */
    if (set->source->cpu >= 0 && (set->room == ROOM_NONE || !set->row->plan))
        progress = planner_tend(step->planner, set, step->now_ns, step->end_ns);
    step->has_worked |= progress != PROGRESS_DONE;
    /* What needs no plan does not wait for one, unless a trial is in the way. */
    if (set->outdated && !set->dead && !set->is_aside)
        apply_difference(step, set);
    if (set->error)
        note_error(step, set);
    rotation_follow_weights(set, step->now_ns); /* which a trial may have held up */
    return set->dead ? PROGRESS_WAITING : progress;
}

enum progress upkeep_run(struct upkeep *upkeep, struct counting *counting, struct planner *planner,
                         struct cgroups *cgroups)
{
    const uint64_t now_ns = kernel_now_ns();
    struct upkeep_step step = { counting, planner, cgroups, now_ns, .end_ns = now_ns + MAX_RUN_NS };

    while (upkeep->next < counting->n_sets) {
        struct group_set *set = &counting->sets[upkeep->next];
        const uint64_t visited_ns = set->visited_ns;
        const enum progress progress = tend(&step, set);

        cgroups_watch(cgroups, set);
        if (progress == PROGRESS_OUT_OF_TIME)
            return progress;
        upkeep->next++;
        upkeep->progress = progress > upkeep->progress ? progress : upkeep->progress;
        upkeep->has_changed |= set_is_working(set) && (set->hurried || set->row->is_starting);
        if (!step.has_worked && set->visited_ns == visited_ns)
            continue;
        step.has_worked = false;
        if ((step.now_ns = kernel_now_ns()) >= step.end_ns)
            return PROGRESS_OUT_OF_TIME;
    }
    const enum progress progress = upkeep->progress;
    if (progress == PROGRESS_DONE)
        planner_rest(planner, counting);
    *upkeep = (struct upkeep){ .has_changed = upkeep->has_changed };
    return progress;
}
