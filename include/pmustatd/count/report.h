/* report.h: makes snapshots of one engine. */
#pragma once
#include "pmustatd/count/availability.h"
#include "pmustatd/count/gauges.h"

struct report {
    struct arena arena;
    const struct engine *engine;
    struct availability availability;
    struct samples samples;
    struct gauge_scratch scratch;
    struct snapshot snapshot;

    struct labels cpu_info, cgroups_labels[CGROUPS_MAX_STATUSES];
    struct labels *metric_labels, *status_labels;     /* by subject */
    struct labels **group_labels, **core_type_labels; /* by domain, then by group or by topic */
    struct labels *omission_labels;
    struct metric_status *metrics;
    struct group_status *groups;
};

/* `engine` must outlive it. The caller owns *ret. */
int report_new(const struct engine *engine, struct report **ret);
void report_free(struct report *report);
DEFINE_CLEANUP(struct report *, report_free);

/* Fills in all of report->snapshot but `generation` and `paused`. Returns 0 or -ENOMEM. */
int report_make(struct report *report, uint64_t n_rejected);
