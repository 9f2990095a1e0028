#include "bind_metrics.h"

#include <string.h>

#include "bind_formula.h"
#include "bind_groups.h"
#include "match.h"
#include "pmustatd/base/suggest.h"

static const struct naming user_naming = { .is_users = true };

/* Whether a group gives this name on any CPU. */
static bool is_given_name(const struct binder *binder, const char *name)
{
    const struct config_rules *rules = &binder->config->rules;

    for (size_t i = 0; i < rules->n_groups; i++) {
        const struct config_group *group = &rules->groups[i];

        for (size_t j = 0; j < group->n_events; j++) {
            const struct config_event *entry = &group->events[j];
            struct event event;
            struct error ignored;

            if (strcasecmp(entry->name ? entry->name : entry->spec.text, name) == 0)
                return true;
            if (strstr(entry->spec.text, "name=") &&
                binder_check_spelling(binder, &group->scope, entry->spec.text, &event, &ignored) == 0 &&
                strcasecmp(event.name, name) == 0)
                return true;
        }
    }
    return false;
}

static int refuse_name(const struct binder *binder, const struct formula_name *name, int error)
{
    struct suggestions suggestions = { .word = name->text };

    for (size_t i = 0; i < binder->n_named; i++)
        suggestions_offer(&suggestions, binder->named[i].name);
    if (error == -EINVAL && suggestions.n > 0)
        return error_at(binder->err, error, name->where,
                        "'%s' is neither an event nor the name of one in 'groups'; did you mean '%s'?",
                        name->text, suggestions.nearest[0]);
    return error_at(binder->err, error, name->where, "%s", binder->err->message);
}

static int check_spelling(const struct binder *binder, const struct config_metric *metric)
{
    for (size_t i = 0; i < formula_n_names(metric->formula); i++) {
        const struct formula_name *name = formula_name(metric->formula, i);
        struct event event;

        if (name->kind != FORMULA_EVENT || binder_find_named(binder, name->text) || is_preset_sum(name->text))
            continue;
        int r = binder_check_spelling(binder, &metric->scope, name->text, &event, binder->err);
        if (r == -ENOMEM || (r < 0 && !is_given_name(binder, name->text)))
            return refuse_name(binder, name, r);
    }
    return 0;
}

/* Leaves in *reason why the entry cannot be measured here, if so, and the details in `detail`. */
static int examine(const struct binder *binder, const struct config_metric *metric, enum reason *reason,
                   struct error *detail)
{
    const struct formula_name *missing = NULL;

    /* Such a name is well spelt, though it means nothing here. */
    for (size_t i = 0; i < formula_n_names(metric->formula); i++) {
        const struct formula_name *name = formula_name(metric->formula, i);
        struct event event;

        if (name->kind != FORMULA_EVENT || binder_find_named(binder, name->text) ||
            event_resolve(binder->binding->resolver, binder->cpus->type, name->text, &event, detail) !=
                -EINVAL ||
            !is_given_name(binder, name->text))
            continue;
        *reason = REASON_UNSUPPORTED_CPU;
        return error_set(detail, 0, "'%s' is in a group for other CPUs", name->text);
    }
    int r = binder_try_formula(binder, metric, user_naming, &missing, detail);
    if (r == -EINVAL || r == -ENOMEM)
        return error_at(binder->err, r, missing->where, "%s", detail->message);
    if (r < 0)
        *reason = reason_from_resolve_error(r);
    return 0;
}

static int bind_family(struct binder *binder, const struct config_metric *first,
                       const struct config_metric *end)
{
    enum reason reason = REASON_OK;
    struct error detail = { "" };
    bool applies = false;
    int r = 0;

    for (const struct config_metric *metric = first; metric < end && reason == REASON_OK && r == 0;
         metric++) {
        if (metric->family == first->family && binder_matches(binder, &metric->scope)) {
            applies = true;
            r = examine(binder, metric, &reason, &detail);
        }
    }
    if (r < 0)
        return r;
    if (!applies)
        return binder_refuse(binder, FROM_USER, first->name.text, REASON_UNSUPPORTED_CPU,
                             "its 'match' or 'when' leaves this CPU out");
    if (reason != REASON_OK)
        return binder_refuse(binder, FROM_USER, first->name.text, reason, detail.message);
    for (const struct config_metric *metric = first; metric < end && r == 0; metric++) {
        if (metric->family == first->family && binder_matches(binder, &metric->scope))
            r = bind_formula(binder, metric, user_naming, FROM_USER, first->name.text);
    }
    return r;
}

int bind_user_metrics(struct binder *binder)
{
    const struct config_rules *rules = &binder->config->rules;
    int r = 0;

    for (size_t i = 0; i < rules->n_metrics && r == 0; i++)
        r = check_spelling(binder, &rules->metrics[i]);
    for (size_t i = 0; i < rules->n_metrics && r == 0; i++) {
        size_t first = 0;

        while (rules->metrics[first].family != rules->metrics[i].family)
            first++;
        if (first == i)
            r = bind_family(binder, &rules->metrics[i], rules->metrics + rules->n_metrics);
    }
    return r;
}
