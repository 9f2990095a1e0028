/* bottleneck.h: the presets topdown_tree and bottleneck. Each place follows its tree down, and under
 * `bottleneck` only the groups that it needs for that get any weight. */
#pragma once
#include "drill_down.h"
#include "group_set.h"
#include "places.h"
#include "pmustatd/count/samples.h"

struct place_path {
    struct drill_down state;
    bool is_busy;
};

struct bottlenecks {
    const struct places *places;
    struct place_path *paths; /* by place; NULL if no scope has a tree */
    const struct group_set *sets;
    struct place_path **of_set;
    uint64_t stepped_ns;
};

/* The arena owns what it allocates. `old` may be NULL. Returns 0 or -ENOMEM. */
int bottlenecks_init(struct bottlenecks *bottlenecks, const struct places *places,
                     const struct group_set *sets, size_t n_sets, const struct bottlenecks *old,
                     struct arena *arena);

/* Call it about once a second, or more often. Returns whether it took a step. */
bool bottlenecks_step(struct bottlenecks *bottlenecks, uint64_t now_ns);
/* Sets the weights of groups that the set has, or is about to. Returns whether one has to go on or off. */
bool bottlenecks_weigh(const struct bottlenecks *bottlenecks, const struct group_set *set,
                       struct group *const *groups, size_t n_groups);

/* Every row of the place must measure the metric that holds its scope's tree. */
void bottlenecks_report(const struct bottlenecks *bottlenecks, const struct place *place,
                        struct samples *out);
