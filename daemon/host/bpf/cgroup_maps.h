/* cgroup_maps.h: the keys and values that the BPF program shares with its loader. */
#pragma once
#include "pmustatd/host/cgroup_tally.h"

/* The first argument of pmustatd_flush(). The second is the epoch to go on with. */
enum { COMMAND_START, COMMAND_FLUSH, COMMAND_STOP };

/* Each collection begins a new epoch on every CPU, and then takes the entries of earlier ones out of the
 * maps. Nothing adds to those any more, so no count is lost, and a cgroup that is gone leaves nothing. */
struct tally_key {
    __u64 cgroup_id;
    __u32 epoch;
    __u32 core_type; /* this and the next are 0 in the map of paths */
    __u64 uncounted;
};

struct cgroup_path {
    char text[CGROUP_PATH_SIZE];
    char is_cut;
};

/* In the map of events, each CPU has its events and then its groups' clocks. */
enum { FDS_PER_CPU = CGROUP_MAX_FDS + CGROUP_MAX_GROUPS };

struct cpu_group {
    __u32 first_event, n_events, rotates, unused;
    __u64 enabled_ns, running_ns; /* at the last reading */
};

enum { COUNT_WANTED = 1 };

/* Only the CPU itself writes to this while it is active. */
struct cpu_state {
    __u32 active, epoch;
    __u64 cgroup_id, cgroup_address; /* whose interval this is */
    __u64 clock_ns;
    __u64 root_id, uncounted;
    __u32 core_type, n_tallied, n_groups, unused;
    struct cpu_group groups[CGROUP_MAX_GROUPS];
    __u32 indices[CGROUP_MAX_FDS]; /* of each event in the tally */
    /* For a top-down field: where the kernel keeps its count. The loader sets it to COUNT_WANTED. */
    __u64 count_addresses[CGROUP_MAX_FDS];
    __u64 counts[CGROUP_MAX_FDS]; /* at the last reading */
    char gap[64];                 /* keeps the next CPU off our cache lines */
};

enum { N_MOVE_TIMES = 251 }; /* a prime, since ids are a cgroup's number of files apart */

struct host_state {
    __u64 lost_ns;                /* CPU time for which the maps had no room */
    __u64 moved_ns[N_MOVE_TIMES]; /* when a task was last moved into a cgroup, by the remainder of its id */
};
