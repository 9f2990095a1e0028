/* availability.h: for each preset, metric and named event, whether the host measures it, and if not, why. */
#pragma once
#include "cgroups.h"

struct metric_state {
    enum metric_origin origin;
    const char *name;
    enum reason reason, logged;
    char detail[320]; /* may be empty */
    bool is_shared;   /* it has series in scopes of different widths */

    size_t column;         /* of the time for which it has not been measured */
    struct gap gap;        /* of that time, since the last update */
    uint64_t accounted_ns; /* the end of the last gap */
};

struct availability {
    struct metric_state *states; /* by the metrics' index */
    size_t n_states;
    enum reason **of_scope; /* by scope, then by metric */
    bool **is_undefined;    /* likewise: a gauge had no value in the last snapshot */
    struct totals_table *table;
    struct totals_row *totals;
    uint64_t updated_ns;
    bool is_starting; /* some metric is */
};

/* The arena owns the arrays. Returns 0 or -ENOMEM. */
int availability_init(struct availability *availability, const struct binding *binding, struct totals *totals,
                      struct arena *arena);
/* What `old` has logged is not logged again. A metric that returns has a gap since it left. */
void availability_inherit(struct availability *availability, const struct availability *old);
/* Looks at the rows, takes their gaps, and logs what has changed. `cgroups` is NULL without the key. */
void availability_update(struct availability *availability, struct counting *counting,
                         const struct cgroups *cgroups);
/* REASON_UNSUPPORTED_CPU for a preset that is not served at all. */
enum reason availability_of_preset(const struct availability *availability, const char *name);
