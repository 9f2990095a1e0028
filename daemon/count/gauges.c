#include "pmustatd/count/gauges.h"

#include <math.h>

/* Our own reads give an idle CPU some 100,000 cycles a second. Its ratios would describe just those. */
#define IDLE_CYCLES_PER_NS 1e-3

static const struct metric_family error_family = {
    .name = "pmu_estimate_error_ratio",
    .help = "Relative standard error of a metric over the window, from the time in which it was not counted.",
    .type = METRIC_GAUGE,
};

/* One topic's counts over the window, summed over a row. */
struct view {
    const struct row *row;
    const struct topic *topic;
    const struct estimate *rates;
    double *counts;
    double ns;
    bool idle;
};

static bool evaluate(const struct view *view, const struct series *series, double *ret)
{
    return series_eval(series, view->counts, view->ns / 1e9, ret);
}

static bool is_idle(const struct row *row, struct estimate *rates)
{
    size_t cycles = row->domain->cycles;
    double ns = 0;

    if (!row->domain->anchored)
        return false;
    rates[cycles] = (struct estimate){ 0 };
    for (size_t i = 0; i < row->n_sites; i++)
        ns += window_add_rates(&row->sites[i]->window, &(struct counter_set){ &cycles, 1 }, rates);
    return ns > 0 && rates[cycles].count < IDLE_CYCLES_PER_NS * (double)row->n_sites;
}

/* Rates are summed, not counts, since the sites' windows can differ in length. */
static struct view make_view(const struct row *row, const struct topic *topic, struct gauge_scratch scratch)
{
    const struct counter_set *counters = &topic->counters;
    struct view view = { row, topic, scratch.rates, scratch.counts, 0, false };

    view.idle = topic->kind == TOPIC_PRESET && is_idle(row, scratch.rates);
    for (size_t i = 0; i < counters->n; i++)
        scratch.rates[counters->items[i]] = (struct estimate){ 0 };
    for (size_t i = 0; i < row->n_sites; i++)
        view.ns = fmax(view.ns, window_add_rates(&row->sites[i]->window, counters, scratch.rates));
    for (size_t i = 0; i < counters->n; i++)
        view.counts[counters->items[i]] = scratch.rates[counters->items[i]].count * view.ns;
    return view;
}

static double sum_of_family(const struct view *view, const struct metric_family *family)
{
    double sum = 0, value = 0;

    FOREACH(series, view->topic->series, view->topic->n_series) {
        if (series->family == family)
            sum += evaluate(view, series, &value) ? fmax(0, value) : (double)NAN;
    }
    return sum;
}

/* The errors of events that count together are taken to agree, and those of different turns to be unrelated.
 */
static double standard_error(const struct view *view, const struct series *series, double value)
{
    const struct site *site = view->row->sites[0];
    double by_input[FORMULA_MAX_NAMES], variance = 0;

    for (size_t i = 0; i < series->n_inputs; i++) {
        const size_t counter = series->inputs[i].counter;
        double shifted = value;

        by_input[i] = 0;
        if (series->inputs[i].kind != INPUT_COUNTER || view->rates[counter].variance == 0)
            continue;
        const double count = view->counts[counter];
        view->counts[counter] += sqrt(view->rates[counter].variance) * view->ns;
        (void)evaluate(view, series, &shifted);
        view->counts[counter] = count;
        by_input[i] = fabs(shifted - value);

        variance += by_input[i] * by_input[i];
        for (size_t j = 0; j < i; j++) {
            if (by_input[j] > 0 &&
                site->layout.of[series->inputs[j].counter].turn == site->layout.of[counter].turn)
                variance += 2 * by_input[i] * by_input[j];
        }
    }
    return sqrt(variance);
}

static void add_series(struct samples *out, const struct view *view, const struct series *series,
                       double value, double *family_sum)
{
    const struct metric_family *family = series->family;
    const struct labels *place = &view->row->place;

    if (family->type == METRIC_GAUGE && !view->idle)
        samples_add(out, family, place, &series->labels, value);
    if (family->companion_kind == COMPANION_RATE)
        samples_add(out, family->companion, place, &series->labels, fmax(0, value) * 1e9 / view->ns);
    if (family->companion_kind == COMPANION_SHARE && !view->idle) {
        if (*family_sum == 0)
            *family_sum = sum_of_family(view, family);
        samples_add(out, family->companion, place, &series->labels, fmax(0, value) / *family_sum);
    }
}

void gauges_add(struct samples *out, const struct row *row, size_t topic_index,
                const struct labels *metric_label, struct gauge_scratch scratch)
{
    const struct topic *topic = &row->domain->topics[topic_index];
    double family_sum = 0, errors = 0, magnitudes = 0;

    if (topic->kind == TOPIC_EVENT || topic->n_series == 0)
        return;
    const struct view view = make_view(row, topic, scratch);
    for (const struct series *series = topic->series; series < topic->series + topic->n_series && view.ns > 0;
         series++) {
        double value = 0;

        if (!evaluate(&view, series, &value))
            continue;
        add_series(out, &view, series, value, &family_sum);
        if (series->family->headline) {
            errors += standard_error(&view, series, value);
            magnitudes += fabs(value);
        }
    }
    if (magnitudes > 0 && !view.idle)
        samples_add(out, &error_family, &row->place, metric_label, errors / magnitudes);
}
