/* cgroup_tally.h: what the BPF program adds up for a cgroup. It is compiled for BPF too, without libc. */
#pragma once
#include <linux/types.h>

enum {
    CGROUP_MAX_EVENTS = 40, /* that are tallied for one core type */
    CGROUP_MAX_GROUPS = 24, /* that are read on one CPU */
    CGROUP_MAX_FDS = 192,   /* likewise. An event has one in each group that counts it. */
    CGROUP_PATH_SIZE = 512,
};

/* Where any event is tallied, these are the first. */
enum { CGROUP_INSTRUCTIONS, CGROUP_CYCLES, CGROUP_N_ANCHORS };

/* The events that a CPU is not counting have a bit each. One more says that it has lent its counters. */
#define CGROUP_ALL_EVENTS ((1ULL << CGROUP_MAX_EVENTS) - 1)
#define CGROUP_LENT (1ULL << CGROUP_MAX_EVENTS)

struct cgroup_event_tally {
    __u64 count;
    /* For how long the cgroup ran while the event was off the counters, and what the anchors counted then. */
    __u64 missed_ns, missed_instructions, missed_cycles;
};

/* It says nothing of groups, so CPUs with different plans can add to the same one. */
struct cgroup_tally {
    __u64 ns;
    struct cgroup_event_tally events[CGROUP_MAX_EVENTS];
    __u64 first_ns, last_ns, last_cpu; /* when and where the cgroup ran, on CLOCK_MONOTONIC */
};
