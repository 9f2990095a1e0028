/* core_sysfs.h: what Linux would show of a core's PMU in sysfs. */
#pragma once
#include "cpu_facts.h"

/* Fills in a core PMU's formats and aliases. Returns 0 or -ENOMEM. */
int core_sysfs_describe(const struct core_facts *core, struct arena *arena, struct pmu *pmu);

/* The names of the format fields that any core PMU has. NULL past the last. */
const char *core_format_name_at(size_t index);
