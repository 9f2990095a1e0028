/* planner.h: gives each CPU the best plan that its free counters allow.
 *
 * CPUs on which trials come out alike are of one kind, and share findings and a plan. A CPU is taken to be
 * like the others until one of its groups starves, or until a group runs that its plan found blocked. Then
 * the known plans are tried on it, and only if none suits does it make one of its own. */
#pragma once
#include "counting.h"

struct planner;

/* NULL if memory runs out. */
struct planner *planner_new(void);
void planner_free(struct planner *planner);
DEFINE_CLEANUP(struct planner *, planner_free);

/* Makes room for the CPUs of `counting`, and changes nothing else. Returns 0 or -ENOMEM. */
int planner_prepare(struct planner *planner, const struct counting *counting);
/* Ends every trial. Call it before the sets are closed, or taken over. */
void planner_stop(struct planner *planner);
/* Likewise for one set. */
void planner_cancel(struct planner *planner, const struct group_set *set);
/* Drops the plans, which belong to the binding before `counting`. Findings stay, so what has not changed is
 * planned as before, and only the events that the kernel refused are tried again. */
void planner_rebind(struct planner *planner, const struct counting *counting);

/* The more urgent comes later. */
enum progress {
    PROGRESS_DONE,
    PROGRESS_WAITING,     /* for the kernel, or for another CPU's trials */
    PROGRESS_OUT_OF_TIME, /* it can go on at once */
};

/* Does what is due for a CPU, until `end_ns` at the latest. A new plan goes into the set's row, and makes the
 * set outdated. A failure goes into the set's `error`. */
enum progress planner_tend(struct planner *planner, struct group_set *set, uint64_t now_ns, uint64_t end_ns);
/* Call it when every CPU is done, and has its groups. */
void planner_rest(struct planner *planner, const struct counting *counting);
