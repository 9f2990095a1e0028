/* gauges.h: the gauges of one metric at one place, and their error, from the rows' windows. */
#pragma once
#include "places.h"
#include "pmustatd/count/samples.h"

/* Room to work in, for any scope of the binding. */
struct gauge_scratch {
    struct estimate *rates;
    double *counts, *spreads; /* `spreads` sums the rows' standard errors */
    double *errors;           /* by series: each one's own, as in the result */
};

struct gauge_result {
    bool is_undefined; /* a gauge is missing because its formula has no value */
    double error;      /* relative; NAN if there is none to serve */
};

/* Every row of the place must measure the metric. */
struct gauge_result gauges_add(struct samples *out, const struct place *place, const struct metric *metric,
                               struct gauge_scratch scratch);
