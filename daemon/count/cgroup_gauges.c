#include "cgroup_gauges.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "pmustatd/base/units.h"

enum { MAX_CORE_TYPES = 4 };
#define MAX_UNCOUNTED_SHARE 0.05

static const struct metric_family error_family = { "pmu_cgroup_estimate_error_ratio",
                                                   "Relative standard error of a cgroup's metric over the "
                                                   "window, or over its life if it has not run in that.",
                                                   .type = METRIC_GAUGE };

/* One metric's counts over some time. */
struct cgroup_view {
    double seconds;
    bool has_run, has_gap;
    size_t n_parts;
    struct view_part {
        const struct metric *metric;
        double cpu_seconds, counts[CGROUP_MAX_EVENTS], variances[CGROUP_MAX_EVENTS];
    } parts[MAX_CORE_TYPES];
};

static void add_part(struct cgroup_view *view, const struct cgroup_counts *counts, size_t metric,
                     unsigned periods)
{
    struct view_part *part = &view->parts[view->n_parts++];
    double uncounted_ns = 0;

    part->metric = &counts->row->scope->metrics[metric];
    part->cpu_seconds = 0;
    for (size_t i = 0; i < N_PERIODS; i++) {
        part->cpu_seconds += periods >> i & 1 ? counts->times[i].ns / 1e9 : 0;
        uncounted_ns +=
            periods >> i & counts->times[i].uncounted >> metric & 1 ? counts->times[i].uncounted_ns : 0;
    }
    FOREACH(counter, part->metric->counters.items, part->metric->counters.n) {
        struct estimate sum = { 0 };

        for (size_t i = 0; i < N_PERIODS; i++) {
            sum.count += periods >> i & 1 ? counts->counters[*counter].sums[i].count : 0;
            sum.variance += periods >> i & 1 ? counts->counters[*counter].sums[i].variance : 0;
        }
        part->counts[*counter] = fmax(0, sum.count);
        part->variances[*counter] = sum.variance;
    }
    view->has_run |= part->cpu_seconds > 0;
    view->has_gap |= uncounted_ns / 1e9 > MAX_UNCOUNTED_SHARE * part->cpu_seconds;
}

static void make_view(struct cgroup_view *view, const struct cgroup_table *table,
                      const struct cgroup_entry *entry, size_t metric, bool of_life)
{
    const uint64_t start_ns = MAX(table->window.start_ns, entry->born_ns);

    view->seconds = ns_to_seconds(of_life ? cgroup_entry_lifetime_ns(entry)
                                          : MAX(table->window.end_ns, start_ns) - start_ns);
    view->has_run = view->has_gap = false;
    view->n_parts = 0;
    FOREACH(counts, entry->by_core_type, MIN(entry->n_core_types, MAX_CORE_TYPES)) {
        if (*counts)
            add_part(view, *counts, metric,
                     of_life ? 1U << PERIOD_LIFE : cgroup_counts_in_window(*counts, &table->window));
    }
}

static const struct series *namesake_in(const struct metric *metric, const struct series *series)
{
    for (size_t i = 0; i < metric->n_series; i++) {
        if (&metric->series[i] == series)
            return series;
    }
    FOREACH(own, metric->series, metric->n_series) {
        if (strcmp(own->family->name, series->family->name) == 0 &&
            labels_equal(&own->labels, &series->labels))
            return own;
    }
    return NULL;
}

/* A counter is a sum over the core types. A gauge is its formula of such sums, so all must have the same. */
static bool evaluate(const struct cgroup_view *view, const struct series *series, double *ret)
{
    const bool is_counter = series->family->type == METRIC_COUNTER;
    double values[FORMULA_MAX_NAMES], sum = 0, value = 0;

    for (size_t i = 0; i < series->n_inputs && !is_counter; i++)
        values[i] = series->inputs[i].kind == INPUT_SECONDS ? view->seconds : 0;
    for (const struct view_part *part = view->parts; part < view->parts + view->n_parts; part++) {
        const struct series *own = namesake_in(part->metric, series);

        if (!own || (is_counter ? !series_eval(own, part->counts, part->cpu_seconds, &value)
                                : own != series && !formula_equal(own->formula, series->formula)))
            return false;
        sum += value;
        for (size_t i = 0; i < series->n_inputs && !is_counter; i++) {
            FOREACH(addend, own->inputs[i].addends, own->inputs[i].n_addends)
                values[i] += addend->weight * part->counts[addend->counter];
        }
    }
    *ret = fmax(0, sum);
    return is_counter || formula_eval(series->formula, values, ret);
}

static void add_gauges(const struct cgroup_view *view, const struct metric *metric,
                       const struct labels *place, struct samples *samples)
{
    double value = 0, sum_of_shares = 0;

    FOREACH(series, metric->series, metric->n_series) {
        if (series->family->companion_kind == COMPANION_SHARE)
            sum_of_shares += evaluate(view, series, &value) ? value : (double)NAN;
    }
    FOREACH(series, metric->series, metric->n_series) {
        const struct metric_family *family = series->family;

        if ((family->type == METRIC_COUNTER && !family->companion) || !evaluate(view, series, &value))
            continue;
        if (family->companion)
            value /= family->companion_kind == COMPANION_RATE ? view->seconds : sum_of_shares;
        samples_add(samples, family->companion ? family->companion : family, place, &series->labels, value);
    }
}

/* The errors of all events are taken to agree. */
static double standard_error(struct cgroup_view *view, const struct series *series, double value)
{
    double error = 0, shifted = 0;

    for (struct view_part *part = view->parts; part < view->parts + view->n_parts; part++) {
        const struct series *own = namesake_in(part->metric, series);

        FOREACH(counter, own->counters.items, own->counters.n) {
            const double count = part->counts[*counter];

            if (part->variances[*counter] <= 0)
                continue;
            part->counts[*counter] += sqrt(part->variances[*counter]);
            error += evaluate(view, series, &shifted) ? fabs(shifted - value) : 0;
            part->counts[*counter] = count;
        }
    }
    return error;
}

static double relative_error(struct cgroup_view *view, const struct metric *metric)
{
    double errors = 0, magnitudes = 0, value = 0;

    FOREACH(series, metric->series, metric->n_series) {
        if (!series->family->headline || !evaluate(view, series, &value))
            continue;
        errors += standard_error(view, series, value);
        magnitudes += fabs(value);
    }
    return errors / magnitudes;
}

void cgroup_gauges_add(const struct cgroup_table *table, const struct cgroup_entry *entry, size_t core_type,
                       size_t metric, struct samples *samples)
{
    const struct metric *shown = &table->columns[core_type].scope->metrics[metric];
    struct cgroup_view view;

    make_view(&view, table, entry, metric, false);
    if (!entry->gone_ns && !view.has_gap)
        add_gauges(&view, shown, &entry->labels, samples);
    if (entry->gone_ns || !view.has_run)
        make_view(&view, table, entry, metric, true);
    if (view.has_run)
        samples_add(samples, &error_family, &entry->labels, &table->metric_labels[metric],
                    relative_error(&view, shown));
}
