/* verify_loops.h: loops in assembly, whose counts of instructions and FLOPs no compiler can change, and loops
 * that each have one plain bottleneck. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { VERIFY_MAX_LOOPS = 32 };

struct verify_loop {
    const char *name;
    const char *precision;              /* as in pmu_flops_total; NULL for a loop that checks no FLOPs */
    unsigned instructions, flops;       /* of one iteration; both 0 for a loop that checks top-down */
    void (*run)(uint64_t n_iterations); /* at least 1 */
    const char *category; /* as in pmu_topdown_slots_total; NULL for a loop that does not check it */
    double least_share;   /* of the thread's own slots, that `category` must have */
};

/* The loops that this CPU can run, and how many there are: none on an architecture that we do not know. */
size_t verify_loops(struct verify_loop ret[VERIFY_MAX_LOOPS]);
