/* The model. A sample is a count and the stretch in which it was counted. For each, let
 *
 *     y = count / cycles,    u = instructions / cycles,    v = nanoseconds / cycles.
 *
 * A plane  y = mean + slope_u (u - mean_u) + slope_v (v - mean_v)  is fitted by least squares. Samples weigh
 * as much as their cycles, so the fitted counts add up to the measured ones, and fade by KEPT, so that about
 * the last 30 matter. Multiplied by cycles the plane is linear in cycles, instructions and time. So it needs
 * only their sums over a gap, however the phases fell within it, and the anchors give those exactly.
 *
 * The residual of a sample is what the plane leaves unexplained. A gap gets the plane's count, and the mean
 * residual rate of the samples on either side of it.
 *
 * The error. `scatter` is the mean square of the residual rates, and `step` that of their change from one
 * sample to the next. For residuals that are new each time, step = 2 scatter; for those that last, step is
 * near 0. So 1 - step / (2 scatter) is their autocorrelation, here called persistence. The variance of a
 * gap's rate is a share of the squared step across it, and more where the gap is unlike any sample. */
#include "estimator.h"

#include <assert.h>
#include <math.h>

#define KEPT (1 - 1.0 / 30)
/* The peak caps predictions, so it has to outlast the slopes' memory of a burst. */
#define PEAK_KEPT (1 - 1.0 / 300)
/* A regressor has to vary by more than a hundredth before it is believed: less may be the skew of reads. */
#define RIDGE 1e-4
/* Keeps the rates of a halted CPU finite. */
#define MIN_CYCLES_PER_NS 1e-6
#define BUSY_CYCLES_PER_NS 0.25
#define TRACE 0.02 /* of the peak */
/* The first few samples stand for at most this many times their own cycles. */
#define MAX_REACH 50
#define FEW_SAMPLES 10
/* An event that read 0 only while the CPU did this much less may come so often in each cycle of work. */
#define UNLIKE 5
#define UNKNOWN_RATE 0.05
#define BRIEF 0.25 /* of a sample */
#define BRIEF_MEMORY 12
#define LARGE_STEP 0.6 /* of the mean */
#define NEW_PHASE 0.003
#define MAX_OPEN_GAP_NS 1e10
#define LONG_GAP_NS 2e9
#define USUAL_WINDOW_NS 1e10
#define USUAL_KERNEL_TURN_NS 4e6

static double square(double x)
{
    return x * x;
}

static double cycles_of(struct stretch stretch)
{
    return fmax(stretch.cycles, MIN_CYCLES_PER_NS * stretch.ns);
}

void stretch_add(struct stretch *sum, struct stretch more)
{
    sum->ns += more.ns;
    sum->cycles += more.cycles;
    sum->instructions += more.instructions;
}

struct stretch stretch_times(struct stretch stretch, double factor)
{
    return (struct stretch){ factor * stretch.ns, factor * stretch.cycles, factor * stretch.instructions };
}

double stretch_work_ns(struct stretch stretch)
{
    return fmin(stretch.ns, stretch.cycles / BUSY_CYCLES_PER_NS);
}

static double on_plane(const struct estimator *e, struct stretch stretch)
{
    const double cycles = cycles_of(stretch);

    return e->mean * cycles + e->slope_u * (stretch.instructions - e->mean_u * cycles) +
           e->slope_v * (stretch.ns - e->mean_v * cycles);
}

static double residual_of(const struct estimator *e, const struct observation *sample)
{
    return sample->count - on_plane(e, sample->seen);
}

/* The squared change of the residual rate between the last two samples. A nearly idle one says little. */
static double latest_step(const struct estimator *e)
{
    if (e->previous.seen.ns == 0)
        return 0;
    const double busy = e->cycles / e->v / 2;
    return square(residual_of(e, &e->latest) / fmax(cycles_of(e->latest.seen), busy * e->latest.seen.ns) -
                  residual_of(e, &e->previous) /
                      fmax(cycles_of(e->previous.seen), busy * e->previous.seen.ns));
}

static void add_to_sums(struct estimator *e, struct observation sample)
{
    const double cycles = cycles_of(sample.seen), y = sample.count / cycles;
    const double u = sample.seen.instructions / cycles, v = sample.seen.ns / cycles;

    e->n = KEPT * e->n + 1;
    e->cycles = KEPT * e->cycles + cycles;
    e->u = KEPT * e->u + cycles * u;
    e->v = KEPT * e->v + cycles * v;
    e->uu = KEPT * e->uu + cycles * u * u;
    e->uv = KEPT * e->uv + cycles * u * v;
    e->vv = KEPT * e->vv + cycles * v * v;
    e->y = KEPT * e->y + cycles * y;
    e->yu = KEPT * e->yu + cycles * y * u;
    e->yv = KEPT * e->yv + cycles * y * v;
    e->yy = KEPT * e->yy + cycles * y * y;
    e->peak = fmax(PEAK_KEPT * e->peak, y);
    /* Left to decay for hours, the sums would become denormal, and slow. */
    if (e->y < 1e-9)
        e->y = e->yu = e->yv = e->yy = e->peak = e->step = e->brief_step = 0;
}

static double variance_of_u(const struct estimator *e)
{
    return (1 + 1e-6) * e->uu / e->cycles - (1 - RIDGE) * square(e->mean_u) + 1e-12;
}

/* Solves the two normal equations. The ridge also holds where two phases make u and v collinear. */
static void fit_plane(struct estimator *e)
{
    e->mean_u = e->u / e->cycles;
    e->mean_v = e->v / e->cycles;
    e->mean = e->y / e->cycles;

    const double uu = variance_of_u(e), vv = (1 + 1e-6) * e->vv / e->cycles - (1 - RIDGE) * square(e->mean_v);
    const double uv = e->uv / e->cycles - e->mean_u * e->mean_v, determinant = uu * vv - uv * uv;
    const double yu = e->yu / e->cycles - e->mean * e->mean_u, yv = e->yv / e->cycles - e->mean * e->mean_v;
    const double slope_u = (vv * yu - uv * yv) / determinant, slope_v = (uu * yv - uv * yu) / determinant;
    const double total = fmax(0, e->yy / e->cycles - square(e->mean));
    const double explained = fmin(total, slope_u * yu + slope_v * yv);

    /* Two slopes explain 2/n of any noise. Where they do no better, the count just follows the cycles. */
    const double belief = explained > 0 ? fmax(0, 1 - 2 * (total - explained) / (e->n * explained)) : 0;
    e->slope_u = belief * slope_u;
    e->slope_v = belief * slope_v;
    e->scatter = total - belief * explained;
}

static double persistence(const struct estimator *e)
{
    return e->scatter > 0 ? fmax(0, 1 - e->step / (2 * e->scatter)) : 0;
}

/* From 0 to 1: an IPC that no sample came near is a phase of which nothing is known. */
static double novelty_of(const struct estimator *estimator, struct stretch stretch)
{
    return fmin(1, square(stretch.instructions / cycles_of(stretch) - estimator->mean_u) * RIDGE /
                       variance_of_u(estimator));
}

bool estimator_is_new_phase(const struct estimator *estimator, struct stretch stretch)
{
    return estimator->n > 0 && stretch.ns > 0 && stretch_work_ns(stretch) == stretch.ns &&
           novelty_of(estimator, stretch) > NEW_PHASE;
}

bool estimator_knows(const struct estimator *estimator, struct stretch stretch)
{
    return estimator->cycles >= cycles_of(stretch) && novelty_of(estimator, stretch) <= NEW_PHASE;
}

/* `rate_variance` holds for a gap that is no busier than its neighbours. */
static struct estimate predict(const struct estimator *e, struct stretch gap, struct observation neighbours,
                               double rate_variance)
{
    if (gap.ns <= 0 || neighbours.seen.ns <= 0)
        return (struct estimate){ 0 };

    const double cycles = cycles_of(gap), seen = cycles_of(neighbours.seen);
    const double likeness = fmin(1, 2 * (seen / neighbours.seen.ns) / (cycles / gap.ns));
    double count = on_plane(e, gap) + likeness * residual_of(e, &neighbours) * cycles / seen;

    /* An event that has stopped is 0, and not whatever is left of the difference of two planes. */
    if (neighbours.count == 0 && count < TRACE * e->peak * cycles)
        count = 0;

    const bool is_unknown = e->mean == 0 && cycles / gap.ns > UNLIKE * e->cycles / e->v;
    const double variance = likeness * rate_variance + (1 - likeness) * e->scatter +
                            novelty_of(e, gap) * square(e->mean) + (is_unknown ? square(UNKNOWN_RATE) : 0);
    return (struct estimate){ fmin(fmax(count, 0), 2 * fmax(e->peak, e->mean) * cycles),
                              variance * square(cycles) };
}

static struct estimate doubt_if_outdated(const struct estimator *e, struct estimate estimate)
{
    return (struct estimate){ estimate.count,
                              fmax(estimate.variance, e->is_outdated ? square(estimate.count) : 0) };
}

static struct estimate between_samples(const struct estimator *e, struct stretch gap, bool has_woken)
{
    struct observation both = e->latest;

    /* The sample before a sleep's end would make the two look idle together, and unlike the gap. */
    if (!has_woken) {
        both.count += e->previous.count;
        stretch_add(&both.seen, e->previous.seen);
    }
    /* Noise gives the squared step as the variance, and a lone change at an unknown moment 1/12 of it. */
    const double variance = (1.3 - 1.05 * persistence(e)) * (0.6 * latest_step(e) + 0.4 * e->step);
    /* Long samples even out phases that a short gap can fall into whole. */
    return doubt_if_outdated(
        e,
        predict(e, gap, both, gap.ns < BRIEF * both.seen.ns / 2 ? fmax(variance, e->brief_step) : variance));
}

static void learn_from_brief_sample(struct estimator *e)
{
    const double ns = e->latest.seen.ns;

    if (ns > BRIEF * e->previous.seen.ns || ns > 3 * e->gap.ns)
        return;
    e->n_brief = fmin(e->n_brief + 1, BRIEF_MEMORY);
    e->brief_step += (latest_step(e) - e->brief_step) / e->n_brief;
}

/* The kernel's turns are short, so a sample is the mean of many, and only a change of phase within a turn
 * adds to the error. Where nothing lasts from one sample to the next, many such changes hide inside each. A
 * step that is large beside the mean has not been evened out, so it stands for few. */
static struct estimate within_sample(const struct estimator *e, struct stretch missed)
{
    if (missed.ns <= 0)
        return (struct estimate){ 0 };
    const double turn_ns = e->kernel_turn_ns > 0 ? e->kernel_turn_ns : USUAL_KERNEL_TURN_NS;
    const double hidden = 1.3 + 4.7 * square(square(1 - persistence(e)));
    const double step = latest_step(e), large = square(LARGE_STEP * e->mean);

    return predict(e, missed, e->latest,
                   (step > 0 ? hidden * step * large / (step + large) : 0) *
                       fmin(1, turn_ns / (e->latest.seen.ns + missed.ns)));
}

/* Where the kernel's rotation is in step with a job, each turn keeps meeting one phase of it. That error does
 * not even out, so each sample stands for a usual window's worth of it. */
static double variance_from_lock(struct estimator *e, struct stretch missed)
{
    const struct stretch seen = e->latest.seen;

    if (missed.ns <= 0)
        return 0;
    e->skew +=
        (missed.instructions / cycles_of(missed) - seen.instructions / cycles_of(seen) - e->skew) / e->n;

    const double novelty = fmin(1, square(e->skew) * RIDGE / variance_of_u(e));
    return novelty * square(e->mean * cycles_of(missed)) * fmax(1, USUAL_WINDOW_NS / (seen.ns + missed.ns));
}

/* Work that takes the counters away whenever it runs may have none of the event, or twice as much. That error
 * is the same in every sample, so it adds up before it is squared. */
static double variance_from_blindness(struct estimator *e, struct stretch all)
{
    const double before = e->bias < 1 ? 0 : e->bias * exp(-all.ns / USUAL_WINDOW_NS);

    e->bias = before + e->blind_share * (e->mean > 0 ? e->mean : UNKNOWN_RATE) * cycles_of(all);
    return square(e->bias) - square(before);
}

static bool is_beyond_reach(const struct estimator *e, struct stretch gap)
{
    return e->n < FEW_SAMPLES && cycles_of(gap) > MAX_REACH * e->cycles;
}

struct estimate estimator_observe(struct estimator *estimator, struct observation sample,
                                  struct stretch missed)
{
    const bool has_woken = estimator->is_outdated;

    assert(sample.seen.ns > 0 && sample.count >= 0);
    estimator->previous = estimator->latest;
    estimator->latest = sample;
    estimator->is_outdated &= stretch_work_ns(sample.seen) < sample.seen.ns;
    add_to_sums(estimator, sample);
    fit_plane(estimator);
    estimator->step += (latest_step(estimator) - estimator->step) / estimator->n;
    learn_from_brief_sample(estimator);

    struct stretch unknown = estimator->gap;
    stretch_add(&unknown, missed);
    /* A gap with a phase that no sample has met waits for one that has. Its first estimate stands meanwhile.
     */
    if (is_beyond_reach(estimator, unknown) ||
        (missed.ns <= 0 && unknown.ns < MAX_OPEN_GAP_NS && estimator_is_new_phase(estimator, unknown))) {
        estimator->gap = unknown;
        return (struct estimate){ sample.count, 0 };
    }
    const struct estimate before = between_samples(estimator, estimator->gap, has_woken),
                          within = within_sample(estimator, missed);
    struct stretch all = unknown;
    stretch_add(&all, sample.seen);
    const double variance = before.variance + within.variance + variance_from_lock(estimator, missed) +
                            variance_from_blindness(estimator, all) - estimator->advanced.variance;
    /* What was advanced long ago may have left the window, and taking it back would hide other errors. */
    const struct estimate result = { sample.count + before.count + within.count - estimator->advanced.count,
                                     estimator->gap.ns > LONG_GAP_NS ? fmax(0, variance) : variance };
    estimator_close_gap(estimator);
    return result;
}

struct estimate estimator_advance(struct estimator *estimator, struct stretch unread)
{
    const struct estimate before = estimator->advanced;

    stretch_add(&unread, estimator->gap);
    estimator->advanced =
        doubt_if_outdated(estimator, predict(estimator, unread, estimator->latest, estimator->step / 2));
    return (struct estimate){ estimator->advanced.count - before.count,
                              estimator->advanced.variance - before.variance };
}

double estimator_latest_step(const struct estimator *estimator)
{
    return latest_step(estimator);
}

void estimator_close_gap(struct estimator *estimator)
{
    estimator->gap = (struct stretch){ 0 };
    estimator->advanced = (struct estimate){ 0 };
    estimator->is_outdated = false;
}
