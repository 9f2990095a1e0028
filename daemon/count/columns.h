/* columns.h: ties one scope of a binding to the totals, and to the same scope of the binding before it. */
#pragma once
#include "pmustatd/plan/scope.h"
#include "totals.h"

/* From the start of the first to the end of the last of some times that were not measured; or zeroed. */
struct gap {
    uint64_t from_ns, to_ns;
};

void gap_extend(struct gap *gap, struct gap more);

/* What is known of the FLOP events, in a guest whose hypervisor may filter them. */
enum arithmetic { ARITHMETIC_IS_UNTRIED, ARITHMETIC_IS_FILTERED, ARITHMETIC_COUNTS };

/* What the rows of one scope share. */
struct columns {
    const struct scope *scope;
    struct totals_table *table;
    size_t *of_series; /* by the series' index */
    /* Coverage is a mean over the CPUs that count now, and no sum. So it has a row for each place. */
    struct totals_table *coverage_table;
    size_t *of_group;

    /* For the change-over. `old` is NULL after it, or if there was no such scope. */
    const struct columns *old;
    size_t *old_counters,
        *new_counters; /* by our counters and by the old ones; NO_COUNTER if there is none */

    struct gap *gaps,
        unwatched; /* since they were last taken: by metric, and of cgroups on a CPU that is new */
    uint64_t n_rejected;
    bool anchors_have_counted;
    enum arithmetic *arithmetic;           /* NULL unless it is a scope of CPUs */
    double *counts, *importances, *values; /* room to work in: by counter, likewise, and by series */
};

/* Changes no total. The arena owns the arrays. Returns 0 or -ENOMEM. */
int columns_init(struct columns *columns, const struct scope *scope, enum aggregate aggregate,
                 const struct columns *old, struct totals *totals, struct arena *arena);
/* Starts anew the totals whose name now stands for something else. */
void columns_define(struct columns *columns);
