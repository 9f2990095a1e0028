/* cgroup_report.h: turns what is known of the cgroups into samples. No I/O. */
#pragma once
#include "cgroup_table.h"
#include "pmustatd/count/samples.h"

/* How many cgroups each pattern and kind matches, and how many are past the limit. */
void cgroup_report_table(const struct cgroup_table *table, struct samples *samples);
/* Its names, its lifetime and its limits. */
void cgroup_report_facts(const struct cgroup_entry *entry, struct samples *samples);
