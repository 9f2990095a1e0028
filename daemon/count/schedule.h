/* schedule.h: when each set is visited, and when its interval ends. */
#pragma once
#include "cgroups.h"

/* The sets that are due are visited together, in one pass, so that the daemon wakes seldom. */
struct schedule {
    uint64_t random;
    uint64_t turn_due_ns, hurry_due_ns, sweep_due_ns; /* UINT64_MAX where no set waits for one */
    size_t next_swept;
    bool found_trouble; /* a set has died or starved; the caller clears it */

    struct pass {
        uint64_t start_ns, resume_ns; /* 0 between passes */
        size_t next;
        bool ends_turns, hurries;
        bool any_rotates, any_hurried;
    } pass;
};

/* For a new counting, or one whose sets have changed: they are visited soon. */
void schedule_hurry(struct schedule *schedule, const struct counting *counting);
uint64_t schedule_deadline_ns(const struct schedule *schedule);
/* Visits up to 64 sets, so that no tick holds up a scrape for long. `cgroups` may be NULL. */
void schedule_tick(struct schedule *schedule, struct counting *counting, struct cgroups *cgroups,
                   uint64_t now_ns);
/* Brings totals, windows and reasons up to date. For a scrape, it leaves out what takes over 25 ms. */
void schedule_sweep(struct schedule *schedule, struct counting *counting, bool for_scrape);
