#include "group_set.h"

#include <assert.h>
#include <math.h>

#include "copies.h"
#include "plausible.h"
#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"

#define SPEED_MEMORY_NS 1e9
/* Less work than this, some 70 ms of it, is not worth a round of looks. */
#define WAKING_CYCLES 2e8
/* A scrape gets a guess at less than this, which is no more than a busy CPU's turns miss. */
#define MAX_SERVED_GUESS_CYCLES 1e9
/* Less time than this is lost between our own calls, as in a shove. */
#define MIN_LOST_NS 2e5
#define MIN_LOST_SHARE 0.005

void set_close(struct group_set *set, enum reason reason, uint64_t now_ns)
{
    assert(!set->read_by_bpf && !set->is_aside);
    if (set->n_groups > 0)
        log_debug("%s: closing all %zu groups (%s)", set->source->name, set->n_groups, reason_name(reason));
    FOREACH_GROUP(group, set)
    group_free(group);
    free(set->groups);
    *set = (struct group_set){ set->source,
                               set->row,
                               .unopened = set->unopened,
                               .has_fds = set->has_fds,
                               .n_spare_fds = set->n_spare_fds,
                               .has_cgroups = set->has_cgroups,
                               .kernel_turn_ns = set->kernel_turn_ns,
                               .wanted_room = set->wanted_room,
                               .has_hooks = set->has_hooks,
                               .n_pinned = set->n_pinned,
                               .n_pinned_in_plan = set->n_pinned_in_plan,
                               .displacement = set->displacement,
                               .outdated = true };
    for (size_t i = 0; i < set->source->scope->n_counters; i++)
        set->unopened[i] = set->source->scope->counters[i].from ? REASON_OK : REASON_STARTING;
    row_withhold(set->row, reason, now_ns);
}

void set_find_anchors(struct group_set *set)
{
    const struct scope *scope = set->source->scope;

    set->anchors = NULL;
    for (size_t i = 0; i < set->n_groups - set->n_turns && scope->anchored; i++) {
        struct group *group = set->groups[i];
        size_t n_found = 0;

        for (size_t j = 0; j < group->n_members; j++) {
            const size_t counter = group->members[j].counter;

            if (counter == scope->cycles || counter == scope->instructions) {
                *(counter == scope->cycles ? &set->cycles : &set->instructions) = j;
                n_found++;
            }
        }
        if (n_found == 2)
            set->anchors = group;
    }
    for (size_t i = 0; i < set->n_turns; i++)
        copies_match(set_turns(set)[i], set->anchors);
}

void set_inherit(struct group_set *set, struct group_set *old)
{
    const struct columns *columns = set->row->columns;
    const struct group_set fresh = *set;

    assert(!old->is_aside && !set->groups);
    set_end_hold(old);
    row_inherit(set->row, old->row);
    *set = *old;
    old->groups = NULL;
    old->read_by_bpf = false;
    old->n_groups = old->n_turns = 0;
    set->source = fresh.source;
    set->row = fresh.row;
    set->unopened = fresh.unopened;
    set->has_old_refusals = true;
    set->has_fds = fresh.has_fds;
    set->n_spare_fds = fresh.n_spare_fds;
    set->has_cgroups = fresh.has_cgroups;
    set->kernel_turn_ns = fresh.kernel_turn_ns;
    set->outdated = true;
    for (size_t i = 0; i < columns->scope->n_counters; i++) {
        if (columns->old_counters[i] != NO_COUNTER)
            set->unopened[i] = old->unopened[columns->old_counters[i]];
    }
    FOREACH_GROUP(group, set)
    {
        FOREACH(member, group->members, group->n_members)
            member->counter =
                member->counter == NO_COUNTER ? NO_COUNTER : columns->new_counters[member->counter];
    }
    set_find_anchors(set);
}

static void call_on_leader(struct group_set *set, const struct group *group, bool on)
{
    const int r = on ? kernel_group_enable(group->members[0].fd) : kernel_group_disable(group->members[0].fd);

    set->dead |= r < 0;
}

void set_switch(struct group_set *set, struct group *group, bool on)
{
    if (group->enabled == on)
        return;
    group->enabled = on;
    call_on_leader(set, group, on);
}

bool set_switches(const struct group_set *set, const struct group *group)
{
    return group->kind == GROUP_TURN && !set->kernel_rotates;
}

/* Without the hooks, any time that another program takes may be that of a task which pins counters. Where the
 * kernel rotates our turns, only the sum of their copies of the anchors shows it. */
static void note_lost_time(struct group_set *set, struct group *group)
{
    const struct group *clock = group->has_anchors && set->kernel_rotates ? set->anchors : group;
    const double ns = (double)clock->new_enabled_ns, lost_ns = ns - (double)clock->new_running_ns;

    if (set->has_hooks || !group_is_core(group) || clock->n_rivals > 1 ||
        (set->row->plan && set->row->plan->is_crowded))
        return;
    group->offered_ns += ns;
    if (lost_ns < fmax(MIN_LOST_NS, MIN_LOST_SHARE * ns))
        return;
    group->lost_ns += lost_ns;
    set->displacement.has_lost = true;
}

static void book(struct group_set *set, struct group *group, enum group_verdict verdict)
{
    if (verdict == GROUP_DEAD) {
        set->dead = true;
        return;
    }
    if (verdict != GROUP_REJECTED)
        note_lost_time(set, group);
    group_book(group, verdict, set_switches(set, group), set->row);
    /* Some uncore drivers open a group that is larger than their PMU, and it never runs. */
    set->outdated |=
        group->kind == GROUP_UNCORE && group->health == REASON_NOT_SCHEDULED && group->n_members > 1;
}

static enum group_verdict read_and_lend(struct group_set *set, struct group *group)
{
    const enum group_verdict verdict = group_read(group);

    if (group->has_anchors && verdict != GROUP_DEAD)
        copies_lend(group, verdict, set->anchors);
    return verdict;
}

void set_read(struct group_set *set, struct group *group)
{
    book(set, group, read_and_lend(set, group));
}

/* Reading a CPU interrupts it, so even an idle one shows some cycles, unless the kernel's are left out. */
static bool anchors_are_alive(const struct group_set *set)
{
    const struct scope *scope = set->source->scope;
    const struct member *members = set->anchors->members;
    struct columns *columns = set->row->columns;

    if (!plausible_anchors(set->row, (struct stretch){ (double)set->anchors->new_running_ns,
                                                       (double)members[set->cycles].increase,
                                                       (double)members[set->instructions].increase }))
        return false;
    if (members[set->cycles].increase > 0 && members[set->instructions].increase > 0)
        return columns->anchors_have_counted = true;
    return set->anchors->new_running_ns < NS_PER_MSEC ||
           (scope->counters[scope->cycles].event.attr.exclude != 0 && columns->anchors_have_counted);
}

/* The anchors' own clock is the best one: it is read at the same instant as they are. */
static struct stretch measure_stretch(struct group_set *set, enum group_verdict verdict, uint64_t wall_ns)
{
    const struct group *anchors = set->anchors;
    const bool has_clock = verdict == GROUP_SAMPLED || verdict == GROUP_SILENT;
    const double ns = (double)(has_clock ? anchors->new_enabled_ns + anchors->lapse_ns : wall_ns);

    if (verdict == GROUP_SAMPLED) {
        const double factor = ns / (double)anchors->new_running_ns;

        return set->pace = (struct stretch){ ns, factor * (double)anchors->members[set->cycles].increase,
                                             factor * (double)anchors->members[set->instructions].increase };
    }
    return set->pace.ns > 0 ? stretch_times(set->pace, ns / set->pace.ns) : (struct stretch){ ns, ns, ns };
}

static bool counts_anchors(const struct group *group)
{
    return group->has_anchors && group->enabled;
}

/* Leaves each turn that has counted for them with its `verdict`, to be booked once the stretch is known. */
static enum group_verdict read_anchors(struct group_set *set, uint64_t wall_ns)
{
    struct group *anchors = set->anchors;

    for (size_t i = 0; i < set->n_turns && set->kernel_rotates; i++) {
        struct group *turn = set_turns(set)[i];

        if (!counts_anchors(turn))
            continue;
        turn->due_ns += wall_ns;
        turn->verdict = read_and_lend(set, turn);
    }
    anchors->due_ns += anchors->is_owed ? 0 : wall_ns;

    enum group_verdict verdict = group_read(anchors);
    if (anchors->is_owed)
        verdict = copies_collect(anchors, verdict, wall_ns);
    return verdict == GROUP_SAMPLED && !anchors_are_alive(set) ? GROUP_REJECTED : verdict;
}

static bool has_woken(const struct group_set *set, struct stretch stretch)
{
    return set->active && set->anchors && set->turn.waking_cycles_per_ns > 0 &&
           stretch.cycles >= fmax(WAKING_CYCLES, set->turn.waking_cycles_per_ns * stretch.ns);
}

/* The turns that are off have missed up to two seconds of work. Unless it is like what they know, each gets a
 * look, and one gets two, so that the next work does not meet the same turn first. */
static void wake_up(struct group_set *set, struct stretch stretch)
{
    size_t n_counting = 0;
    bool is_known = true;

    for (size_t i = 0; i < set->n_turns; i++) {
        struct group *turn = set_turns(set)[i];

        if (turn->withheld != REASON_OK)
            continue;
        n_counting++;
        for (size_t j = 0; j < turn->n_members; j++) {
            turn->estimators[j].is_outdated =
                member_counts(&turn->members[j]) && !estimator_knows(&turn->estimators[j], stretch);
            is_known &= !turn->estimators[j].is_outdated;
        }
    }
    set->turn.waking_cycles_per_ns = 0;
    set->waking_cycles = stretch.cycles;
    set->n_looks_due = is_known ? 0 : n_counting + 1;
}

static void note_speed(struct group_set *set, struct stretch stretch)
{
    const double work_ns = stretch_work_ns(stretch);
    const double idleness = stretch.ns > 0 ? 1 - work_ns / stretch.ns : 0;

    set->turn.progress_ns += work_ns;
    /* One busy stretch is enough to wake up for. */
    set->idleness =
        idleness == 0 ? 0 : idleness + (set->idleness - idleness) * exp(-stretch.ns / SPEED_MEMORY_NS);
}

/* One turn has been on all that time, and it alone tells what the others would have counted. */
static void judge_time_unattended(struct group_set *set)
{
    set_read(set, set->active);
    if (set->anchors && group_vouches_for_no_change(set->anchors) && group_vouches_for_no_change(set->active))
        return;
    for (size_t i = 0; i < set->n_turns; i++) {
        if (set_turns(set)[i] != set->active && set_turns(set)[i]->withheld == REASON_OK)
            group_write_off(set_turns(set)[i], set->row);
    }
}

void set_pass_time(struct group_set *set)
{
    const uint64_t wall_ns = kernel_now_ns() - set->visited_ns;
    struct group *anchors = set->anchors && set->anchors->withheld == REASON_OK ? set->anchors : NULL;

    assert(!set->is_aside);
    set_end_hold(set);

    const enum group_verdict verdict = anchors ? read_anchors(set, wall_ns) : GROUP_DEAD;
    const struct stretch stretch = measure_stretch(set, verdict, wall_ns);
    set->visited_ns += wall_ns;
    if (anchors && anchors->new_running_ns < anchors->new_enabled_ns)
        set->contended_ns = set->visited_ns;
    set->row->interval_ns += stretch.ns;
    if (has_woken(set, stretch))
        wake_up(set, stretch);
    note_speed(set, stretch);
    FOREACH_GROUP(group, set)
    {
        group->is_unattended |= (group->enabled || group == anchors) && stretch.ns > MAX_UNATTENDED_NS;
        if (group == anchors) {
            stretch_add(&group->unread, (struct stretch){ stretch.ns, stretch.ns, stretch.ns });
            continue;
        }
        stretch_add(group->enabled ? &group->unread : &group->off, stretch);
        const bool is_read = anchors && counts_anchors(group);
        group->due_ns += group->enabled && !is_read ? wall_ns : 0;
        /* On a PMU whose cycles are wrong, a count of 0 looks like any other. */
        if (verdict == GROUP_REJECTED && group_is_core(group))
            group_distrust(group, set->row);
        if (group->kind == GROUP_TURN && !group->enabled)
            group_notice_phase(group, stretch);
        if (is_read)
            book(set, group, group->verdict);
    }
    if (anchors)
        book(set, anchors, verdict);
    if (stretch.ns > MAX_UNATTENDED_NS && set->active && !set->dead)
        judge_time_unattended(set);
}

void set_suspend(struct group_set *set, struct group *group)
{
    if (!group->enabled || group->is_suspended)
        return;
    call_on_leader(set, group, false);
    group->is_suspended = true;
    group->lapse_ns -= kernel_now_ns(); /* set_unsuspend() adds the end */
}

void set_unsuspend(struct group_set *set, struct group *group)
{
    if (!group->is_suspended)
        return;
    call_on_leader(set, group, true);
    group->is_suspended = false;
    group->lapse_ns += kernel_now_ns();
}

void set_end_hold(struct group_set *set)
{
    for (size_t i = 0; i < set->n_turns && set->is_held; i++)
        set_unsuspend(set, set_turns(set)[i]);
    set->is_held = false;
}

/* The anchors come first in the list. They go last and come back first, so that they miss the least. */
void set_step_aside(struct group_set *set)
{
    if (set_is_working(set))
        set_pass_time(set);
    for (size_t i = set->n_groups; i-- > 0;) {
        struct group *group = set->groups[i];

        if (!group->enabled || !group_is_core(group))
            continue;
        /* Enabling a top-down group clears its register. */
        if (group != set->anchors && group->members[0].role == EVENT_SLOTS && !set->dead)
            set_read(set, group);
        set_suspend(set, group);
    }
    set->is_aside = true;
}

void set_step_back(struct group_set *set)
{
    FOREACH_GROUP(group, set)
    set_unsuspend(set, group);
    set->is_aside = false;
}

bool set_has_health(const struct group_set *set, enum reason health)
{
    FOREACH_GROUP(group, set)
    {
        if (group->health == health && group->withheld == REASON_OK)
            return true;
    }
    return false;
}

bool set_is_at_risk(const struct group_set *set)
{
    FOREACH_GROUP(group, set)
    {
        if (group->at_risk)
            return true;
    }
    return false;
}

/* The last look is a second one. */
static void note_guesses(struct group_set *set, bool for_scrape)
{
    set->row->is_guessing =
        set->n_looks_due > 1 && (!for_scrape || set->waking_cycles > MAX_SERVED_GUESS_CYCLES);
    for (size_t i = 0; i < set->n_turns && set->row->is_guessing; i++) {
        const struct group *turn = set_turns(set)[i];

        FOREACH(member, turn->members, turn->n_members) {
            if (member_counts(member) && turn->withheld == REASON_OK)
                set->row->is_guessed[member->counter] = true;
        }
    }
}

void set_settle(struct group_set *set, bool for_scrape, uint64_t now_ns)
{
    struct row *row = set->row;
    /* After so long an interval the window starts anew, and no later correction may reach into it. */
    const bool is_final = row->interval_ns > row->window.length_ns;

    FOREACH_GROUP(group, set)
    {
        if (is_final && group->unread.ns > 0 && !set->dead)
            set_read(set, group);
    }
    if (set->dead || row->interval_ns <= 0)
        return;
    FOREACH_GROUP(group, set)
    {
        group_settle(group, row);
        if (is_final)
            group_close_gaps(group);
    }
    for (size_t i = 0; i < row->scope->n_counters; i++)
        row_fault(row, i, set->unopened[i]);
    note_guesses(set, for_scrape);
    plausible_check_interval(row);
    row_settle(row, now_ns);
    set->has_settled = true;
}
