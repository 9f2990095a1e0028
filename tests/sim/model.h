/* model.h: the simulated hardware: what a kind of core counts, and on which counters.
 * Written from the kernel's drivers and the vendors' formulas, apart from the code under test. */
#pragma once
#include "pmustatd/host/machine.h"
#include "sim/sim.h"

enum core_family {
    CORE_OLD_INTEL, /* any other Intel core: four counters, and only the architectural events mean anything */
    CORE_HASWELL,
    CORE_BROADWELL,
    CORE_SKYLAKE,
    CORE_ICELAKE,
    CORE_GOLDEN_COVE,
    CORE_LION_COVE,
    CORE_GOLDMONT,
    CORE_TREMONT,
    CORE_GRACEMONT,
    CORE_CRESTMONT,
    CORE_SKYMONT,
    CORE_ZEN1,
    CORE_ZEN, /* Zen 2 and 3 */
    CORE_ZEN4,
    CORE_ZEN5, /* and 6 */
    CORE_ARM,
    CORE_POWER,
};

struct core_model {
    enum core_family family;
    unsigned n_general;
    double width; /* slots per cycle */
    double hertz;
    bool smt_on, has_slots, has_avx512, has_half, is_power9, overcounts;
    /* Neoverse: the slots by which the stall events read too high, per cycle and per mispredict. */
    double stall_erratum, frontend_flush, backend_flush;
    double refill_cycles; /* after a mispredict, in which the core counts stalls that are bad speculation */
    double sve_quadwords;
};

struct core_model model_identify(const struct cpu_identity *identity, const char *pmu_name, bool smt_on,
                                 bool guest);
bool model_is_intel(const struct core_model *model);
/* The raw code of a PERF_TYPE_HARDWARE event, or -ENOENT. */
int model_generic_event(const struct core_model *model, uint64_t id, uint64_t *ret);

/* Counters. */

enum { FIXED_SHIFT = 16, METRIC_SHIFT = 24 };

struct constraint {
    uint32_t counters; /* general ones from bit 0, then fixed ones, then the fields of PERF_METRICS */
    bool pair;         /* also takes the next counter */
    bool halves;       /* leaves its thread half of the general counters */
};

/* `counters` is 0 for a code that the driver refuses. */
struct constraint model_constraint(const struct core_model *model, uint64_t config);
uint32_t model_general_counters(const struct core_model *model);
uint32_t model_fixed_counters(const struct core_model *model);
bool constraints_fit(const struct core_model *model, const struct constraint *events, size_t n_events);

/* Counts. */

/* A stretch of a workload, in seconds of the steady one. Every count is linear in these. */
struct activity {
    double time, cycles, instructions, flops, half;
};

double model_quantity(const struct core_model *model, enum sim_quantity quantity, struct activity activity);
double model_count(const struct core_model *model, const struct event_attr *raw, struct activity activity);
