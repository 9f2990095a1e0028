#include "resolver.h"

#include <assert.h>
#include <string.h>

#include "core_sysfs.h"

/* NULL for a type of core that the CPU's file does not list. It must not pass for one that is listed. */
static const struct core_facts *facts_for(const struct cpu_facts *cpu, const struct pmu *pmu)
{
    if (cpu->n_cores == 1 || !pmu)
        return &cpu->cores[0];
    /* A hybrid model without hybrid PMUs, as in a VM. Only its biggest cores have slots. */
    if (strcmp(pmu->name, "cpu") == 0)
        return pmu_find_alias(pmu, "slots") ? &cpu->cores[0] : NULL;
    FOREACH(core, cpu->cores, cpu->n_cores) {
        if (strcmp(core->pmu.name, pmu->name) == 0)
            return core;
    }
    return NULL;
}

static int add_stand_in(struct resolver *resolver, struct core *core, struct error *err)
{
    struct pmu *pmu = ARENA_NEW(&resolver->arena, struct pmu, 1);
    struct core_facts facts = core->facts;

    if (!pmu)
        return error_oom(err);
    if (!facts.known)
        facts.features = HAS_EVERYTHING;
    pmu->name = "cpu";
    pmu->kind = PMU_CORE;
    core->pmu = pmu;
    return core_sysfs_describe(&facts, &resolver->arena, pmu) < 0 ? error_oom(err) : 0;
}

static int add_core(struct resolver *resolver, const struct pmu *pmu, struct error *err)
{
    struct core *core = ARENA_APPEND(&resolver->arena, resolver->cores, resolver->n_cores);
    struct cpu_facts cpu;

    if (!core)
        return error_oom(err);
    core->pmu = pmu;
    core->identity = pmu ? &pmu->identity : &resolver->machine->identity;
    const struct cpu_file *file = cpu_file_by_identity(core->identity);
    int r = file ? cpu_facts_read(file, &resolver->arena, &cpu, err) : 0;
    if (r < 0)
        return r;
    const struct core_facts *facts = file ? facts_for(&cpu, pmu) : NULL;
    core->facts = facts ? *facts : core_facts_guess(cpu_vendor_of(core->identity));
    core->type = (struct core_type){ .pmu = pmu,
                                     .cpu_name = file ? file->name : "unknown",
                                     .core_name = core->facts.pmu.name,
                                     .width = core->facts.width };
    return pmu ? 0 : add_stand_in(resolver, core, err);
}

static int load_catalogs(struct resolver *resolver, struct core *core, struct error *err)
{
    const struct catalog_list catalogs = resolver->catalogs;
    const struct catalog_target target = { core->identity, core->facts.section,
                                           core->type.core_name ? core->type.core_name : core->pmu->name,
                                           catalogs.takes_foreign, resolver->forgives };

    for (size_t i = 0; i < catalogs.n; i++) {
        int r = catalog_load(&core->catalog, catalogs.paths[i], &target, err);
        if (r < 0)
            return r;
    }
    return catalog_extend(&core->catalog, core->facts.events, core->facts.n_events, err);
}

static int build(const struct machine *machine, struct catalog_list catalogs, bool forgives,
                 struct resolver **ret, struct error *err)
{
    CLEANUP(resolver_freep) struct resolver *resolver = calloc(1, sizeof(*resolver));
    int r = 0;

    if (!resolver || !(resolver->others = ARENA_NEW(&resolver->arena, struct other_cpu, n_cpu_files)))
        return error_oom(err);
    resolver->machine = machine;
    resolver->catalogs = catalogs;
    resolver->forgives = forgives;
    for (size_t i = 0; r == 0 && i < machine->n_pmus; i++) {
        if (machine->pmus[i].kind == PMU_CORE)
            r = add_core(resolver, &machine->pmus[i], err);
    }
    if (r == 0 && resolver->n_cores == 0)
        r = add_core(resolver, NULL, err);
    for (size_t i = 0; r == 0 && i < resolver->n_cores; i++) {
        struct core *core = &resolver->cores[i];

        core->type.label = resolver->n_cores > 1 ? core->pmu->name : NULL;
        r = load_catalogs(resolver, core, err);
    }
    if (r < 0)
        return r;
    *ret = TAKE_PTR(resolver);
    return 0;
}

int resolver_new(const struct machine *machine, struct catalog_list catalogs, struct resolver **ret,
                 struct error *err)
{
    return build(machine, catalogs, false, ret, err);
}

int resolver_new_forgiving(const struct machine *machine, struct catalog_list catalogs, struct resolver **ret,
                           struct error *err)
{
    return build(machine, catalogs, true, ret, err);
}

void resolver_free(struct resolver *resolver) /* NOLINT(misc-no-recursion): one level */
{
    if (!resolver)
        return;
    FOREACH(other, resolver->others, n_cpu_files) {
        resolver_free(other->resolver);
        machine_free(other->machine);
    }
    FOREACH(core, resolver->cores, resolver->n_cores)
        catalog_release(&core->catalog);
    arena_release(&resolver->arena);
    free(resolver);
}

const struct machine *resolver_machine(const struct resolver *resolver)
{
    return resolver->machine;
}

size_t resolver_n_core_types(const struct resolver *resolver)
{
    return resolver->n_cores;
}

const struct core_type *resolver_core_type(const struct resolver *resolver, size_t index)
{
    assert(index < resolver->n_cores);
    return &resolver->cores[index].type;
}

const struct core *resolver_core(const struct resolver *resolver, const struct core_type *type)
{
    size_t i = 0;

    while (i < resolver->n_cores && resolver->cores[i].type.pmu != type->pmu)
        i++;
    assert(i < resolver->n_cores);
    return &resolver->cores[i];
}

bool core_find_name(const struct core *core, const char *name, struct event_definition *ret)
{
    const struct event_definition *event = catalog_find(&core->catalog, name);

    if (event)
        *ret = *event;
    return event || name_section_lookup(core->facts.section, name, ret);
}

bool core_find_uncore_name(const struct core *core, const char *name, struct uncore_definition *ret)
{
    const struct uncore_definition *event = catalog_find_uncore(&core->catalog, name);

    if (event)
        *ret = *event;
    return event || uncore_table_lookup(core->facts.section, name, ret);
}

const struct pmu *event_next_box(const struct resolver *resolver, const struct event *event,
                                 const struct pmu *box)
{
    const struct pmu *end = resolver->machine->pmus + resolver->machine->n_pmus;

    for (const struct pmu *next = box + 1; event->all_boxes && next < end; next++) {
        if (pmus_are_alike(next, event->pmu))
            return next;
    }
    return NULL;
}
