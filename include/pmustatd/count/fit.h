/* fit.h: predicts what a group would have counted while it was off the counters. No I/O.
 *
 * Each event's count per cycle is regressed on instructions per cycle and on time per cycle, over about the
 * last 30 samples. What that leaves unexplained in the samples on either side of a gap is interpolated. */
#pragma once
#include <stddef.h>

/* A span of time, as the anchors saw it. Without anchors, all three are the time. */
struct stretch {
    double ns, cycles, instructions;
};

struct estimate {
    double count, variance;
};

/* What the events of a group share. A zeroed struct has learnt nothing. */
struct fit {
    double n, cycles, u, v, uu, uv, vv; /* decaying sums; u and v are the two regressors */
    struct stretch latest, previous;    /* samples */
    double mean_u, mean_v, inverse[3];
};

/* One event's part. Likewise zeroed. */
struct fit_line {
    double y, yu, yv, yy;
    double latest, previous; /* counts */
    double peak;             /* per cycle, as are the rest */
    double mean, slope_u, slope_v;
    double scatter, step; /* mean squares: of the residuals, and of their change between samples */
};

void stretch_add(struct stretch *sum, struct stretch more);

/* A sample is given first to the fit, and then to each of its lines. */
void fit_learn(struct fit *fit, struct stretch sample);
void fit_line_learn(const struct fit *fit, struct fit_line *line, double count);

/* For the gap that the latest sample ended. */
struct estimate fit_between(const struct fit *fit, const struct fit_line *line, struct stretch gap);
/* For the time since the latest sample. */
struct estimate fit_after(const struct fit *fit, const struct fit_line *line, struct stretch gap);
/* The variance of a latest sample that was scaled up by time, because the kernel rotated the group out for
 * `missed_share` of it. */
double fit_scaling_variance(const struct fit *fit, const struct fit_line *line, double missed_share);

/* What the anchors leave unexplained in the latest sample, relative to the event's usual count. It is 0
 * where the CPU was nearly idle or the event is too rare to matter. */
double fit_surprise(const struct fit *fit, const struct fit_line *line);
