/* resolver.h: the inside of a resolver, for daemon/event/ alone. */
#pragma once
#include "pmustatd/event/catalog.h"
#include "pmustatd/event/design.h"
#include "pmustatd/event/event.h"

struct core {
    struct core_type type;
    const struct pmu *pmu; /* type.pmu, or where that is NULL a stand-in against which spelling is checked */
    const struct cpu_identity *identity;
    const struct name_section *section; /* NULL for a CPU that is not built in */
    struct core_design design;
    struct catalog catalog;
};

struct resolver {
    struct arena arena;
    const struct machine *machine;
    struct core *cores;
    size_t n_cores;
};

/* `type` comes from resolver_core_type(), or is a copy of one. */
const struct core *resolver_core(const struct resolver *resolver, const struct core_type *type);

/* The built-in names that hold for a core PMU of `cpu`. Either argument, and the result, may be NULL. */
const struct name_section *core_section(const struct known_cpu *cpu, const struct pmu *pmu);

/* Looks in the catalogs, then in the built-in table. */
bool core_find_name(const struct core *core, const char *name, struct named_event *ret);

/* The length of a PMU's name without a box's number: that of "uncore_imc" for uncore_imc_3. */
size_t pmu_stem_length(const struct pmu *pmu);
bool pmus_are_alike(const struct pmu *a, const struct pmu *b);
