#include "gauges.h"

#include <math.h>

/* Our own reads give an idle CPU some 100,000 cycles a second. Its ratios would describe just those. */
#define IDLE_CYCLES_PER_NS 1e-3
/* Each CPU draws its turns by itself, so even a job in step on all of them gives errors that are nearly
 * unrelated. What they share is mostly the guess at the time since each group's last sample. */
#define CORRELATION 0.02
/* Of a metric: what may be hiding in bursts of an event that has read 0 whenever it was on. Looks would soon
 * meet more than twice this. */
#define UNSEEN_BURSTS 0.005

/* One metric's counts over the window, summed over a place. */
struct view {
    const struct place *place;
    const struct metric *metric;
    const struct estimate *rates;
    double *counts;
    const double *spreads;
    double ns;
    bool idle;
};

static bool evaluate(const struct view *view, const struct series *series, double *ret)
{
    return series_eval(series, view->counts, view->ns / 1e9, ret);
}

/* Returns its standard error. */
static double add_rate(struct estimate *sum, const struct row *row, const struct window_span *span,
                       size_t counter)
{
    const struct estimate rate =
        span->n > 0 ? window_rate(&row->window, span, counter) : (struct estimate){ 0 };

    sum->count += rate.count;
    sum->variance += rate.variance;
    return sqrt(rate.variance);
}

static struct window_span span_of(const struct row *row, size_t counter, double max_ns)
{
    return window_span(&row->window, &(struct counter_set){ &counter, 1 }, max_ns);
}

static bool is_idle(const struct place *place)
{
    struct estimate cycles = { 0 };
    double ns = 0;

    if (!place->scope->anchored)
        return false;
    FOREACH(row, place->rows, place->n_rows) {
        const struct window_span span = span_of(*row, place->scope->cycles, INFINITY);

        (void)add_rate(&cycles, *row, &span, place->scope->cycles);
        ns += span.ns;
    }
    return ns > 0 && cycles.count < IDLE_CYCLES_PER_NS * (double)place->n_rows;
}

static bool gives(const struct row *part, const struct counter *counter)
{
    return part->scope == counter->from && part->n_boxes[counter->from_counter] > 0;
}

/* The CPUs' intervals end at other times than their socket's, so their rates come from their own windows,
 * over the time that all of them cover. */
static double common_span_ns(const struct row *row, const struct counter_set *counters)
{
    double ns = INFINITY;

    FOREACH(part, row->parts, row->n_parts) {
        FOREACH(index, counters->items, counters->n) {
            if (gives(*part, &row->scope->counters[*index]))
                ns = fmin(ns, span_of(*part, row->scope->counters[*index].from_counter, ns).ns);
        }
    }
    return ns;
}

/* Returns the time that they cover. */
static double add_rates(const struct row *row, const struct counter_set *counters, struct gauge_scratch sums)
{
    const struct window_span span = window_span(&row->window, counters, common_span_ns(row, counters));

    FOREACH(index, counters->items, counters->n) {
        const struct counter *counter = &row->scope->counters[*index];

        if (!counter->from)
            sums.spreads[*index] += add_rate(&sums.rates[*index], row, &span, *index);
        for (size_t i = 0; counter->from && i < row->n_parts; i++) {
            if (!gives(row->parts[i], counter))
                continue;
            const struct window_span own = span_of(row->parts[i], counter->from_counter, span.ns);
            sums.spreads[*index] += add_rate(&sums.rates[*index], row->parts[i], &own, counter->from_counter);
        }
    }
    return span.ns;
}

/* Rates are summed, not counts, since the rows' windows can differ in length. */
static struct view make_view(const struct place *place, const struct metric *metric,
                             struct gauge_scratch scratch)
{
    const struct counter_set *counters = &metric->counters;
    struct view view = { place, metric, scratch.rates, scratch.counts, scratch.spreads, 0, false };

    view.idle = metric->origin == FROM_PRESET && is_idle(place);
    FOREACH(counter, counters->items, counters->n) {
        scratch.rates[*counter] = (struct estimate){ 0 };
        scratch.spreads[*counter] = 0;
    }
    FOREACH(row, place->rows, place->n_rows)
        view.ns = fmax(view.ns, add_rates(*row, counters, scratch));
    FOREACH(counter, counters->items, counters->n)
        view.counts[*counter] = scratch.rates[*counter].count * view.ns;
    return view;
}

static double sum_of_family(const struct view *view, const struct metric_family *family)
{
    double sum = 0, value = 0;

    FOREACH(series, view->metric->series, view->metric->n_series) {
        if (series->family == family)
            sum += evaluate(view, series, &value) ? fmax(0, value) : (double)NAN;
    }
    return sum;
}

/* The errors of events that count together are taken to agree, and those of different turns to be unrelated.
 * Where that is not known, all agree. */
enum { N_ERROR_SUMS = 8 };

struct error_sum {
    double by_turn[N_ERROR_SUMS];
    double size;   /* of the values */
    double unseen; /* the largest share of the time for which an event that read 0 was off */
};

static double share_unseen(const struct place *place, size_t counter)
{
    double coverage = 0;

    if (!place->scope->type)
        return 0;
    FOREACH(row, place->rows, place->n_rows)
        coverage += (*row)->plan && (*row)->plan->of[counter].turn != TURN_ALWAYS
                        ? window_coverage(&(*row)->window, &(struct counter_set){ &counter, 1 })
                        : 1;
    return 1 - coverage / (double)place->n_rows;
}

static struct error_sum errors_of(const struct view *view, const struct series *series, double value)
{
    const struct plan *plan = view->place->rows[0]->plan;
    struct error_sum sum = { .size = fabs(value) };

    FOREACH(counter, series->counters.items, series->counters.n) {
        const double spread = view->spreads[*counter];
        const double error = view->ns * sqrt((1 - CORRELATION) * view->rates[*counter].variance +
                                             CORRELATION * spread * spread);

        if (error > 0)
            sum.by_turn[plan ? (plan->of[*counter].turn - TURN_ALWAYS) % N_ERROR_SUMS : 0] +=
                series_response(series, view->counts, view->ns / 1e9, value, *counter, error);
        if (view->counts[*counter] == 0)
            sum.unseen = fmax(sum.unseen, share_unseen(view->place, *counter));
    }
    return sum;
}

static void add_errors(struct error_sum *sum, const struct error_sum *more)
{
    for (size_t i = 0; i < N_ERROR_SUMS; i++)
        sum->by_turn[i] += more->by_turn[i];
    sum->size += more->size;
    sum->unseen = fmax(sum->unseen, more->unseen);
}

static double relative_error(const struct error_sum *sum)
{
    const double unseen = UNSEEN_BURSTS * sum->unseen * sum->size;
    double variance = unseen * unseen;

    for (size_t i = 0; i < N_ERROR_SUMS; i++)
        variance += sum->by_turn[i] * sum->by_turn[i];
    return sum->size > 0 ? sqrt(variance) / sum->size : (double)NAN;
}

/* Returns whether all that belongs to the series has a value. */
static bool add_series(struct samples *out, const struct view *view, const struct series *series,
                       double value, double *family_sum)
{
    const struct metric_family *family = series->family;
    const struct labels *place = &view->place->labels;

    if (family->type == METRIC_GAUGE && (!view->idle || family->holds_when_idle))
        samples_add(out, family, place, &series->labels, value);
    if (family->companion_kind == COMPANION_RATE)
        samples_add(out, family->companion, place, &series->labels, fmax(0, value) * 1e9 / view->ns);
    if (family->companion_kind != COMPANION_SHARE || view->idle)
        return true;
    if (*family_sum == 0)
        *family_sum = sum_of_family(view, family);
    samples_add(out, family->companion, place, &series->labels, fmax(0, value) / *family_sum);
    return *family_sum > 0;
}

static bool takes_turns(const struct place *place, const struct metric *metric)
{
    FOREACH(row, place->rows, place->n_rows) {
        FOREACH(counter, (*row)->plan ? metric->counters.items : NULL, metric->counters.n) {
            if ((*row)->plan->of[*counter].turn != TURN_ALWAYS)
                return true;
        }
    }
    return false;
}

struct gauge_result gauges_add(struct samples *out, const struct place *place, const struct metric *metric,
                               struct gauge_scratch scratch)
{
    struct gauge_result result = { .error = NAN };
    struct error_sum errors = { 0 };
    double family_sum = 0;

    if (metric->n_series == 0 || (metric->origin == FROM_EVENT && !takes_turns(place, metric)))
        return result;
    const struct view view = make_view(place, metric, scratch);
    FOREACH(series, metric->series, metric->n_series) {
        double value = 0;

        scratch.errors[series->index] = NAN;
        if (view.ns == 0)
            continue;
        if (!evaluate(&view, series, &value) || !add_series(out, &view, series, value, &family_sum)) {
            result.is_undefined |= !view.idle;
        } else if (!view.idle && (series->family->headline || metric->origin == FROM_EVENT)) {
            const struct error_sum own = errors_of(&view, series, value);

            scratch.errors[series->index] = relative_error(&own);
            add_errors(&errors, &own);
        }
    }
    result.error = relative_error(&errors);
    return result;
}
