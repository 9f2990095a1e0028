/* core_check.h: the last step for an event of a core PMU. The kernel takes any raw code and counts something,
 * or nothing, without complaint. So what the PMU cannot count has to be refused here. */
#pragma once
#include "resolver.h"

/* Makes the attr canonical and sets the role. Fails as event_resolve() does. */
int core_event_check(const struct core *core, struct event *event, struct error *err);
/* Whether it is an offcore event with no value to choose requests and responses, and so would read 0. */
bool core_event_lacks_response(const struct core *core, const struct event *event);
