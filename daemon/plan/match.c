#include "match.h"

#include "pmustatd/event/cpus.h"

double binder_constant(const struct binder *binder, enum formula_name_kind kind)
{
    const struct machine *machine = resolver_machine(binder->binding->resolver);
    const struct pmu *pmu = binder->cpus->type->pmu;
    const struct cpu_identity *identity = pmu ? &pmu->identity : &machine->identity;

    if (kind == FORMULA_SMT_ON)
        return machine->smt_on;
    if (identity->arch == CPU_ARCH_ARM64)
        return 16 * ((identity->midr >> 20) & 0xf) + (identity->midr & 0xf);
    return identity->stepping;
}

bool binder_matches(const struct binder *binder, const struct config_scope *scope)
{
    bool matches = scope->n_match == 0;

    for (size_t i = 0; i < scope->n_match && !matches; i++)
        matches = cpu_pattern_matches(scope->match[i].text, binder->cpus->type);
    if (!matches || !scope->when)
        return matches;

    double values[FORMULA_MAX_NAMES] = { 0 }, result = 0;
    for (size_t i = 0; i < formula_n_names(scope->when); i++)
        values[i] = binder_constant(binder, formula_name(scope->when, i)->kind);
    return formula_eval(scope->when, values, &result) && result != 0;
}

static bool is_fatal(int error)
{
    return error == -EINVAL || error == -ENOMEM;
}

int binder_check_spelling(const struct binder *binder, const struct config_scope *scope, const char *spec,
                          struct event *ret, struct error *err)
{
    int r = event_resolve(binder->binding->resolver, binder->cpus->type, spec, ret, err);

    /* What is too wide or unknown here may be right there: AMD's event codes have 12 bits, Intel's 8. */
    for (size_t i = 0; i < scope->n_match && r == -EINVAL; i++)
        r = event_resolve_on_cpu(binder->binding->resolver, scope->match[i].text, spec, ret, err);
    return is_fatal(r) ? r : 0;
}
