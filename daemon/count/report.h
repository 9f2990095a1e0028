/* report.h: makes snapshots of one counting. */
#pragma once
#include "availability.h"
#include "gauges.h"

struct report {
    struct arena arena;
    struct counting *counting;
    struct availability availability;
    struct samples samples;
    struct labels **precision_labels; /* by scope, then by series; empty for all but the FLOPS */
    bool serves_event_errors;
    struct gauge_scratch scratch;
    struct snapshot snapshot;

    struct labels cpu_info;
    struct labels *metric_labels, *status_labels;     /* by the metrics' index */
    struct labels **group_labels, **core_type_labels; /* by scope, then by group or by metric */
    struct labels *omission_labels;
    struct labels *energy_labels; /* by the sockets' counter */
    struct metric_status *metrics;
    struct group_status *groups;
};

/* `counting` and `totals` must outlive it. The caller owns *ret. */
int report_new(struct counting *counting, struct totals *totals, struct report **ret);
void report_free(struct report *report);
DEFINE_CLEANUP(struct report *, report_free);

/* Updates the availability, and fills in all of report->snapshot but `generation` and `paused`. `cgroups` is
 * NULL without the key. Returns 0 or -ENOMEM. */
int report_make(struct report *report, const struct cgroups *cgroups, uint64_t n_rejected);
