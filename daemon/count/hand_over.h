/* hand_over.h: when the kernel is to rotate a CPU's turns in our place, and keeping it from locking on to a
 * job. */
#pragma once
#include "doubt.h"

/* Whether each turn can hold a copy of the events that stay on. */
bool hand_over_has_room(const struct group_set *set);
/* For `adaptive`. Sets `wants_kernel`, and marks the set outdated if that has changed. */
void hand_over_decide(struct group_set *set, const struct round *round, uint64_t now_ns);
/* Leaves one turn alone on the counters: the n-th, if it cannot be told which runs. If set_end_hold() follows
 * after one of the kernel's intervals, its rotation is one turn late from then on. Call it just after a
 * visit. */
void hand_over_begin_hold(struct group_set *set, size_t n);
