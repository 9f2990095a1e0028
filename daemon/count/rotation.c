#include "rotation.h"

#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"

/* A sweep predicts the active turn and saves an interrupt, unless the turn has worked for this long, or, for
 * a scrape, the guess would be off by that much of its time. */
#define LONG_TURN_NS 5e8
#define MAX_GUESS_ERROR_NS 2e6
#define MAX_VISIT_NS (20 * NS_PER_MSEC)

/* Turns that lack their first estimate go first, and then it is the next from `first` on. NULL if no turn has
 * any weight. */
static struct group *next_turn(const struct group_set *set, size_t first)
{
    struct group *next = NULL;

    for (size_t i = 0; i < set->n_turns; i++) {
        struct group *turn = set_turns(set)[(first + i) % set->n_turns];

        if (turn->withheld != REASON_OK)
            continue;
        if (turn->health == REASON_STARTING && turn != set->active)
            return turn;
        next = next ? next : turn;
    }
    return next;
}

static size_t index_of_active(const struct group_set *set)
{
    size_t index = 0;

    while (set_turns(set)[index] != set->active)
        index++;
    return index;
}

static void end_turn(struct group_set *set)
{
    struct group *outgoing = set->active;
    struct group *next = outgoing->at_risk ? outgoing : next_turn(set, index_of_active(set) + 1);
    /* Reading a disabled group interrupts nobody, but enabling a top-down group clears its register. */
    const bool read_first = outgoing->members[0].role == EVENT_SLOTS;

    outgoing->overrun_ns = set->turn.progress_ns - set->turn.length_ns;
    set->n_looks_due -= set->n_looks_due > 0;
    if (read_first)
        set_read(set, outgoing);
    if (next != outgoing) {
        /* In this order, since only enabling makes the kernel hand out the counters again. */
        set_switch(set, outgoing, false);
        set_switch(set, next, true);
        set->active = next;
    }
    if (!read_first)
        set_read(set, outgoing);
}

static bool is_due(const struct group_set *set, const struct group *group, unsigned visit)
{
    if (group == set->anchors || !group->enabled || (group->has_anchors && set->kernel_rotates))
        return false;
    if (!set_switches(set, group))
        return (visit & VISIT_SWEEP) || group_is_core(group) || group->at_risk ||
               group->health == REASON_STARTING;

    const double work_ns = stretch_work_ns(group->unread);
    return !(visit & VISIT_ROTATE) &&
           ((visit & VISIT_SAMPLE) || work_ns >= LONG_TURN_NS ||
            ((visit & VISIT_SERVE) && group->doubt * work_ns > MAX_GUESS_ERROR_NS));
}

static void read_what_is_due(struct group_set *set, unsigned visit)
{
    FOREACH_GROUP(group, set)
    {
        if (!set->dead && is_due(set, group, visit))
            set_read(set, group);
    }
}

void rotation_act(struct group_set *set, unsigned visit)
{
    if (!set->dead && set->active && (visit & VISIT_ROTATE))
        end_turn(set);
    read_what_is_due(set, visit);
    /* If we were held up, the groups were read at different times, and their counts do not go together. */
    if (!set->dead && kernel_now_ns() - set->visited_ns > MAX_VISIT_NS) {
        set_pass_time(set);
        read_what_is_due(set, visit & ~(unsigned)VISIT_ROTATE);
    }
}

void rotation_visit(struct group_set *set, unsigned visit)
{
    set_pass_time(set);
    rotation_act(set, visit);
}

void rotation_stop(struct group_set *set)
{
    for (size_t i = 0; i < set->n_turns; i++) {
        struct group *turn = set_turns(set)[i];

        if (!turn->enabled)
            continue;
        set_switch(set, turn, false);
        set_read(set, turn);
    }
    if (set->anchors && set->anchors->withheld == REASON_OK)
        set_switch(set, set->anchors, true);
    set->active = NULL;
}

static bool turns_count_anchors(const struct group_set *set)
{
    bool any = false;

    for (size_t i = 0; i < set->n_turns && set->kernel_rotates; i++)
        any |= set_turns(set)[i]->has_anchors && set_turns(set)[i]->withheld == REASON_OK;
    return any;
}

/* The looks that were due were those of other turns. The kernel's rotation needs none. */
static void renew_looks(struct group_set *set)
{
    size_t n_counting = 0;

    for (size_t i = 0; i < set->n_turns && !set->kernel_rotates; i++)
        n_counting += set_turns(set)[i]->withheld == REASON_OK;
    set->n_looks_due = set->n_looks_due > 1 && n_counting > 0 ? n_counting + 1 : 0;
}

void rotation_start(struct group_set *set)
{
    const bool has_copies = turns_count_anchors(set);

    FOREACH_GROUP(group, set)
    {
        if (group->withheld == REASON_OK && !set_switches(set, group))
            set_switch(set, group, !has_copies || group != set->anchors);
        group->n_rivals = set->kernel_rotates && group_is_core(group) && group->enabled ? set->n_turns : 0;
        group->kernel_turn_ns = set->kernel_turn_ns;
    }
    renew_looks(set);
    if (set->kernel_rotates || set->active || set->n_turns == 0)
        return;
    /* Neighbouring CPUs start on different turns, so that a sum over CPUs misses no phase altogether. */
    if ((set->active = next_turn(set, (size_t)set->source->cpu)))
        set_switch(set, set->active, true);
}

static bool follows_weights(const struct group_set *set)
{
    FOREACH_GROUP(group, set)
    {
        if (group->withheld != group_why_weightless(group))
            return false;
    }
    return true;
}

void rotation_follow_weights(struct group_set *set, uint64_t now_ns)
{
    if (!set_is_working(set) || set->is_aside || follows_weights(set))
        return;
    /* An interval ends here, so that none is measured only in part. */
    rotation_visit(set, VISIT_SWEEP);
    rotation_stop(set);
    set_settle(set, false, now_ns);
    FOREACH_GROUP(group, set)
    {
        const enum reason reason = group_why_weightless(group);

        if (reason == group->withheld)
            continue;
        log_debug("%s: a group of %zu events is %s (%s)", set->source->name, group->n_members,
                  reason == REASON_OK ? "back" : "off", reason_name(reason));
        if (group->enabled) {
            set_switch(set, group, false);
            set->dead |= group_read(group) == GROUP_DEAD;
        }
        group_restart(group);
        group->withheld = reason;
    }
    rotation_start(set);
    set->hurried = true;
}
