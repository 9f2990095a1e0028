#include "pmustatd/config/cgroup_kinds.h"

#include <fnmatch.h>
#include <stddef.h>

static const struct {
    const char *name, *patterns[8];
} kinds[N_KINDS] = {
    [KIND_SYSTEMD] = { "systemd", { "*.slice/*.service", "*.slice/*.slice/*.service" } },
    /* A build for several slurmds, as Debian's, starts the scope's name with the node's. From 25.11 on the
     * slice can be chosen, and from 26.05 on a job goes by its SLUID: s and 13 digits in base 32. */
    [KIND_SLURM] = { "slurm",
                     { "*.slice/*slurmstepd.scope/job_*",
                       "*.slice/*slurmstepd.scope/s[0-9A-F]????????????" } },
    /* A Guaranteed pod has no level for its class. The last two are for --cgroup-root=/kubelet. */
    [KIND_KUBERNETES] = { "kubernetes",
                          { "kubepods/pod*", "kubepods/b*/pod*", "kubepods.slice/kubepods-pod*.slice",
                            "kubepods.slice/kubepods-b*.slice/kubepods-b*-pod*.slice",
                            "kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod*.slice",
                            "kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-b*.slice/*-pod*.slice" } },
};

const char *cgroup_kind_name(enum cgroup_kind kind)
{
    return kinds[kind].name;
}

const char *const *cgroup_kind_patterns(enum cgroup_kind kind)
{
    return kinds[kind].patterns;
}

/* systemd's escapes put backslashes into names, so a pattern's backslash is no escape. */
bool cgroup_pattern_matches(const char *pattern, const char *path)
{
    return fnmatch(pattern, path, FNM_PATHNAME | FNM_NOESCAPE) == 0;
}

enum cgroup_kind cgroup_kind_of(const char *path)
{
    for (enum cgroup_kind kind = KIND_SYSTEMD; kind < N_KINDS; kind++) {
        for (const char *const *pattern = kinds[kind].patterns; *pattern; pattern++) {
            if (cgroup_pattern_matches(*pattern, path))
                return kind;
        }
    }
    return KIND_NONE;
}
