/* A group's doubt is by how much its events change from one sample to the next, beyond what the anchors
 * explain, as a share of the metrics that they go into. The error of a sum of sampled parts is least when
 * each part's time is in proportion to that. */
#include "doubt.h"

#include <math.h>

#include "pmustatd/base/units.h"

/* Where nothing else is in doubt, a group that has only read 0 still has this much. */
#define LEAST_DOUBT 1e-4
/* Below this, turns grow, since switching costs more than it tells. */
#define CALM_DOUBT 0.05
#define MAX_CALM_STRETCH 3.0
#define MAX_CALM_TURN_NS 3e8
/* A group that has little time is looked at this often, so that a change in it is soon noticed. */
#define LOOK_INTERVAL_NS 9e8

static double sum_of_family(const struct metric *metric, const struct metric_family *family,
                            const double *values)
{
    double sum = 0;

    FOREACH(series, metric->series, metric->n_series)
        sum += series->family == family ? fabs(values[series->index]) : 0;
    return sum;
}

static void weigh_for_metric(const struct metric *metric, const struct columns *columns, double cycles)
{
    double *counts = columns->counts, *values = columns->values;

    FOREACH(series, metric->series, metric->n_series) {
        if (!series_eval(series, counts, 1, &values[series->index]))
            values[series->index] = 0;
    }
    FOREACH(series, metric->series, metric->n_series) {
        const double whole = sum_of_family(metric, series->family, values);

        FOREACH(counter, series->counters.items, series->counters.n) {
            const double more = 1e-3 * counts[*counter] + 1e-6 * cycles;
            const double response = series_response(series, counts, 1, values[series->index], *counter, more);

            columns->importances[*counter] =
                fmax(columns->importances[*counter],
                     whole > 0 ? response / whole * cycles / more : (double)INFINITY);
        }
    }
}

void doubt_weigh_events(struct group_set *set)
{
    const struct row *row = set->row;
    const struct scope *scope = row->scope;
    const struct columns *columns = row->columns;

    for (size_t i = 0; i < scope->n_counters; i++) {
        const struct window_span span = window_span(&row->window, &(struct counter_set){ &i, 1 }, INFINITY);

        columns->counts[i] = span.n > 0 ? NS_PER_SEC * window_rate(&row->window, &span, i).count : 0;
        columns->importances[i] = NAN;
    }
    if (!scope->anchored || columns->counts[scope->cycles] <= 0)
        return;
    FOREACH(metric, scope->metrics, scope->n_metrics)
        weigh_for_metric(metric, columns, columns->counts[scope->cycles]);
    for (size_t i = 0; i < set->n_turns; i++) {
        struct group *turn = set_turns(set)[i];

        FOREACH(member, turn->members, turn->n_members) {
            /* One that is in no formula here may be in a socket's. */
            if (member_counts(member))
                member->importance = fmin(INFINITY, columns->importances[member->counter]);
        }
        group_judge_doubt(turn);
    }
}

/* A weight that the user has raised is a promise of that share, whatever the doubts. */
static bool has_fixed_share(const struct group *turn)
{
    return turn->weights[POLICY_CONFIG] > 1;
}

/* Where work comes in rare bursts, looks would miss them all. */
static double claim_of(const struct group_set *set, const struct group *turn)
{
    return group_weight(turn) * (turn->doubt + turn->unseen_doubt + LEAST_DOUBT + set->idleness * CALM_DOUBT);
}

static void rank(double value, double *largest, double *second)
{
    *second = fmax(*second, fmin(*largest, value));
    *largest = fmax(*largest, value);
}

struct round doubt_share_out(const struct group_set *set, const struct group *turn, double slice_ns)
{
    double weights = 0, free_weights = 0, claims = 0, share = 0, largest_share = 0, second_share = 0;
    struct round round = { 0 };
    bool is_surprised = false;

    for (size_t i = 0; i < set->n_turns; i++) {
        const struct group *each = set_turns(set)[i];

        round.is_weighed |= group_weight(each) != group_weight(set_turns(set)[0]);
        if (each->withheld != REASON_OK)
            continue;
        round.n_turns++;
        is_surprised |= each->is_surprised;
        weights += group_weight(each);
        free_weights += has_fixed_share(each) ? 0 : group_weight(each);
        claims += has_fixed_share(each) ? 0 : claim_of(set, each);
        rank(each->doubt, &round.largest, &round.second);
    }
    for (size_t i = 0; i < set->n_turns; i++) {
        const struct group *each = set_turns(set)[i];

        if (each->withheld != REASON_OK || group_weight(each) == 0)
            continue;
        const double own =
            (has_fixed_share(each) ? group_weight(each) : free_weights * claim_of(set, each) / claims) /
            weights;
        share = each == turn ? own : share;
        rank(own, &largest_share, &second_share);
    }
    const double stretch = fmin(MAX_CALM_STRETCH, CALM_DOUBT / (round.largest + LEAST_DOUBT));
    const double mean_ns = fmax(slice_ns, fmin(MAX_CALM_TURN_NS, stretch * slice_ns));

    round.ns =
        fmax((double)round.n_turns * mean_ns, fmin(LOOK_INTERVAL_NS, mean_ns / (2 * second_share + 1e-9)));
    /* Every turn is to meet a new phase before it is over. */
    round.turn_ns = !is_surprised ? share * round.ns
                                  : slice_ns / 2 * (round.is_weighed ? share * (double)round.n_turns : 1);
    return round;
}
