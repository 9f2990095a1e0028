#include "cgroup_counts.h"

#include <math.h>

/* BPF is run a few calls before a turn ends, which leaves slivers of it. They are no samples. */
#define SLIVER_NS 2e5
#define SLIVER_SHARE 0.02
/* A job starts unlike it goes on. So a brief sight of it stands for the rest only if the IPC is alike. */
#define LONG_SIGHT_NS 3e7
#define BRIEF_SIGHT_NS 5e6
#define BRIEF_SIGHT_SHARE 0.1
#define LIKE_IPC 0.05
/* One sample says nothing of how much the next will differ. */
#define FIRST_SAMPLE_ERROR 0.2

struct cgroup_counts *cgroup_counts_new(struct columns *columns, struct totals_row *totals)
{
    CLEANUP(freep)
    struct cgroup_counts *counts =
        calloc(1, sizeof(*counts) + columns->scope->n_counters * sizeof(*counts->counters));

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

/* One event's part of a tally. */
struct sighting {
    struct observation sample;
    struct stretch missed;
};

static double anchor_in_whole(const struct cgroup_tally *tally, size_t counter)
{
    const struct cgroup_event_tally *anchor = &tally->events[counter];

    if (anchor->missed_ns >= tally->ns)
        return (double)tally->ns;
    return (double)anchor->count * (double)tally->ns / (double)(tally->ns - anchor->missed_ns);
}

static struct sighting sighting_of(const struct scope *scope, const struct cgroup_tally *tally,
                                   size_t counter)
{
    const struct cgroup_event_tally *event = &tally->events[counter], *cycles = &tally->events[CGROUP_CYCLES],
                                    *instructions = &tally->events[CGROUP_INSTRUCTIONS];
    const double ns = (double)tally->ns, missed_ns = fmin(ns, (double)event->missed_ns);
    /* The anchors have only the time to go by. */
    const bool is_anchored = scope->anchored && counter >= CGROUP_N_ANCHORS;
    const struct stretch whole = is_anchored ? (struct stretch){ ns, anchor_in_whole(tally, CGROUP_CYCLES),
                                                                 anchor_in_whole(tally, CGROUP_INSTRUCTIONS) }
                                             : (struct stretch){ ns, ns, ns };
    struct stretch seen = stretch_times(whole, 1 - missed_ns / ns), missed = whole;

    if (is_anchored && missed_ns > 0 && cycles->missed_ns <= tally->ns / 20)
        seen = (struct stretch){ seen.ns, fmax(0, (double)cycles->count - (double)event->missed_cycles),
                                 fmax(0, (double)instructions->count - (double)event->missed_instructions) };
    stretch_add(&missed, stretch_times(seen, -1));
    return (struct sighting){ { seen, (double)event->count }, missed };
}

static bool is_sample(struct sighting sighting)
{
    return sighting.sample.seen.ns >
           fmin(SLIVER_NS, SLIVER_SHARE * (sighting.sample.seen.ns + sighting.missed.ns));
}

void cgroup_counts_teach(const struct scope *scope, const struct cgroup_record *record,
                         struct cgroup_context context)
{
    for (size_t i = CGROUP_N_ANCHORS; record->tally->ns > 0 && i < scope->n_counters; i++) {
        const struct sighting sighting = sighting_of(scope, record->tally, i);

        if (!(record->uncounted >> i & 1) && sighting.sample.seen.ns > SLIVER_NS)
            cgroup_peers_learn(context.peers, i, sighting.sample, context.window->end_ns);
    }
}

static struct estimate estimate_sum(struct estimate a, struct estimate b)
{
    return (struct estimate){ a.count + b.count, a.variance + b.variance };
}

static struct estimate from_own_samples(struct estimator *estimator, struct sighting sighting,
                                        struct cgroup_context context)
{
    struct estimate estimate = { sighting.sample.count, 0 };

    /* A tally has many turns, whoever rotates them. */
    estimator->kernel_turn_ns =
        context.cpu && context.cpu->kernel_rotates ? (double)context.cpu->kernel_turn_ns : context.slice_ns;
    if (is_sample(sighting))
        estimate = estimator_observe(estimator, sighting.sample, sighting.missed);
    else
        stretch_add(&estimator->gap, sighting.missed);
    if (estimator->gap.ns > 0)
        estimate = estimate_sum(estimate, estimator_advance(estimator, (struct stretch){ 0 }));
    const double doubt = FIRST_SAMPLE_ERROR * (estimate.count - sighting.sample.count) / pow(estimator->n, 2);
    estimate.variance += doubt * doubt;
    return estimate;
}

static bool stands_for_itself(struct sighting all)
{
    const struct stretch seen = all.sample.seen, missed = all.missed;
    const double own = seen.instructions * missed.cycles, other = missed.instructions * seen.cycles;

    return is_sample(all) && (seen.ns >= LONG_SIGHT_NS || missed.ns <= SLIVER_SHARE * seen.ns ||
                              (seen.ns >= fmin(BRIEF_SIGHT_NS, BRIEF_SIGHT_SHARE * missed.ns) &&
                               fabs(own - other) <= LIKE_IPC * other));
}

/* Returns what to add, which is negative where it corrects a guess. */
static struct estimate estimate_counter(struct cgroup_counts *counts, size_t index, struct sighting sighting,
                                        struct cgroup_context context)
{
    struct cgroup_counter *counter = &counts->counters[index];
    const struct estimate before = counter->early_credit;
    struct estimate guess = { 0 };

    if (counter->has_own_basis)
        return from_own_samples(&counter->estimator, sighting, context);
    stretch_add(&counter->early.seen, sighting.sample.seen);
    counter->early.count += sighting.sample.count;
    stretch_add(&counter->early_missed, sighting.missed);

    const struct sighting all = { counter->early, counter->early_missed };
    const struct stretch unguessed = counter->is_waiting ? all.missed : sighting.missed;
    const bool has_guess =
        !stands_for_itself(all) && cgroup_peers_guess(context.peers, counts->row->scope, index, context.cpu,
                                                      unguessed, context.window->end_ns, &guess);
    counter->has_own_basis = !has_guess && is_sample(all);
    counter->is_waiting = !has_guess && !counter->has_own_basis;
    if (counter->has_own_basis)
        return estimate_sum(from_own_samples(&counter->estimator, all, context),
                            (struct estimate){ -before.count, -before.variance });
    /* One guess is as wrong as the last, so their errors add up, and not their variances. */
    counter->early_credit.count += sighting.sample.count + guess.count;
    counter->early_credit.variance = pow(sqrt(before.variance) + sqrt(guess.variance), 2);
    return (struct estimate){ sighting.sample.count + guess.count,
                              counter->early_credit.variance - before.variance };
}

unsigned cgroup_counts_in_window(const struct cgroup_counts *counts, const struct cgroup_window *window)
{
    if (counts->half == window->half)
        return 1U << PERIOD_EVEN_HALF | 1U << PERIOD_ODD_HALF;
    return counts->half + 1 == window->half ? 1U << counts->half % 2 : 0;
}

static void enter_half(struct cgroup_counts *counts, uint64_t half)
{
    for (uint64_t n = 0; n < 2 && n < half - counts->half; n++) {
        counts->times[(half - n) % 2] = (struct period_time){ 0 };
        for (size_t i = 0; i < counts->row->scope->n_counters; i++)
            counts->counters[i].sums[(half - n) % 2] = (struct estimate){ 0 };
    }
    counts->half = half;
}

uint64_t cgroup_counts_add(struct cgroup_counts *counts, const struct cgroup_record *record,
                           struct cgroup_context context)
{
    struct row *row = counts->row;
    const struct scope *scope = row->scope;
    const size_t periods[] = { context.window->half % 2, PERIOD_LIFE };
    uint64_t missing = 0;

    if (record->tally->ns == 0)
        return 0;
    enter_half(counts, context.window->half);
    for (size_t i = 0; i < scope->n_counters; i++) {
        if (record->uncounted >> i & 1) {
            row_fault(row, i, REASON_NOT_SCHEDULED);
            continue;
        }
        row_credit(row, i, estimate_counter(counts, i, sighting_of(scope, record->tally, i), context),
                   scope->counters[i].event.scale);
        for (size_t j = 0; j < ARRAY_LEN(periods); j++) {
            counts->counters[i].sums[periods[j]].count += row->amounts[i].count;
            counts->counters[i].sums[periods[j]].variance += row->amounts[i].variance;
        }
    }
    row->interval_ns = (double)record->tally->ns;
    row_settle(row, 0);
    for (size_t i = 0; i < scope->n_metrics; i++)
        missing |= (uint64_t)(scope->metrics[i].reason == REASON_OK && row->metric_reasons[i] != REASON_OK)
                   << i;
    for (size_t j = 0; j < ARRAY_LEN(periods); j++) {
        struct period_time *time = &counts->times[periods[j]];

        time->ns += (double)record->tally->ns;
        time->uncounted_ns += missing ? (double)record->tally->ns : 0;
        time->uncounted |= missing;
    }
    return missing;
}

bool cgroup_counts_are_waiting(const struct cgroup_counts *counts, const struct counter_set *counters,
                               bool or_guessed)
{
    FOREACH(counter, counters->items, counters->n) {
        const struct cgroup_counter *own = &counts->counters[*counter];

        if (own->is_waiting || (or_guessed && !own->has_own_basis && own->early_missed.ns > 0))
            return true;
    }
    return false;
}
