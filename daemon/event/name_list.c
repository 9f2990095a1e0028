/* name_list.c: every name that a core type can count. */
#include <stdio.h>

#include "perf_names.h"
#include "resolver.h"

struct name_walk {
    const struct resolver *resolver;
    const struct core *core;
    name_visitor visit;
    void *context;
};

/* Leaves out what this machine refuses, such as a name that needs a field which a VM lacks. */
static void offer(const struct name_walk *walk, const char *name, const char *description)
{
    struct event event;
    struct error err;

    if (event_encode(walk->resolver, &walk->core->type, name, &event, &err) == 0)
        walk->visit(name, description, walk->context);
}

static void offer_aliases(const struct name_walk *walk, const struct pmu *pmu)
{
    char spec[2 * EVENT_NAME_MAX];

    for (size_t i = 0; i < pmu->n_aliases; i++) {
        if (pmu == walk->core->pmu)
            (void)snprintf(spec, sizeof(spec), "%s", pmu->aliases[i].name);
        else
            (void)snprintf(spec, sizeof(spec), "%.*s/%s/", (int)pmu_stem_length(pmu), pmu->name,
                           pmu->aliases[i].name);
        offer(walk, spec, NULL);
    }
}

void resolver_visit_names(const struct resolver *resolver, const struct core_type *type, name_visitor visit,
                          void *context)
{
    const struct core *core = resolver_core(resolver, type);
    const struct name_walk walk = { resolver, core, visit, context };

    FOREACH(named, core->catalog.events, core->catalog.n_events)
        offer(&walk, named->name, named->description);
    NAME_SECTION_FOREACH(name, core->facts.section)
        offer(&walk, name, NULL);
    FOREACH(named, core->catalog.uncore, core->catalog.n_uncore)
        offer(&walk, named->name, named->description);
    for (const char *name = NULL; (name = uncore_table_next(core->facts.section, name));)
        offer(&walk, name, NULL);
    for (size_t i = 0; perf_name_at(i); i++)
        offer(&walk, perf_name_at(i)->name, NULL);
    for (size_t i = 0; cache_name_at(i); i++) {
        if (!cache_name_is_lacking(cache_name_at(i), core->facts.vendor))
            offer(&walk, cache_name_at(i), NULL);
    }
    offer_aliases(&walk, core->pmu);
    FOREACH(pmu, resolver->machine->pmus, resolver->machine->n_pmus) {
        if (pmu->kind != PMU_CORE)
            offer_aliases(&walk, pmu);
    }
}
