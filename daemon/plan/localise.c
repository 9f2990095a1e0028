#include "localise.h"

#include <string.h>

#include "match.h"
#include "pmustatd/host/census.h"

/* The CPUs' time over the wall's, rounded, since which CPUs a place has can change at any moment. */
#define NUMBER_OF_CPUS "(cpu\\-clock / 1e9 / duration_time + 0.5) % 1e9"

struct localiser {
    const struct binder *binder;
    const struct machine *machine;
    bool sums_host;
    struct arena scratch;
    struct host_census census; /* taken when it is first needed */
};

static int take_census(struct localiser *localiser, struct error *err)
{
    if (localiser->machine->described)
        localiser->census = (struct host_census){ .n_sockets = 1,
                                                  .n_dies = 1,
                                                  .n_cores = localiser->machine->smt_on ? 2 : 4 };
    if (localiser->census.n_sockets == 0 && census_take(&localiser->census) < 0)
        return error_set(err, -ENOENT, "sysfs does not say which CPUs are online");
    return 0;
}

/* Of a socket, unless the counts of all sockets are added up. */
static double share_of_place(const struct localiser *localiser, unsigned n)
{
    return localiser->sums_host ? n : (double)n / localiser->census.n_sockets;
}

static int count_sources(struct localiser *localiser, const char *name, struct formula_replacement *ret,
                         struct error *err)
{
    const struct resolver *resolver = localiser->binder->binding->resolver;
    struct event event;

    int r = event_resolve(resolver, localiser->binder->cpus->type, name, &event, err);
    if (r < 0 || (r = take_census(localiser, err)) < 0)
        return r;
    if (event.pmu->kind != PMU_SHARED)
        return formula_parse_vendors(&localiser->scratch, NUMBER_OF_CPUS, &ret->formula, err);
    for (const struct pmu *box = event.pmu; box; box = event_next_box(resolver, &event, box))
        ret->number += (double)cpulist_size(&box->cpus) / localiser->census.n_sockets;
    return 0;
}

/* As perf has it on Arm: the same core, at that revision or a later one. */
static bool is_cpu(const struct binder *binder, const struct machine *machine, const char *id)
{
    enum { VARIANT = 0xf00000, REVISION = 0xf };
    const uint64_t midr =
        (binder->cpus->type->pmu ? &binder->cpus->type->pmu->identity : &machine->identity)->midr;
    const uint64_t wanted = strtoull(id, NULL, 16);

    return midr != 0 && ((midr ^ wanted) & ~(uint64_t)(VARIANT | REVISION)) == 0 && midr >= wanted;
}

static int count_slots(const struct localiser *localiser, double *ret, struct error *err)
{
    const struct core_type *type = localiser->binder->cpus->type;

    *ret = type->pmu && !localiser->machine->described ? census_slots(type->pmu->name) : 0;
    *ret = *ret > 0 ? *ret : type->width;
    return *ret > 0 ? 0 : error_set(err, -ENOENT, "the kernel does not say how many slots the core has");
}

static int replace_fact(const struct formula_name *name, void *context, struct formula_replacement *ret,
                        struct error *err)
{
    struct localiser *localiser = context;
    const struct binder *binder = localiser->binder;
    struct event event;
    int r = 0;

    ret->is_number = true;
    switch (name->kind) {
    case FORMULA_EVENT:
    case FORMULA_SECONDS:
    case FORMULA_LATENCY:
        ret->is_number = false;
        return 0;
    case FORMULA_NUM_CPUS:
        return formula_parse_vendors(&localiser->scratch, NUMBER_OF_CPUS, &ret->formula, err);
    case FORMULA_NUM_CORES:
    case FORMULA_NUM_DIES:
    case FORMULA_NUM_PACKAGES:
        if ((r = take_census(localiser, err)) == 0)
            ret->number =
                share_of_place(localiser, name->kind == FORMULA_NUM_CORES  ? localiser->census.n_cores
                                          : name->kind == FORMULA_NUM_DIES ? localiser->census.n_dies
                                                                           : localiser->census.n_sockets);
        return r;
    case FORMULA_SMT_ON:
    case FORMULA_CPU_REVISION:
        ret->number = binder_constant(binder, name->kind);
        return 0;
    case FORMULA_HAS_PMEM:
        ret->number = !localiser->machine->described && census_has_pmem();
        return 0;
    case FORMULA_SLOTS:
        return count_slots(localiser, &ret->number, err);
    case FORMULA_HAS_EVENT:
        r = event_resolve(binder->binding->resolver, binder->cpus->type, name->text, &event, err);
        ret->number = r == 0;
        return r == -ENOMEM ? r : 0;
    case FORMULA_SOURCE_COUNT:
        return count_sources(localiser, name->text, ret, err);
    case FORMULA_CPUID_IS:
        ret->number = is_cpu(binder, localiser->machine, name->text);
        return 0;
    }
    return 0;
}

bool formula_has_facts(const struct formula *formula)
{
    for (size_t i = 0; i < formula_n_names(formula); i++) {
        if (formula_name(formula, i)->kind >= FORMULA_NUM_CPUS)
            return true;
    }
    return false;
}

int binder_localise(const struct binder *binder, const struct formula *formula, bool sums_host,
                    const struct formula **ret, struct error *err)
{
    struct localiser localiser = { binder, .machine = resolver_machine(binder->binding->resolver),
                                   .sums_host = sums_host };

    int r = formula_substitute(&binder->binding->arena, formula, replace_fact, &localiser, ret, err);
    arena_release(&localiser.scratch);
    return r;
}
