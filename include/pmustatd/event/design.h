/* design.h: what each kind of core has by way of counters, and what Linux shows of it in sysfs. */
#pragma once
#include "pmustatd/event/name_table.h"

enum {
    HAS_SMT = 1 << 0,
    HAS_ANY_THREAD = 1 << 1,
    HAS_LOAD_LATENCY = 1 << 2,
    HAS_FRONTEND_FILTER = 1 << 3,
    HAS_TSX = 1 << 4,
    HAS_SLOTS = 1 << 5, /* and the level-1 fields of PERF_METRICS */
    HAS_LEVEL2_METRICS = 1 << 6,
    HAS_ATOM_TOPDOWN = 1 << 7, /* topdown-* are ordinary events */
    HAS_WIDE_UMASK = 1 << 8,
    HAS_SIBLINGS_COUNTERS = 1 << 9, /* twice the general counters with SMT off */
    HAS_SMT_ERRATUM = 1 << 10,      /* half the general counters beside events D0 to D3 */
    HAS_RAPL = 1 << 11,
    HAS_SERVER_UNCORE = 1 << 12, /* memory controllers with CAS counts, and DRAM energy */
    HAS_EVERYTHING = (1 << 13) - 1,
};

struct core_design {
    enum cpu_vendor vendor;
    unsigned n_general; /* per logical CPU, with SMT on */
    unsigned features;  /* HAS_* */
};

/* `section` is NULL for a core that we do not know. */
struct core_design core_design_of(enum cpu_vendor vendor, const struct name_section *section);

/* Fills in a core PMU's formats and aliases. Returns 0 or -ENOMEM. */
int core_design_describe(const struct core_design *design, const struct name_section *section,
                         struct arena *arena, struct pmu *pmu);

/* The names of the format fields that any core PMU has. NULL past the last. */
const char *core_format_name_at(size_t index);

/* `text` is that of the sysfs file. Nothing is copied. Each returns false when memory runs out. */
bool pmu_add_format(struct arena *arena, struct pmu *pmu, const char *name, const char *text);
bool pmu_add_alias(struct arena *arena, struct pmu *pmu, struct pmu_alias alias);
