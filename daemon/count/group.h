/* group.h: one open perf group: its fds, its last reading, its health and its weight. It lasts as long as its
 * CPU is online and a plan wants it. */
#pragma once
#include "row.h"

/* Who has a say in how much of the time a group counts. Their weights are multiplied. */
enum policy { POLICY_CONFIG, POLICY_YIELD, POLICY_BOTTLENECK, N_POLICIES };

/* Visits come more often, unless the daemon is stopped. So long a time is estimated only if nothing
 * has changed in it. */
#define MAX_UNATTENDED_NS 5e9

enum group_kind {
    GROUP_SOFTWARE, /* any number can count at once; msr's events too */
    GROUP_UNCORE,
    GROUP_ALWAYS, /* core events that stay on */
    GROUP_TURN,
};

enum group_verdict {
    GROUP_SAMPLED,
    GROUP_SILENT,   /* it did not run enough to tell anything */
    GROUP_REJECTED, /* its counts are impossible */
    GROUP_DEAD,     /* hotplug has dissolved it, or it cannot be read */
};

struct member {
    size_t counter; /* NO_COUNTER once the config has dropped it */
    int fd;
    enum event_role role;
    double scale, max_per_ns;
    uint64_t value, increase; /* at the last reading */
    unsigned n_samples;       /* counts up to 2 */
    double importance;        /* what one count in each cycle is of the metric that it matters most to */

    /* See copies.h. */
    bool is_copy;
    struct member *original;
    uint64_t lent;
};

/* Whether the group answers for the event. */
static inline bool member_counts(const struct member *member)
{
    return member->counter != NO_COUNTER && !member->is_copy;
}

struct group {
    enum group_kind kind;
    uint32_t type; /* of its PMU */
    int cpu;
    uint64_t id; /* the sum of its counters', with copies counted twice */
    bool enabled;
    bool read_by_bpf, has_clock;
    int clock_fd; /* a last sibling that is no member, for BPF on kernels that tell it no running time */
    bool stays;   /* during a change: it was open before, and is still wanted */

    double weights[N_POLICIES];
    enum reason reasons[N_POLICIES]; /* for those that are 0 */
    enum reason withheld;            /* why it has been taken off the counters, or REASON_OK */
    double doubt, unseen_doubt;      /* see doubt.c: what it has shown, and what any group may hide */
    double overrun_ns;               /* by how much its last turn was longer than planned */

    size_t n_rivals; /* the turns among which the kernel rotates it; 0 where we do */
    uint64_t kernel_turn_ns;
    bool is_suspended, is_surprised;
    enum group_verdict verdict;     /* of a reading that waits to be booked */
    bool has_anchors;               /* a turn: it holds a copy of each */
    bool is_owed, lent_is_rejected; /* the anchors: since the last visit, copies have counted for them */
    uint64_t lent_ns;

    uint64_t enabled_ns, running_ns;         /* at the last reading */
    uint64_t new_enabled_ns, new_running_ns; /* since the one before */
    uint64_t lapse_ns;          /* for how long we have had it off since, though it was to count */
    uint64_t due_ns;            /* it has been enabled for about this long since */
    uint64_t ahead_ns;          /* of that, what a late reading has taken in already */
    struct stretch unread, off; /* since then: on, and off */
    bool is_unattended;         /* since then, the daemon has been stopped while it was on */
    double offered_ns, lost_ns; /* since the last sample; the latter perhaps to a task that it never sees */

    enum reason health;
    uint64_t starved_ns; /* enabled without running, since the last sample */
    bool at_risk;        /* it may be losing its counters, so read it again soon */
    bool was_partial, tainted;

    struct estimator *estimators; /* by member; NULL for software events, which miss nothing */
    size_t n_members, capacity;
    struct member members[]; /* the leader first */
};

/* An empty one. The caller owns it. NULL if memory runs out. */
struct group *group_new(enum group_kind kind, uint32_t type, int cpu, size_t capacity);
/* Closes it. */
void group_free(struct group *group);
/* Opens the counter as its next member. Returns 0 or the kernel's errno. */
int group_add(struct group *group, const struct scope *scope, size_t counter, bool is_copy);
bool group_is_core(const struct group *group);

/* A policy may call it at any time, and then calls rotation_follow_weights(). A weight of 0 takes the group
 * off the counters, and its events are absent for `reason`: that time is not estimated. */
void group_set_weight(struct group *group, enum policy policy, double weight, enum reason reason);
double group_weight(const struct group *group);
/* REASON_OK unless the weight is 0. */
enum reason group_why_weightless(const struct group *group);

/* Whether it hardly ran in its last reading. */
bool group_was_silent(const struct group *group);
/* Reads the group, and leaves the differences in `increase`, `new_enabled_ns` and `new_running_ns`. */
enum group_verdict group_read(struct group *group);
/* Credits that reading. With `switched`, we turn the group on and off, so its own clock is not the measure.
 */
void group_book(struct group *group, enum group_verdict verdict, bool switched, struct row *row);
/* From its estimators and importances. */
void group_judge_doubt(struct group *group);
/* A phase that it has missed, and has never met, sets `is_surprised` until it has, or has given up. */
void group_notice_phase(struct group *group, struct stretch missed);
/* Whether its last sample was like the one before, and not just 0. */
bool group_vouches_for_no_change(const struct group *group);
/* Withholds the group until it gives a sample that starts after now. */
void group_distrust(struct group *group, struct row *row);
/* Forgets what it has learnt, for a group that comes back after a time that is not to be estimated. */
void group_restart(struct group *group);
/* Likewise, and withholds the interval. */
void group_write_off(struct group *group, struct row *row);
/* Calls it healthy if each member has been seen often enough to be estimated. */
void group_check_start(struct group *group, bool switched);

/* For the end of an interval: credits first estimates for the time since the last sample, and any fault. */
void group_settle(struct group *group, struct row *row);
/* Takes those estimates as final. */
void group_close_gaps(struct group *group);
