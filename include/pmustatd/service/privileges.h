/* privileges.h: this process's capabilities, and whether they let it count. */
#pragma once
#include <sys/capability.h>

#include "pmustatd/config/config.h"

/* Whether a capability such as CAP_PERFMON is in effect. */
bool privileges_have(cap_value_t capability);

/* The online CPUs on which `config` lets us open an event. */
struct cpulist privileges_trial_cpus(const struct config *config);

/* Opens and closes a CPU-wide software event, which needs the same rights as any other and no PMU.
 * Returns 0 or the negative errno of perf_event_open. */
int privileges_try_counting(int cpu);

/* Gives up CAP_SYS_ADMIN for good if we hold CAP_PERFMON and can count with that. Logs which. */
void privileges_drop_sys_admin(const struct config *config);
