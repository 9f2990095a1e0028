/* cgroup_report.h: turns what is known of the cgroups into samples. No I/O. */
#pragma once
#include "cgroup_table.h"
#include "pmustatd/count/samples.h"

/* How many cgroups each pattern and kind matches, and how many are past the limit. */
void cgroup_report_table(const struct cgroup_table *table, struct samples *samples);
/* `metrics` has a bit for each that is served. `scope` is that of a core type on which those are. */
void cgroup_report_entry(const struct cgroup_table *table, const struct cgroup_entry *entry,
                         const struct scope *scope, uint64_t metrics, struct samples *samples);
