#include "difference.h"

#include <assert.h>
#include <string.h>

#include "hand_over.h"
#include "pmustatd/base/log.h"
#include "refusals.h"
#include "rotation.h"

static void refuse(struct difference *difference, size_t counter, int error)
{
    const struct source *source = difference->set->source;
    const enum reason reason = reason_from_open_error(error);

    log_debug("%s: the kernel refuses %s: %s (%s)", source->name, source->scope->counters[counter].name,
              strerror(-error), reason_name(reason));
    difference->unopened[counter] = reason_worst(difference->unopened[counter], reason);
    if (!difference->error && reason_may_pass(reason))
        difference->error = error;
}

static void keep(struct difference *difference, struct group *group)
{
    group->stays = true;
    difference->groups[difference->n_groups++] = group;
    difference->n_turns += group->kind == GROUP_TURN;
    difference->n_kept++;
}

/* Takes over `group`, which may be empty or NULL. */
static void add(struct difference *difference, struct group *group)
{
    const struct source *source = difference->set->source;

    if (!group || group->n_members == 0) {
        group_free(group);
        return;
    }
    log_debug("%s: opened a group of %zu events, from %s on, %s", source->name, group->n_members,
              source->scope->counters[group->members[0].counter].name,
              group->kind == GROUP_TURN ? "as a turn" : "to stay on");
    difference->groups[difference->n_groups++] = group;
    difference->n_turns += group->kind == GROUP_TURN;
    difference->n_opened++;
}

/* One that a config has dropped an event of is not, even if a later one has brought that back. */
static bool is_whole(const struct group *group)
{
    FOREACH(member, group->members, group->n_members) {
        if (member->counter == NO_COUNTER)
            return false;
    }
    return true;
}

static struct group *find_group(const struct group_set *set, enum group_kind kind, uint64_t id)
{
    FOREACH_GROUP(group, set)
    {
        if (group->id == id && group->kind == kind && is_whole(group))
            return group;
    }
    return NULL;
}

static void want_core_group(struct difference *difference, enum group_kind kind, const struct batch *batch,
                            unsigned weight)
{
    const struct source *source = difference->set->source;
    const struct plan *plan = difference->set->row->plan;
    const bool has_copies =
        kind == GROUP_TURN && difference->kernel_rotates && hand_over_has_room(difference->set);
    struct batch all = has_copies ? plan->always : (struct batch){ 0 };
    const uint64_t id = 2 * batch_id(&all, source->scope) + batch_id(batch, source->scope);
    struct group *group = find_group(difference->set, kind, id);

    if (group) {
        group_set_weight(group, POLICY_CONFIG, weight, REASON_OK);
        keep(difference, group);
        return;
    }
    (void)batch_append(&all, batch);
    const struct batch ordered = batch_in_order(&all, source->scope);
    group = all.n > 0 ? group_new(kind, 0, source->cpu, all.n) : NULL;
    int leader_error = group ? 0 : -ENOMEM;
    FOREACH(counter, ordered.items, ordered.n) {
        const enum event_role role = source->scope->counters[*counter].event.role;
        const bool is_copy = has_copies && plan->of[*counter].turn == TURN_ALWAYS;
        const int r = !group || (leader_error && role == EVENT_TOPDOWN_METRIC)
                          ? leader_error
                          : group_add(group, source->scope, *counter, is_copy);

        if (r < 0)
            refuse(difference, *counter, r);
        difference->lacks_core_event |= r < 0;
        if (role == EVENT_SLOTS)
            leader_error = r;
    }
    if (group)
        group_set_weight(group, POLICY_CONFIG, weight, REASON_OK);
    add(difference, group);
}

/* A group is on or off as a whole, so the anchors need one of their own to go on without the rest. */
static void want_anchors_alone(struct difference *difference, const struct batch *always)
{
    const struct scope *scope = difference->set->source->scope;
    struct batch anchors = { 0 };

    FOREACH(counter, always->items, always->n) {
        if (*counter == scope->cycles || *counter == scope->instructions)
            anchors.items[anchors.n++] = *counter;
        else
            difference->unopened[*counter] = REASON_YIELDED;
    }
    want_core_group(difference, GROUP_ALWAYS, &anchors, 1);
}

static void want_core_groups(struct difference *difference, enum group_kind kind)
{
    const struct group_set *set = difference->set;
    const struct plan *plan = set->row->plan;

    if (!plan) {
        FOREACH_GROUP(group, set)
        {
            if (group->kind == kind)
                keep(difference, group);
        }
    } else if (kind == GROUP_ALWAYS && set->room >= ROOM_BESIDE_ANCHORS) {
        want_anchors_alone(difference, &plan->always);
    } else if (kind == GROUP_ALWAYS) {
        want_core_group(difference, kind, &plan->always, 1);
    } else {
        for (size_t i = 0; i < plan->n_turns; i++)
            want_core_group(difference, kind, &plan->turns[i], plan_turn_weight(plan, set->source->scope, i));
    }
}

/* The openings of one uncore PMU, or all of a CPU's that need no core counter. */
struct opening_range {
    const struct opening *items;
    size_t n;
    enum group_kind kind;
    uint32_t type;
};

static bool is_openable(const struct difference *difference, const struct opening *opening)
{
    return opening->cpu >= 0 && difference->set->unopened[opening->counter] != REASON_UNSUPPORTED_EVENT;
}

/* They are compared as a whole, since the kernel moves uncore events to another CPU of the cpumask by itself.
 * Otherwise leaves in *ret_max_size how large their groups may be. */
static bool are_open(const struct difference *difference, struct opening_range range, size_t *ret_max_size)
{
    const struct group_set *set = difference->set;
    bool are_sound = true;
    uint64_t id = 0;

    *ret_max_size = range.n < GROUP_MAX_EVENTS ? range.n : GROUP_MAX_EVENTS;
    FOREACH(opening, range.items, range.n)
        id += is_openable(difference, opening) ? set->source->scope->counters[opening->counter].id : 0;
    FOREACH_GROUP(group, set)
    {
        if (group->kind != range.kind || group->type != range.type)
            continue;
        id -= group->id;
        are_sound &= is_whole(group);
        if (group->health == REASON_NOT_SCHEDULED && group->n_members > 1) {
            *ret_max_size = (group->n_members + 1) / 2;
            are_sound = false;
        }
    }
    return are_sound && id == 0;
}

/* A read costs the same for one event as for many, so these share a group wherever the kernel lets them. */
static void open_range(struct difference *difference, struct opening_range range, size_t max_size)
{
    const struct scope *scope = difference->set->source->scope;
    struct group *group = NULL;

    FOREACH(opening, range.items, range.n) {
        if (!is_openable(difference, opening))
            continue;
        const bool may_join = group && group->n_members < max_size && group->cpu == opening->cpu;
        int r = may_join ? group_add(group, scope, opening->counter, false) : -EINVAL;
        if (r < 0 && reason_from_open_error(r) == REASON_UNSUPPORTED_EVENT) {
            struct group *fresh = group_new(range.kind, range.type, opening->cpu, max_size);

            r = fresh ? group_add(fresh, scope, opening->counter, false) : -ENOMEM;
            add(difference, r == 0 ? group : fresh);
            group = r == 0 ? fresh : group;
        }
        if (r < 0)
            refuse(difference, opening->counter, r);
    }
    add(difference, group);
}

static void want_range(struct difference *difference, struct opening_range range)
{
    size_t max_size = 0;

    FOREACH(opening, range.items, range.n) {
        enum reason *reason = &difference->unopened[opening->counter];

        if (!is_openable(difference, opening))
            *reason = reason_worst(*reason, opening->cpu < 0 ? REASON_NO_CPUS : REASON_UNSUPPORTED_EVENT);
    }
    if (!are_open(difference, range, &max_size)) {
        open_range(difference, range, max_size);
        return;
    }
    FOREACH_GROUP(group, difference->set)
    {
        if (group->kind == range.kind && group->type == range.type)
            keep(difference, group);
    }
}

static void want_other_groups(struct difference *difference)
{
    const struct source *source = difference->set->source;
    const bool is_cpu = source->cpu >= 0;

    for (size_t first = 0, end = 0; first < source->n_openings; first = end) {
        const uint32_t type = is_cpu ? 0 : source->openings[first].type;

        while (end < source->n_openings && (is_cpu || source->openings[end].type == type))
            end++;
        want_range(difference, (struct opening_range){ &source->openings[first], end - first,
                                                       is_cpu ? GROUP_SOFTWARE : GROUP_UNCORE, type });
    }
}

static int open_groups(struct group_set *set, bool kernel_rotates, struct difference *ret)
{
    const struct scope *scope = set->source->scope;
    const struct plan *plan = set->row->plan;
    const size_t max_groups = set->source->n_openings + (plan ? 1 + plan->n_turns : set->n_groups);
    CLEANUP(freep) struct group **groups = calloc(max_groups + 1, sizeof(*groups));
    enum reason *unopened = groups ? calloc(scope->n_counters + 1, sizeof(*unopened)) : NULL;

    assert(!set->dead && !set->is_aside);
    if (set->has_old_refusals)
        refusals_recheck(set);
    if (!unopened)
        return -ENOMEM;
    *ret =
        (struct difference){ set, TAKE_PTR(groups), .unopened = unopened, .kernel_rotates = kernel_rotates };
    for (size_t i = 0; i < scope->n_counters; i++) {
        if (counter_is_core(&scope->counters[i]))
            unopened[i] = plan ? plan->of[i].reason : set->unopened[i];
    }
    /* Without a plan the turns stay, with their copies or without. */
    if (!plan && set->n_turns > 0)
        ret->kernel_rotates = set->kernel_rotates;
    FOREACH_GROUP(group, set)
    group->stays = false;
    want_core_groups(ret, GROUP_ALWAYS);
    want_other_groups(ret);
    want_core_groups(ret, GROUP_TURN);
    return 0;
}

static void abandon(struct difference *difference)
{
    FOREACH(at, difference->groups, difference->n_groups) {
        if (!(*at)->stays)
            group_free(*at);
    }
    free(difference->groups);
    free(difference->unopened);
}

int difference_open(struct group_set *set, bool kernel_rotates, struct difference *ret)
{
    int r = open_groups(set, kernel_rotates, ret);

    if (r < 0 || !ret->lacks_core_event || set->n_turns == 0 || kernel_rotates == set->kernel_rotates)
        return r;
    const int error = ret->error;
    abandon(ret);
    if ((r = open_groups(set, set->kernel_rotates, ret)) == 0 && !ret->error)
        ret->error = error;
    return r;
}

bool difference_is_empty(const struct difference *difference)
{
    const struct group_set *set = difference->set;

    return difference->n_opened == 0 && difference->n_kept == set->n_groups &&
           set->row->withheld == REASON_OK;
}

static bool changes(const struct difference *difference, enum group_kind kind)
{
    FOREACH_GROUP(group, difference->set)
    {
        if (group->kind == kind && !group->stays)
            return true;
    }
    FOREACH(group, difference->groups, difference->n_groups) {
        if ((*group)->kind == kind && !(*group)->stays)
            return true;
    }
    return false;
}

/* Two calls in a row, so that events which move to a new group miss no more than one interrupt's time. */
static void relieve(struct difference *difference, enum group_kind kind)
{
    struct group_set *set = difference->set;
    uint64_t stopped_ns = 0;

    FOREACH_GROUP(group, set)
    {
        if (group->kind != kind || group->stays || !group->enabled)
            continue;
        set->dead |= kernel_group_disable(group->members[0].fd) < 0;
        stopped_ns = kernel_now_ns();
    }
    FOREACH(at, difference->groups, difference->n_groups) {
        if ((*at)->kind != kind || (*at)->stays || (*at)->withheld != REASON_OK)
            continue;
        set_switch(set, *at, true);
        (*at)->lapse_ns = stopped_ns && kind != GROUP_SOFTWARE ? kernel_now_ns() - stopped_ns : 0;
    }
}

static void hand_on(const struct group *from, struct group *to)
{
    for (size_t i = 0; i < to->n_members; i++) {
        for (size_t j = 0; j < from->n_members; j++) {
            if (from->members[j].counter != to->members[i].counter || from->members[j].is_copy)
                continue;
            to->estimators[i] = from->estimators[j];
            to->members[i].importance = from->members[j].importance;
            to->members[i].n_samples = from->members[j].n_samples;
        }
    }
}

/* Only the estimator that has made a guess can correct it. */
static void give_up_guesses(const struct group *group, struct row *row)
{
    FOREACH(member, group->members, group->n_members) {
        if (member_counts(member) && member->n_samples == 0 && row->is_guessed[member->counter])
            row_fault(row, member->counter, REASON_STARTING);
    }
}

/* What was learnt of an event holds in whichever group it counts. */
static void hand_on_estimators(const struct difference *difference)
{
    FOREACH(at, difference->groups, difference->n_groups) {
        if ((*at)->stays || !group_is_core(*at))
            continue;
        FOREACH_GROUP(old, difference->set)
        {
            if (!old->stays && old->kind == (*at)->kind && old->health <= REASON_STARTING)
                hand_on(old, *at);
        }
        give_up_guesses(*at, difference->set->row);
        group_check_start(*at, (*at)->kind == GROUP_TURN);
        group_judge_doubt(*at);
    }
}

/* Estimators go by cycles where there are anchors, and by time where there are none. */
static void change_measure(struct group_set *set)
{
    set->pace = (struct stretch){ 0 };
    FOREACH_GROUP(group, set)
    {
        if (!group_is_core(group))
            continue;
        group_restart(group);
        give_up_guesses(group, set->row);
    }
}

static void replace_groups(struct difference *difference)
{
    struct group_set *set = difference->set;
    const bool kernel_rotates = difference->kernel_rotates;
    const bool changes_core = changes(difference, GROUP_ALWAYS) || changes(difference, GROUP_TURN);
    const uint64_t now_ns = kernel_now_ns();
    const bool was_closed = set->row->withheld != REASON_OK;

    if (was_closed) {
        row_resume(set->row, now_ns);
        set->visited_ns = set->swept_ns = now_ns;
    }
    if (set->n_turns > 0 && (changes_core || kernel_rotates != set->kernel_rotates)) {
        rotation_visit(set, 0);
        rotation_stop(set);
    }
    FOREACH(at, difference->groups, difference->n_groups) {
        if (!(*at)->stays)
            (*at)->withheld = group_why_weightless(*at);
    }
    for (enum group_kind kind = GROUP_SOFTWARE; kind < GROUP_TURN; kind++)
        relieve(difference, kind);
    /* An interval ends here, so that no event is measured for only a part of one. */
    if (!was_closed) {
        rotation_visit(set, VISIT_SWEEP);
        set_settle(set, false, set->visited_ns);
    }
    hand_on_estimators(difference);

    struct group **old = set->groups;
    const size_t n_old = set->n_groups;
    const bool had_anchors = set->anchors != NULL;
    set->groups = TAKE_PTR(difference->groups);
    set->n_groups = difference->n_groups;
    set->n_turns = difference->n_turns;
    set->kernel_rotates = kernel_rotates;
    set_find_anchors(set);
    if (had_anchors != (set->anchors != NULL))
        change_measure(set);
    rotation_start(set);
    set->hurried = true;
    for (size_t i = 0; i < n_old; i++) {
        if (!old[i]->stays)
            group_free(old[i]);
    }
    free(old);
    log_debug("%s: %zu groups stay, %zu are new and %zu are closed; %zu take turns", set->source->name,
              difference->n_kept, difference->n_opened, n_old - difference->n_kept, set->n_turns);
}

void difference_apply(struct difference *difference)
{
    struct group_set *set = difference->set;

    if (!difference_is_empty(difference) || difference->kernel_rotates != set->kernel_rotates)
        replace_groups(difference);
    memcpy(set->unopened, difference->unopened, set->source->scope->n_counters * sizeof(*set->unopened));
    set->error = difference->error;
    set->outdated = false;
    free(difference->groups);
    free(difference->unopened);
}
