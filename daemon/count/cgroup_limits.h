/* cgroup_limits.h: the CPUs that a cgroup was given, and the time for which its limit held it back. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "pmustatd/base/cpulist.h"

/* A zeroed struct knows nothing. */
struct cgroup_limits {
    double
        allocated_cpus; /* 0 if it has neither a cpuset nor a limit, or if its use of them is not all seen */
    bool may_run_unseen, runs_unseen; /* some of its CPUs are left out of the counting; all are */
    bool has_quota, has_throttled_time;
    uint64_t throttled_usec;
    uint64_t own_usec, children_usec; /* at the last reading */
};

/* Each leaves what it knew if the cgroup has gone. `left_out` has the online CPUs that are not counted. */
void cgroup_limits_read_allocation(struct cgroup_limits *limits, int root_fd, const char *path,
                                   const struct cpulist *left_out);
void cgroup_limits_read_throttling(struct cgroup_limits *limits, int root_fd, const char *path,
                                   bool with_children);
