#include "rotation.h"

#include <math.h>

#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"

/* A sweep predicts the active turn and saves an interrupt, unless the turn has been on for this long. */
#define LONG_TURN_NS (500 * NS_PER_MSEC)

/* The kernel takes over the rotation on a CPU whose phases the anchors cannot see, until they are long gone.
 * Its rotation adds noise of its own, so now and then the timer gets another try anyway. */
#define UNREST_TO_HAND_OVER 0.45
#define UNREST_TO_STAY 0.2
#define CALM_NS (60 * NS_PER_SEC)
#define MAX_HANDED_OVER_NS (600 * NS_PER_SEC)

/* Turns that lack their first estimate go first. After that it is a smooth weighted round robin, which looks
 * at the turns from `first` on. NULL if no turn has any weight. */
static struct group *next_turn(const struct group_set *set, size_t first)
{
    struct group *best = NULL;
    double total_weight = 0;

    for (size_t i = 0; i < set->n_turns; i++) {
        struct group *turn = set_turns(set)[(first + i) % set->n_turns];

        if (turn->health == REASON_STARTING && turn->withheld == REASON_OK && turn != set->active)
            return turn;
    }
    for (size_t i = 0; i < set->n_turns; i++) {
        struct group *turn = set_turns(set)[(first + i) % set->n_turns];

        if (turn->withheld != REASON_OK)
            continue;
        total_weight += group_weight(turn);
        turn->credit += group_weight(turn);
        if (!best || turn->credit > best->credit)
            best = turn;
    }
    if (best)
        best->credit -= total_weight;
    return best;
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
    struct group *next = outgoing->in_doubt ? outgoing : next_turn(set, index_of_active(set) + 1);
    /* Reading a disabled group interrupts nobody, but enabling a top-down group clears its register. */
    const bool read_first = outgoing->members[0].role == EVENT_SLOTS;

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
    if (group == set->anchors || !group->enabled)
        return false;
    if (set_switches(set, group))
        return !(visit & VISIT_ROTATE) && group->unread.ns >= (double)LONG_TURN_NS;
    return (visit & VISIT_SWEEP) || group_is_core(group) || group->in_doubt ||
           group->health == REASON_STARTING;
}

void rotation_visit(struct group_set *set, unsigned visit, uint64_t now_ns)
{
    set_pass_time(set, now_ns);
    if (!set->dead && set->active && (visit & VISIT_ROTATE))
        end_turn(set);
    FOREACH_GROUP(group, set)
    {
        if (!set->dead && is_due(set, group, visit))
            set_read(set, group);
    }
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
    set->active = NULL;
}

void rotation_start(struct group_set *set)
{
    FOREACH_GROUP(group, set)
    {
        if (group->withheld == REASON_OK && !set_switches(set, group))
            set_switch(set, group, true);
    }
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
    rotation_visit(set, VISIT_SWEEP, now_ns);
    rotation_stop(set);
    set_settle(set, now_ns);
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

static void hand_over(struct group_set *set, bool to_kernel, double unrest)
{
    log_debug("%s: %s rotates now; %.0f%% of recent samples were a surprise", set->source->name,
              to_kernel ? "the kernel" : "the daemon", 100 * unrest);
    rotation_stop(set);
    set->kernel_rotates = to_kernel;
    rotation_start(set);
}

void rotation_adapt(struct group_set *set, uint64_t now_ns)
{
    double unrest = 0;

    if (set->n_turns < 2)
        return;
    for (size_t i = 0; i < set->n_turns; i++)
        unrest = fmax(unrest, set_turns(set)[i]->unrest);
    if (unrest > UNREST_TO_STAY)
        set->restless_ns = now_ns;
    if (!set->kernel_rotates && unrest > UNREST_TO_HAND_OVER) {
        set->handed_over_ns = now_ns;
        hand_over(set, true, unrest);
    } else if (set->kernel_rotates &&
               (now_ns - set->restless_ns > CALM_NS || now_ns - set->handed_over_ns > MAX_HANDED_OVER_NS)) {
        hand_over(set, false, unrest);
        for (size_t i = 0; i < set->n_turns; i++)
            set_turns(set)[i]->unrest = 0;
    }
}
