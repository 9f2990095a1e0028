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
 * between two collections, each with `n_tallies`. The caller owns *ret. Returns 0, or:
 *   -ENOSYS   this build has no BPF
 *   -ENODATA  the kernel has no BTF
 *   -EPERM
 *   another   the kernel refused the program */
int kernel_cgroup_bpf_open(int root_fd, size_t capacity, size_t n_tallies, struct cgroup_bpf **ret,
                           struct error *err);
void kernel_cgroup_bpf_close(struct cgroup_bpf *bpf);
/* Whether the kernel tells the program only counts, and no running times. Each group then needs a clock. */
bool kernel_cgroup_needs_clocks(const struct cgroup_bpf *bpf);

/* What to read on one CPU. With no groups, its time is tallied all the same. */
struct cgroup_watch {
    uint32_t core_type; /* CPUs of one type add to the same tallies */
    size_t n_tallied;   /* the events of a tally that are in use */
    uint64_t uncounted; /* CPUs that differ in this add to different tallies */
    struct cgroup_watch_group {
        size_t n_events; /* the next so many of `events` */
        bool rotates;
        int clock_fd; /* if it needs one: a cpu-clock in the group, which counts while that runs */
    } groups[CGROUP_MAX_GROUPS];
    size_t n_groups;
    struct cgroup_watch_event {
        int fd;
        uint32_t index;     /* in the tally */
        bool follows_slots; /* a top-down field, which comes after its group's slots */
    } events[CGROUP_MAX_FDS];
    size_t n_events;
};

/* Tallies what is outstanding on `cpu`, and goes on with these events. Let go of the others in this way
 * before closing them. The kernel drops its references only after an RCU grace period, so those that are
 * closed need kernel_event_disable(). */
int kernel_cgroup_watch(struct cgroup_bpf *bpf, int cpu, const struct cgroup_watch *watch);
/* Likewise, but nothing more is tallied there. */
void kernel_cgroup_unwatch(struct cgroup_bpf *bpf, int cpu);
/* Tallies what is outstanding on a watched CPU, as if it changed cgroups now. Interrupts it. */
void kernel_cgroup_flush(struct cgroup_bpf *bpf, int cpu);

struct cgroup_record {
    const char *path; /* of a cgroup that may be gone by now */
    bool is_cut;      /* it is only that of an ancestor, since the whole is too long; it may then be empty */
    uint32_t core_type;
    uint64_t uncounted;
    const struct cgroup_tally *tally;
};

struct cgroup_collection {
    const struct cgroup_record *records; /* valid until the next collection */
    size_t n_records;
    uint64_t lost_ns; /* CPU time for which there was no room */
};

/* Flushes every watched CPU, and hands over all that was tallied since the last call. */
int kernel_cgroup_collect(struct cgroup_bpf *bpf, struct cgroup_collection *ret);
