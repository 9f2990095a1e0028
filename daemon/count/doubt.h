/* doubt.h: what each turn of a CPU adds to the error of the metrics, and so how long it is to be. No I/O. */
#pragma once
#include "group_set.h"

struct round {
    double ns;       /* in which every turn is on once */
    double turn_ns;  /* the part of the one that was asked about */
    size_t n_turns;  /* that are not withheld */
    double largest;  /* of their doubts */
    double second;   /* likewise; it cannot be mended by giving one turn all the time */
    bool is_weighed; /* they do not all have the same weight */
};

/* Works out how much each event matters to the metrics, at their values in the row's window. */
void doubt_weigh_events(struct group_set *set);
/* `turn` may be NULL. */
struct round doubt_share_out(const struct group_set *set, const struct group *turn, double slice_ns);
