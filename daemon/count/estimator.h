/* estimator.h: what one event would have counted while it was off the counters. No I/O.
 * There is one for each open event of a CPU or a socket, and for each event of a cgroup.
 * estimator.c has the mathematics. */
#pragma once
#include <stdbool.h>

/* A span of time, as the anchors saw it. Without anchors, all three are the time. */
struct stretch {
    double ns, cycles, instructions;
};

struct estimate {
    double count, variance;
};

struct observation {
    struct stretch seen;
    double count;
};

/* A zeroed struct has learnt nothing. */
struct estimator {
    double n, cycles, u, v, uu, uv, vv, y, yu, yv, yy; /* decaying sums */
    double mean_u, mean_v, mean, slope_u, slope_v; /* the fitted plane; these and the rest are per cycle */
    double peak;
    double scatter, step;       /* mean squares: of the residuals, and of their change between samples */
    double brief_step, n_brief; /* likewise, into a sample as short as the gap before it, from a long one */
    struct observation latest, previous;
    double skew; /* by how much the IPC that the kernel's rotation hides is usually higher */
    double bias; /* by how much a usual window may be off, for work that no sample can see */

    /* For the caller to set, where it knows. */
    double kernel_turn_ns;
    bool is_outdated;   /* its gap holds work that no sample has met */
    double blind_share; /* of the time: what such work may have taken lately */

    struct stretch gap;       /* time off the counters that has no final estimate yet */
    struct estimate advanced; /* what has been given out for it so far */
};

void stretch_add(struct stretch *sum, struct stretch more);
struct stretch stretch_times(struct stretch stretch, double factor);
/* Its time, or less where the CPU was mostly halted: the clock by which turns go. */
double stretch_work_ns(struct stretch stretch);

/* The next two return what to add to the event's count. That is negative where it corrects an earlier one. */

/* Takes a count. `missed` is time off the counters that was scattered through `seen`, as under the kernel's
 * rotation. The result covers that, the count itself, and the gap that this ends. */
struct estimate estimator_observe(struct estimator *estimator, struct observation sample,
                                  struct stretch missed);
/* A first estimate for the gap, and for `unread` time on the counters, so that a scrape need not wait. */
struct estimate estimator_advance(struct estimator *estimator, struct stretch unread);
/* The square of what the anchors leave unexplained of the change between the last two samples, per cycle. */
double estimator_latest_step(const struct estimator *estimator);
/* Whether the CPU was busy, at an IPC that no sample came near. */
bool estimator_is_new_phase(const struct estimator *estimator, struct stretch stretch);
/* Whether its samples have met that IPC, and hold at least as much work. */
bool estimator_knows(const struct estimator *estimator, struct stretch stretch);
/* Takes what was advanced as final, or forgets a gap for which nothing was. */
void estimator_close_gap(struct estimator *estimator);
