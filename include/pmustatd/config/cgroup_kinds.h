/* cgroup_kinds.h: where systemd, Slurm and the kubelet put their cgroups. */
#pragma once
#include <stdbool.h>

enum cgroup_kind { KIND_NONE, KIND_SYSTEMD, KIND_SLURM, KIND_KUBERNETES, N_KINDS };

/* As in the config, and in the label `kind`. NULL for KIND_NONE. */
const char *cgroup_kind_name(enum cgroup_kind kind);
/* Ends with NULL. */
const char *const *cgroup_kind_patterns(enum cgroup_kind kind);
enum cgroup_kind cgroup_kind_of(const char *path);
/* Whether the pattern of `include` or of a kind matches. Both may be a single name. */
bool cgroup_pattern_matches(const char *pattern, const char *path);
