#include "vendor_formula.h"

#include <string.h>

enum { MAX_REFERENCE_DEPTH = 64 };

struct compiled_metric {
    const struct formula *formula; /* before the scale, as references take it */
    bool started;
};

struct referrer {
    struct vendor_compiler *compiler;
    const struct vendor_metric *metric;
};

static int compile(struct vendor_compiler *compiler, const struct vendor_metric *metric,
                   const struct formula **ret, struct error *err);

/* `text` has `x` for the formula that *formula is on entry. */
static int wrap(struct vendor_compiler *compiler, const char *text, const struct formula **formula,
                struct error *err)
{
    const struct formula_definition x = { "x", *formula };

    return text ? formula_parse(&compiler->arena, text, (struct location){ 0 }, &x, 1, formula, err)
                : error_oom(err);
}

/* TSC adds up over the CPUs of a place. These formulas mean the ticks of one clock, or of one for each core
 * or die that the residency is summed over. NULL for those that mean the sum. */
static const char *meaning_of_tsc(const struct vendor_metric *metric)
{
    if (strstr(metric->expr, "cstate_pkg@"))
        return "#system_tsc_freq * duration_time * #num_dies";
    if (strstr(metric->expr, "cstate_core@"))
        return "#system_tsc_freq * duration_time * #num_cores";
    return metric->is_tma ? "#system_tsc_freq * duration_time" : NULL;
}

static int replace_reference(const struct formula_name *name, void *context, struct formula_replacement *ret,
                             struct error *err)
{
    const struct referrer *referrer = context;
    struct vendor_compiler *compiler = referrer->compiler;
    const char *tsc = meaning_of_tsc(referrer->metric);

    if (name->kind != FORMULA_EVENT)
        return 0;
    /* The TSC that #system_tsc_freq brings is spelt msr/TSC/, and stays. */
    if (tsc && (strcasecmp(name->text, "TSC") == 0 || strcmp(name->text, "msr/tsc/") == 0))
        return formula_parse_vendors(&compiler->arena, tsc, &ret->formula, err);

    const struct vendor_metric *other = resolver_find_metric(compiler->resolver, compiler->type, name->text);
    if (!other || other == referrer->metric || referrer->metric->n_aliases > 0)
        return 0;
    int r = compile(compiler, other, &ret->formula, err);
    /* It too is meant as one clock. */
    if (r == 0 && referrer->metric->is_tma && strcmp(other->name, "tma_info_system_socket_clks") == 0)
        r = wrap(compiler, "x / #num_packages", &ret->formula, err);
    return r;
}

static int replace_alias(const struct formula_name *name, void *context, struct formula_replacement *ret,
                         struct error *err)
{
    const struct referrer *referrer = context;

    FOREACH(alias, referrer->metric->aliases, referrer->metric->n_aliases) {
        if (strcmp(alias->name, name->text) == 0)
            return formula_parse_vendors(&referrer->compiler->arena, alias->meaning, &ret->formula, err);
    }
    return 0;
}

static bool has_name_of_kind(const struct formula *formula, enum formula_name_kind kind)
{
    for (size_t i = 0; i < formula_n_names(formula); i++) {
        if (formula_name(formula, i)->kind == kind)
            return true;
    }
    return false;
}

/* Over one clock's ticks it is a number of CPUs, where a share of them is meant. */
static bool is_utilization_in_cpus(const struct vendor_metric *metric, const struct formula *formula)
{
    const bool uses_one_clock = metric->is_tma || strstr(metric->expr, "tma_");

    return uses_one_clock && strcasestr(metric->name, "cpu_utilization") &&
           has_name_of_kind(formula, FORMULA_SECONDS) && !has_name_of_kind(formula, FORMULA_NUM_CPUS);
}

static int compile_text(struct vendor_compiler *compiler, const struct vendor_metric *metric,
                        const struct formula **ret, struct error *err)
{
    struct referrer referrer = { compiler, metric };
    const struct formula *formula = NULL;

    if (metric->problem)
        return error_set(err, -ENOENT, "%s", metric->problem);
    if (strstr(metric->expr, "=?"))
        return error_set(err, -ENOENT, "it stands for one metric for each chip or core of the hypervisor");
    if (strstr(metric->expr, "cstate_module@"))
        return error_set(err, -ENOENT, "it needs the number of the cores' modules");

    int r = formula_parse_vendors(&compiler->arena, metric->expr, &formula, err);
    if (r == 0 && metric->n_aliases > 0)
        r = formula_substitute(&compiler->arena, formula, replace_alias, &referrer, &formula, err);
    if (r == 0)
        r = formula_substitute(&compiler->arena, formula, replace_reference, &referrer, &formula, err);
    if (r == 0 && is_utilization_in_cpus(metric, formula))
        r = wrap(compiler, "x / #num_cpus", &formula, err);
    *ret = r == 0 ? formula : NULL;
    return r;
}

static int compile(struct vendor_compiler *compiler, const struct vendor_metric *metric,
                   const struct formula **ret, struct error *err)
{
    size_t n = 0;
    const struct vendor_metric *all = resolver_metrics(compiler->resolver, compiler->type, &n);

    if (!compiler->compiled && !(compiler->compiled = ARENA_NEW(&compiler->arena, struct compiled_metric, n)))
        return error_oom(err);

    struct compiled_metric *compiled = &compiler->compiled[metric - all];
    int r = 0;
    if (compiled->started)
        return error_set(err, -ELOOP, "%.100s is defined by itself", metric->name);
    if (compiler->depth == MAX_REFERENCE_DEPTH)
        return error_set(err, -E2BIG, "its references are nested deeper than the limit of %d",
                         MAX_REFERENCE_DEPTH);
    if (!compiled->formula) {
        compiled->started = true;
        compiler->depth++;
        r = compile_text(compiler, metric, &compiled->formula, err);
        compiler->depth--;
        compiled->started = false;
    }
    *ret = compiled->formula;
    return r;
}

int vendor_formula(struct vendor_compiler *compiler, const struct vendor_metric *metric,
                   const struct formula **ret, struct error *err)
{
    int r = compile(compiler, metric, ret, err);

    return r < 0 || metric->scale == 1
               ? r
               : wrap(compiler, arena_printf(&compiler->arena, "x * %.17g", metric->scale), ret, err);
}

void vendor_compiler_release(struct vendor_compiler *compiler)
{
    arena_release(&compiler->arena);
}
