/* displacement.h: stands in for the hooks that tell of a task's pinned events, where there are none.
 *
 * Such events come before ours, so a group that does not fit beside them sees the CPU only while the task is
 * away. All that shows is time which the group loses, as it also does to a profiler of whole CPUs. So while a
 * CPU's groups lose time, its plan leaves room for more and more pinned events. */
#pragma once
#include "group_set.h"

/* Call it after a visit. Returns whether the set now needs another plan. */
bool displacement_judge(struct group_set *set, uint64_t now_ns);
