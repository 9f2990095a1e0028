/* cpu_facts.h: what a file of conf/cpus/ says. docs/development.md describes the keys. */
#pragma once
#include "cpu_index.h"
#include "name_table.h"

/* `features` and `errata`. */
enum {
    HAS_SMT = 1 << 0,
    HAS_ANY_THREAD = 1 << 1,
    HAS_LOAD_LATENCY = 1 << 2,
    HAS_FRONTEND_FILTER = 1 << 3,
    HAS_TSX = 1 << 4,
    HAS_SLOTS = 1 << 5, /* and the level-1 fields of PERF_METRICS */
    HAS_LEVEL2_METRICS = 1 << 6,
    HAS_TOPDOWN_EVENTS = 1 << 7, /* topdown-* are ordinary events */
    HAS_WIDE_UMASK = 1 << 8,
    HAS_SIBLINGS_COUNTERS = 1 << 9,      /* twice the general counters with SMT off */
    HAS_RESTRICTED_CODES = 1 << 10,      /* most codes below 0x90 run only on the first four counters */
    HAS_FREEBSD_RESPONSE_BITS = 1 << 11, /* its offcore register has the bits that FreeBSD's keywords name */
    HAS_SMT_LEAK = 1 << 12,              /* half the general counters beside events D0 to D3 */
    HAS_EVERYTHING = (1 << 13) - 1,
};

enum { MAX_GENERAL_COUNTERS = 16 };

/* One type of core. */
struct core_facts {
    enum cpu_vendor vendor;
    bool known;                         /* false if all the rest is a guess from the vendor */
    const struct name_section *section; /* may be NULL */
    unsigned n_general;                 /* per logical CPU, with SMT on */
    unsigned width;                     /* slots per cycle; 0 if not stated */
    unsigned features;                  /* HAS_* */
    uint64_t offcore[2]; /* the code that takes its filter from each offcore response register, or 0 */
    struct pmu pmu;      /* its name, on a hybrid; its formats and aliases beyond the vendor's */
    struct event_definition *events; /* beyond the section's */
    size_t n_events;
};

struct cpu_facts {
    struct core_facts *cores; /* at least one; the biggest first */
    size_t n_cores;
    const struct cpu_file **pmus; /* its other PMUs */
    size_t n_pmus;
};

/* A file of conf/cpus/pmus/. */
struct pmu_facts {
    struct pmu pmu;   /* its name, kind, formats and aliases */
    unsigned n_boxes; /* 0 for a PMU without a number in its name */
};

/* The arena owns the results. Each returns 0, -ENOMEM, or -EINVAL for a mistake in the file. */
int cpu_facts_read(const struct cpu_file *file, struct arena *arena, struct cpu_facts *ret,
                   struct error *err);
int pmu_facts_read(const struct cpu_file *file, struct arena *arena, struct pmu_facts *ret,
                   struct error *err);

/* For a core that no file describes. */
struct core_facts core_facts_guess(enum cpu_vendor vendor);
