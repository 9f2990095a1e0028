/* offline_watch.h: notices a CPU that has come online and gone again between two looks at the host. No CPU
 * does that without a soft interrupt. It reads nothing while all that the config would count are online. */
#pragma once
#include "counting.h"

/* A zeroed struct watches nothing. */
struct offline_watch {
    struct cpulist cpus;
    uint64_t n_softirqs, marked_ns; /* theirs, and when they were read; 0 if that has never worked */
    char *text;                     /* room to read into, or NULL while there is nothing to watch */
    size_t size;
};

void offline_watch_release(struct offline_watch *watch);
/* Call it for each new counting, once that has taken over. */
void offline_watch_start(struct offline_watch *watch, const struct counting *counting);
/* Whether one of the CPUs has run since the last call. That time then becomes a gap of the CPUs' metrics. */
bool offline_watch_check(struct offline_watch *watch, struct counting *counting);
