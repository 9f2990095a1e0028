/* places.h: the places that `aggregate` names, each the sum of some rows. */
#pragma once
#include "pmustatd/plan/selection.h"
#include "row.h"

struct place {
    const struct scope *scope;
    struct labels labels;
    struct row **rows; /* of the CPUs that are counted now; at least one */
    size_t n_rows;
    struct totals_row **totals; /* of every CPU that ever was, so that the sum never falls */
    size_t n_totals;
};

struct places {
    struct place *items; /* by scope, then by number */
    size_t n;
};

/* Adds the places of `rows`, which have the same columns, and gives each row its coverage. It sorts `rows`,
 * and keeps pointers into it. The arena owns the rest. Returns 0 or -ENOMEM. */
int places_add(struct places *places, struct row **rows, size_t n_rows, enum aggregate aggregate,
               struct arena *arena);

/* As it is served. */
double place_total(const struct place *place, const struct series *series);
