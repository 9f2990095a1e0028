/* refusals.h: a second chance for the events that need no core counter, and that the kernel has refused.
 * The planner's findings do the same for core events. */
#pragma once
#include "group_set.h"

/* Opens each such event on its own, and if that works, lets the next difference have it. The groups that are
 * open are not touched. */
void refusals_recheck(struct group_set *set);
