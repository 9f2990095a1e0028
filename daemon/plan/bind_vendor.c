#include "bind_vendor.h"

#include <ctype.h>
#include <string.h>

#include "bind_formula.h"
#include "pmustatd/base/log.h"
#include "pmustatd/base/suggest.h"
#include "vendor_formula.h"

#define PREFIX "pmu_"

/* As served. `kept` are characters that stay as they are. NULL if memory runs out. */
static const char *family_name(struct arena *arena, const char *name, const char *kept)
{
    char *text = arena_printf(arena, PREFIX "vendor_%s", name);

    for (char *c = text; c && *c; c++)
        *c = (char)(isalnum((unsigned char)*c) ? tolower((unsigned char)*c) : strchr(kept, *c) ? *c : '_');
    return text;
}

/* The core types of a hybrid share it. */
static const struct metric_family *family_of(struct binding *binding, const struct vendor_metric *metric,
                                             const char *name)
{
    FOREACH(scope, binding->scopes, binding->n_scopes) {
        const struct metric *namesake = scope_find_metric(scope, FROM_USER, name + strlen(PREFIX));

        if (namesake && namesake->n_series > 0)
            return namesake->series[0].family;
    }

    struct metric_family *family = ARENA_NEW(&binding->arena, struct metric_family, 1);
    const char *help = arena_printf(&binding->arena, "The vendor's %s, over the window. Unit: %s.%s%s",
                                    metric->name, *metric->unit ? metric->unit : "not stated",
                                    *metric->description ? " " : "", metric->description);
    if (!family || !help)
        return NULL;
    *family = (struct metric_family){ name, help, METRIC_GAUGE, .headline = true };
    return family;
}

static bool is_taken(const struct binder *binder, const char *name)
{
    FOREACH(own, binder->config->rules.metrics, binder->config->rules.n_metrics) {
        if (names_collide(own->name.text, name))
            return true;
    }
    return scope_find_metric(binder->cpus, FROM_USER, name);
}

static int prepare(struct binder *binder, struct vendor_compiler *compiler,
                   const struct vendor_metric *metric, struct config_metric *entry, struct error *detail)
{
    const struct formula_name *missing = NULL;
    const struct formula *formula = NULL;

    if (binder->cpus->n_counters + binder->binding->sockets->n_counters >= CONFIG_MAX_EVENTS)
        return error_set(detail, -E2BIG, "the metrics before it take the limit of %d events",
                         CONFIG_MAX_EVENTS);
    int r = vendor_formula(compiler, metric, &formula, detail);
    if (r < 0 || (r = binder_fit_formula(binder, formula, (struct naming){ 0 }, &entry->formula, detail)) < 0)
        return r;
    return binder_try_formula(binder, entry, (struct naming){ 0 }, &missing, detail);
}

static int bind_metric(struct binder *binder, struct vendor_compiler *compiler,
                       const struct vendor_metric *metric)
{
    const char *served = family_name(&binder->binding->arena, metric->name, "");
    struct config_metric entry = { 0 };
    struct error detail;

    if (!served)
        return error_oom(binder->err);
    entry.name.text = served + strlen(PREFIX);
    if (is_taken(binder, entry.name.text)) {
        log_warn("the vendor's %s is not served, since another metric is called %s", metric->name, served);
        return 0;
    }

    int r = prepare(binder, compiler, metric, &entry, &detail);
    if (r == -ENOMEM || (r == 0 && !(entry.family = family_of(binder->binding, metric, served))))
        return error_oom(binder->err);
    if (r < 0)
        return binder_refuse(binder, FROM_USER, entry.name.text,
                             r == -ENODEV ? reason_from_resolve_error(r) : REASON_UNSUPPORTED_EVENT,
                             detail.message);
    return bind_formula(binder, &entry, (struct naming){ 0 }, FROM_USER, entry.name.text);
}

static void offer_groups(struct suggestions *near, struct arena *scratch, const char *groups)
{
    for (char *rest = arena_strdup(scratch, groups); rest;)
        suggestions_offer(near, strsep(&rest, ";"));
}

/* Only a name that no core type has is worth a warning. */
static int refuse_unknown(struct binder *binder, struct config_text wanted)
{
    const struct resolver *resolver = binder->binding->resolver;
    const char *served = family_name(&binder->binding->arena, wanted.text, "*?[]");
    CLEANUP(arena_release) struct arena scratch = { 0 };
    struct suggestions near = { .word = wanted.text };
    struct error detail;

    for (size_t i = 0; i < resolver_n_core_types(resolver); i++) {
        size_t n = 0;
        const struct vendor_metric *all = resolver_metrics(resolver, resolver_core_type(resolver, i), &n);

        FOREACH(metric, all, n) {
            if (vendor_metric_matches(metric, wanted.text))
                return 0;
            suggestions_offer(&near, metric->name);
            offer_groups(&near, &scratch, metric->groups);
        }
    }
    if (!served)
        return error_oom(binder->err);
    error_format(&detail, (struct location){ 0 },
                 "the catalogs have no metric or group '%s' for %s; %s%s%s%s%s", wanted.text,
                 binder->cpus->type->cpu_name,
                 near.n > 0 ? "did you mean " : "`pmustatd list --metrics` prints the names",
                 near.n > 0 ? near.nearest[0] : "", near.n > 1 ? " or " : "",
                 near.n > 1 ? near.nearest[1] : "", near.n > 0 ? "?" : "");
    if (is_taken(binder, served + strlen(PREFIX)))
        return 0;
    return binder_refuse(binder, FROM_USER, served + strlen(PREFIX), REASON_UNSUPPORTED_CPU, detail.message);
}

static bool is_wanted(const struct config *config, const struct vendor_metric *metric)
{
    FOREACH(wanted, config->vendor_metrics, config->n_vendor_metrics) {
        if (vendor_metric_matches(metric, wanted->text))
            return true;
    }
    return false;
}

int bind_vendor_metrics(struct binder *binder)
{
    const struct config *config = binder->config;
    CLEANUP(vendor_compiler_release)
    struct vendor_compiler compiler = { binder->binding->resolver, .type = binder->cpus->type };
    size_t n = 0;
    const struct vendor_metric *all = resolver_metrics(compiler.resolver, compiler.type, &n);
    int r = 0;

    for (size_t i = 0; i < n && r == 0; i++)
        r = is_wanted(config, &all[i]) ? bind_metric(binder, &compiler, &all[i]) : 0;
    for (size_t i = 0; i < config->n_vendor_metrics && r == 0; i++)
        r = refuse_unknown(binder, config->vendor_metrics[i]);
    return r;
}
