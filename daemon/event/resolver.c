#include "pmustatd/event/resolver.h"

#include <assert.h>
#include <string.h>

const struct name_section *core_section(const struct known_cpu *cpu, const struct pmu *pmu)
{
    const struct name_section *section = name_section_find(cpu, "");

    if (section)
        return section;
    /* A hybrid model without hybrid PMUs, as in a VM. Only its P cores have slots. */
    if (!pmu || (strcmp(pmu->name, "cpu") == 0 && pmu_find_alias(pmu, "slots")))
        return name_section_find(cpu, "cpu_core");
    return name_section_find(cpu, pmu->name);
}

static int add_stand_in(struct resolver *resolver, struct core *core)
{
    struct pmu *pmu = ARENA_NEW(&resolver->arena, struct pmu, 1);
    struct core_design design = core->design;

    if (!pmu)
        return -ENOMEM;
    if (!core->section)
        design.features = HAS_EVERYTHING;
    pmu->name = "cpu";
    pmu->kind = PMU_CORE;
    core->pmu = pmu;
    return core_design_describe(&design, core->section, &resolver->arena, pmu);
}

static int add_core(struct resolver *resolver, const struct pmu *pmu)
{
    struct core *core = ARENA_APPEND(&resolver->arena, resolver->cores, resolver->n_cores);

    if (!core)
        return -ENOMEM;
    core->identity = pmu ? &pmu->identity : &resolver->machine->identity;
    const struct known_cpu *cpu = known_cpu_by_identity(core->identity);
    core->type = (struct core_type){ .pmu = pmu, .cpu_name = cpu ? cpu->name : "unknown" };
    core->pmu = pmu;
    core->section = core_section(cpu, pmu);
    core->design = core_design_of(cpu_vendor_of(core->identity), core->section);
    return pmu ? 0 : add_stand_in(resolver, core);
}

static int load_catalogs(struct resolver *resolver, struct core *core, struct catalog_list catalogs,
                         struct error *err)
{
    const char *pmu = core->section && *core->section->pmu ? core->section->pmu : core->pmu->name;
    const struct catalog_target target = { core->identity, core->section, pmu, catalogs.takes_foreign };
    int r = 0;

    for (size_t i = 0; i < catalogs.n && r == 0; i++)
        r = catalog_load(&core->catalog, catalogs.paths[i], &target, &resolver->arena, err);
    return r;
}

int resolver_new(const struct machine *machine, struct catalog_list catalogs, struct resolver **ret,
                 struct error *err)
{
    CLEANUP(resolver_freep) struct resolver *resolver = calloc(1, sizeof(*resolver));

    if (!resolver)
        return error_oom(err);
    resolver->machine = machine;
    for (size_t i = 0; i < machine->n_pmus; i++) {
        if (machine->pmus[i].kind == PMU_CORE && add_core(resolver, &machine->pmus[i]) < 0)
            return error_oom(err);
    }
    if (resolver->n_cores == 0 && add_core(resolver, NULL) < 0)
        return error_oom(err);
    for (size_t i = 0; resolver->n_cores > 1 && i < resolver->n_cores; i++)
        resolver->cores[i].type.label = resolver->cores[i].pmu->name;

    for (size_t i = 0; i < resolver->n_cores; i++) {
        int r = load_catalogs(resolver, &resolver->cores[i], catalogs, err);
        if (r < 0)
            return r;
    }
    *ret = TAKE_PTR(resolver);
    return 0;
}

void resolver_free(struct resolver *resolver)
{
    if (!resolver)
        return;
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

bool core_find_name(const struct core *core, const char *name, struct named_event *ret)
{
    const struct named_event *event = catalog_find(&core->catalog, name);

    if (event)
        *ret = *event;
    return event || name_section_lookup(core->section, name, ret);
}

size_t pmu_stem_length(const struct pmu *pmu)
{
    const char *underscore = strrchr(pmu->name, '_');

    if (underscore && underscore[1] && underscore[1 + strspn(underscore + 1, "0123456789")] == '\0')
        return (size_t)(underscore - pmu->name);
    return strlen(pmu->name);
}

bool pmus_are_alike(const struct pmu *a, const struct pmu *b)
{
    size_t length = pmu_stem_length(a);

    return a == b || (a->name[length] && pmu_stem_length(b) == length && b->name[length] &&
                      strncmp(a->name, b->name, length) == 0);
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
