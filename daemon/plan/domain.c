/* domain.c: adds counters, topics, series and groups to a domain, each only once. */
#include <string.h>

#include "pmustatd/plan/binder.h"

int counter_set_add(struct arena *arena, struct counter_set *set, size_t counter)
{
    for (size_t i = 0; i < set->n; i++) {
        if (set->items[i] == counter)
            return 0;
    }
    size_t *item = ARENA_APPEND(arena, set->items, set->n);
    if (!item)
        return -ENOMEM;
    *item = counter;
    return 0;
}

bool domain_find_counter(const struct domain *domain, const struct event *event, size_t *ret)
{
    for (size_t i = 0; i < domain->n_counters; i++) {
        const struct event *other = &domain->counters[i].event;

        /* An alias has a scale that the same code, written out, lacks. */
        if (memcmp(&other->attr, &event->attr, sizeof(event->attr)) == 0 &&
            other->all_boxes == event->all_boxes && other->scale == event->scale) {
            *ret = i;
            return true;
        }
    }
    return false;
}

struct domain *binder_domain_of(const struct binder *binder, const struct event *event)
{
    return event->pmu && event->pmu->kind == PMU_SHARED ? binder->sockets : binder->core;
}

static int find_or_append_counter(struct binder *binder, const struct event *event, const char *name,
                                  size_t *ret)
{
    struct domain *domain = binder_domain_of(binder, event);

    if (domain_find_counter(domain, event, ret))
        return 0;
    struct counter *counter = ARENA_APPEND(&binder->binding->arena, domain->counters, domain->n_counters);
    if (!counter)
        return -ENOMEM;
    *ret = domain->n_counters - 1;
    *counter = (struct counter){ .event = *event, .name = name, .weight = 1, .leader = *ret };
    return 0;
}

int binder_add_counter(struct binder *binder, const struct event *event, const char *name, size_t *ret)
{
    enum { SLOTS_CONFIG = 0x400 };

    int r = find_or_append_counter(binder, event, name, ret);
    if (r < 0 || event->role != EVENT_TOPDOWN_METRIC)
        return r;

    /* The kernel opens these only in a group that slots leads (intel_pmu_hw_config). */
    struct event slots = { .attr = { event->attr.type, event->attr.exclude, { SLOTS_CONFIG } },
                           .pmu = event->pmu,
                           .role = EVENT_SLOTS,
                           .scale = 1 };
    size_t leader = 0;
    r = find_or_append_counter(binder, &slots, "slots", &leader);
    if (r == 0)
        binder->core->counters[*ret].leader = leader;
    return r;
}

static struct topic *find_topic(const struct domain *domain, enum topic_kind kind, const char *name)
{
    for (size_t i = 0; i < domain->n_topics; i++) {
        struct topic *topic = &domain->topics[i];
        if ((topic->kind == TOPIC_EVENT) == (kind == TOPIC_EVENT) && strcmp(topic->name, name) == 0)
            return topic;
    }
    return NULL;
}

struct topic *binder_topic(struct binder *binder, struct domain *domain, enum topic_kind kind,
                           const char *name)
{
    struct binding *binding = binder->binding;
    struct topic *topic = find_topic(domain, kind, name);
    const struct topic *namesake = NULL;

    if (topic)
        return topic;
    for (size_t i = 0; i < binding->n_domains && !namesake; i++) {
        if (&binding->domains[i] != domain)
            namesake = find_topic(&binding->domains[i], kind, name);
    }
    size_t subject = namesake ? namesake->subject : binding->n_subjects++;
    topic = ARENA_APPEND(&binding->arena, domain->topics, domain->n_topics);
    if (topic)
        *topic = (struct topic){ .kind = kind, .name = name, .subject = subject, .detail = "" };
    return topic;
}

int binder_add_to_group(struct binder *binder, struct domain *domain, const char *name, size_t counter)
{
    struct arena *arena = &binder->binding->arena;
    struct named_group *group = NULL;

    for (size_t i = domain->n_groups; i > 0 && !group; i--) {
        if (strcmp(domain->groups[i - 1].name, name) == 0)
            group = &domain->groups[i - 1];
    }
    if (!group && !(group = ARENA_APPEND(arena, domain->groups, domain->n_groups)))
        return -ENOMEM;
    group->name = name;
    return counter_set_add(arena, &group->counters, counter);
}

static bool topic_has_series(const struct topic *topic, const struct series *series)
{
    for (size_t i = 0; i < topic->n_series; i++) {
        if (topic->series[i].family == series->family &&
            labels_equal(&topic->series[i].labels, &series->labels))
            return true;
    }
    return false;
}

int binder_add_series(struct binder *binder, struct domain *domain, struct topic *topic,
                      const struct series *series)
{
    if (topic_has_series(topic, series))
        return 0;
    /* Only presets share families. */
    for (size_t i = 0; topic->kind == TOPIC_PRESET && i < domain->n_topics; i++) {
        if (topic_has_series(&domain->topics[i], series))
            return 0;
    }
    struct series *added = ARENA_APPEND(&binder->binding->arena, topic->series, topic->n_series);
    if (!added)
        return -ENOMEM;
    *added = *series;
    added->index = domain->n_series++;
    return 0;
}

int binder_add_wish(struct binder *binder, struct domain *domain, struct wish wish)
{
    if (wish.counters.n < 2)
        return 0;
    struct wish *added = ARENA_APPEND(&binder->binding->arena, domain->wishes, domain->n_wishes);
    if (!added)
        return -ENOMEM;
    *added = wish;
    return 0;
}

int binder_add_omission(struct binder *binder, const char *metric, const char *event)
{
    struct binding *binding = binder->binding;

    for (size_t i = 0; i < binding->n_omissions; i++) {
        const struct omission *known = &binding->omissions[i];
        if (strcmp(known->metric, metric) == 0 && strcmp(known->event, event) == 0)
            return 0;
    }
    struct omission *added = ARENA_APPEND(&binding->arena, binding->omissions, binding->n_omissions);
    if (!added)
        return -ENOMEM;
    *added = (struct omission){ metric, event };
    return 0;
}

int binder_refuse(struct binder *binder, enum topic_kind kind, const char *name, enum reason reason,
                  const char *detail)
{
    struct topic *topic = binder_topic(binder, binder->core, kind, name);

    if (!topic || !(topic->detail = arena_strdup(&binder->binding->arena, detail)))
        return error_oom(binder->err);
    topic->reason = reason;
    return 0;
}
