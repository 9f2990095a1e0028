/* schedule.h: visits the sets when they are due, and ends their intervals. */
#pragma once
#include "cgroups.h"

/* A pass starts when one set can wait no longer, and takes in all that may be visited by then. So the daemon
 * wakes seldom, and a job that waits at a barrier is held up once for many interrupts. */
struct schedule {
    uint64_t random;
    uint64_t due_ns, hurry_due_ns; /* UINT64_MAX where no set waits for a pass */
    double switches_per_second;    /* that all sets would make without a budget */
    size_t next_swept;
    bool needs_upkeep; /* a set has died or starved, or wants other groups; the caller clears it */

    struct pass {
        uint64_t start_ns, resume_ns; /* 0 between passes */
        size_t next;
        bool hurries, any_hurried;
    } pass;

    /* The sets in which the kernel's rotation is held up lie from `first` to `last`. */
    struct holds {
        size_t first, last;
        uint64_t due_ns; /* 0 if there are none */
    } holds;
};

/* For a new counting, or one whose sets have changed: they are visited soon. */
void schedule_hurry(struct schedule *schedule, const struct counting *counting);
uint64_t schedule_deadline_ns(const struct schedule *schedule);
/* Visits up to 64 sets, so that no tick holds up a scrape for long. `cgroups` may be NULL. */
void schedule_tick(struct schedule *schedule, struct counting *counting, struct cgroups *cgroups,
                   uint64_t now_ns);
/* Brings totals, windows and reasons up to date. For a scrape, it leaves out what takes over 25 ms. */
void schedule_sweep(struct schedule *schedule, struct counting *counting, bool for_scrape);
