/* why_places.h: what a snapshot says of each place's bottleneck. No I/O. */
#pragma once
#include "pmustatd/base/arena.h"
#include "pmustatd/base/cpulist.h"
#include "pmustatd/count/snapshot.h"

struct why_node {
    const char *name, *parent; /* the parent is empty at level 1 */
    int level;
    double ratio;
};

/* One CPU, or whatever `aggregate` names. A place that was idle has none of these. */
struct why_place {
    const char *kind;      /* cpu, core, numa, socket or host */
    int id;                /* 0 for the host */
    const char *core_type; /* empty unless the machine is a hybrid */
    const char *path;      /* empty if no node is over its threshold */
    struct why_node *nodes;
    size_t n_nodes;
};

struct why_places {
    struct arena arena;
    const char *reason; /* that of the preset in pmu_metric_available; NULL if it is not served */
    bool are_cpus;      /* some series is that of a single CPU that was asked for */
    struct why_place *items;
    size_t n;
};

/* Keeps only the CPUs of `cpus`, unless that is NULL. `snapshot` has to outlive *places.
 * Returns 0 or -ENOMEM. */
int why_places_read(struct why_places *places, const struct snapshot *snapshot, const struct cpulist *cpus);
void why_places_release(struct why_places *places);
