/* kernel_profilers.h: the seam to other programs' use of the core PMUs. BPF hooks make an fd readable when a
 * task opens or enables events, or is given other CPUs, and a BPF iterator then lists who has which. No hook
 * is on the scheduler's path, so nothing runs while nobody profiles.
 * daemon/host/kernel_profilers_*.c is the real side, and tests/sim/profilers.c the simulated one. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "pmustatd/base/cleanup.h"
#include "pmustatd/base/cpulist.h"
#include "pmustatd/base/error.h"
#include "pmustatd/host/counter_user.h"
#include "pmustatd/host/machine.h"

struct profilers;

/* Loads and attaches the programs, with nothing watched. The caller owns *ret. Returns 0 or a negative errno:
 * -ENOSYS in a build without BPF, -EPERM without CAP_BPF, and others where the kernel will not have them. */
int kernel_profilers_open(struct profilers **ret, struct error *err);
void kernel_profilers_close(struct profilers *profilers);
DEFINE_CLEANUP(struct profilers *, kernel_profilers_close);

/* From now on, sees the events of the machine's core PMUs. A task that can run on none of `cpus` rings no
 * bell. With `cpu_events`, listings also have those who count whole CPUs, which takes longer. */
int kernel_profilers_watch(struct profilers *profilers, const struct machine *machine,
                           const struct cpulist *cpus, bool cpu_events);

/* Until this call, only the opening of events is news. Attaching a hook interrupts every CPU, isolated ones
 * too, so the other hooks wait for the first profiler, which has just done the same. */
int kernel_profilers_follow(struct profilers *profilers);

/* Becomes readable at the first change after a listing. It stays the property of `profilers`. */
int kernel_profilers_fd(const struct profilers *profilers);
/* Makes the fd unreadable again. Returns whether it was readable. Makes no system call. */
bool kernel_profilers_take_news(struct profilers *profilers);

/* Visits each thread of our pid namespace that has such events, with the CPUs that it may run on.
 * Allocates nothing. */
int kernel_profilers_list(struct profilers *profilers,
                          void (*visit)(const struct counter_user *user, const struct cpulist *cpus,
                                        void *context),
                          void *context);
