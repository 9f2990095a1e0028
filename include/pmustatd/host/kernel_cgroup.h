/* kernel_cgroup.h: the seam to a BPF program that reads the daemon's own counters whenever a CPU passes from
 * one cgroup to another, and tallies the difference. daemon/host/kernel_cgroup_bpf.c is the real side, and
 * tests/sim/cgroup.c the simulated one. Failures are negative errnos. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "pmustatd/base/error.h"
#include "pmustatd/host/cgroup_tally.h"
#include "pmustatd/host/kernel_cgroup_tree.h"

struct cgroup_bpf;

/* Loads and attaches the program, with no CPU watched. `capacity` is the number of cgroups that may run
 * between two collections, each on `n_core_types`. The caller owns *ret. Returns 0, or:
 *   -ENOSYS   this build has no BPF
 *   -ENODATA  the kernel has no BTF
 *   -EPERM
 *   another   the kernel refused the program */
int kernel_cgroup_bpf_open(int root_fd, size_t capacity, size_t n_core_types, struct cgroup_bpf **ret,
                           struct error *err);
void kernel_cgroup_bpf_close(struct cgroup_bpf *bpf);

/* What to read on one CPU. */
struct cgroup_watch {
    uint32_t core_type; /* CPUs of one type add to the same tallies */
    size_t n_tallied;   /* the events of a tally that are in use */
    struct cgroup_watch_group {
        size_t n_events; /* the next so many of `events` */
        bool rotates;
    } groups[CGROUP_MAX_GROUPS];
    size_t n_groups;
    struct cgroup_watch_event {
        int fd;
        uint32_t index; /* in the tally */
    } events[CGROUP_MAX_FDS];
    size_t n_events;
};

/* Tallies `cpu` from now on. It must not be watched already. */
int kernel_cgroup_watch(struct cgroup_bpf *bpf, int cpu, const struct cgroup_watch *watch);
/* Tallies what is outstanding, and lets go of the events. Call it before closing them. The kernel drops its
 * references only after an RCU grace period, so those that are closed need kernel_event_disable(). */
void kernel_cgroup_unwatch(struct cgroup_bpf *bpf, int cpu);
/* Tallies what is outstanding on a watched CPU, as if it changed cgroups now. Interrupts it. */
void kernel_cgroup_flush(struct cgroup_bpf *bpf, int cpu);

struct cgroup_record {
    /* Of a cgroup that may be gone by now; never the root. Where the path does not fit CGROUP_PATH_SIZE, it
     * is that of the nearest ancestor that fits. */
    const char *path;
    uint32_t core_type;
    const struct cgroup_tally *tally;
};

/* Flushes every watched CPU, and hands over all that was tallied since the last call: a record for each
 * cgroup and core type that ran, with a cgroup's records in a row. *ret_lost_ns is the CPU time for which
 * there was no room. */
int kernel_cgroup_collect(struct cgroup_bpf *bpf,
                          void (*visit)(const struct cgroup_record *record, void *context), void *context,
                          uint64_t *ret_lost_ns);
