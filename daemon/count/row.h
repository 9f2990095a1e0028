/* row.h: the way from counts to totals, for one CPU, socket or cgroup. Readings are credited to it, and at
 * the end of an interval it works out the formulas, and adds to the window and the totals. No I/O. */
#pragma once
#include "columns.h"
#include "pmustatd/plan/plan.h"
#include "window.h"

/* What it takes to tell whether a row's counts can be true. */
struct trust {
    double age_ns;      /* for how long it has counted */
    uint64_t warned_ns; /* when the log last said that they cannot; or 0 */
    double allowance;   /* the instructions that it may retire at once, and still be quiet */
    bool is_quiet;      /* the anchors' last readings would suit only an idle CPU */
    bool is_busy;       /* and yet the scheduler says that it was not */
    bool is_stalled;    /* or its cycles say so */
    bool has_busy_mark;
    bool had_too_many_parts; /* top-down, in the last interval */
    double busy_mark;        /* its busy time by the scheduler, in seconds */
};

struct row {
    struct columns *columns;
    const struct scope *scope;
    const char *name; /* for messages */
    struct totals_row *totals;
    struct totals_row *coverage; /* of its place; NULL for a cgroup */
    double coverage_share;       /* 1 over the number of rows there */
    const struct plan *plan;     /* NULL unless it is a CPU's, and has one */

    /* For formulas that span scopes. A CPU is a part of its socket and of the host. */
    struct row *wholes[2], **parts;
    size_t n_wholes, n_parts;
    bool lacks_cpus;

    enum reason withheld; /* why nothing is open, or REASON_OK */
    uint64_t since_ns;    /* the start of the interval */
    double interval_ns;   /* its length so far */

    /* Its turns' estimates come from before the CPU woke. A total cannot take back what was too much, so what
     * they go into is held until a later interval has corrected them. If none can, that time is a gap. */
    bool is_guessing, was_guessing;
    uint64_t guess_began_ns;
    bool *is_guessed; /* by counter; until the interval that corrects it has ended */
    double *held;     /* by series; NAN if a part of the guess is lost. A cgroup has none. */

    /* By counter. */
    struct amount *amounts;        /* of the interval */
    enum reason *faults, *reasons; /* the worst of the interval, and of the last one */
    double *debts;                 /* by how much estimates turned out too high */
    unsigned *n_boxes;             /* how many PMUs count it here; 0 if only other sockets have one */

    enum reason *metric_reasons; /* by metric, as of the last interval */
    bool is_starting;            /* one of those is `starting` */
    struct window window;
    struct window *recent; /* or NULL. A short one, for a policy that cannot wait for a long window. */
    struct trust trust;
};

/* It starts withheld, as `starting`. With a `window_ns` of 0 it has no window. The caller frees it with
 * free(). NULL if memory runs out. */
struct row *row_new(struct columns *columns, struct totals_row *totals, uint64_t window_ns, uint64_t now_ns);
/* Goes on where `old`, a row of columns->old, has got to. */
void row_inherit(struct row *row, const struct row *old);

/* Drops the interval and the window, and gives everything this reason. */
void row_withhold(struct row *row, enum reason reason, uint64_t now_ns);
/* Starts an interval after that. */
void row_resume(struct row *row, uint64_t now_ns);

static inline void row_credit(struct row *row, size_t counter, struct estimate estimate, double scale)
{
    row->amounts[counter].count += scale * estimate.count;
    row->amounts[counter].variance += scale * scale * estimate.variance;
}

/* Says that the counter was not measured throughout the interval. */
static inline void row_fault(struct row *row, size_t counter, enum reason reason)
{
    row->faults[counter] = reason_worst(row->faults[counter], reason);
}

/* Ends the interval. A cgroup's counts are left pending in its totals. */
void row_settle(struct row *row, uint64_t now_ns);

/* False where only other sockets have a PMU for one of them. */
bool row_has_counters(const struct row *row, const struct counter_set *counters);
