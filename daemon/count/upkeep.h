/* upkeep.h: brings each set to the groups that it should have, after any change, a little at a time. */
#pragma once
#include "cgroups.h"
#include "planner.h"

/* A pass over the sets. A zeroed struct is at its start. */
struct upkeep {
    size_t next;
    enum progress progress; /* of the pass so far */
    bool has_changed;       /* some set's groups have; the caller clears it */
};

/* Works for 10 ms at most. `cgroups` may be NULL. */
enum progress upkeep_run(struct upkeep *upkeep, struct counting *counting, struct planner *planner,
                         struct cgroups *cgroups);
/* Closes every set without reading it. */
void upkeep_close_all(struct counting *counting, struct planner *planner, struct cgroups *cgroups,
                      enum reason reason);
/* Closes the groups of these CPUs, and lets upkeep open those of all others again. */
void upkeep_pause(struct counting *counting, struct planner *planner, struct cgroups *cgroups,
                  const struct cpulist *cpus);
