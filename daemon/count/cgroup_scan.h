/* cgroup_scan.h: finds the cgroups that match the patterns. It lists only directories that lead to one. */
#pragma once
#include "pmustatd/config/config.h"

/* Calls `found` once for each cgroup and pattern that matches it, which it gives by its index. Returns 0, or
 * a negative errno if it may have missed some. */
int cgroup_scan(int root_fd, const struct config_cgroups *config,
                void (*found)(const char *path, uint64_t id, size_t pattern, void *context), void *context);
