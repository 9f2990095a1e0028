/* rotation.h: which of a set's groups are on the counters, going by their weights. It opens and closes
 * nothing. After any of these, look at the set's `dead`. */
#pragma once
#include "group_set.h"

enum visit {
    VISIT_ROTATE = 1 << 0, /* ends the turn */
    VISIT_SWEEP = 1 << 1,  /* reads all that set_settle() needs */
};

void rotation_visit(struct group_set *set, unsigned visit, uint64_t now_ns);

/* Takes every turn off the counters and reads it. Call it just after a visit. */
void rotation_stop(struct group_set *set);
/* Enables the groups that stay on, and a turn, or every turn where the kernel rotates. */
void rotation_start(struct group_set *set);
/* Acts on weights that have become 0, or no longer are. Other changes take effect with the next turn. */
void rotation_follow_weights(struct group_set *set, uint64_t now_ns);
/* Hands the rotation to the kernel, or takes it back, as the estimates require. Call it just after a visit.
 */
void rotation_adapt(struct group_set *set, uint64_t now_ns);
