/* bind_formula.c: ties the names of one formula to counters. */
#include "pmustatd/plan/binder.h"

static int look_up(const struct binder *binder, const char *name, struct event_source source,
                   struct event *ret, struct error *err)
{
    const struct named_event *named = source.group_names ? binder_find_named(binder, name) : NULL;
    size_t counter = 0;

    if (named) {
        *ret = named->event;
        return named->status < 0 ? error_set(err, named->status, "%s", named->problem) : 0;
    }
    int r = event_resolve(binder->binding->resolver, binder->core->type, name, ret, err);
    if (r < 0 || !source.counted_only)
        return r;
    ret->attr.exclude = source.exclude;
    if (!domain_find_counter(binder_domain_of(binder, ret), ret, &counter))
        return error_set(err, -ENOENT, "'%s' is not counted", name);
    return 0;
}

static bool can_do_without(const struct formula_name *name, int error)
{
    return name->optional && error != -EINVAL && error != -ENOMEM;
}

int binder_try_formula(const struct binder *binder, const struct config_metric *metric,
                       struct event_source source, const struct formula_name **ret_missing, struct error *err)
{
    const struct domain *domain = NULL;

    for (size_t i = 0; i < formula_n_names(metric->formula); i++) {
        const struct formula_name *name = formula_name(metric->formula, i);
        struct event event;

        if (name->kind != FORMULA_EVENT)
            continue;
        *ret_missing = name;
        int r = look_up(binder, name->text, source, &event, err);
        if (r < 0 && can_do_without(name, r))
            continue;
        if (r < 0)
            return r;
        if (domain && domain != binder_domain_of(binder, &event))
            return error_set(err, -EINVAL,
                             "'%s' mixes events of a CPU with events of a socket; make a metric of each, "
                             "and combine them in Prometheus",
                             metric->name.text);
        domain = binder_domain_of(binder, &event);
    }
    return 0;
}

struct draft {
    const char *topic_name;
    struct domain *domain;
    struct counter_set counters;
    bool needs_group; /* some event is in no group yet */
};

static int bind_input(struct binder *binder, const struct formula_name *name, struct event_source source,
                      struct draft *draft, struct input *ret)
{
    struct event event;

    if (name->kind == FORMULA_SECONDS) {
        ret->kind = INPUT_SECONDS;
        return 0;
    }
    if (name->kind != FORMULA_EVENT) {
        ret->constant = binder_constant(binder, name->kind);
        return 0;
    }
    int r = look_up(binder, name->text, source, &event, binder->err);
    if (r < 0)
        return can_do_without(name, r) ? binder_add_omission(binder, draft->topic_name, name->text) : r;

    draft->domain = binder_domain_of(binder, &event);
    draft->needs_group |= !domain_find_counter(draft->domain, &event, &ret->counter);
    ret->kind = INPUT_COUNTER;
    r = binder_add_counter(binder, &event, name->text, &ret->counter);
    if (r < 0)
        return r;
    draft->domain->counters[ret->counter].always |= event.always;
    return counter_set_add(&binder->binding->arena, &draft->counters, ret->counter);
}

static int add_series(struct binder *binder, const struct draft *draft, struct topic *topic,
                      const struct series *series)
{
    for (size_t i = 0; i < draft->counters.n; i++) {
        size_t counter = draft->counters.items[i];

        if (counter_set_add(&binder->binding->arena, &topic->counters, counter) < 0 ||
            (draft->needs_group && binder_add_to_group(binder, draft->domain, topic->name, counter) < 0))
            return -ENOMEM;
    }
    struct wish wish = { formula_is_weighted_sum(series->formula) ? WISH_SUM : WISH_FORMULA,
                         draft->counters };
    if (binder_add_wish(binder, draft->domain, wish) < 0)
        return -ENOMEM;
    return binder_add_series(binder, draft->domain, topic, series);
}

int bind_formula(struct binder *binder, const struct config_metric *metric, struct event_source source,
                 enum topic_kind kind, const char *topic_name)
{
    size_t n_inputs = formula_n_names(metric->formula);
    struct input *inputs = ARENA_NEW(&binder->binding->arena, struct input, n_inputs);
    struct series series = { metric->family, metric->labels, metric->formula, inputs, n_inputs, 0 };
    struct draft draft = { .topic_name = topic_name,
                           .domain = binder->core,
                           .needs_group = kind == TOPIC_PRESET && !source.counted_only };

    if (!inputs)
        return error_oom(binder->err);
    for (size_t i = 0; i < n_inputs; i++) {
        int r = bind_input(binder, formula_name(metric->formula, i), source, &draft, &inputs[i]);
        if (r < 0)
            return r == -ENOMEM ? error_oom(binder->err) : r;
    }
    struct topic *topic = binder_topic(binder, draft.domain, kind, topic_name);
    if (!topic || add_series(binder, &draft, topic, &series) < 0)
        return error_oom(binder->err);
    topic->exclude = source.exclude;
    return 0;
}
