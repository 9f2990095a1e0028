/* copies.h: keeps the anchors counting while the kernel rotates. It would take their group off the counters
 * like any other, so that group is disabled, and each turn holds a copy of its events. Whichever turn is on
 * counts for it. No I/O. */
#pragma once
#include "group.h"

/* Points the turn's copies at their originals, if it has one for each. `anchors` may be NULL. */
void copies_match(struct group *turn, struct group *anchors);
/* Puts aside for the anchors what the copies have counted in the turn's last reading. */
void copies_lend(const struct group *turn, enum group_verdict verdict, struct group *anchors);
/* Adds all that to the anchors' own last reading, as one that took `ns`. */
enum group_verdict copies_collect(struct group *anchors, enum group_verdict own, uint64_t ns);
