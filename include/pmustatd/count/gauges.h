/* gauges.h: the gauges of one topic in one row, and their error, from the sites' windows. */
#pragma once
#include "pmustatd/count/ledger.h"
#include "pmustatd/count/samples.h"

/* Room to work in, for any domain of the binding. */
struct gauge_scratch {
    struct estimate *rates;
    double *counts;
};

/* `metric_label` is the labels of the topic's pmu_estimate_error_ratio. */
void gauges_add(struct samples *out, const struct row *row, size_t topic_index,
                const struct labels *metric_label, struct gauge_scratch scratch);
