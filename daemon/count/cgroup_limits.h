/* cgroup_limits.h: the CPUs that a cgroup was given, and the time for which its limit held it back. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* A zeroed struct knows nothing. */
struct cgroup_limits {
    double allocated_cpus; /* 0 if it has neither a cpuset nor a limit */
    bool has_quota, has_throttled_time;
    uint64_t throttled_usec;
    uint64_t own_usec, children_usec; /* at the last reading */
};

/* Each leaves what it knew if the cgroup has gone. */
void cgroup_limits_read_allocation(struct cgroup_limits *limits, int root_fd, const char *path);
void cgroup_limits_read_throttling(struct cgroup_limits *limits, int root_fd, const char *path,
                                   bool with_children);
