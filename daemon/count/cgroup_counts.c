#include "cgroup_counts.h"

#include <math.h>

/* BPF is run a few calls before a turn ends, which leaves slivers of it. They are no samples. */
#define SLIVER_NS 2e5
#define SLIVER_SHARE 0.02

struct cgroup_counts *cgroup_counts_new(struct columns *columns, struct totals_row *totals)
{
    CLEANUP(freep)
    struct cgroup_counts *counts =
        calloc(1, sizeof(*counts) + columns->scope->n_counters * sizeof(*counts->estimators));

    if (!counts || !(counts->row = row_new(columns, totals, 0, 0)))
        return NULL;
    row_resume(counts->row, 0);
    return TAKE_PTR(counts);
}

void cgroup_counts_free(struct cgroup_counts *counts)
{
    if (counts)
        free(counts->row);
    free(counts);
}

static void credit(struct cgroup_counts *counts, size_t counter, double count, struct stretch whole,
                   struct stretch missed)
{
    struct estimator *estimator = &counts->estimators[counter];
    const struct stretch seen = { whole.ns - missed.ns, fmax(0, whole.cycles - missed.cycles),
                                  fmax(0, whole.instructions - missed.instructions) };
    struct estimate estimate = { 0 };

    if (seen.ns > fmin(SLIVER_NS, SLIVER_SHARE * whole.ns)) {
        estimate = estimator_observe(estimator, (struct observation){ seen, count }, missed);
    } else {
        stretch_add(&estimator->gap, missed);
        if (!estimator_lacks_basis(estimator))
            estimate = estimator_advance(estimator, (struct stretch){ 0 });
        estimate.count += count;
    }
    row_credit(counts->row, counter, estimate, counts->row->scope->counters[counter].event.scale);
}

/* The anchors have only the time to go by. Returns their count for the whole tally. */
static double credit_anchor(struct cgroup_counts *counts, const struct cgroup_tally *tally, size_t counter)
{
    const double ns = (double)tally->ns, missed_ns = fmin(ns, (double)tally->events[counter].missed_ns);
    const double count = (double)tally->events[counter].count;

    credit(counts, counter, count, (struct stretch){ ns, ns, ns },
           (struct stretch){ missed_ns, missed_ns, missed_ns });
    return missed_ns < ns ? count * ns / (ns - missed_ns) : counts->estimators[counter].mean * ns;
}

void cgroup_counts_add(struct cgroup_counts *counts, const struct cgroup_tally *tally)
{
    struct row *row = counts->row;
    struct stretch whole = { (double)tally->ns, (double)tally->ns, (double)tally->ns };
    bool anchors_were_on = row->scope->anchored;
    size_t counter = 0;

    if (tally->ns == 0)
        return;
    for (; row->scope->anchored && counter < CGROUP_N_ANCHORS; counter++) {
        *(counter == CGROUP_CYCLES ? &whole.cycles : &whole.instructions) =
            credit_anchor(counts, tally, counter);
        anchors_were_on &= tally->events[counter].missed_ns <= tally->ns / 100;
    }
    for (; counter < row->scope->n_counters; counter++) {
        const struct cgroup_event_tally *event = &tally->events[counter];
        const double missed_ns = fmin(whole.ns, (double)event->missed_ns);

        credit(counts, counter, (double)event->count, whole,
               anchors_were_on ? (struct stretch){ missed_ns, (double)event->missed_cycles,
                                                   (double)event->missed_instructions }
                               : stretch_times(whole, missed_ns / whole.ns));
    }
    row->interval_ns = whole.ns;
    row_settle(row, 0);
}

uint64_t cgroup_counts_add_beside_job(struct cgroup_counts *counts, const struct cgroup_tally *tally)
{
    struct row *row = counts->row;
    uint64_t missed = 0;

    if (tally->ns == 0)
        return 0;
    for (size_t i = 0; i < row->scope->n_counters; i++) {
        if ((double)tally->events[i].missed_ns > SLIVER_SHARE * (double)tally->ns)
            row_fault(row, i, REASON_YIELDED);
        row_credit(row, i, (struct estimate){ (double)tally->events[i].count, 0 },
                   row->scope->counters[i].event.scale);
    }
    row->interval_ns = (double)tally->ns;
    row_settle(row, 0);
    FOREACH(metric, row->scope->metrics, row->scope->n_metrics) {
        FOREACH(series, metric->series, metric->n_series) {
            if (row->metric_reasons[metric - row->scope->metrics] == REASON_YIELDED)
                missed |= UINT64_C(1) << row->columns->of_series[series->index];
        }
    }
    return missed;
}

bool cgroup_counts_are_waiting(const struct cgroup_counts *counts, const struct counter_set *counters)
{
    FOREACH(counter, counters->items, counters->n) {
        if (estimator_lacks_basis(&counts->estimators[*counter]))
            return true;
    }
    return false;
}
