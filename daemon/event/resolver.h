/* resolver.h: the inside of a resolver. */
#pragma once
#include "catalog.h"
#include "cpu_facts.h"
#include "pmustatd/event/event.h"

struct core {
    struct core_type type;
    const struct pmu *pmu; /* type.pmu, or where that is NULL a stand-in against which spelling is checked */
    const struct cpu_identity *identity;
    struct core_facts facts;
    struct catalog catalog; /* the vendor's catalogs, then the events of the CPU's own file */
};

struct other_cpu {
    struct machine *machine;
    struct resolver *resolver;
};

struct resolver {
    struct arena arena;
    const struct machine *machine;
    struct core *cores;
    size_t n_cores;
    struct catalog_list catalogs;
    bool forgives;            /* see resolver_new_forgiving() */
    struct other_cpu *others; /* one for each of cpu_files[], filled in when first asked for */
};

/* `type` comes from resolver_core_type(), or is a copy of one. */
const struct core *resolver_core(const struct resolver *resolver, const struct core_type *type);

/* Each looks in the catalogs, then in the built-in table. */
bool core_find_name(const struct core *core, const char *name, struct event_definition *ret);
bool core_find_uncore_name(const struct core *core, const char *name, struct uncore_definition *ret);
