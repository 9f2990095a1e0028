/* cgroup_lane.h: which of a CPU's counters the tap reads, and how a cgroup's tallies become counts. */
#pragma once
#include "pmustatd/count/site.h"
#include "pmustatd/host/kernel_cgroup.h"

enum quantity { QUANTITY_INSTRUCTIONS, QUANTITY_CYCLES, QUANTITY_FLOPS, N_QUANTITIES };

/* How one CPU is tapped. */
struct tapping {
    struct cgroup_watch watch;
    uint64_t signature; /* equal where two CPUs' parts mean the same */
    size_t counters[CGROUP_MAX_EVENTS];
    enum reason ipc, flops; /* why they are not in the watch */
    const struct topic *flops_topic;
};

/* `scratch` has room for a number for each counter of the site's domain. */
void tapping_make(struct tapping *tapping, const struct site *site, const struct config_cgroups *config,
                  double *scratch);
/* Why the CPU does not measure the quantity now. */
enum reason tapping_reason(const struct tapping *tapping, const struct site *site, enum quantity quantity);
/* Adds the whole CPU's quantities to `sums`. `counts` go by counter. */
void tapping_add_counts(const struct tapping *tapping, const double *counts, double *sums);

/* Fills in what a part missed from what it saw of the same cgroup. */
struct scaler {
    double count, seen;           /* since the last settling */
    double past_count, past_seen; /* decaying sums */
    double missed;
};

/* One cgroup on the CPUs of one lane. A zeroed struct has seen nothing. */
struct lane_account {
    uint64_t signature;
    struct scaler by_time[CGROUP_MAX_PARTS], by_anchor[CGROUP_MAX_PARTS];
};

void lane_account_add(struct lane_account *account, const struct cgroup_tally *tally, size_t n_parts);
/* Adds what is known by now to `sums`, and sets `waiting` for a quantity that has been seen too little to
 * be estimated. Both go by quantity. */
void lane_account_settle(struct lane_account *account, double *sums, bool *waiting);
