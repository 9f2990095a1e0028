#include "window.h"

#include <assert.h>
#include <math.h>
#include <string.h>

/* Of the window. A bucket holds under a tenth and then one more interval, which is at most a quarter unless
 * the daemon was held up. */
#define MAX_USUAL_BUCKET 0.4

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

void window_inherit(struct window *window, const struct window *old, const size_t *old_counters)
{
    window->newest = old->newest;
    window->n_buckets = old->n_buckets;
    memcpy(window->bucket_ns, old->bucket_ns, sizeof(window->bucket_ns));
    for (size_t age = 0; age < old->n_buckets; age++) {
        for (size_t i = 0; i < window->n_counters; i++)
            bucket_by_age(window, age)[i] = old_counters[i] == NO_COUNTER
                                                ? (struct amount){ .count = NAN }
                                                : bucket_by_age(old, age)[old_counters[i]];
    }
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
    if (ns > window->length_ns) {
        window_clear(window);
        return;
    }
    if (needs_new_bucket(window, reasons) || window->bucket_ns[window->newest] + ns > window->length_ns) {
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

struct window_span window_span(const struct window *window, const struct counter_set *counters, double max_ns)
{
    struct window_span span = { 0 };

    max_ns = fmin(max_ns, window->length_ns);
    while (span.n < window->n_buckets && span.ns < max_ns &&
           has_all(bucket_by_age(window, span.n), counters)) {
        const double bucket_ns = window->bucket_ns[index_by_age(window, span.n)];
        const double taken_ns = fmin(bucket_ns, max_ns - span.ns);

        /* A share of a long bucket might bring in what happened well before the window. */
        if (span.n > 0 && taken_ns < bucket_ns && bucket_ns > MAX_USUAL_BUCKET * window->length_ns)
            break;
        span.shares[span.n++] = taken_ns / bucket_ns;
        span.ns += taken_ns;
    }
    return span;
}

static struct amount sum_over(const struct window *window, const struct window_span *span, size_t counter)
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

struct estimate window_rate(const struct window *window, const struct window_span *span, size_t counter)
{
    const struct amount sum = sum_over(window, span, counter);

    assert(span->ns > 0 && !isnan(sum.count));
    return (struct estimate){ fmax(0, sum.count) / span->ns, fmax(0, sum.variance) / (span->ns * span->ns) };
}

double window_coverage(const struct window *window, const struct counter_set *counters)
{
    const struct window_span span = window_span(window, &(struct counter_set){ 0 }, INFINITY);
    double sum = 0;

    for (size_t i = 0; i < counters->n && span.n > 0; i++)
        sum += fmin(1, sum_over(window, &span, counters->items[i]).running_ns / span.ns);
    return sum;
}
