/* pacing.h: when one set is next to be visited. No I/O. */
#pragma once
#include "doubt.h"

/* What all sets go by. */
struct pacing {
    const struct config *config;
    uint64_t *random;
    double stretch; /* of every round, to keep the host within its budget; at least 1 */
};

/* From half to one and a half, so that nothing can lock on to a periodic job. */
double pacing_random_factor(uint64_t *random);
/* Of a turn that is only to see whether anything has changed. */
uint64_t pacing_look_ns(const struct config *config);
/* Whether the active turn has seen enough cycles, or has waited long enough for them. */
bool pacing_turn_is_over(const struct group_set *set, uint64_t now_ns);
/* Sets `next_turn`, after a visit. `is_new` says that a turn, or a stay of the kernel's, has just begun. */
void pacing_plan_turn(const struct pacing *pacing, struct group_set *set, const struct round *round,
                      bool is_new, uint64_t now_ns);
struct appointment pacing_next_sweep(const struct config *config, const struct group_set *set);
