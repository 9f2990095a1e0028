/* likwid_group.h: the syntax of a LIKWID group file. It knows no CPU and no event. */
#pragma once
#include "pmustatd/base/arena.h"
#include "pmustatd/base/table.h"

enum { LIKWID_MAX_LINES = 1024 }; /* of events, and of metrics */

/* A line such as `MBOX3C1:EDGEDETECT CAS_COUNT_WR`. Its words are in upper case. */
struct likwid_counter {
    const char *name;    /* MBOX3C1 */
    const char *unit;    /* MBOX */
    int box;             /* 3, or -1 for none */
    const char *options; /* :EDGEDETECT, or empty */
    const char *event;
    struct location where;
};

struct likwid_metric {
    const char *title, *formula;
    struct location where;
};

struct likwid_group {
    bool needs_smt_off;
    struct likwid_counter *counters; /* at least one */
    struct likwid_metric *metrics;
    size_t n_counters, n_metrics;
};

/* *ret points into the table's text and the arena. */
int likwid_group_read(struct table *table, struct arena *arena, struct likwid_group *ret, struct error *err);
