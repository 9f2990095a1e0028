/* perf_names.h: the names that perf has on every machine, and those that the kernel gives on many. */
#pragma once
#include "cpu_index.h"
#include "pmustatd/host/machine.h"

struct perf_name {
    const char *name;
    uint32_t type; /* PERF_TYPE_HARDWARE or PERF_TYPE_SOFTWARE */
    uint64_t config;
    const char *kernel_name;       /* in perf_event.h, which libpfm takes too */
    const char *alias, *arm_alias; /* the sysfs aliases that hold a hardware event's raw code */
};

/* Each returns NULL if there is none. Names match in any letter case. */
const struct perf_name *perf_name_at(size_t index);
const struct perf_name *perf_name_find(const char *name);

/* The alias of a core PMU that holds a hardware event's raw code, or NULL. */
const struct pmu_alias *perf_name_alias(const struct perf_name *name, const struct pmu *pmu);
/* Whether the kernel lists this PMU's generic events, and a hardware event is not among them. */
bool perf_name_is_lacking(const struct perf_name *name, const struct pmu *pmu);

/* Whether perf itself makes the event up, as it does duration_time. */
bool is_perf_tool_event(const char *name);

/* Names such as L1-dcache-load-misses and libpfm's PERF_COUNT_HW_CACHE_L1D.READ.MISS, for PERF_TYPE_HW_CACHE.
 */
bool cache_name_parse(const char *name, uint64_t *ret_config);
/* The usual spellings. */
const char *cache_name_at(size_t index);
/* Whether it is known, without asking the kernel, that this one of them cannot be counted. */
bool cache_name_is_lacking(const char *name, enum cpu_vendor vendor);

/* Aliases that sysfs has on some machines, so that their absence is not taken for a misspelling. */
struct common_alias {
    const char *pmu; /* NULL for a core PMU */
    const char *name;
    const char *other_name; /* what Intel's formulas or libpfm call it, or NULL */
};

const struct common_alias *common_alias_find(const char *name);
