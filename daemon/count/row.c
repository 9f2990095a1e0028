#include "row.h"

#include <assert.h>
#include <math.h>
#include <string.h>

/* A difference of counts can stay below 0 for good. Such a debt must not hide what happens much later. */
#define DEBT_LIFE_NS 1e10
/* How far apart the groups of one CPU are read, at worst. */
#define READ_SKEW_NS 1e6
/* The top-down register gives shares of the slots in 8 bits. */
#define TOPDOWN_STEP (1.0 / 255)

static void *carve(char **rest, size_t n, size_t size)
{
    *rest += n * size;
    return *rest - n * size;
}

struct row *row_new(struct columns *columns, struct totals_row *totals, uint64_t window_ns, uint64_t now_ns)
{
    const struct scope *scope = columns->scope;
    const size_t n = scope->n_counters, n_past = window_ns ? WINDOW_BUCKETS * n : 0;
    const size_t n_held = scope->of_cgroups ? 0 : scope->n_series;
    struct row *row = calloc(
        1, sizeof(*row) + (n + n_past) * sizeof(struct amount) + (n + n_held) * sizeof(double) +
               (2 * n + scope->n_metrics) * sizeof(enum reason) + n * (sizeof(unsigned) + sizeof(bool)));

    if (!row)
        return NULL;
    char *rest = (char *)(row + 1);
    *row = (struct row){ columns, scope, "a cgroup", totals, .since_ns = now_ns };
    row->amounts = carve(&rest, n, sizeof(*row->amounts));
    row->window = (struct window){ .length_ns = (double)window_ns, .n_counters = n };
    row->window.amounts = carve(&rest, n_past, sizeof(*row->window.amounts));
    row->debts = carve(&rest, n, sizeof(*row->debts));
    row->held = carve(&rest, n_held, sizeof(*row->held));
    row->faults = carve(&rest, n, sizeof(*row->faults));
    row->reasons = carve(&rest, n, sizeof(*row->reasons));
    row->metric_reasons = carve(&rest, scope->n_metrics, sizeof(*row->metric_reasons));
    row->n_boxes = carve(&rest, n, sizeof(*row->n_boxes));
    row->is_guessed = carve(&rest, n, sizeof(*row->is_guessed));
    for (size_t i = 0; i < n; i++)
        row->n_boxes[i] = scope->counters[i].from || scope->width == SCOPE_CPU;
    row_withhold(row, REASON_STARTING, now_ns);
    return row;
}

/* The preset `power` goes on without a domain that does not move, as it does without one that the CPU lacks.
 */
static enum reason reason_from_counters(const struct row *row, const struct metric *metric)
{
    enum reason reason = metric->reason;
    size_t n_dead = 0;

    FOREACH(counter, metric->counters.items, metric->counters.n) {
        if (row->reasons[*counter] == REASON_IMPLAUSIBLE && metric->origin == FROM_PRESET &&
            counter_must_move(&row->scope->counters[*counter]))
            n_dead++;
        else
            reason = reason_worst(reason, row->reasons[*counter]);
    }
    return n_dead > 0 && n_dead == metric->counters.n ? REASON_IMPLAUSIBLE : reason;
}

static void judge_metrics(struct row *row)
{
    for (size_t i = 0; i < row->scope->n_metrics; i++)
        row->metric_reasons[i] = reason_from_counters(row, &row->scope->metrics[i]);
}

static bool rests_on_guess(const struct row *row, const struct counter_set *counters)
{
    FOREACH(counter, row->is_guessing || row->was_guessing ? counters->items : NULL, counters->n) {
        if (row->is_guessed[*counter])
            return true;
    }
    return false;
}

static void end_guess(struct row *row)
{
    if (row->is_guessing || row->was_guessing) {
        memset(row->is_guessed, 0, row->scope->n_counters * sizeof(*row->is_guessed));
        memset(row->held, 0, row->scope->n_series * sizeof(*row->held));
    }
    row->is_guessing = row->was_guessing = false;
}

/* NAN for a series that is new, since it would get the correction without the guess. */
static double held_before(const struct row *old, size_t column, uint64_t meaning)
{
    FOREACH(metric, old->scope->metrics, old->scope->n_metrics) {
        FOREACH(series, metric->series, metric->n_series) {
            if (series->family->type == METRIC_COUNTER && old->columns->of_series[series->index] == column &&
                series_meaning(old->scope, metric, series) == meaning)
                return old->held[series->index];
        }
    }
    return NAN;
}

static void inherit_guess(struct row *row, const struct row *old)
{
    row->is_guessing = row->was_guessing = true;
    row->guess_began_ns = old->guess_began_ns;
    FOREACH(metric, row->scope->metrics, row->scope->n_metrics) {
        FOREACH(series, metric->series, metric->n_series) {
            if (series->family->type == METRIC_COUNTER && rests_on_guess(row, &series->counters))
                row->held[series->index] = held_before(old, row->columns->of_series[series->index],
                                                       series_meaning(row->scope, metric, series));
        }
    }
}

void row_inherit(struct row *row, const struct row *old)
{
    const size_t *old_counters = row->columns->old_counters;

    assert(old->columns == row->columns->old);
    row->since_ns = old->since_ns;
    row_withhold(row, old->withheld == REASON_OK ? REASON_STARTING : old->withheld, row->since_ns);
    if ((row->withheld = old->withheld) != REASON_OK)
        return;
    row->interval_ns = old->interval_ns;
    row->trust = old->trust;
    row->is_starting = old->is_starting;
    window_inherit(&row->window, &old->window, old_counters);
    for (size_t i = 0; i < row->scope->n_counters; i++) {
        if (old_counters[i] == NO_COUNTER) {
            row->faults[i] = row->interval_ns > 0 ? REASON_STARTING : REASON_OK;
            continue;
        }
        row->amounts[i] = old->amounts[old_counters[i]];
        row->faults[i] = old->faults[old_counters[i]];
        row->reasons[i] = old->reasons[old_counters[i]];
        row->debts[i] = old->debts[old_counters[i]];
        row->is_guessed[i] = old->is_guessed[old_counters[i]];
    }
    if (old->is_guessing)
        inherit_guess(row, old);
    judge_metrics(row);
}

bool row_has_counters(const struct row *row, const struct counter_set *counters)
{
    for (size_t i = 0; i < counters->n && row->scope->width == SCOPE_SOCKET; i++) {
        if (row->n_boxes[counters->items[i]] == 0)
            return false;
    }
    return true;
}

static bool has_lost_guess(const struct row *row, const struct metric *metric)
{
    FOREACH(series, row->was_guessing ? metric->series : NULL, metric->n_series) {
        if (isnan(row->held[series->index]))
            return true;
    }
    return false;
}

static uint64_t booked_until_ns(const struct row *row, const struct metric *metric)
{
    return row->was_guessing && rests_on_guess(row, &metric->counters) && !has_lost_guess(row, metric)
               ? row->guess_began_ns
               : row->since_ns;
}

static void note_gap(struct row *row, size_t index, enum reason reason, uint64_t now_ns)
{
    const struct metric *metric = &row->scope->metrics[index];

    if (!reason_is_inherent(reason))
        gap_extend(&row->columns->gaps[index], (struct gap){ booked_until_ns(row, metric), now_ns });
    FOREACH(series, metric->series, metric->n_series) {
        if (series->family->type == METRIC_COUNTER && rests_on_guess(row, &series->counters))
            row->held[series->index] = NAN;
    }
}

static void pass_fault_on(const struct row *row, struct row *whole, size_t index, enum reason reason)
{
    const struct counter *counter = &whole->scope->counters[index];

    if (counter->from == row->scope && row->n_boxes[counter->from_counter] > 0)
        row_fault(whole, index, reason);
}

/* All that has happened since the interval began goes uncounted. */
static void lose_interval(struct row *row, uint64_t now_ns)
{
    for (size_t i = 0; i < row->scope->n_metrics; i++)
        note_gap(row, i, row->scope->metrics[i].reason, now_ns);
    for (size_t i = 0; i < row->n_wholes && now_ns > row->since_ns; i++) {
        for (size_t j = 0; j < row->wholes[i]->scope->n_counters; j++)
            pass_fault_on(row, row->wholes[i], j, REASON_STARTING);
    }
    row->since_ns = now_ns;
    row->interval_ns = 0;
}

void row_withhold(struct row *row, enum reason reason, uint64_t now_ns)
{
    const struct scope *scope = row->scope;

    assert(reason != REASON_OK);
    lose_interval(row, now_ns);
    row->withheld = reason;
    row->trust = (struct trust){ .warned_ns = row->trust.warned_ns };
    row->is_starting = true;
    end_guess(row);
    window_clear(&row->window);
    if (row->recent)
        window_clear(row->recent);
    for (size_t i = 0; i < scope->n_counters; i++) {
        row->amounts[i] = (struct amount){ 0 };
        row->faults[i] = REASON_OK;
        row->reasons[i] = reason;
        row->debts[i] = 0;
    }
    for (size_t i = 0; i < scope->n_metrics; i++)
        row->metric_reasons[i] = scope->metrics[i].reason == REASON_OK ? reason : scope->metrics[i].reason;
}

void row_resume(struct row *row, uint64_t now_ns)
{
    row_withhold(row, REASON_STARTING, now_ns);
    row->withheld = REASON_OK;
}

/* A sum that lacks one of its parts is a wrong number. */
static void judge_sums(struct row *row)
{
    for (size_t i = 0; i < row->scope->n_counters; i++) {
        const struct counter *counter = &row->scope->counters[i];

        if (!counter->from)
            continue;
        if (row->lacks_cpus && counter->from->width == SCOPE_CPU)
            row_fault(row, i, REASON_NO_CPUS);
        FOREACH(part, row->parts, row->n_parts) {
            if ((*part)->scope == counter->from)
                pass_fault_on(*part, row, i, (*part)->reasons[counter->from_counter]);
        }
    }
}

/* By how much a result can be off although every count is as good as it can be. */
static double noise_of(const struct row *row, const struct series *series, double *counts, double value)
{
    double noise = 0;

    FOREACH(index, series->counters.items, series->counters.n) {
        const struct counter *counter = &row->scope->counters[*index];
        const double rounding = counter->event.role == EVENT_TOPDOWN_METRIC && !counter->from
                                    ? TOPDOWN_STEP * counts[counter->leader]
                                    : 0;
        const double off = 3 * sqrt(fabs(row->amounts[*index].variance)) + rounding +
                           counts[*index] * fmin(1, READ_SKEW_NS / row->interval_ns);

        noise += series_response(series, counts, row->interval_ns / 1e9, value, *index, off);
    }
    return noise;
}

/* A formula that is truly 0 is as often above as below, so cutting it at 0 would make it grow. But a deficit
 * that noise does not explain is no debt: the counter just stands still. */
static void add_to_total(struct row *row, const struct series *series, double *counts, double amount)
{
    struct total *total = &row->totals->cells[row->columns->of_series[series->index]];

    if (rests_on_guess(row, &series->counters)) {
        amount = row->held[series->index] += amount;
        if (row->is_guessing)
            return;
    }
    /* A cgroup's correction is taken first from what it has not been paid yet. */
    if (row->scope->of_cgroups) {
        total->pending =
            amount + total->pending * (total->pending < 0 ? exp(-row->interval_ns / DEBT_LIFE_NS) : 1);
    } else if (amount < 0) {
        const double debt = fmin(0, total->pending) * exp(-row->interval_ns / DEBT_LIFE_NS);
        total->pending = fmax(debt + amount, fmin(debt, -2 * noise_of(row, series, counts, amount)));
    } else {
        total_add(total, amount);
    }
}

static enum reason book_metric(struct row *row, const struct metric *metric, double *counts)
{
    double *values = row->columns->values;

    if (has_lost_guess(row, metric))
        return REASON_STARTING;
    FOREACH(series, metric->series, metric->n_series) {
        if (series->family->type == METRIC_COUNTER &&
            !series_eval(series, counts, row->interval_ns / 1e9, &values[series->index]))
            return REASON_UNDEFINED;
    }
    FOREACH(series, metric->series, metric->n_series) {
        if (series->family->type == METRIC_COUNTER)
            add_to_total(row, series, counts, values[series->index]);
    }
    return REASON_OK;
}

/* The boxes of a socket run side by side, so their times are averaged. */
static void book_coverage(struct row *row)
{
    for (size_t i = 0; i < row->scope->n_groups; i++) {
        const struct counter_set *counters = &row->scope->groups[i].counters;
        double running_ns = 0, n = 0;

        FOREACH(counter, counters->items, counters->n) {
            running_ns += row->amounts[*counter].running_ns;
            n += row->n_boxes[*counter] > 0;
        }
        if (n > 0)
            total_add(&row->coverage->cells[row->columns->of_group[i]],
                      row->coverage_share * running_ns / n / 1e9);
    }
}

static void pass_counts_on(const struct row *row, struct row *whole, const double *counts)
{
    for (size_t i = 0; i < whole->scope->n_counters; i++) {
        const struct counter *counter = &whole->scope->counters[i];

        if (counter->from != row->scope)
            continue;
        whole->amounts[i].count += counts[counter->from_counter];
        pass_fault_on(row, whole, i, row->reasons[counter->from_counter]);
    }
}

static void take_counts(struct row *row, double *counts)
{
    for (size_t i = 0; i < row->scope->n_counters; i++) {
        row->reasons[i] = row->n_boxes[i] > 0 ? row->faults[i] : REASON_NO_CPUS;
        row->faults[i] = REASON_OK;
        counts[i] = row->amounts[i].count;
        if (row->n_boxes[i] > 1)
            row->amounts[i].running_ns /= row->n_boxes[i];
    }
}

/* No total falls, so an estimate that was too high is taken from later counts. */
static void repay_debts(struct row *row, double *counts)
{
    for (size_t i = 0; i < row->scope->n_counters; i++) {
        const double net = row->reasons[i] == REASON_OK ? counts[i] - row->debts[i] : 0;

        counts[i] = net > 0 ? net : 0;
        row->debts[i] = net < 0 ? -net : 0;
    }
}

void row_settle(struct row *row, uint64_t now_ns)
{
    const struct scope *scope = row->scope;
    double *counts = row->columns->counts;

    assert(row->withheld == REASON_OK && row->interval_ns > 0);
    if (row->n_parts > 0 || row->lacks_cpus)
        judge_sums(row);
    take_counts(row, counts);
    if (row->window.length_ns > 0)
        window_add(&row->window, row->interval_ns, row->amounts, row->reasons);
    if (row->recent)
        window_add(row->recent, row->interval_ns, row->amounts, row->reasons);
    judge_metrics(row);
    if (!scope->of_cgroups && !row->is_guessing && !row->was_guessing)
        repay_debts(row, counts);
    row->is_starting = false;
    for (size_t i = 0; i < scope->n_metrics; i++) {
        enum reason *reason = &row->metric_reasons[i];

        if (*reason != REASON_OK || (*reason = book_metric(row, &scope->metrics[i], counts)) != REASON_OK)
            note_gap(row, i, *reason, now_ns);
        else if (row->window.length_ns > 0 && row->window.n_buckets == 0)
            *reason = REASON_STARTING; /* no count is lost, but its gauges have nothing to cover yet */
        row->is_starting |= *reason == REASON_STARTING;
    }
    if (!row->is_guessing)
        end_guess(row);
    else if (!row->was_guessing)
        row->guess_began_ns = row->since_ns;
    row->was_guessing = row->is_guessing;
    book_coverage(row);
    for (size_t i = 0; i < row->n_wholes; i++)
        pass_counts_on(row, row->wholes[i], counts);
    memset(row->amounts, 0, scope->n_counters * sizeof(*row->amounts));
    row->since_ns = now_ns;
    row->interval_ns = 0;
}
