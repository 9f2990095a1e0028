#include "pmustatd/count/cgroup_lane.h"

#include <math.h>
#include <string.h>

/* A sample stands for at most this many times its own length: alone, and with the earlier ones. */
#define MAX_REACH_ALONE 10
#define MAX_REACH 50

static enum quantity quantity_of_part(size_t part)
{
    return part < QUANTITY_FLOPS ? (enum quantity)part : QUANTITY_FLOPS;
}

static void sign(struct tapping *tapping, uint64_t value)
{
    tapping->signature = (tapping->signature ^ value) * UINT64_C(0x9e3779b97f4a7c15) + 1;
}

static bool add_event(struct tapping *tapping, const struct site *site, const struct member *member,
                      bool starts_part, uint32_t weight)
{
    struct cgroup_watch *watch = &tapping->watch;

    if (watch->n_events == CGROUP_MAX_EVENTS || (starts_part && watch->n_parts == CGROUP_MAX_PARTS))
        return false;
    if (starts_part)
        watch->parts[watch->n_parts++].rotates = site->layout.of[member->index].turn != TURN_ALWAYS;
    watch->parts[watch->n_parts - 1].n_events++;
    tapping->counters[watch->n_events] = member->index;
    watch->events[watch->n_events++] = (struct cgroup_watch_event){ member->fd, weight };
    sign(tapping, watch->n_parts);
    sign(tapping, member->counter->event.attr.type);
    sign(tapping, member->counter->event.attr.config[0]);
    return true;
}

static const struct topic *find_preset(const struct domain *domain, const char *name)
{
    for (size_t i = 0; i < domain->n_topics; i++) {
        if (domain->topics[i].kind == TOPIC_PRESET && strcmp(domain->topics[i].name, name) == 0)
            return &domain->topics[i];
    }
    return NULL;
}

static enum reason why_not_open(const struct site *site, const struct topic *topic)
{
    enum reason reason = topic ? topic->reason : REASON_UNSUPPORTED_CPU;

    for (size_t i = 0; topic && i < topic->counters.n; i++) {
        const size_t counter = topic->counters.items[i];
        if (!site->member_of[counter])
            reason = reason_worst(reason, reason_worst(REASON_NOT_SCHEDULED, site->open_reasons[counter]));
    }
    return reason;
}

/* The operations that one count of `counter` stands for, in all precisions. `counts` are all 0. */
static double flops_weight(const struct topic *topic, size_t counter, double *counts)
{
    double weight = 0, value = 0;

    counts[counter] = 1;
    FOREACH(series, topic->series, topic->n_series) {
        if (series->family->type == METRIC_COUNTER && series_eval(series, counts, 0, &value))
            weight += value;
    }
    counts[counter] = 0;
    return weight;
}

static bool add_flops(struct tapping *tapping, const struct site *site, double *counts)
{
    memset(counts, 0, site->post->domain->n_counters * sizeof(*counts));
    FOREACH(group, site->groups, site->n_groups) {
        bool starts_part = true;

        for (size_t i = 0; i < group->n_members; i++) {
            const double weight = flops_weight(tapping->flops_topic, group->members[i].index, counts);

            if (weight == 0)
                continue;
            if (weight < 0 || weight != floor(weight) ||
                !add_event(tapping, site, &group->members[i], starts_part, (uint32_t)weight))
                return false;
            starts_part = false;
        }
    }
    return true;
}

void tapping_make(struct tapping *tapping, const struct site *site, const struct config_cgroups *config,
                  double *scratch)
{
    const struct domain *domain = site->post->domain;

    *tapping = (struct tapping){ .flops_topic = find_preset(domain, "flops") };
    tapping->ipc = why_not_open(site, find_preset(domain, "ipc"));
    tapping->flops = why_not_open(site, tapping->flops_topic);
    if (!(config->ipc || config->flops) || !domain->anchored || !site->member_of[domain->instructions] ||
        !site->member_of[domain->cycles]) {
        tapping->ipc = reason_worst(tapping->ipc, REASON_NOT_SCHEDULED);
        tapping->flops = reason_worst(tapping->flops, REASON_NOT_SCHEDULED);
        return;
    }
    (void)add_event(tapping, site, site->member_of[domain->instructions], true, 1);
    (void)add_event(tapping, site, site->member_of[domain->cycles], true, 1);
    tapping->watch.anchored = !tapping->watch.parts[0].rotates;

    struct tapping with_flops = *tapping;
    if (!config->flops || tapping->flops != REASON_OK)
        return;
    if (add_flops(&with_flops, site, scratch))
        *tapping = with_flops;
    else
        tapping->flops = REASON_NOT_SCHEDULED; /* so few counters are free that it takes too many turns */
}

enum reason tapping_reason(const struct tapping *tapping, const struct site *site, enum quantity quantity)
{
    const bool flops = quantity == QUANTITY_FLOPS;
    enum reason reason = flops ? tapping->flops : tapping->ipc;
    const size_t n_events = flops ? tapping->watch.n_events : QUANTITY_FLOPS;

    for (size_t i = 0; reason == REASON_OK && i < n_events; i++)
        reason = site->reasons[tapping->counters[i]];
    return reason;
}

void tapping_add_counts(const struct tapping *tapping, const double *counts, double *sums)
{
    /* The anchors are one event each, so an event's index serves as its part's. */
    for (size_t i = 0; i < tapping->watch.n_events; i++)
        sums[quantity_of_part(i)] += tapping->watch.events[i].weight * counts[tapping->counters[i]];
}

static void scaler_add(struct scaler *scaler, uint64_t count, uint64_t whole, uint64_t missed)
{
    scaler->count += (double)count;
    scaler->seen += fmax(0, (double)whole - (double)missed);
    scaler->missed += (double)missed;
}

void lane_account_add(struct lane_account *account, const struct cgroup_tally *tally, size_t n_parts)
{
    const struct cgroup_part_tally *anchor = &tally->parts[0];
    const bool anchor_was_on = anchor->missed_ns <= tally->ns / 100;

    for (size_t i = 0; i < n_parts; i++) {
        const struct cgroup_part_tally *part = &tally->parts[i];

        if (i >= QUANTITY_FLOPS && anchor_was_on)
            scaler_add(&account->by_anchor[i], part->count, anchor->count, part->missed_anchor);
        else
            scaler_add(&account->by_time[i], part->count, tally->ns, part->missed_ns);
    }
}

static double scaler_settle(struct scaler *scaler)
{
    double count = scaler->count;

    if (scaler->seen > 0) {
        scaler->past_count = scaler->past_count / 2 + scaler->count;
        scaler->past_seen = scaler->past_seen / 2 + scaler->seen;
    }
    if (scaler->missed > 0 && scaler->missed <= MAX_REACH * scaler->past_seen) {
        count += scaler->missed * (scaler->missed <= MAX_REACH_ALONE * scaler->seen
                                       ? scaler->count / scaler->seen
                                       : scaler->past_count / scaler->past_seen);
        scaler->missed = 0;
    }
    scaler->count = scaler->seen = 0;
    return count;
}

void lane_account_settle(struct lane_account *account, double *sums, bool *waiting)
{
    for (size_t i = 0; i < CGROUP_MAX_PARTS; i++) {
        sums[quantity_of_part(i)] +=
            scaler_settle(&account->by_time[i]) + scaler_settle(&account->by_anchor[i]);
        waiting[quantity_of_part(i)] |= account->by_time[i].missed > 0 || account->by_anchor[i].missed > 0;
    }
}
