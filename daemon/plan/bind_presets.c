#include "bind_presets.h"

#include <string.h>

#include "bind_formula.h"
#include "bind_groups.h"
#include "match.h"
#include "pmustatd/base/log.h"

/* Returns how many of the variant's metrics and groups can be had: 0 if it is of no use here. */
static int try_variant(const struct binder *binder, const struct config_preset *preset,
                       const struct config_rules *variant, struct naming naming, int *ret_error,
                       struct error *detail)
{
    int n_found = 0, n_in_scope = 0;

    for (size_t i = 0; i < variant->n_metrics; i++) {
        const struct formula_name *missing = NULL;

        if (!binder_matches(binder, &variant->metrics[i].scope))
            continue;
        n_in_scope++;
        int r = binder_try_formula(binder, &variant->metrics[i], naming, &missing, detail);
        if (r == -ENOMEM)
            return error_oom(binder->err);
        if (r == 0) {
            n_found++;
            continue;
        }
        *ret_error = r;
        if (!preset->separable)
            return 0;
    }
    for (size_t i = 0; i < variant->n_groups && n_in_scope == 0 && !naming.counted_only; i++)
        n_found += binder_matches(binder, &variant->groups[i].scope);
    return n_found;
}

static int bind_variant(struct binder *binder, const struct config_preset *preset,
                        const struct config_rules *variant, struct naming naming)
{
    int r = 0;

    for (size_t i = 0; i < variant->n_metrics && r == 0; i++) {
        const struct config_metric *metric = &variant->metrics[i];
        const struct formula_name *missing = NULL;

        if (!binder_matches(binder, &metric->scope))
            continue;
        r = binder_try_formula(binder, metric, naming, &missing, binder->err);
        if (r == 0)
            r = bind_formula(binder, metric, naming, FROM_PRESET, preset->name);
        else if (r == -ENOMEM || (r = binder_add_omission(binder, preset->name, missing->text)) < 0)
            r = error_oom(binder->err);
    }
    return r;
}

/* A preset that only names events is available if those that this host has are. */
static int bind_event_list(struct binder *binder, const struct config_preset *preset, size_t first_metric)
{
    struct counter_set counters = { 0 };
    enum reason reason = REASON_UNSUPPORTED_CPU;

    for (size_t i = first_metric; i < binder->cpus->n_metrics; i++) {
        const struct metric *event = &binder->cpus->metrics[i];

        reason = reason_worst(reason, event->reason);
        if (event->counters.n > 0 &&
            counter_set_add(&binder->binding->arena, &counters, event->counters.items[0]) < 0)
            return error_oom(binder->err);
    }
    if (counters.n == 0)
        return binder_refuse(binder, FROM_PRESET, preset->name, reason, "none of its events can be counted");
    struct metric *metric = binder_metric(binder, binder->cpus, FROM_PRESET, preset->name);
    if (!metric)
        return error_oom(binder->err);
    metric->counters = counters;
    return 0;
}

static int bind_requested(struct binder *binder, const struct config_preset *preset)
{
    const struct core_type *type = binder->cpus->type;
    const struct naming naming = { 0 };
    struct error detail;
    int error = 0;

    for (size_t i = 0; i < preset->n_variants; i++) {
        const struct config_rules *variant = &preset->variants[i];
        size_t first_metric = binder->cpus->n_metrics;

        int r = try_variant(binder, preset, variant, naming, &error, &detail);
        if (r == 0)
            continue;
        if (r < 0 || (r = bind_groups(binder, variant, true)) < 0)
            return r;
        return variant->n_metrics > 0 ? bind_variant(binder, preset, variant, naming)
                                      : bind_event_list(binder, preset, first_metric);
    }
    if (error == 0 && type->pmu)
        error_format(&detail, (struct location){ 0 }, "there is no formula for the CPU '%s'", type->cpu_name);
    else if (error == 0)
        error_format(&detail, (struct location){ 0 }, "the kernel shows no PMU for the cores");
    enum reason reason = error == 0 && !type->pmu ? REASON_NO_PMU : reason_from_resolve_error(error);
    return binder_refuse(binder, FROM_PRESET, preset->name, reason_worst(reason, REASON_UNSUPPORTED_CPU),
                         detail.message);
}

int bind_requested_presets(struct binder *binder)
{
    int r = 0;

    for (size_t i = 0; i < binder->config->n_presets && r == 0; i++) {
        if (binder->config->presets[i].requested && !binder->config->presets[i].is_tree)
            r = bind_requested(binder, &binder->config->presets[i]);
    }
    return r;
}

/* Takes the privilege level that gives the most series; among equals, the one that leaves least out. */
static int bind_automatic(struct binder *binder, const struct config_preset *preset, uint32_t levels)
{
    const struct config_rules *best = NULL;
    struct naming best_naming = { 0 };
    int most = 0;

    for (uint32_t exclude = 0; exclude < 32; exclude++) {
        const struct naming naming = { .counted_only = true, .exclude = exclude };

        for (size_t i = 0; (levels >> exclude & 1) && i < preset->n_variants; i++) {
            struct error ignored;
            int error = 0, n = try_variant(binder, preset, &preset->variants[i], naming, &error, &ignored);

            if (n < 0)
                return n;
            if (n > most) {
                most = n;
                best = &preset->variants[i];
                best_naming = naming;
            }
        }
    }
    if (best_naming.exclude & (EXCLUDE_USER | EXCLUDE_KERNEL))
        log_info("%s comes from your groups' events, and like them leaves out %s mode", preset->name,
                 best_naming.exclude & EXCLUDE_USER ? "user" : "kernel");
    return best ? bind_variant(binder, preset, best, best_naming) : 0;
}

int bind_automatic_presets(struct binder *binder)
{
    uint32_t levels = 1; /* a bit for each value of event_attr.exclude in use */
    int r = 0;

    for (size_t i = 0; i < binder->cpus->n_counters; i++)
        levels |= UINT32_C(1) << binder->cpus->counters[i].event.attr.exclude;
    for (size_t i = 0; i < binder->config->n_presets && r == 0; i++) {
        const struct config_preset *preset = &binder->config->presets[i];

        if (preset->automatic && !preset->requested)
            r = bind_automatic(binder, preset, levels);
    }
    return r;
}
