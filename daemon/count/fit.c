#include "pmustatd/count/fit.h"

#include <math.h>

#define KEPT (1 - 1.0 / 30)
/* The peak caps predictions, so it has to outlast the slopes' memory of a burst. */
#define PEAK_KEPT (1 - 1.0 / 300)
/* A regressor has to vary by more than a hundredth before it is believed: less may be the skew of reads. */
#define RIDGE 1e-4
/* Keeps the rates of a halted CPU finite. */
#define MIN_CYCLES_PER_NS 1e-6
#define BUSY_CYCLES_PER_NS 0.05
#define NOTABLE_PER_CYCLE 1e-3

static double square(double x)
{
    return x * x;
}

static double cycles_of(struct stretch stretch)
{
    return stretch.cycles + MIN_CYCLES_PER_NS * stretch.ns;
}

void stretch_add(struct stretch *sum, struct stretch more)
{
    sum->ns += more.ns;
    sum->cycles += more.cycles;
    sum->instructions += more.instructions;
}

/* Samples weigh as much as their cycles, so the fitted counts add up to the measured ones. */
void fit_learn(struct fit *fit, struct stretch sample)
{
    const double cycles = cycles_of(sample), u = sample.instructions / cycles, v = sample.ns / cycles;

    fit->previous = fit->latest;
    fit->latest = sample;
    fit->n = KEPT * fit->n + 1;
    fit->cycles = KEPT * fit->cycles + cycles;
    fit->u = KEPT * fit->u + cycles * u;
    fit->v = KEPT * fit->v + cycles * v;
    fit->uu = KEPT * fit->uu + cycles * u * u;
    fit->uv = KEPT * fit->uv + cycles * u * v;
    fit->vv = KEPT * fit->vv + cycles * v * v;
    fit->mean_u = fit->u / fit->cycles;
    fit->mean_v = fit->v / fit->cycles;

    /* The ridge also holds where two phases make the regressors collinear. */
    const double uu = (1 + 1e-6) * fit->uu / fit->cycles - (1 - RIDGE) * square(fit->mean_u) + 1e-12;
    const double vv = (1 + 1e-6) * fit->vv / fit->cycles - (1 - RIDGE) * square(fit->mean_v);
    const double uv = fit->uv / fit->cycles - fit->mean_u * fit->mean_v, determinant = uu * vv - uv * uv;
    fit->inverse[0] = vv / determinant;
    fit->inverse[1] = -uv / determinant;
    fit->inverse[2] = uu / determinant;
}

static double regress(const struct fit *fit, const struct fit_line *line, struct stretch stretch)
{
    const double cycles = cycles_of(stretch);

    return line->mean * cycles + line->slope_u * (stretch.instructions - fit->mean_u * cycles) +
           line->slope_v * (stretch.ns - fit->mean_v * cycles);
}

static double latest_residual(const struct fit *fit, const struct fit_line *line)
{
    return line->latest - regress(fit, line, fit->latest);
}

static double previous_residual(const struct fit *fit, const struct fit_line *line)
{
    return line->previous - regress(fit, line, fit->previous);
}

/* The squared change of the residual rate between the last two samples. A nearly idle one says little. */
static double latest_step(const struct fit *fit, const struct fit_line *line)
{
    if (fit->previous.ns == 0)
        return 0;
    const double busy = fit->cycles / fit->v / 2;
    return square(latest_residual(fit, line) / fmax(cycles_of(fit->latest), busy * fit->latest.ns) -
                  previous_residual(fit, line) / fmax(cycles_of(fit->previous), busy * fit->previous.ns));
}

void fit_line_learn(const struct fit *fit, struct fit_line *line, double count)
{
    const double rate = count / cycles_of(fit->latest);

    line->previous = line->latest;
    line->latest = count;
    line->peak = fmax(PEAK_KEPT * line->peak, rate);
    line->y = KEPT * line->y + count;
    line->yu = KEPT * line->yu + rate * fit->latest.instructions;
    line->yv = KEPT * line->yv + rate * fit->latest.ns;
    line->yy = KEPT * line->yy + rate * count;
    /* Left to decay for hours, the sums would become denormal, and slow. */
    if (line->y < 1e-9)
        *line = (struct fit_line){ 0 };
    line->mean = line->y / fit->cycles;

    const double yu = line->yu / fit->cycles - line->mean * fit->mean_u;
    const double yv = line->yv / fit->cycles - line->mean * fit->mean_v;
    const double slope_u = fit->inverse[0] * yu + fit->inverse[1] * yv;
    const double slope_v = fit->inverse[1] * yu + fit->inverse[2] * yv;
    const double total = fmax(0, line->yy / fit->cycles - square(line->mean));
    const double explained = fmin(total, slope_u * yu + slope_v * yv);

    /* Two slopes explain 2/n of any noise. Where they do no better, the count just follows the cycles. */
    const double belief = explained > 0 ? fmax(0, 1 - 2 * (total - explained) / (fit->n * explained)) : 0;
    line->slope_u = belief * slope_u;
    line->slope_v = belief * slope_v;
    line->scatter = total - belief * explained;
    line->step += (latest_step(fit, line) - line->step) / fit->n;
}

/* 1 where residuals last for many samples, and 0 where each is new. */
static double persistence(const struct fit_line *line)
{
    return line->scatter > 0 ? fmax(0, 1 - line->step / (2 * line->scatter)) : 0;
}

/* `rate_variance` holds for a gap that is no busier than its neighbours. */
static struct estimate predict(const struct fit *fit, const struct fit_line *line, struct stretch gap,
                               struct stretch neighbours, double residual, double rate_variance)
{
    if (gap.ns <= 0 || neighbours.ns <= 0)
        return (struct estimate){ 0 };

    const double cycles = cycles_of(gap);
    const double likeness = fmin(1, 2 * (cycles_of(neighbours) / neighbours.ns) / (cycles / gap.ns));
    const double count = regress(fit, line, gap) + likeness * residual * cycles / cycles_of(neighbours);

    /* An IPC that no sample came near is a phase of which nothing is known. */
    const double novelty = square(gap.instructions / cycles - fit->mean_u) * RIDGE /
                           (fit->uu / fit->cycles - (1 - RIDGE) * square(fit->mean_u) + 1e-12);
    const double variance =
        likeness * rate_variance + (1 - likeness) * line->scatter + fmin(1, novelty) * square(line->mean);
    return (struct estimate){ fmin(fmax(count, 0), 2 * fmax(line->peak, line->mean) * cycles),
                              variance * square(cycles) };
}

struct estimate fit_between(const struct fit *fit, const struct fit_line *line, struct stretch gap)
{
    struct stretch both = fit->latest;

    /* Noise gives the square of the step as the variance, and a lone change at an unknown moment 1/12 of it.
     */
    const double factor = 0.8 - 0.65 * persistence(line);
    stretch_add(&both, fit->previous);
    return predict(fit, line, gap, both, latest_residual(fit, line) + previous_residual(fit, line),
                   factor * (0.75 * latest_step(fit, line) + 0.25 * line->step));
}

struct estimate fit_after(const struct fit *fit, const struct fit_line *line, struct stretch gap)
{
    return predict(fit, line, gap, fit->latest, latest_residual(fit, line), line->step / 2);
}

double fit_scaling_variance(const struct fit *fit, const struct fit_line *line, double missed_share)
{
    enum { KERNEL_SLICE_NS = 4000000 };

    if (fit->previous.ns == 0)
        return 0;
    /* The change between two samples shows how restless the event is, and the kernel's slices are short.
     * Where nothing lasts from one sample to the next, much of the restlessness is hidden inside each. */
    const double change = line->latest - line->previous * fit->latest.ns / fit->previous.ns;
    const double hidden = 1 + 3 * square(square(1 - persistence(line)));
    return hidden * square(change * missed_share) * fmin(1, KERNEL_SLICE_NS / fit->latest.ns);
}

double fit_surprise(const struct fit *fit, const struct fit_line *line)
{
    const double residual = fabs(latest_residual(fit, line)), cycles = cycles_of(fit->latest);

    if (cycles < BUSY_CYCLES_PER_NS * fit->latest.ns || residual < NOTABLE_PER_CYCLE * cycles)
        return 0;
    return residual / fmax(line->mean * cycles, line->latest);
}
