#include "pmustatd/count/group.h"

#include <math.h>

#include "pmustatd/base/units.h"

/* Enough for the kernel's rotation to get round some 35 groups of other users. */
#define STARVED_NS (150 * NS_PER_MSEC)
#define DOUBT_NS (5 * NS_PER_MSEC)
#define CLOCK_SLACK_NS (20 * NS_PER_MSEC)
#define MIN_RUNNING_SHARE 0.02
#define SURPRISE 0.15

static int leader_fd(const struct group *group)
{
    return group->members[0].fd;
}

/* Some hypervisors offer the top-down register and leave it at 0, or fill each field alike. */
static bool topdown_is_plausible(const struct group *group)
{
    const uint64_t slots = group->members[0].increase;
    size_t n_fields = 0, n_alike = 0;
    uint64_t first = 0;

    if (group->members[0].counter->event.role != EVENT_SLOTS || slots < 1000000)
        return true;
    for (size_t i = 1; i < group->n_members; i++) {
        if (group->members[i].counter->event.role != EVENT_TOPDOWN_METRIC)
            continue;
        if (n_fields++ == 0)
            first = group->members[i].increase;
        n_alike += group->members[i].increase == first;
    }
    return n_fields < 4 || n_alike < n_fields;
}

/* A group of one event keeps its size through hotplug, but its clock stops. */
static bool clock_has_stopped(const struct group *group)
{
    struct group_reading again;

    if (group->new_enabled_ns + CLOCK_SLACK_NS >= group->due_ns / 2)
        return false;
    /* It also falls short of ours if we were held up in the middle of the last visit. */
    if (!group->enabled)
        return group->new_enabled_ns == 0;
    return kernel_group_read(leader_fd(group), &again) < 0 || again.enabled_ns == group->enabled_ns;
}

enum group_verdict group_read(struct group *group)
{
    struct group_reading reading;

    if (kernel_group_read(leader_fd(group), &reading) < 0 || reading.n_events != group->n_members)
        return GROUP_DEAD;
    group->new_enabled_ns = reading.enabled_ns - group->enabled_ns;
    group->new_running_ns = reading.running_ns - group->running_ns;
    group->enabled_ns = reading.enabled_ns;
    group->running_ns = reading.running_ns;
    if (clock_has_stopped(group))
        return GROUP_DEAD;
    group->due_ns = 0;

    bool plausible = group->new_enabled_ns <= INT64_MAX && group->new_running_ns <= INT64_MAX;
    for (size_t i = 0; i < group->n_members; i++) {
        struct member *member = &group->members[i];

        member->increase = reading.values[i] - member->value;
        member->value = reading.values[i];
        plausible &=
            member->increase <= INT64_MAX &&
            (double)member->increase <= member->max_per_ns * (double)(group->new_running_ns + NS_PER_MSEC);
    }
    if (!plausible)
        return GROUP_REJECTED;
    group->bad_topdown |= !topdown_is_plausible(group);
    if (group->shares_counters &&
        (double)group->new_running_ns <= MIN_RUNNING_SHARE * (double)group->new_enabled_ns)
        return GROUP_SILENT;
    return GROUP_SAMPLED;
}

static void fall_ill(struct group *group, enum reason reason)
{
    group->health = reason;
    group->worst_health = reason_worst(group->worst_health, reason);
    group->in_doubt = false;
}

void group_distrust(struct group *group)
{
    fall_ill(group, REASON_IMPLAUSIBLE);
    group->tainted = group->unread.ns > 0;
}

static void note_silence(struct group *group)
{
    stretch_add(&group->gap, group->unread);
    group->starved_ns += group->new_enabled_ns;
    if (group->starved_ns >= STARVED_NS)
        fall_ill(group, REASON_NOT_SCHEDULED);
    else if (group->starved_ns >= DOUBT_NS)
        group->in_doubt = true;
}

static void learn(struct group *group, double factor, double missed_share)
{
    double surprise = 0;

    if (group->health > REASON_STARTING)
        group->gap = (struct stretch){ 0 };
    fit_learn(&group->fit, group->unread);
    for (size_t i = 0; i < group->n_members; i++) {
        struct member *member = &group->members[i];

        fit_line_learn(&group->fit, &member->line, factor * (double)member->increase);
        const struct estimate gap = fit_between(&group->fit, &member->line, group->gap);
        member->settled.count += gap.count;
        member->settled.variance +=
            gap.variance + fit_scaling_variance(&group->fit, &member->line, missed_share);
        surprise = fmax(surprise, fit_surprise(&group->fit, &member->line));
    }
    group->gap = (struct stretch){ 0 };
    group->unrest = fmax(1e-9, group->unrest + ((surprise > SURPRISE) - group->unrest) / 8);
}

static void take_sample(struct group *group, bool takes_turns)
{
    const double running_ns = (double)group->new_running_ns, enabled_ns = (double)group->new_enabled_ns;
    const double missed_share = running_ns < enabled_ns ? 1 - running_ns / enabled_ns : 0;
    const double factor = takes_turns ? group->unread.ns / running_ns : 1 / (1 - missed_share);

    for (size_t i = 0; i < group->n_members; i++)
        group->members[i].settled.count += factor * (double)group->members[i].increase;
    if (group->shares_counters && group->unread.ns > 0)
        learn(group, factor, missed_share);

    const bool partial = missed_share > 0.1;
    group->in_doubt = partial && !group->was_partial;
    group->was_partial = partial;
    group->starved_ns = 0;
    group->n_samples += group->n_samples < 2;
    /* One sample of a turn says nothing of the error. */
    if (group->n_samples == 2 || !takes_turns)
        group->health = REASON_OK;
}

void group_absorb(struct group *group, enum group_verdict verdict, bool takes_turns)
{
    if (verdict == GROUP_REJECTED) {
        fall_ill(group, REASON_IMPLAUSIBLE);
    } else {
        for (size_t i = 0; i < group->n_members; i++)
            group->members[i].settled.running_ns += (double)group->new_running_ns;
        if (verdict == GROUP_SILENT)
            note_silence(group);
        else if (!group->tainted)
            take_sample(group, takes_turns);
    }
    group->tainted = false;
    group->unread = (struct stretch){ 0 };
}

void group_advance(struct group *group, struct stretch stretch, uint64_t wall_ns)
{
    stretch_add(group->enabled ? &group->unread : &group->gap, stretch);
    if (group->enabled)
        group->due_ns += wall_ns;
}

void group_hand_over(struct group *group, struct amount *amounts, enum reason *reasons)
{
    const enum reason reason = reason_worst(group->worst_health, group->health);
    struct stretch unknown = group->gap;

    if (group->health != REASON_OK)
        group->gap = unknown = (struct stretch){ 0 };
    else
        stretch_add(&unknown, group->unread);
    for (size_t i = 0; i < group->n_members; i++) {
        struct member *member = &group->members[i];
        const struct estimate advance = fit_after(&group->fit, &member->line, unknown);
        const double scale = member->counter->event.scale;
        struct amount *amount = &amounts[member->index];

        amount->count += scale * (member->settled.count + advance.count - member->advanced.count);
        amount->variance +=
            scale * scale * (member->settled.variance + advance.variance - member->advanced.variance);
        amount->running_ns += member->settled.running_ns;
        reasons[member->index] = reason_worst(reasons[member->index], reason);
        if (group->bad_topdown && member->counter->event.role == EVENT_TOPDOWN_METRIC)
            reasons[member->index] = reason_worst(reasons[member->index], REASON_IMPLAUSIBLE);
        member->settled = (struct amount){ 0 };
        member->advanced = advance;
    }
    group->worst_health = group->health;
    group->bad_topdown = false;
}
