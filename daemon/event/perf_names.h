/* perf_names.h: the names that perf has on every machine, and those that the kernel gives on many. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct perf_name {
    const char *name;
    uint32_t type; /* PERF_TYPE_HARDWARE or PERF_TYPE_SOFTWARE */
    uint64_t config;
    const char *alias, *arm_alias; /* the sysfs aliases that hold a hardware event's raw code */
};

/* Each returns NULL if there is none. Names match in any letter case. */
const struct perf_name *perf_name_at(size_t index);
const struct perf_name *perf_name_find(const char *name);

/* Names such as L1-dcache-load-misses, for PERF_TYPE_HW_CACHE. */
bool cache_name_parse(const char *name, uint64_t *ret_config);
/* The usual spellings. */
const char *cache_name_at(size_t index);

/* Aliases that sysfs has on some machines, so that their absence is not taken for a misspelling. */
struct common_alias {
    const char *pmu; /* NULL for a core PMU */
    const char *name;
    const char *intel_name; /* what Intel's formulas call it, or NULL */
};

const struct common_alias *common_alias_at(size_t index);
const struct common_alias *common_alias_find(const char *name);
