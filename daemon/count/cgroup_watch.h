/* cgroup_watch.h: tells the BPF program what to read on each CPU, and what that CPU is not counting. */
#pragma once
#include "group_set.h"
#include "pmustatd/host/kernel_cgroup.h"

/* Zeroed but for `bpf`, it watches no CPU. */
struct cgroup_watches {
    struct cgroup_bpf *bpf;
    struct cpulist cpus;             /* whose time is tallied */
    uint64_t uncounted[CPULIST_MAX]; /* by CPU, as the program was last told */
};

/* Does nothing if the program knows already. `scope` is the cgroups' on the set's core type. */
void cgroup_watch_events(struct cgroup_watches *watches, struct group_set *set, const struct scope *scope,
                         uint32_t core_type);
/* Lets go of the set's events, and goes on tallying its time. */
void cgroup_watch_time(struct cgroup_watches *watches, struct group_set *set, uint32_t core_type);
/* Stops tallying all CPUs but these. */
void cgroup_watch_only(struct cgroup_watches *watches, const struct cpulist *cpus);

/* Whether it is paused, or has made room for a profiled job. */
bool cgroup_watch_is_lent(const struct group_set *set);
