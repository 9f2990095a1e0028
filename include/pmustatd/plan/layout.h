/* layout.h: which of a domain's counters stay on, and which take turns. */
#pragma once
#include "pmustatd/plan/trial.h"

enum { TURN_ALWAYS = -1 };

struct placement {
    enum reason reason; /* unless it is REASON_OK, the counter is not opened */
    int turn;           /* from 0, or TURN_ALWAYS. The counters of a turn have one weight. */
};

struct layout {
    struct placement *of; /* one for each counter of the domain */
    size_t n_turns;
    struct batch witness; /* if not empty: once this runs, counters have come free */
};

/* Allocates a layout in which every core counter has the reason `starting`. */
int layout_init(struct layout *layout, const struct domain *domain, struct arena *arena);
/* Gives every core counter this reason. */
void layout_refuse(struct layout *layout, const struct domain *domain, enum reason reason);
void layout_copy(struct layout *to, const struct layout *from, const struct domain *domain);
bool layout_equal(const struct layout *a, const struct layout *b, const struct domain *domain);

/* Learns what fits by trials on `cpu` (see struct trial), which take a second at worst. After a failure,
 * which is -ENOMEM or the kernel's errno, `layout` is as it was. */
int layout_plan(struct layout *layout, const struct resolver *resolver, const struct domain *domain, int cpu);

/* The share of the time for which the counter is meant to count. */
double layout_coverage(const struct layout *layout, const struct domain *domain, size_t counter);
