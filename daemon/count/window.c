#include "pmustatd/count/window.h"

#include <math.h>
#include <string.h>

int window_init(struct window *window, uint64_t length_ns, size_t n_counters, struct arena *arena)
{
    *window = (struct window){ .length_ns = (double)length_ns,
                               .n_counters = n_counters,
                               .amounts = ARENA_NEW(arena, struct amount, WINDOW_BUCKETS * n_counters) };
    return window->amounts ? 0 : -ENOMEM;
}

void window_clear(struct window *window)
{
    window->n_buckets = 0;
}

static size_t index_by_age(const struct window *window, size_t age)
{
    return (window->newest + WINDOW_BUCKETS - age) % WINDOW_BUCKETS;
}

static struct amount *bucket_by_age(const struct window *window, size_t age)
{
    return &window->amounts[index_by_age(window, age) * window->n_counters];
}

/* A counter that has come back needs a bucket in which it was never missing. */
static bool needs_new_bucket(const struct window *window, const enum reason *reasons)
{
    if (window->n_buckets == 0 || window->bucket_ns[window->newest] >= window->length_ns / 10)
        return true;
    const struct amount *bucket = bucket_by_age(window, 0);
    for (size_t i = 0; i < window->n_counters; i++) {
        if (isnan(bucket[i].count) && reasons[i] == REASON_OK)
            return true;
    }
    return false;
}

void window_add(struct window *window, double ns, const struct amount *amounts, const enum reason *reasons)
{
    if (needs_new_bucket(window, reasons)) {
        window->newest = (window->newest + 1) % WINDOW_BUCKETS;
        window->n_buckets += window->n_buckets < WINDOW_BUCKETS;
        window->bucket_ns[window->newest] = 0;
        memset(bucket_by_age(window, 0), 0, window->n_counters * sizeof(struct amount));
    }
    struct amount *bucket = bucket_by_age(window, 0);
    window->bucket_ns[window->newest] += ns;
    for (size_t i = 0; i < window->n_counters; i++) {
        bucket[i].count += reasons[i] == REASON_OK ? amounts[i].count : (double)NAN;
        bucket[i].variance += amounts[i].variance;
        bucket[i].running_ns += amounts[i].running_ns;
    }
}

static bool has_all(const struct amount *bucket, const struct counter_set *counters)
{
    for (size_t i = 0; i < counters->n; i++) {
        if (isnan(bucket[counters->items[i]].count))
            return false;
    }
    return true;
}

/* How much of each bucket lies in the window, newest first. */
struct span {
    size_t n;
    double ns, shares[WINDOW_BUCKETS];
};

static struct span find_span(const struct window *window, const struct counter_set *counters)
{
    struct span span = { 0 };

    while (span.n < window->n_buckets && span.ns < window->length_ns &&
           has_all(bucket_by_age(window, span.n), counters)) {
        const double bucket_ns = window->bucket_ns[index_by_age(window, span.n)];
        const double taken_ns = fmin(bucket_ns, window->length_ns - span.ns);

        span.shares[span.n++] = taken_ns / bucket_ns;
        span.ns += taken_ns;
    }
    return span;
}

static struct amount sum_over(const struct window *window, const struct span *span, size_t counter)
{
    struct amount sum = { 0 };

    for (size_t age = 0; age < span->n; age++) {
        const struct amount *amount = &bucket_by_age(window, age)[counter];

        sum.count += span->shares[age] * amount->count;
        sum.variance += span->shares[age] * amount->variance;
        sum.running_ns += span->shares[age] * amount->running_ns;
    }
    return sum;
}

double window_add_rates(const struct window *window, const struct counter_set *counters,
                        struct estimate *rates)
{
    const struct span span = find_span(window, counters);

    for (size_t i = 0; i < counters->n && span.n > 0; i++) {
        const struct amount sum = sum_over(window, &span, counters->items[i]);

        rates[counters->items[i]].count += fmax(0, sum.count) / span.ns;
        rates[counters->items[i]].variance += fmax(0, sum.variance) / (span.ns * span.ns);
    }
    return span.ns;
}

double window_coverage(const struct window *window, const struct counter_set *counters)
{
    const struct span span = find_span(window, &(struct counter_set){ 0 });
    double running_ns = 0;

    for (size_t age = 0; age < span.n; age++) {
        const struct amount *bucket = bucket_by_age(window, age);

        for (size_t i = 0; i < counters->n; i++)
            running_ns += span.shares[age] * bucket[counters->items[i]].running_ns;
    }
    return span.n > 0 ? fmin(1, running_ns / span.ns / (double)counters->n) : 0;
}
