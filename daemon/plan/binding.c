#include <math.h>
#include <string.h>

#include "pmustatd/plan/binder.h"

bool counter_is_core(const struct counter *counter)
{
    return counter->event.pmu && counter->event.pmu->kind == PMU_CORE;
}

const char *domain_label(const struct domain *domain)
{
    return domain->type ? domain->type->label : NULL;
}

bool series_eval(const struct series *series, const double *counts, double seconds, double *ret)
{
    double values[FORMULA_MAX_NAMES];

    if (!series->formula) {
        *ret = counts[series->inputs[0].counter];
        return isfinite(*ret);
    }
    for (size_t i = 0; i < series->n_inputs; i++) {
        const struct input *input = &series->inputs[i];

        values[i] = input->kind == INPUT_COUNTER   ? counts[input->counter]
                    : input->kind == INPUT_SECONDS ? seconds
                                                   : input->constant;
    }
    return formula_eval(series->formula, values, ret);
}

/* A pair that is counted anyway serves, at whatever privilege level, and saves two counters. */
static bool adopt_anchors(struct domain *domain, struct event cycles, struct event instructions)
{
    for (uint32_t exclude = 0; exclude < 32; exclude++) {
        cycles.attr.exclude = instructions.attr.exclude = exclude;
        if (domain_find_counter(domain, &cycles, &domain->cycles) &&
            domain_find_counter(domain, &instructions, &domain->instructions))
            return true;
    }
    return false;
}

static int bind_anchors(struct binder *binder)
{
    const struct resolver *resolver = binder->binding->resolver;
    struct domain *domain = binder->core;
    struct event cycles, instructions;
    bool needed = false;

    for (size_t i = 0; i < domain->n_counters; i++)
        needed |= counter_is_core(&domain->counters[i]);
    if (!needed)
        return 0;
    int r = event_resolve(resolver, domain->type, "cycles", &cycles, binder->err);
    if (r == 0)
        r = event_resolve(resolver, domain->type, "instructions", &instructions, binder->err);
    if (r < 0)
        return r == -ENOMEM ? r : 0;

    domain->anchored = true;
    if (adopt_anchors(domain, cycles, instructions))
        return 0;
    if (binder_add_counter(binder, &cycles, "cycles", &domain->cycles) < 0 ||
        binder_add_counter(binder, &instructions, "instructions", &domain->instructions) < 0 ||
        binder_add_to_group(binder, domain, "ipc", domain->cycles) < 0 ||
        binder_add_to_group(binder, domain, "ipc", domain->instructions) < 0)
        return error_oom(binder->err);
    return 0;
}

static int bind_core_type(struct binder *binder)
{
    /* Presets go first, so that a clash of names is reported in the user's file. */
    int r = bind_requested_presets(binder);

    if (r == 0)
        r = bind_groups(binder, &binder->config->rules, false);
    if (r == 0)
        r = bind_user_metrics(binder);
    if (r == 0)
        r = bind_anchors(binder);
    return r == 0 ? bind_automatic_presets(binder) : r;
}

static bool has_group(const struct domain *domain, const char *name)
{
    for (size_t i = 0; i < domain->n_groups; i++) {
        if (strcmp(domain->groups[i].name, name) == 0)
            return true;
    }
    return false;
}

/* With `aggregate: socket`, the two halves of a mixed group would otherwise be the same series. */
static int rename_mixed_groups(struct binding *binding, struct domain *sockets)
{
    for (size_t i = 0; i < sockets->n_groups; i++) {
        struct named_group *group = &sockets->groups[i];

        for (const struct domain *domain = binding->domains; domain < sockets; domain++) {
            if (has_group(domain, group->name) &&
                !(group->name = arena_printf(&binding->arena, "%s/uncore", group->name)))
                return -ENOMEM;
        }
    }
    return 0;
}

int binding_new(const struct config *config, const struct resolver *resolver, struct binding **ret,
                struct error *err)
{
    CLEANUP(binding_freep) struct binding *binding = calloc(1, sizeof(*binding));
    size_t n_types = resolver_n_core_types(resolver);

    if (!binding || !(binding->domains = ARENA_NEW(&binding->arena, struct domain, n_types + 1)))
        return error_oom(err);
    binding->resolver = resolver;
    binding->n_domains = n_types + 1;

    struct domain *sockets = &binding->domains[n_types];
    for (size_t i = 0; i < n_types; i++) {
        struct binder binder = {
            .binding = binding, .config = config, .core = &binding->domains[i], .sockets = sockets, .err = err
        };

        binder.core->type = resolver_core_type(resolver, i);
        int r = bind_core_type(&binder);
        if (r < 0)
            return r;
    }
    if (rename_mixed_groups(binding, sockets) < 0)
        return error_oom(err);
    *ret = TAKE_PTR(binding);
    return 0;
}

void binding_free(struct binding *binding)
{
    if (!binding)
        return;
    arena_release(&binding->arena);
    free(binding);
}
