/* verify_loops.h: loops in assembly, whose counts of instructions and FLOPs no compiler can change. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { VERIFY_MAX_LOOPS = 32 };

struct verify_loop {
    const char *name;
    const char *precision;        /* as in pmu_flops_total; NULL for the loop that checks instructions */
    unsigned instructions, flops; /* of one iteration */
    void (*run)(uint64_t n_iterations); /* at least 1 */
};

/* The loops that this CPU can run, and how many there are: none on an architecture that we do not know. */
size_t verify_loops(struct verify_loop ret[VERIFY_MAX_LOOPS]);
