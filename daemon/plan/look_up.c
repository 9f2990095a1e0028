#include "look_up.h"

#include <assert.h>
#include <string.h>

#include "bind_groups.h"
#include "match.h"

/* Each is the sum of a preset's series, or of those with one `domain`. Their formulas are weighted sums. */
static const struct preset_sum {
    const char *name, *preset, *domain;
} preset_sums[] = {
    { "flops", "flops", NULL },
    { "memory_bytes", "memory", NULL },
    { "package_joules", "power", "package" },
};

static const struct preset_sum *find_preset_sum(const char *name)
{
    FOREACH(sum, preset_sums, ARRAY_LEN(preset_sums)) {
        if (strcmp(sum->name, name) == 0)
            return sum;
    }
    return NULL;
}

bool is_preset_sum(const char *name)
{
    return find_preset_sum(name);
}

bool can_do_without(const struct formula_name *name, int error)
{
    return name->optional && error != -EINVAL && error != -ENOMEM;
}

static int resolve(const struct binder *binder, const char *name, struct event *ret, struct error *err)
{
    return event_resolve(binder->binding->resolver, binder->cpus->type, name, ret, err);
}

static int add_formula(const struct binder *binder, const struct formula *formula, struct event_sum *sum,
                       struct error *err)
{
    assert(formula_is_weighted_sum(formula));
    for (size_t i = 0; i < formula_n_names(formula); i++) {
        const struct formula_name *name = formula_name(formula, i);
        struct weighted_event item = { .name = name->text };
        double values[FORMULA_MAX_NAMES] = { 0 };

        int r = resolve(binder, name->text, &item.event, err);
        if (r < 0 && can_do_without(name, r))
            continue;
        if (r < 0)
            return r;
        values[i] = 1;
        (void)formula_eval(formula, values, &item.weight);
        assert(sum->n < SUM_MAX_EVENTS);
        sum->items[sum->n++] = item;
    }
    return 0;
}

static int try_variant(const struct binder *binder, const struct preset_sum *wanted,
                       const struct config_rules *variant, struct event_sum *ret, struct error *err)
{
    int r = 0;

    ret->n = 0;
    for (size_t i = 0; i < variant->n_metrics && r == 0; i++) {
        const struct config_metric *entry = &variant->metrics[i];

        if (binder_matches(binder, &entry->scope) &&
            (!wanted->domain || strcmp(labels_get(&entry->labels, "domain"), wanted->domain) == 0))
            r = add_formula(binder, entry->formula, ret, err);
    }
    return r;
}

static int look_up_preset_sum(const struct binder *binder, const struct preset_sum *wanted,
                              struct event_sum *ret, struct error *err)
{
    const struct config_preset *preset = binder->config->presets;
    int error = error_set(err, -ENOENT, "preset %s has no formula for the CPU '%s'", wanted->preset,
                          binder->cpus->type->cpu_name);

    while (strcmp(preset->name, wanted->preset) != 0)
        preset++;
    FOREACH(variant, preset->variants, preset->n_variants) {
        int r = try_variant(binder, wanted, variant, ret, err);

        if (r == -ENOMEM || (r == 0 && ret->n > 0))
            return r;
        error = r < 0 ? r : error;
    }
    return error;
}

int look_up(const struct binder *binder, const char *name, struct naming naming, struct event_sum *ret,
            struct error *err)
{
    const struct named_event *named = naming.is_users ? binder_find_named(binder, name) : NULL;
    struct event *event = &ret->items[0].event;

    ret->n = 1;
    ret->items[0].name = name;
    ret->items[0].weight = 1;
    if (named) {
        *event = named->event;
        return named->status < 0 ? error_set(err, named->status, "%s", named->problem) : 0;
    }
    int r = resolve(binder, name, event, err);
    if (r < 0 && r != -ENOMEM && naming.is_users && is_preset_sum(name))
        return look_up_preset_sum(binder, find_preset_sum(name), ret, err);
    if (r < 0 || !naming.counted_only)
        return r;
    event->attr.exclude = naming.exclude;
    if (binder_find_counter(binder, event) == NO_COUNTER)
        return error_set(err, -ENOENT, "'%s' is not counted", name);
    return 0;
}
