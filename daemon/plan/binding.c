#include "pmustatd/plan/binding.h"

#include <string.h>

#include "bind_cgroups.h"
#include "bind_groups.h"
#include "bind_metrics.h"
#include "bind_presets.h"
#include "bind_tree.h"
#include "bind_vendor.h"

/* A pair that is counted anyway serves, at whatever privilege level, and saves two counters. */
static bool adopt_anchors(const struct binder *binder, struct event cycles, struct event instructions)
{
    struct scope *scope = binder->cpus;

    for (uint32_t exclude = 0; exclude < 32; exclude++) {
        cycles.attr.exclude = instructions.attr.exclude = exclude;
        if ((scope->cycles = binder_find_counter(binder, &cycles)) != NO_COUNTER &&
            (scope->instructions = binder_find_counter(binder, &instructions)) != NO_COUNTER)
            return true;
    }
    return false;
}

static int bind_anchors(struct binder *binder)
{
    const struct resolver *resolver = binder->binding->resolver;
    struct scope *scope = binder->cpus;
    struct event cycles, instructions;
    bool needed = false;

    for (size_t i = 0; i < scope->n_counters; i++)
        needed |= counter_is_core(&scope->counters[i]);
    if (!needed)
        return 0;
    int r = event_resolve(resolver, scope->type, "cycles", &cycles, binder->err);
    if (r == 0)
        r = event_resolve(resolver, scope->type, "instructions", &instructions, binder->err);
    if (r < 0)
        return r == -ENOMEM ? r : 0;

    scope->anchored = true;
    if (adopt_anchors(binder, cycles, instructions))
        return 0;
    if (binder_add_counter(binder, &cycles, "cycles", &scope->cycles) < 0 ||
        binder_add_counter(binder, &instructions, "instructions", &scope->instructions) < 0 ||
        binder_add_to_group(binder, scope, "ipc", scope->cycles) < 0 ||
        binder_add_to_group(binder, scope, "ipc", scope->instructions) < 0)
        return error_oom(binder->err);
    return 0;
}

static int bind_reserve(struct binder *binder)
{
    struct scope *scope = binder->cpus;

    if (!scope->anchored)
        return 0;
    scope->n_reserved = binder->config->reserve;
    const int r = event_resolve_filler(binder->binding->resolver, scope->type, &scope->filler, binder->err);
    return scope->n_reserved > 0 || r == -ENOMEM ? r : 0;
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
        r = bind_vendor_metrics(binder);
    if (r == 0)
        r = bind_tree(binder);
    if (r == 0)
        r = bind_anchors(binder);
    if (r == 0)
        r = bind_reserve(binder);
    if (r == 0)
        r = bind_automatic_presets(binder);
    return r == 0 ? bind_tree_on_demand(binder) : r;
}

static bool has_group(const struct scope *scope, const char *name)
{
    for (size_t i = 0; i < scope->n_groups; i++) {
        if (strcmp(scope->groups[i].name, name) == 0)
            return true;
    }
    return false;
}

/* With `aggregate: socket`, the two halves of a mixed group would otherwise be the same series. */
static int rename_mixed_groups(struct binding *binding, struct scope *sockets)
{
    for (size_t i = 0; i < sockets->n_groups; i++) {
        struct named_group *group = &sockets->groups[i];

        for (const struct scope *scope = binding->scopes; scope < sockets; scope++) {
            if (has_group(scope, group->name) &&
                !(group->name = arena_printf(&binding->arena, "%s/uncore", group->name)))
                return -ENOMEM;
        }
    }
    return 0;
}

/* A sum over a socket that lacks one core type would be a wrong number. */
static void refuse_if_short(const struct binding *binding, struct metric *metric)
{
    bool is_short = false;

    FOREACH(series, metric->series, metric->n_series)
        is_short |= series->n_core_types > 0 && series->n_core_types < binding->n_core_types;
    if (!is_short)
        return;
    metric->reason = REASON_UNSUPPORTED_CPU;
    metric->detail = "it takes every core type, and one cannot count it";
    metric->n_series = metric->counters.n = 0;
}

static int bind_scopes(struct binding *binding, const struct config *config, struct error *err)
{
    binding->sockets->width = SCOPE_SOCKET;
    binding->host->width = SCOPE_HOST;
    for (size_t i = 0; i < binding->n_core_types; i++) {
        binding->scopes[i].type = resolver_core_type(binding->resolver, i);
        int r = bind_core_type(&(struct binder){ binding, config, &binding->scopes[i], .err = err });
        if (r < 0)
            return r;
    }
    for (size_t i = 0; binding->cgroups && i < binding->n_core_types; i++) {
        if (bind_cgroups(&(struct binder){ binding, config, &binding->scopes[i], .err = err },
                         &binding->cgroups[i]) < 0)
            return error_oom(err);
    }
    for (struct scope *scope = binding->sockets; scope <= binding->host; scope++) {
        FOREACH(metric, scope->metrics, scope->n_metrics)
            refuse_if_short(binding, metric);
    }
    return rename_mixed_groups(binding, binding->sockets) < 0 ? error_oom(err) : 0;
}

int binding_new(const struct config *config, const struct resolver *resolver, struct binding **ret,
                struct error *err)
{
    CLEANUP(binding_freep) struct binding *binding = calloc(1, sizeof(*binding));
    const size_t n_types = resolver_n_core_types(resolver);
    const size_t n_scopes = n_types + 2 + (config->cgroups.enabled ? n_types : 0);

    if (!binding || !(binding->scopes = ARENA_NEW(&binding->arena, struct scope, n_scopes)))
        return error_oom(err);
    binding->resolver = resolver;
    binding->n_scopes = n_scopes;
    binding->n_core_types = n_types;
    binding->sockets = &binding->scopes[n_types];
    binding->host = binding->sockets + 1;
    binding->cgroups = config->cgroups.enabled ? binding->host + 1 : NULL;

    int r = bind_scopes(binding, config, err);
    if (r == 0)
        *ret = TAKE_PTR(binding);
    return r;
}

void binding_free(struct binding *binding)
{
    if (!binding)
        return;
    arena_release(&binding->arena);
    free(binding);
}
