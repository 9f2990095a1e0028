#include "bind_groups.h"

#include <string.h>

#include "match.h"
#include "pmustatd/event/spec_list.h"

static const struct metric_family events_family = {
    .name = "pmu_events_total",
    .help = "Occurrences of an event. Estimated for the time in which it was not on a counter.",
    .type = METRIC_COUNTER,
};

static const struct named_event *find_by_name(const struct binder *binder, const char *name)
{
    for (size_t i = 0; i < binder->n_named; i++) {
        if (strcmp(binder->named[i].name, name) == 0)
            return &binder->named[i];
    }
    return NULL;
}

const struct named_event *binder_find_named(const struct binder *binder, const char *name)
{
    const struct named_event *named = find_by_name(binder, name);

    /* Events' own names match in any case, so a name that differs only in case must not fall through to
     * them and be counted at another privilege level. */
    for (size_t i = 0; i < binder->n_named && !named; i++) {
        if (strcasecmp(binder->named[i].name, name) == 0)
            named = &binder->named[i];
    }
    return named;
}

static bool same_meaning(const struct named_event *a, const struct named_event *b)
{
    if (a->status < 0 || b->status < 0)
        return a->status == b->status;
    return memcmp(&a->event.attr, &b->event.attr, sizeof(a->event.attr)) == 0 &&
           a->event.all_boxes == b->event.all_boxes;
}

static int resolve_entry(struct binder *binder, const struct config_event *entry, struct named_event *ret)
{
    struct arena *arena = &binder->binding->arena;
    struct error problem = { "" };

    *ret = (struct named_event){ .spec = entry->spec.text };
    int r = event_resolve(binder->binding->resolver, binder->cpus->type, ret->spec, &ret->event, &problem);
    if (r < 0 && r != -ENOENT && r != -ENODEV && r != -EACCES)
        return error_at(binder->err, r, entry->spec.where, "%s", problem.message);
    ret->status = r;
    ret->problem = arena_strdup(arena, problem.message);
    ret->name = entry->name          ? entry->name
                : ret->event.name[0] ? arena_strdup(arena, ret->event.name)
                                     : ret->spec;
    if (!ret->problem || !ret->name)
        return error_oom(binder->err);

    const struct named_event *earlier = find_by_name(binder, ret->name);
    if (earlier && !same_meaning(earlier, ret))
        return error_at(binder->err, -EINVAL, entry->spec.where,
                        "the name '%s' already stands for '%s'; give '%s' another with 'name:'", ret->name,
                        earlier->spec, ret->spec);
    if (earlier)
        return 0;
    struct named_event *added = ARENA_APPEND(arena, binder->named, binder->n_named);
    if (!added)
        return error_oom(binder->err);
    *added = *ret;
    return 0;
}

static int add_event_series(struct binder *binder, struct scope *scope, const char *name, size_t counter)
{
    struct metric *metric = binder_metric(binder, scope, FROM_EVENT, name);
    struct series series = { &events_family, .inputs = ARENA_NEW(&binder->binding->arena, struct input, 1),
                             .n_inputs = 1 };

    if (!metric || !series.inputs || binder_add_addend(binder, &series, 0, (struct addend){ counter, 1 }) < 0)
        return -ENOMEM;
    labels_add(&series.labels, "event", name);
    return binder_add_series(binder, scope, metric, &series);
}

static int add_event(struct binder *binder, const struct config_group *group, const struct named_event *named,
                     struct packing_hint *hint)
{
    struct scope *scope = binder_scope_of(binder, &named->event);
    size_t index = 0;

    if (binder_add_counter(binder, &named->event, named->name, &index) < 0)
        return -ENOMEM;
    struct counter *counter = &scope->counters[index];
    counter->always |= group->always || named->event.always;
    if (group->weight > counter->weight)
        counter->weight = group->weight;
    if (counter_is_core(counter) && counter_set_add(&binder->binding->arena, &hint->counters, index) < 0)
        return -ENOMEM;
    if (binder_add_to_group(binder, scope, group->name.text, index) < 0)
        return -ENOMEM;
    return add_event_series(binder, scope, named->name, index);
}

static int bind_event(struct binder *binder, const struct config_group *group,
                      const struct config_event *entry, struct packing_hint *hint)
{
    struct named_event named;

    int r = resolve_entry(binder, entry, &named);
    if (r < 0)
        return r;
    if (named.status < 0)
        r = binder_refuse(binder, FROM_EVENT, named.name, reason_from_resolve_error(named.status),
                          named.problem);
    else
        r = add_event(binder, group, &named, hint);
    return r < 0 ? error_oom(binder->err) : 0;
}

/* An entry that is a pattern of tracepoints stands for each that this kernel has. */
static int bind_entry(struct binder *binder, const struct config_group *group, struct config_event entry,
                      struct packing_hint *hint)
{
    struct spec_list matches;

    int r = spec_list_expand(entry.spec.text, &binder->binding->arena, &matches, binder->err);
    if (r < 0)
        return error_at(binder->err, r, entry.spec.where, "%s", binder->err->message);
    if (matches.n > 1 && binder->n_named + matches.n > CONFIG_MAX_EVENTS)
        return error_at(binder->err, -E2BIG, entry.spec.where,
                        "with what '%s' matches, the groups have more than the limit of %d events",
                        entry.spec.text, CONFIG_MAX_EVENTS);
    for (size_t i = 0; r == 0 && i < matches.n; i++) {
        entry.spec.text = matches.specs[i];
        r = bind_event(binder, group, &entry, hint);
    }
    return r;
}

static int bind_group(struct binder *binder, const struct config_group *group)
{
    struct packing_hint hint = { .kind = HINT_GROUP };

    for (size_t i = 0; i < group->n_events; i++) {
        int r = bind_entry(binder, group, group->events[i], &hint);
        if (r < 0)
            return r;
    }
    return binder_add_hint(binder, hint) < 0 ? error_oom(binder->err) : 0;
}

/* One file serves a mixed fleet, so a slip must show on the host where the file is checked. */
static int check_spelling(const struct binder *binder, const struct config_group *group)
{
    for (size_t i = 0; i < group->n_events; i++) {
        const struct config_text *spec = &group->events[i].spec;
        struct event event;

        int r = binder_check_spelling(binder, &group->scope, spec->text, &event, binder->err);
        if (r < 0)
            return error_at(binder->err, r, spec->where, "%s", binder->err->message);
    }
    return 0;
}

int bind_groups(struct binder *binder, const struct config_rules *rules, bool from_preset)
{
    int r = 0;

    for (size_t i = 0; i < rules->n_groups && r == 0; i++) {
        const struct config_group *group = &rules->groups[i];

        if (binder_matches(binder, &group->scope))
            r = bind_group(binder, group);
        else if (!from_preset)
            r = check_spelling(binder, group);
    }
    return r;
}
