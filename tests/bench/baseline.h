/* baseline.h: the two usual ways to multiplex, on one CPU, for the events that a config makes the daemon
 * count. Both scale each count by the time for which it ran. Any failure aborts. */
#pragma once
#include "pmustatd/plan/binding.h"

enum baseline_kind {
    BASELINE_PERF_STAT,    /* every event is a group of its own, and the kernel rotates them */
    BASELINE_FIXED_SLICES, /* the daemon's own turns, for exactly `slice` each */
};

enum { BASELINE_MAX_COUNTERS = 64 };

struct baseline {
    struct config *config;
    struct machine *machine;
    struct resolver *resolver;
    struct binding *binding;
    const struct scope *scope;

    struct baseline_group {
        size_t counters[BASELINE_MAX_COUNTERS], n;
        int fds[BASELINE_MAX_COUNTERS];
        struct group_reading last;
    } groups[BASELINE_MAX_COUNTERS]; /* the turns come first */
    size_t n_groups, n_turns, active;
    uint64_t now_ns;
    double counts[BASELINE_MAX_COUNTERS]; /* of the last window, by counter */
};

struct baseline *baseline_open(enum baseline_kind kind, const char *config, int cpu);
void baseline_close(struct baseline *baseline);
/* Lets a whole number of slices pass, and sets `counts`. */
void baseline_run_window(struct baseline *baseline, uint64_t ns);
