/* counter_user.h: one thread's use of the core PMUs. The BPF side includes this too. */
#pragma once
#include <linux/types.h>
#include <stdbool.h>

struct event_census {
    __u32 n_flexible, n_pinned;
};

struct counter_user {
    __u32 pid; /* of its process */
    char name[16];
    struct event_census on_task; /* the events that follow it, whoever opened them */
    struct event_census on_cpus; /* those that it has opened on whole CPUs */

    /* The rest speaks of the flexible events that follow it. Only they come after ours in the kernel. */
    bool enabled;     /* some are, or will be at its next exec */
    bool waiting;     /* it runs now, and some have no counter */
    __u64 job;        /* the same for all threads that inherited them from one profiler */
    __u64 enabled_ns; /* moves whenever one has been enabled and is disabled again */
};
