/* cpus.h: the CPUs that we know by name, for `match:` and `--cpu`. */
#pragma once
#include "pmustatd/event/event.h"

/* Checks an entry of `match:`: a CPU's name, or NAME/PMU for one core type of a hybrid.
 * Letter case is ignored. Returns 0, or -EINVAL with the nearest names. */
int cpu_pattern_check(const char *pattern, struct error *err);
bool cpu_pattern_matches(const char *pattern, const struct core_type *type);

/* The machine that Linux would show on bare metal for the CPU called `name`, with SMT on where the CPU
 * has it. Needs nothing from this host. The caller owns *ret. */
int cpu_describe(const char *name, struct machine **ret, struct error *err);

/* Whether the events, all of `type`'s PMU, can be on the counters at once, going by the name table.
 * It assumes that nobody else holds a counter. For plans that cannot be tried on the kernel. */
bool cpu_events_fit(const struct resolver *resolver, const struct core_type *type,
                    const struct event *const *events, size_t n_events);

/* The CPUs' names in order: the one after `name`, or the first for NULL. NULL after the last. */
const char *cpu_name_after(const char *name);
