/* cgroup_gauges.h: the gauges of one metric for one cgroup, and its error, over all core types. No I/O. */
#pragma once
#include "cgroup_table.h"
#include "pmustatd/count/samples.h"

/* The families are those of `core_type`. A cgroup that has not run lately gets the error of its whole life.
 */
void cgroup_gauges_add(const struct cgroup_table *table, const struct cgroup_entry *entry, size_t core_type,
                       size_t metric, struct samples *samples);
