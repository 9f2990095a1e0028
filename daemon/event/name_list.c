/* name_list.c: every name that a core type knows. */
#include <stdio.h>

#include "perf_names.h"
#include "resolver.h"

static void visit_aliases(const struct core *core, const struct pmu *pmu, name_visitor visit, void *context)
{
    char spec[2 * EVENT_NAME_MAX];

    for (size_t i = 0; i < pmu->n_aliases; i++) {
        if (pmu == core->pmu)
            (void)snprintf(spec, sizeof(spec), "%s", pmu->aliases[i].name);
        else
            (void)snprintf(spec, sizeof(spec), "%.*s/%s/", (int)pmu_stem_length(pmu), pmu->name,
                           pmu->aliases[i].name);
        visit(spec, NULL, context);
    }
}

void resolver_visit_names(const struct resolver *resolver, const struct core_type *type, name_visitor visit,
                          void *context)
{
    const struct core *core = resolver_core(resolver, type);
    const struct machine *machine = resolver->machine;
    struct event event;
    struct error err;

    for (size_t i = 0; i < core->catalog.n_events; i++)
        visit(core->catalog.events[i].name, core->catalog.events[i].description, context);
    NAME_SECTION_FOREACH(name, core->facts.section)
        visit(name, NULL, context);
    FOREACH(named, core->catalog.uncore, core->catalog.n_uncore) {
        if (event_encode(resolver, type, named->name, &event, &err) == 0)
            visit(named->name, named->description, context);
    }
    for (const char *name = NULL; (name = uncore_table_next(core->facts.section, name));) {
        if (event_encode(resolver, type, name, &event, &err) == 0)
            visit(name, NULL, context);
    }
    for (size_t i = 0; perf_name_at(i); i++) {
        if (event_encode(resolver, type, perf_name_at(i)->name, &event, &err) == 0)
            visit(perf_name_at(i)->name, NULL, context);
    }
    for (size_t i = 0; cache_name_at(i); i++)
        visit(cache_name_at(i), NULL, context);
    visit_aliases(core, core->pmu, visit, context);
    for (size_t i = 0; i < machine->n_pmus; i++) {
        if (machine->pmus[i].kind != PMU_CORE)
            visit_aliases(core, &machine->pmus[i], visit, context);
    }
}
