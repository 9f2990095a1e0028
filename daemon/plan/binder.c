#include "binder.h"

#include <string.h>

#include "pmustatd/base/hash.h"

static uint64_t event_id(const struct event *event)
{
    const struct event_attr *attr = &event->attr;
    uint64_t id = hash_number(hash_number(hash_number(0, attr->type), attr->exclude), event->all_boxes);

    for (size_t i = 0; i < ARRAY_LEN(attr->config); i++)
        id = hash_number(id, attr->config[i]);
    /* An alias has a scale that the same code, written out, lacks. */
    return hash_bytes(id, &event->scale, sizeof(event->scale));
}

struct scope *binder_scope_of(const struct binder *binder, const struct event *event)
{
    return event->pmu && event->pmu->kind == PMU_SHARED ? binder->binding->sockets : binder->cpus;
}

size_t binder_find_counter(const struct binder *binder, const struct event *event)
{
    return scope_find_counter(binder_scope_of(binder, event), event_id(event));
}

static int find_or_append(struct binder *binder, struct scope *scope, struct counter counter, size_t *ret)
{
    if ((*ret = scope_find_counter(scope, counter.id)) != NO_COUNTER)
        return 0;
    struct counter *added = ARENA_APPEND(&binder->binding->arena, scope->counters, scope->n_counters);
    if (!added)
        return -ENOMEM;
    *added = counter;
    added->weight = 1;
    added->leader = *ret = scope->n_counters - 1;
    return 0;
}

static int add_event(struct binder *binder, const struct event *event, const char *name, size_t *ret)
{
    return find_or_append(binder, binder_scope_of(binder, event),
                          (struct counter){ .event = *event, .id = event_id(event), .name = name }, ret);
}

int binder_add_counter(struct binder *binder, const struct event *event, const char *name, size_t *ret)
{
    enum { SLOTS_CONFIG = 0x400 };

    int r = add_event(binder, event, name, ret);
    if (r < 0 || event->role != EVENT_TOPDOWN_METRIC)
        return r;

    /* The kernel opens these only in a group that slots leads (intel_pmu_hw_config). */
    struct event slots = { .attr = { event->attr.type, event->attr.exclude, { SLOTS_CONFIG } },
                           .pmu = event->pmu,
                           .role = EVENT_SLOTS,
                           .scale = 1 };
    size_t leader = 0;
    r = add_event(binder, &slots, "slots", &leader);
    if (r == 0)
        binder->cpus->counters[*ret].leader = leader;
    return r;
}

int binder_import(struct binder *binder, struct scope *scope, const struct scope *from, size_t from_counter,
                  size_t *ret)
{
    const struct counter *original = &from->counters[from_counter];

    *ret = from_counter;
    return scope == from ? 0
                         : find_or_append(binder, scope,
                                          (struct counter){ .event = original->event,
                                                            .id = hash_number(original->id, scope_id(from)),
                                                            .name = original->name,
                                                            .from = from,
                                                            .from_counter = from_counter },
                                          ret);
}

int binder_add_addend(struct binder *binder, struct series *series, size_t input, struct addend addend)
{
    struct arena *arena = &binder->binding->arena;
    struct input *sum = &series->inputs[input];

    sum->kind = INPUT_COUNTS;
    FOREACH(known, sum->addends, sum->n_addends) {
        if (known->counter == addend.counter)
            return 0;
    }
    struct addend *added = ARENA_APPEND(arena, sum->addends, sum->n_addends);
    if (!added)
        return -ENOMEM;
    *added = addend;
    return counter_set_add(arena, &series->counters, addend.counter);
}

struct metric *binder_metric(struct binder *binder, struct scope *scope, enum metric_origin origin,
                             const char *name)
{
    struct binding *binding = binder->binding;
    struct metric *metric = scope_find_metric(scope, origin, name);
    const struct metric *namesake = NULL;

    if (metric)
        return metric;
    for (size_t i = 0; i < binding->n_scopes && !namesake; i++) {
        if (&binding->scopes[i] != scope)
            namesake = scope_find_metric(&binding->scopes[i], origin, name);
    }
    const size_t index = namesake ? namesake->index : binding->n_metrics++;
    metric = ARENA_APPEND(&binding->arena, scope->metrics, scope->n_metrics);
    if (metric)
        *metric = (struct metric){ .origin = origin, .name = name, .index = index, .detail = "" };
    return metric;
}

int binder_add_to_group(struct binder *binder, struct scope *scope, const char *name, size_t counter)
{
    struct arena *arena = &binder->binding->arena;
    struct named_group *group = NULL;

    for (size_t i = scope->n_groups; i > 0 && !group; i--) {
        if (strcmp(scope->groups[i - 1].name, name) == 0)
            group = &scope->groups[i - 1];
    }
    if (!group && !(group = ARENA_APPEND(arena, scope->groups, scope->n_groups)))
        return -ENOMEM;
    group->name = name;
    return counter_set_add(arena, &group->counters, counter);
}

struct series *metric_find_series(const struct metric *metric, const struct series *like)
{
    FOREACH(series, metric->series, metric->n_series) {
        if (series->family == like->family && labels_equal(&series->labels, &like->labels))
            return series;
    }
    return NULL;
}

int binder_add_series(struct binder *binder, struct scope *scope, struct metric *metric,
                      const struct series *series)
{
    struct arena *arena = &binder->binding->arena;

    FOREACH(counter, series->counters.items, series->counters.n) {
        if (counter_set_add(arena, &metric->counters, *counter) < 0)
            return -ENOMEM;
    }
    if (metric_find_series(metric, series))
        return 0;
    /* Only presets share families. */
    for (size_t i = 0; metric->origin == FROM_PRESET && i < scope->n_metrics; i++) {
        if (metric_find_series(&scope->metrics[i], series))
            return 0;
    }
    struct series *added = ARENA_APPEND(arena, metric->series, metric->n_series);
    if (!added)
        return -ENOMEM;
    *added = *series;
    added->index = scope->n_series++;
    return 0;
}

int binder_add_hint(struct binder *binder, struct packing_hint hint)
{
    if (hint.counters.n < 2)
        return 0;
    struct packing_hint *added =
        ARENA_APPEND(&binder->binding->arena, binder->cpus->hints, binder->cpus->n_hints);
    if (!added)
        return -ENOMEM;
    *added = hint;
    return 0;
}

int binder_add_omission(struct binder *binder, const char *metric, const char *event)
{
    struct binding *binding = binder->binding;

    FOREACH(known, binding->omissions, binding->n_omissions) {
        if (strcmp(known->metric, metric) == 0 && strcmp(known->event, event) == 0)
            return 0;
    }
    struct omission *added = ARENA_APPEND(&binding->arena, binding->omissions, binding->n_omissions);
    if (!added)
        return -ENOMEM;
    *added = (struct omission){ metric, event };
    return 0;
}

int binder_refuse(struct binder *binder, enum metric_origin origin, const char *name, enum reason reason,
                  const char *detail)
{
    struct metric *metric = binder_metric(binder, binder->cpus, origin, name);

    if (!metric || !(metric->detail = arena_strdup(&binder->binding->arena, detail)))
        return error_oom(binder->err);
    metric->reason = reason;
    return 0;
}
