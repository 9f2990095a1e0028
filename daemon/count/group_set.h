/* group_set.h: the open groups of one CPU or socket, and their clock. Reading allocates nothing. */
#pragma once
#include "group.h"
#include "pmustatd/plan/selection.h"
#include "room.h"

/* The time within which a visit is to be made. */
struct appointment {
    uint64_t earliest_ns, latest_ns;
};

/* See displacement.h. */
struct displacement {
    bool has_lost; /* since it was last judged */
    double suspicion;
    unsigned n_guessed;
    uint64_t judged_ns, kept_until_ns;
};

struct group_set {
    const struct source *source;
    struct row *row;
    struct group **groups; /* owned, as are the groups; the turns come last */
    size_t n_groups, n_turns;
    struct group *anchors;       /* the group of cycles and instructions; NULL if they are not in one */
    size_t cycles, instructions; /* among its members */
    enum reason *unopened;       /* by counter: why it is in no group */

    struct group *active; /* the turn that is on; NULL if none is, or all are */
    bool kernel_rotates;
    enum room room, wanted_room; /* what it has given up for profiled jobs, and is to */
    uint64_t kernel_turn_ns;

    bool has_hooks;    /* those of yield.h, which give `n_pinned` */
    unsigned n_pinned; /* by the tasks that may run here */
    unsigned n_pinned_in_plan;
    struct displacement displacement;

    /* See hand_over.h. */
    bool wants_kernel, is_held;
    double unrest;
    uint64_t handed_over_ns, decided_ns, hold_ends_ns;

    /* See pacing.h. Under the kernel's rotation, a turn is the stay between two visits. */
    struct {
        uint64_t began_ns;
        double length_ns, progress_ns; /* by stretch_work_ns() */
        double factor;
        size_t n_in_round;
        bool wants_sample;           /* of its beginning */
        double waking_cycles_per_ns; /* more shows that the CPU has woken since the next visit was planned */
    } turn;
    struct appointment next_turn;
    double switches_per_second, idleness;
    size_t n_looks_due;   /* the CPU has woken, so the next turns are to be short */
    double waking_cycles; /* how much it had done by then */

    uint64_t visited_ns, swept_ns, weighed_ns;
    uint64_t contended_ns; /* when the anchors were last found to have been off */
    bool is_aside;         /* a trial has its counters */
    struct stretch pace;   /* the last interval in which the anchors ran */
    bool hurried;          /* to be visited again soon */
    bool has_settled;      /* since it was last closed */
    bool was_starved;      /* at the last visit */

    bool dead;          /* open, but of no more use. Look at it after any call below. */
    bool outdated;      /* its groups may not be the ones that it should have */
    bool has_fds;       /* the limit on open files leaves room for it */
    size_t n_spare_fds; /* its share of what is left */
    bool has_cgroups, read_by_bpf;
    bool has_old_refusals; /* `unopened` is from before a reload */
    int error;             /* the first errno of the last opening that might pass */
    uint64_t retry_ns;
};

#define FOREACH_GROUP(each, set)                                                                             \
    for (struct group **at_ = (set)->groups, *each; /* NOLINT(bugprone-macro-parentheses) */                 \
         at_ && at_ < (set)->groups + (set)->n_groups && ((each) = *at_); at_++)

static inline struct group **set_turns(const struct group_set *set)
{
    return set->groups + set->n_groups - set->n_turns;
}

static inline bool set_is_working(const struct group_set *set)
{
    return set->row->withheld == REASON_OK && !set->dead;
}

/* How many pinned events its plan is to leave room for. */
static inline unsigned set_n_pinned(const struct group_set *set)
{
    return set->has_hooks ? set->n_pinned : set->displacement.n_guessed;
}

/* How fast turns have gone lately: 1 on a busy CPU, and near 0 on an idle one. */
static inline double set_speed(const struct group_set *set)
{
    return 1 - set->idleness;
}

/* Closes every group without reading it, and withholds the row. */
void set_close(struct group_set *set, enum reason reason, uint64_t now_ns);
/* Takes over the groups of `old`, the same CPU's or socket's under the binding before. */
void set_inherit(struct group_set *set, struct group_set *old);
/* Call it when the groups have changed. */
void set_find_anchors(struct group_set *set);

void set_switch(struct group_set *set, struct group *group, bool on);
/* Reads the anchors, and tells every group what time has passed. Each visit starts with it. */
void set_pass_time(struct group_set *set);
void set_read(struct group_set *set, struct group *group);
/* Whether we turn the group on and off in turns. */
bool set_switches(const struct group_set *set, const struct group *group);

/* Disables a group that is to count, or enables it again. The time between is estimated. */
void set_suspend(struct group_set *set, struct group *group);
void set_unsuspend(struct group_set *set, struct group *group);
void set_end_hold(struct group_set *set);
/* Takes the core groups off the counters for a trial, and puts them back. */
void set_step_aside(struct group_set *set);
void set_step_back(struct group_set *set);

bool set_has_health(const struct group_set *set, enum reason health);
bool set_is_at_risk(const struct group_set *set);
/* Ends the row's interval, if any time has passed. Call it just after reading every group that stays on. */
void set_settle(struct group_set *set, bool for_scrape, uint64_t now_ns);
