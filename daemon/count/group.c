#include "group.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "plausible.h"
#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"

/* Enough for the kernel's rotation to get round some 35 groups of other users. */
#define STARVED_NS (150 * NS_PER_MSEC)
#define STARVED_TURNS 15 /* of that rotation, where it is slower than usual */
#define RISK_NS (5 * NS_PER_MSEC)
#define CLOCK_SLACK_NS (20 * NS_PER_MSEC)
#define MIN_RUNNING_SHARE 0.02
/* Less than this, as between two visits in a row, is mostly our own interrupt. */
#define MIN_SAMPLE_NS (200 * NS_PER_USEC)
/* Events that are rarer, in each cycle, are noisy and of no interest. */
#define RARE 1e-5
/* What a group that has been steady may yet be hiding. */
#define STEADY_DOUBT 0.005
#define SMALL_CHANGE 0.03

/* Several times what any CPU can do in a nanosecond. Some events add up a queue's length in each cycle. */
#define MAX_CYCLES_PER_NS 20.0
#define MAX_INSTRUCTIONS_PER_NS 100.0
#define MAX_CORE_EVENTS_PER_NS 5000.0
#define MAX_UNCORE_EVENTS_PER_NS 1e5

struct group *group_new(enum group_kind kind, uint32_t type, int cpu, size_t capacity)
{
    const size_t n_estimators = kind == GROUP_SOFTWARE ? 0 : capacity;
    struct group *group = calloc(1, sizeof(*group) + capacity * sizeof(struct member) +
                                        n_estimators * sizeof(struct estimator));

    if (!group)
        return NULL;
    *group = (struct group){ kind, type, cpu, .health = REASON_STARTING, .capacity = capacity };
    group->estimators = n_estimators ? (struct estimator *)&group->members[capacity] : NULL;
    for (size_t i = 0; i < N_POLICIES; i++)
        group->weights[i] = 1;
    return group;
}

void group_free(struct group *group)
{
    /* BPF lets go of an event only after an RCU grace period, and a sibling that outlives its leader counts
     * on its own (perf_group_detach). For that reason too, the leader goes last. */
    if (group && group->has_clock)
        kernel_event_close(group->clock_fd);
    while (group && group->n_members > 0) {
        const int fd = group->members[--group->n_members].fd;

        if (group->read_by_bpf)
            kernel_event_disable(fd);
        kernel_event_close(fd);
    }
    free(group);
}

bool group_is_core(const struct group *group)
{
    return group->kind == GROUP_ALWAYS || group->kind == GROUP_TURN;
}

static double max_per_ns(const struct group *group, const struct scope *scope, size_t counter)
{
    if (!group_is_core(group))
        return group->kind == GROUP_UNCORE ? MAX_UNCORE_EVENTS_PER_NS : (double)INFINITY;
    if (scope->anchored && counter == scope->cycles)
        return MAX_CYCLES_PER_NS;
    return scope->anchored && counter == scope->instructions ? MAX_INSTRUCTIONS_PER_NS
                                                             : MAX_CORE_EVENTS_PER_NS;
}

int group_add(struct group *group, const struct scope *scope, size_t counter, bool is_copy)
{
    const struct event *event = &scope->counters[counter].event;
    struct event_attr attr = event->attr;

    assert(group->n_members < group->capacity && !group->enabled);
    if (group->kind == GROUP_UNCORE)
        attr.type = group->type;
    const int fd = kernel_event_open(&attr, group->cpu, group->n_members ? group->members[0].fd : -1);
    if (fd < 0)
        return fd;
    group->members[group->n_members++] = (struct member){ counter,
                                                          fd,
                                                          event->role,
                                                          event->scale,
                                                          max_per_ns(group, scope, counter),
                                                          .importance = INFINITY,
                                                          .is_copy = is_copy };
    group->id += (is_copy ? 2 : 1) * scope->counters[counter].id;
    return 0;
}

void group_set_weight(struct group *group, enum policy policy, double weight, enum reason reason)
{
    assert(weight > 0 || (weight == 0 && reason != REASON_OK));
    group->weights[policy] = weight;
    if (weight == 0)
        group->reasons[policy] = reason;
}

double group_weight(const struct group *group)
{
    double weight = 1;

    for (size_t i = 0; i < N_POLICIES; i++)
        weight *= group->weights[i];
    return weight;
}

enum reason group_why_weightless(const struct group *group)
{
    enum reason reason = REASON_OK;

    for (size_t i = 0; i < N_POLICIES; i++)
        reason = reason_worst(reason, group->weights[i] == 0 ? group->reasons[i] : REASON_OK);
    return reason;
}

/* A group of one event keeps its size through hotplug, but its clock stops. */
static bool clock_has_stopped(const struct group *group)
{
    struct group_reading again;

    if (group->new_enabled_ns + group->lapse_ns + group->ahead_ns + CLOCK_SLACK_NS >= group->due_ns)
        return false;
    /* It also falls short of ours if we were held up in the middle of the last visit. */
    if (!group->enabled)
        return group->new_enabled_ns == 0;
    return kernel_group_read(group->members[0].fd, &again) < 0 || again.enabled_ns == group->enabled_ns;
}

static bool is_possible(const struct group *group, const struct member *member)
{
    return member->increase <= INT64_MAX &&
           (double)member->increase <= member->max_per_ns * (double)(group->new_running_ns + NS_PER_MSEC);
}

bool group_was_silent(const struct group *group)
{
    return group->estimators && (double)group->new_running_ns * (double)(group->n_rivals + 1) <=
                                    MIN_RUNNING_SHARE * (double)(group->new_enabled_ns + group->lapse_ns);
}

enum group_verdict group_read(struct group *group)
{
    struct group_reading reading;

    if (kernel_group_read(group->members[0].fd, &reading) < 0 ||
        reading.n_events != group->n_members + group->has_clock)
        return GROUP_DEAD;
    group->new_enabled_ns = reading.enabled_ns - group->enabled_ns;
    group->new_running_ns = reading.running_ns - group->running_ns;
    group->enabled_ns = reading.enabled_ns;
    group->running_ns = reading.running_ns;
    if (clock_has_stopped(group))
        return GROUP_DEAD;
    group->ahead_ns = group->new_enabled_ns > group->due_ns ? group->new_enabled_ns - group->due_ns : 0;
    group->due_ns = 0;

    bool possible = group->new_enabled_ns <= INT64_MAX && group->new_running_ns <= INT64_MAX;
    for (size_t i = 0; i < group->n_members; i++) {
        struct member *member = &group->members[i];

        member->increase = reading.values[i] - member->value;
        member->value = reading.values[i];
        possible &= is_possible(group, member);
    }
    if (!possible)
        return GROUP_REJECTED;
    return group_was_silent(group) ? GROUP_SILENT : GROUP_SAMPLED;
}

static void fall_ill(struct group *group, enum reason reason, struct row *row)
{
    group->health = reason;
    group->at_risk = false;
    FOREACH(member, group->members, group->n_members) {
        if (member_counts(member))
            row_fault(row, member->counter, reason);
    }
}

void group_distrust(struct group *group, struct row *row)
{
    fall_ill(group, REASON_IMPLAUSIBLE, row);
    group->tainted = group->unread.ns > 0;
}

static const char *name_of(const struct member *member, const struct row *row)
{
    return member->counter == NO_COUNTER ? "a dropped event" : row->scope->counters[member->counter].name;
}

static void reject(struct group *group, struct row *row)
{
    const struct member *culprit = group->members;

    FOREACH(member, group->members, group->n_members)
        culprit = is_possible(group, member) ? culprit : member;
    log_debug("%s: rejected a reading: %s rose by %" PRId64 " in %" PRId64 " ns of running", row->name,
              name_of(culprit, row), (int64_t)culprit->increase, (int64_t)group->new_running_ns);
    row->columns->n_rejected++;
    fall_ill(group, REASON_IMPLAUSIBLE, row);
}

static void check_topdown(const struct group *group, struct row *row)
{
    uint64_t fields[4];
    size_t n_fields = 0;

    FOREACH(member, group->members, group->n_members) {
        if (member_counts(member) && counter_is_topdown_level1(&row->scope->counters[member->counter]) &&
            n_fields < ARRAY_LEN(fields))
            fields[n_fields++] = member->increase;
    }
    if (n_fields < ARRAY_LEN(fields) || plausible_topdown_fields(row, group->members[0].increase, fields))
        return;
    row->columns->n_rejected++;
    FOREACH(member, group->members, group->n_members) {
        if (member->role == EVENT_TOPDOWN_METRIC && member_counts(member))
            row_fault(row, member->counter, REASON_IMPLAUSIBLE);
    }
}

static void note_silence(struct group *group, struct row *row)
{
    const uint64_t wait_ns = group->n_rivals * group->kernel_turn_ns;

    stretch_add(&group->off, group->unread);
    group->starved_ns += group->new_enabled_ns;
    if (group->starved_ns < MAX(STARVED_NS, STARVED_TURNS * group->kernel_turn_ns) + 3 * wait_ns) {
        group->at_risk |= group->starved_ns >= RISK_NS + 2 * wait_ns;
        return;
    }
    if (group->health != REASON_NOT_SCHEDULED)
        log_debug("%s: the %zu events from %s on have been enabled for %" PRIu64 " ms without running",
                  row->name, group->n_members, name_of(group->members, row), group->starved_ns / NS_PER_MSEC);
    fall_ill(group, REASON_NOT_SCHEDULED, row);
}

/* Nothing is estimated for a time in which the group was known to be out of order. */
static void pass_on_time_off(struct group *group, bool is_sound)
{
    for (size_t i = 0; group->estimators && i < group->n_members; i++) {
        if (is_sound)
            stretch_add(&group->estimators[i].gap, group->off);
        else
            estimator_close_gap(&group->estimators[i]);
    }
    group->off = (struct stretch){ 0 };
}

void group_check_start(struct group *group, bool switched)
{
    /* One sample of a turn says nothing of the error. */
    FOREACH(member, group->members, group->n_members) {
        if (!member->is_copy && member->n_samples < (switched ? 2 : 1))
            return;
    }
    group->health = REASON_OK;
}

static double importance_of(const struct group *group, size_t member)
{
    return member_counts(&group->members[member])
               ? fmin(group->members[member].importance, 1 / (group->estimators[member].mean + RARE))
               : 0;
}

void group_notice_phase(struct group *group, struct stretch missed)
{
    group->is_surprised |= estimator_is_new_phase(&group->estimators[0], missed);
}

bool group_vouches_for_no_change(const struct group *group)
{
    double change = 0, size = 0;

    for (size_t i = 0; i < group->n_members; i++) {
        change += importance_of(group, i) * sqrt(estimator_latest_step(&group->estimators[i]));
        size += importance_of(group, i) * group->estimators[i].mean;
    }
    return group->health == REASON_OK && change < SMALL_CHANGE * size;
}

void group_judge_doubt(struct group *group)
{
    double variance = 0, size = 0;

    for (size_t i = 0; i < group->n_members; i++) {
        const struct estimator *estimator = &group->estimators[i];
        const double importance = importance_of(group, i);

        variance += importance * importance * estimator->step / 2;
        size += importance * estimator->mean;
    }
    group->doubt = fmin(1, sqrt(variance));
    group->unseen_doubt = STEADY_DOUBT * fmin(1, size);
}

/* The part of the time since the last reading in which it ran. Its own anchors say what that was like. */
static struct stretch part_seen(const struct group *group, const struct scope *scope, double share)
{
    struct stretch seen = stretch_times(group->unread, share);

    FOREACH(member, group->has_anchors ? group->members : NULL, group->n_members) {
        if (member->counter == scope->cycles)
            seen.cycles = fmin((double)member->increase, group->unread.cycles);
        else if (member->counter == scope->instructions)
            seen.instructions = fmin((double)member->increase, group->unread.instructions);
    }
    return seen;
}

static void take_sample(struct group *group, bool switched, struct row *row)
{
    const double whole_ns = (double)(group->new_enabled_ns + group->lapse_ns);
    const double share = whole_ns > 0 ? fmin(1, (double)group->new_running_ns / whole_ns) : 1;
    const bool is_estimated = group->estimators && group->unread.ns > 0;
    /* The anchors are read a moment before the switch, and a turn is stretched to match. */
    const double factor = switched && is_estimated ? group->unread.ns / whole_ns : 1;
    const struct stretch seen = part_seen(group, row->scope, share);
    struct stretch missed = group->unread;

    stretch_add(&missed, stretch_times(seen, -1));
    pass_on_time_off(group, group->health <= REASON_STARTING);
    for (size_t i = 0; i < group->n_members; i++) {
        struct member *member = &group->members[i];
        struct estimate estimate = { factor * (double)member->increase, 0 };

        member->n_samples += member->n_samples < 2;
        if (!member_counts(member))
            continue;
        if (is_estimated) {
            group->estimators[i].kernel_turn_ns = (double)group->kernel_turn_ns;
            group->estimators[i].blind_share = group->lost_ns > 0 ? group->lost_ns / group->offered_ns : 0;
            estimate = estimator_observe(&group->estimators[i], (struct observation){ seen, estimate.count },
                                         missed);
        }
        row_credit(row, member->counter, estimate, member->scale);
    }
    if (group->kind == GROUP_TURN)
        group_judge_doubt(group);

    const bool partial = (double)group->new_running_ns < 0.9 * (double)group->new_enabled_ns;
    group->at_risk = partial && !group->was_partial && group->n_rivals == 0;
    group->was_partial = partial;
    group->is_surprised = is_estimated && estimator_is_new_phase(group->estimators, group->estimators->gap);
    group->starved_ns = 0;
    group->offered_ns = group->lost_ns = 0;
    group_check_start(group, switched);
}

/* It is counted, but nothing is learnt from it. */
static void take_sliver(struct group *group, struct row *row)
{
    const double whole_ns = fmax(group->unread.ns, (double)(group->new_enabled_ns + group->lapse_ns));

    stretch_add(&group->off,
                stretch_times(group->unread, fmax(0, 1 - (double)group->new_running_ns / whole_ns)));
    FOREACH(member, group->members, group->n_members) {
        if (member_counts(member))
            row_credit(row, member->counter, (struct estimate){ (double)member->increase, 0 }, member->scale);
    }
}

void group_write_off(struct group *group, struct row *row)
{
    fall_ill(group, REASON_STARTING, row);
    group_restart(group);
}

/* The kernel's rotation among our own turns goes on without us. Another program may have come and gone. */
static bool was_off_unattended(const struct group *group)
{
    return group->estimators && group->is_unattended &&
           (double)group->new_running_ns * fmax(1, (double)group->n_rivals) < 0.9 * group->unread.ns;
}

void group_book(struct group *group, enum group_verdict verdict, bool switched, struct row *row)
{
    assert(verdict != GROUP_DEAD);
    if (verdict == GROUP_REJECTED) {
        reject(group, row);
    } else {
        FOREACH(member, group->members, group->n_members) {
            if (member_counts(member))
                row->amounts[member->counter].running_ns += (double)group->new_running_ns;
        }
        check_topdown(group, row);
        /* If we were stopped while we held it off, its silence is our doing. */
        if (verdict == GROUP_SILENT && (double)group->lapse_ns < MAX_UNATTENDED_NS)
            note_silence(group, row);
        else if (was_off_unattended(group))
            group_write_off(group, row);
        else if (!group->tainted && group->estimators && group->new_running_ns < MIN_SAMPLE_NS)
            take_sliver(group, row);
        else if (!group->tainted)
            take_sample(group, switched, row);
    }
    group->tainted = group->is_unattended = false;
    group->unread = (struct stretch){ 0 };
    group->lapse_ns = 0;
}

void group_restart(struct group *group)
{
    group->health = REASON_STARTING;
    group->unread = group->off = (struct stretch){ 0 };
    group->starved_ns = 0;
    group->offered_ns = group->lost_ns = group->doubt = group->unseen_doubt = 0;
    group->at_risk = group->is_unattended = false;
    FOREACH(member, group->members, group->n_members)
        member->n_samples = 0;
    if (group->estimators)
        memset(group->estimators, 0, group->n_members * sizeof(*group->estimators));
}

void group_settle(struct group *group, struct row *row)
{
    const enum reason health = group->withheld == REASON_OK ? group->health : group->withheld;

    pass_on_time_off(group, health <= REASON_STARTING);
    for (size_t i = 0; i < group->n_members; i++) {
        const struct member *member = &group->members[i];
        /* A member that came from another group brings its estimator, and need not wait for the rest. */
        const bool is_known = health == REASON_OK || (health == REASON_STARTING && member->n_samples == 2);

        if (!member_counts(member))
            continue;
        if (!is_known)
            row_fault(row, member->counter, health);
        if (group->estimators && is_known)
            row_credit(row, member->counter, estimator_advance(&group->estimators[i], group->unread),
                       member->scale);
        else if (group->estimators)
            estimator_close_gap(&group->estimators[i]);
    }
}

void group_close_gaps(struct group *group)
{
    assert(group->unread.ns == 0);
    pass_on_time_off(group, false);
}
