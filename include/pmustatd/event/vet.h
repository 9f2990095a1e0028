/* vet.h: the last step for an event of a core PMU. The kernel takes any raw code and counts something, or
 * nothing, without complaint. So what the PMU cannot count has to be refused here. */
#pragma once
#include "pmustatd/event/resolver.h"

/* Makes the attr canonical and sets the role. Fails as event_resolve() does. */
int core_event_vet(const struct core *core, struct event *event, struct error *err);
