/* cgroup_counts.h: one cgroup on the CPUs of one core type. It turns BPF's tallies into samples for the
 * estimators, and credits a row as a CPU's readings do. No I/O. */
#pragma once
#include "cgroup_peers.h"
#include "pmustatd/host/kernel_cgroup.h"

/* The gauges of all cgroups cover the half of the window that is being filled, and the one before. */
struct cgroup_window {
    uint64_t half; /* its number */
    uint64_t start_ns, middle_ns, end_ns;
};

enum cgroup_period { PERIOD_EVEN_HALF, PERIOD_ODD_HALF, PERIOD_LIFE, N_PERIODS };

struct cgroup_counts {
    struct row *row;
    uint64_t half; /* in which it last ran */
    struct period_time {
        double ns, uncounted_ns;
        uint64_t uncounted;
    } times[N_PERIODS];
    struct cgroup_counter {
        struct estimator estimator;
        /* Until the cgroup has been seen enough to stand for itself: all that it did, and was given for it.
         */
        bool has_own_basis;
        struct observation early;
        struct stretch early_missed;
        struct estimate early_credit;
        bool is_waiting; /* there has been nothing to go by */
        struct estimate sums[N_PERIODS];
    } counters[];
};

/* What lies around a tally. */
struct cgroup_context {
    struct cgroup_peers *peers;
    const struct group_set *cpu; /* where the cgroup last ran, or NULL */
    const struct cgroup_window *window;
    double slice_ns;
};

/* NULL if memory runs out. */
struct cgroup_counts *cgroup_counts_new(struct columns *columns, struct totals_row *totals);
void cgroup_counts_free(struct cgroup_counts *counts);

/* Lets the peers learn from a short job. */
void cgroup_counts_teach(const struct scope *scope, const struct cgroup_record *record,
                         struct cgroup_context context);
/* The tally's events go by counter. What it adds is left pending in the totals. Returns the metrics that miss
 * it, as bits. */
uint64_t cgroup_counts_add(struct cgroup_counts *counts, const struct cgroup_record *record,
                           struct cgroup_context context);
/* Whether there has been nothing to estimate one of the counters by; or, `or_guessed`, nothing of its own. */
bool cgroup_counts_are_waiting(const struct cgroup_counts *counts, const struct counter_set *counters,
                               bool or_guessed);
/* The periods that make up the window, as bits. */
unsigned cgroup_counts_in_window(const struct cgroup_counts *counts, const struct cgroup_window *window);
