/* verify_measure.h: runs one loop under the daemon's own presets, formulas and engine. */
#pragma once
#include <jansson.h>

#include "pmustatd/base/error.h"
#include "pmustatd/plan/reason.h"
#include "verify_loops.h"

struct verify_result {
    enum reason reason; /* the numbers hold only for REASON_OK */
    char detail[256];   /* may be empty */
    char microarchitecture[64];
    double expected, measured; /* instructions, FLOPs of the loop's precision, or the share of its category */
    double misfiled;           /* FLOPs that were served under another precision */
    double lost_share;         /* of the CPU's time, to other tasks, whose work is counted too */
    json_t *counts;            /* the caller's: an array of the events' raw counts; NULL if memory ran
                                  out */
};

/* Moves this thread to `cpu`, where it stays. A host that cannot count is no failure: see `reason`. */
int verify_measure(const struct verify_loop *loop, int cpu, uint64_t duration_ns, struct verify_result *ret,
                   struct error *err);
