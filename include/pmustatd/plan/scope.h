/* scope.h: what is counted, and what is computed from it, for each CPU of one core type, for each socket, for
 * the host, or for each cgroup. No I/O. Immutable once its binding is made. */
#pragma once
#include "pmustatd/config/config.h"
#include "pmustatd/config/topdown_tree.h"
#include "pmustatd/event/event.h"
#include "pmustatd/plan/reason.h"

#define NO_COUNTER SIZE_MAX

enum { WEIGHT_ON_DEMAND = 0 }; /* of a counter that only the deeper levels of `bottleneck` need */

/* An event that is counted once, however often and however it is spelt. */
struct counter {
    struct event event;
    uint64_t id;      /* the same in every config */
    const char *name; /* the first spelling */
    unsigned weight;  /* the highest that any group gave it */
    bool always;
    size_t leader; /* for a top-down metric event, its slots counter; otherwise itself */
    /* If not NULL, the counter is not opened here. It sums that scope's `from_counter` over the CPUs or
     * sockets that lie within, or over the time in which a cgroup ran. */
    const struct scope *from;
    size_t from_counter;
};

/* Indices into a scope's counters, without repeats. */
struct counter_set {
    size_t *items;
    size_t n;
};

struct addend {
    size_t counter;
    double weight;
};

/* The value of one name in a formula. Most are the count of one event; `flops` is a weighted sum. */
struct input {
    enum { INPUT_ZERO, INPUT_SECONDS, INPUT_COUNTS } kind;
    struct addend *addends;
    size_t n_addends;
};

/* One series at each place. */
struct series {
    const struct metric_family *family;
    struct labels labels;
    const struct formula *formula; /* NULL: the value of its only input */
    struct input *inputs;          /* one for each of the formula's names */
    size_t n_inputs;
    struct counter_set counters;
    size_t index;          /* among all the series of its scope */
    unsigned n_core_types; /* in a socket's or the host's scope: how many have added their events to it */
};

enum metric_origin { FROM_PRESET, FROM_USER, FROM_EVENT };

/* What is available, or not, as a whole: a preset, a user's metric or a named event. */
struct metric {
    enum metric_origin origin;
    const char *name;
    size_t index;       /* shared by the metrics of this name in all scopes; below binding.n_metrics */
    enum reason reason; /* unless it is REASON_OK there are no counters and no series */
    const char *detail;
    uint32_t exclude; /* for a preset that was not asked for, the privilege level of its events */
    struct counter_set counters;
    struct series *series;
    size_t n_series;
    const struct metric *from; /* for cgroups: the CPUs' metric that its first series copy, or NULL */
};

/* A group as the user sees it. A plan may split it, or join it to others. */
struct named_group {
    const char *name;
    struct counter_set counters;
};

/* Counters that had better count at the same time. The strongest kind comes first. */
struct packing_hint {
    enum hint_kind { HINT_FORMULA, HINT_GROUP, HINT_SUM } kind;
    struct counter_set counters;
};

/* The top-down tree of a core type. Its series are those of one metric, whose counters are those of level 1.
 */
struct bound_tree {
    struct topdown_tree tree;
    struct bound_node {
        const struct series *series; /* NULL if it cannot be counted here */
        struct labels path_labels;
    } * nodes;
    const struct metric_family *path_family;
    size_t metric;
    bool counts_all; /* as for topdown_tree, and not only down to the bottleneck */
};

struct scope {
    enum pmu_scope width;
    bool of_cgroups;              /* the part of the CPUs' counts that falls to one cgroup */
    const struct core_type *type; /* NULL for sockets and the host */
    struct counter *counters;
    size_t n_counters;
    bool anchored; /* whether there are anchors, as there are wherever a core event is counted */
    size_t cycles, instructions;
    unsigned n_reserved; /* a group fits only if this many of `filler` would fit beside it */
    struct event filler;
    struct metric *metrics;
    size_t n_metrics, n_series;
    struct named_group *groups;
    size_t n_groups;
    struct packing_hint *hints;
    size_t n_hints;
    struct bound_tree *tree; /* or NULL */
};

/* The same in every config. */
uint64_t scope_id(const struct scope *scope);
/* The `core_type` label, or NULL. */
const char *scope_label(const struct scope *scope);
/* NO_COUNTER if there is none. */
size_t scope_find_counter(const struct scope *scope, uint64_t id);
/* Events have names of their own; presets and users' metrics share theirs. NULL if there is none. */
struct metric *scope_find_metric(const struct scope *scope, enum metric_origin origin, const char *name);
/* Whether it is the preset topdown_tree or bottleneck, on a core type that has a tree. */
bool scope_is_tree(const struct scope *scope, const struct metric *metric);

/* Whether it needs one of the core's few counters, and so may have to take turns. */
bool counter_is_core(const struct counter *counter);
/* Whether it is one of the four fields of Intel's top-down register that make up the slots. */
bool counter_is_topdown_level1(const struct counter *counter);
/* Whether it is the energy of something that always draws some. */
bool counter_must_move(const struct counter *counter);
/* Returns 0 or -ENOMEM. */
int counter_set_add(struct arena *arena, struct counter_set *set, size_t counter);

/* `counts` has an entry for each counter of the scope. Returns false where there is no result. */
bool series_eval(const struct series *series, const double *counts, double seconds, double *ret);
/* How far the result moves from `value` if one count is higher by `more`. Leaves `counts` as they were. */
double series_response(const struct series *series, double *counts, double seconds, double value,
                       size_t counter, double more);
/* Stands for the series' name and labels. */
uint64_t series_id(const struct series *series);
/* Stands for what the series counts. It stays the same when a formula is only written another way. */
uint64_t series_meaning(const struct scope *scope, const struct metric *metric, const struct series *series);
