/* cgroup_counts.h: one cgroup on the CPUs of one core type. It turns BPF's tallies into samples for the
 * estimators, and credits a row as a CPU's readings do. No I/O. */
#pragma once
#include "pmustatd/host/cgroup_tally.h"
#include "row.h"

struct cgroup_counts {
    struct row *row;
    struct estimator estimators[]; /* by counter */
};

/* NULL if memory runs out. */
struct cgroup_counts *cgroup_counts_new(struct columns *columns, struct totals_row *totals);
void cgroup_counts_free(struct cgroup_counts *counts);

/* The tally's events go by counter. What it adds is left pending in the totals. */
void cgroup_counts_add(struct cgroup_counts *counts, const struct cgroup_tally *tally);
/* Likewise for a CPU that has made room for a job, where nothing is estimated. Returns the columns that miss
 * this tally, as bits. */
uint64_t cgroup_counts_add_beside_job(struct cgroup_counts *counts, const struct cgroup_tally *tally);
/* Whether one of the counters has been seen too little to be estimated. */
bool cgroup_counts_are_waiting(const struct cgroup_counts *counts, const struct counter_set *counters);
