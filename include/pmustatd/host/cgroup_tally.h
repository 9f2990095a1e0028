/* cgroup_tally.h: what the BPF program adds up for a cgroup. It is compiled for BPF too, without libc. */
#pragma once
#include <linux/types.h>

enum {
    CGROUP_MAX_PARTS = 8,   /* instructions, cycles, and FLOPS spread over six groups */
    CGROUP_MAX_EVENTS = 24, /* of all the parts of one CPU */
    CGROUP_PATH_SIZE = 512,
};

/* A part is a weighted sum of events that are in one perf group, and so are on or off together. */
struct cgroup_part_tally {
    __u64 count;
    __u64 missed_ns;     /* for how long the cgroup ran while the part was off the counters */
    __u64 missed_anchor; /* how far the anchor advanced meanwhile */
};

struct cgroup_tally {
    __u64 ns;
    struct cgroup_part_tally parts[CGROUP_MAX_PARTS];
};
