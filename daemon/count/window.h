/* window.h: what each counter of a row did in the recent past, for the gauges. */
#pragma once
#include "estimator.h"
#include "pmustatd/plan/scope.h"

enum { WINDOW_BUCKETS = 12 }; /* ten tenths, the one being filled, and one to spare */

/* What one counter did over some time. A count can be negative, where it corrects an earlier estimate. */
struct amount {
    double count, variance, running_ns;
};

struct window {
    double length_ns;
    size_t n_counters, newest, n_buckets;
    double bucket_ns[WINDOW_BUCKETS];
    struct amount *amounts; /* by bucket, then by counter. A count is NAN where it was not measured. */
};

/* How much of each bucket is taken, newest first. */
struct window_span {
    size_t n;
    double ns, shares[WINDOW_BUCKETS];
};

void window_clear(struct window *window);
/* Takes over what `old` has seen. `old_counters` gives each counter's index there, or NO_COUNTER. */
void window_inherit(struct window *window, const struct window *old, const size_t *old_counters);
/* Both arrays go by counter. An interval that is longer than the window empties it, since nothing tells how
 * much of its counts fell inside. */
void window_add(struct window *window, double ns, const struct amount *amounts, const enum reason *reasons);

/* The part of the window since any of `counters` was last missing, or its last `max_ns`. */
struct window_span window_span(const struct window *window, const struct counter_set *counters,
                               double max_ns);
/* Per nanosecond. The span must not be empty. */
struct estimate window_rate(const struct window *window, const struct window_span *span, size_t counter);
/* The share of the window in which each counter was on, added up. */
double window_coverage(const struct window *window, const struct counter_set *counters);
