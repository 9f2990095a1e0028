/* group.h: one open perf group: its readings, its health, and its estimates for the time it was off. */
#pragma once
#include "pmustatd/count/fit.h"
#include "pmustatd/plan/binding.h"

/* What one counter did over some time. A count can be negative, where it corrects an earlier estimate. */
struct amount {
    double count, variance, running_ns;
};

struct member {
    const struct counter *counter;
    size_t index; /* of the counter in its domain */
    struct group *group;
    int fd;
    double max_per_ns;
    uint64_t value, increase; /* at the last reading */
    struct amount settled;    /* since the last handover */
    struct estimate advanced; /* handed over for a gap that has not ended yet */
    struct fit_line line;
};

struct group {
    struct member *members; /* the leader first */
    size_t n_members;
    bool shares_counters; /* the kernel may rotate it out, unlike software events */
    bool enabled;

    uint64_t enabled_ns, running_ns;         /* at the last reading */
    uint64_t new_enabled_ns, new_running_ns; /* since the one before */
    uint64_t due_ns;                         /* it has been enabled for about this long since */
    struct stretch unread;                   /* enabled, since the last reading */
    struct stretch gap;                      /* off the counters, since the last sample */

    struct fit fit;
    unsigned n_samples; /* counts up to 2 */
    double unrest;      /* the share of recent samples that the anchors did not explain */

    enum reason health, worst_health; /* now, and since the last handover */
    uint64_t starved_ns;              /* enabled without running, since the last sample */
    bool in_doubt;                    /* it may be losing its counters, so read it again soon */
    bool was_partial, tainted;
    bool bad_topdown; /* since the last hand-over; the rest of the group is still good */
};

enum group_verdict {
    GROUP_SAMPLED,
    GROUP_SILENT,   /* it did not run enough to tell anything */
    GROUP_REJECTED, /* its counts are impossible */
    GROUP_DEAD,     /* hotplug has dissolved it, or it cannot be read */
};

/* Reads the group, and leaves the differences in `increase`, `new_enabled_ns` and `new_running_ns`. */
enum group_verdict group_read(struct group *group);
/* Books that reading. With `takes_turns`, we switch the group, so its own clock is not the measure. */
void group_absorb(struct group *group, enum group_verdict verdict, bool takes_turns);
/* Lets time pass. `wall_ns` is no more than what has really passed. */
void group_advance(struct group *group, struct stretch stretch, uint64_t wall_ns);
/* Withholds the group until it gives a sample that starts after now. */
void group_distrust(struct group *group);

/* Adds what happened since the last call to `amounts`, and worsens `reasons`. Both go by counter. */
void group_hand_over(struct group *group, struct amount *amounts, enum reason *reasons);
