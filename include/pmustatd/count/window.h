/* window.h: what each counter of a site did in the recent past, for the gauges. */
#pragma once
#include "pmustatd/count/group.h"

enum { WINDOW_BUCKETS = 12 }; /* ten tenths, the one being filled, and one to spare */

struct window {
    double length_ns;
    size_t n_counters, newest, n_buckets;
    double bucket_ns[WINDOW_BUCKETS];
    struct amount *amounts; /* by bucket, then by counter. A count is NAN where it was not measured. */
};

int window_init(struct window *window, uint64_t length_ns, size_t n_counters, struct arena *arena);
void window_clear(struct window *window);
/* Both arrays go by counter. */
void window_add(struct window *window, double ns, const struct amount *amounts, const enum reason *reasons);

/* Takes the part of the window since all of `counters` were last missing, and adds each one's rate per
 * nanosecond, with its variance, to `rates`, which goes by counter. Returns that part's length. */
double window_add_rates(const struct window *window, const struct counter_set *counters,
                        struct estimate *rates);
/* The mean share of the window in which the counters were on. */
double window_coverage(const struct window *window, const struct counter_set *counters);
