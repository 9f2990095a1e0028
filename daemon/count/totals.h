/* totals.h: all that is served as a counter. It lasts as long as the process, whatever becomes of configs and
 * CPUs, so a series that comes back is never lower. No I/O. */
#pragma once
#include <stdint.h>
#include <sys/queue.h>

#include "pmustatd/host/topology.h"

/* It never falls, and loses nothing to rounding however large it grows. */
struct total {
    double value;
    double pending; /* not added yet; or, if negative, a debt to be taken from what comes next */
};

/* Adds what is pending, or `share` of it. */
void total_release(struct total *total, double share);
void total_add(struct total *total, double amount);

/* The totals of one CPU, socket or cgroup, by column. */
struct totals_row {
    TAILQ_ENTRY(totals_row) link;
    int cpu;
    struct cpu_place place;
    uint64_t left_ns; /* when a config left the CPU or socket out, although it ran on; or 0 */
    struct total *cells;
};

/* Rows that have the same columns. */
struct totals_table {
    struct totals_table *next;
    uint64_t id;
    struct totals_column {
        uint64_t id, meaning;
        uint64_t left_ns; /* of a metric's gaps: the end of the last config that had the metric; or 0 */
    } * columns;
    size_t n_columns, capacity;
    TAILQ_HEAD(, totals_row) rows; /* oldest first */
};

/* A zeroed struct is empty. It owns the tables, and they their rows. */
struct totals {
    struct totals_table *tables;
};

void totals_release(struct totals *totals);

/* These find or add, and give NULL or -ENOMEM when memory runs out. None changes a total. */
struct totals_table *totals_table(struct totals *totals, uint64_t id);
int totals_column(struct totals_table *table, uint64_t id, size_t *ret);
struct totals_row *totals_row_at(struct totals_table *table, int cpu, struct cpu_place place);

/* A total belongs to what was counted. So a column starts anew if it had another meaning. */
void totals_define(struct totals_table *table, size_t column, uint64_t meaning);

/* For rows that do not last, as those of cgroups. */
struct totals_row *totals_add_row(struct totals_table *table);
void totals_drop_row(struct totals_table *table, struct totals_row *row);
