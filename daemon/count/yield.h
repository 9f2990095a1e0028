/* yield.h: the policy that makes room for jobs that count their own events. It decides how much each CPU
 * gives up, and upkeep carries that out. */
#pragma once
#include "counting.h"
#include "profiled_jobs.h"

/* A zeroed struct does nothing. */
struct yield {
    struct profilers *profilers; /* loaded when first wanted, and kept from then on */
    bool is_on, is_following;
    int refusal; /* why they could not be loaded, the last time */
    struct profiled_jobs jobs;
    uint64_t due_ns, interval_ns, earliest_ns; /* of the next look; `due_ns` is 0 if none is planned */
};

void yield_release(struct yield *yield);
/* Call it for each new counting, before upkeep. Where the hooks cannot be had, it says so in the log. */
void yield_configure(struct yield *yield, struct counting *counting);

/* -1 while there is none. It does not change after that. */
int yield_fd(const struct yield *yield);
/* Call it when that is readable. */
void yield_take_news(struct yield *yield);
uint64_t yield_deadline_ns(const struct yield *yield);
/* Looks at the jobs, if that is due. Returns whether some set's `wanted_room` or `n_pinned` has changed. */
bool yield_tick(struct yield *yield, struct counting *counting);
/* Call it whenever upkeep has nothing left to do. */
void yield_note_upkeep_done(struct yield *yield);

/* The weight that its room leaves a group of the set. */
void yield_weigh(const struct group_set *set, struct group *group);
