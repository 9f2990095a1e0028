/* rotation.h: which of a set's groups are on the counters. It opens and closes nothing.
 * After any of these, look at the set's `dead`. */
#pragma once
#include "group_set.h"

enum visit {
    VISIT_ROTATE = 1 << 0, /* ends the turn */
    VISIT_SWEEP = 1 << 1,  /* reads all that set_settle() needs */
    VISIT_SERVE = 1 << 2,  /* and the active turn, if a guess at it would add to the error */
    VISIT_SAMPLE = 1 << 3, /* reads the active turn */
};

/* Call it just after set_pass_time(). */
void rotation_act(struct group_set *set, unsigned visit);
/* Does both. */
void rotation_visit(struct group_set *set, unsigned visit);

/* Takes every turn off the counters and reads it. Call it just after a visit. */
void rotation_stop(struct group_set *set);
/* Enables the groups that stay on, and a turn, or every turn where the kernel rotates. */
void rotation_start(struct group_set *set);
/* Acts on weights that have become 0, or no longer are. Other changes take effect with the next turn. */
void rotation_follow_weights(struct group_set *set, uint64_t now_ns);
