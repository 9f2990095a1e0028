/* drill_down.h: follows a top-down tree to the bottleneck of one place, a step at a time. No I/O. */
#pragma once
#include "pmustatd/config/topdown_tree.h"

struct node_reading {
    double value; /* NAN if there is none */
    bool awaited; /* there is none yet, or none for now */
};

/* A zeroed struct is at the root. */
struct drill_down {
    const struct topdown_node *end; /* of the path; NULL at the root */
    bool settled;                   /* the children of `end` have been looked at, and none leads on */
    /* A change waits for a second step that agrees. */
    const struct topdown_node *proposal;
    bool has_proposal;
    unsigned n_waits;
};

/* `readings` goes by node. Those that are not counted now are awaited. */
void drill_down_step(struct drill_down *state, const struct topdown_tree *tree,
                     const struct node_reading *readings);
/* Levels 1 and 2, and the children of each node on the path. */
bool drill_down_needs(const struct drill_down *state, const struct topdown_node *node);
