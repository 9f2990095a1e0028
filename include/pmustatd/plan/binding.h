/* binding.h: a config, resolved for one machine: what is to be counted, and what is computed from it.
 * Opens nothing. Immutable once made. */
#pragma once
#include "pmustatd/config/config.h"
#include "pmustatd/event/event.h"
#include "pmustatd/plan/reason.h"

/* An event that is counted once, however often and however it is spelt. */
struct counter {
    struct event event;
    const char *name; /* the first spelling */
    unsigned weight;  /* the highest that any group gave it */
    bool always;
    size_t leader; /* for a top-down metric event, its slots counter; otherwise itself */
};

/* Indices into a domain's counters, without repeats. */
struct counter_set {
    size_t *items;
    size_t n;
};

struct input {
    enum { INPUT_CONSTANT, INPUT_SECONDS, INPUT_COUNTER } kind;
    size_t counter;
    double constant;
};

/* One series at each place. */
struct series {
    const struct metric_family *family;
    struct labels labels;
    const struct formula *formula; /* NULL: the count of its only input */
    const struct input *inputs;    /* one for each of the formula's names */
    size_t n_inputs;
    size_t index; /* among all the series of its domain */
};

enum topic_kind { TOPIC_PRESET, TOPIC_METRIC, TOPIC_EVENT };

/* What is available, or not, as a whole: a preset, a user's metric or a named event. */
struct topic {
    enum topic_kind kind;
    const char *name;
    size_t subject;     /* shared by the topics of this name in all domains; below binding.n_subjects */
    enum reason reason; /* unless it is REASON_OK there are no counters and no series */
    const char *detail;
    uint32_t exclude; /* for a preset that was not asked for, the privilege level of its events */
    struct counter_set counters;
    struct series *series;
    size_t n_series;
};

/* A group as the user sees it. The layout may split it, or join it to others. */
struct named_group {
    const char *name;
    struct counter_set counters;
};

/* Counters that had better count at the same time. The strongest kind comes first. */
struct wish {
    enum wish_kind { WISH_FORMULA, WISH_GROUP, WISH_SUM } kind;
    struct counter_set counters;
};

/* All that is counted on one type of core, software events included; or all that is counted per socket. */
struct domain {
    const struct core_type *type; /* NULL for the sockets' domain */
    struct counter *counters;
    size_t n_counters;
    bool anchored; /* whether there are anchors, as there are wherever a core event is counted */
    size_t cycles, instructions;
    struct topic *topics;
    size_t n_topics, n_series;
    struct named_group *groups;
    size_t n_groups;
    struct wish *wishes;
    size_t n_wishes;
};

/* An event that a served metric would include if it were counted. */
struct omission {
    const char *metric, *event;
};

struct binding {
    struct arena arena;
    const struct resolver *resolver;
    struct domain *domains; /* one for each core type, then the sockets' */
    size_t n_domains, n_subjects;
    struct omission *omissions;
    size_t n_omissions;
};

/* pmu_events_total */
extern const struct metric_family events_family;

/* Fails for a config that is wrong on every host, naming the place in the file. What this machine lacks
 * gets a reason instead. `config` and `resolver` must outlive the binding. The caller owns *ret. */
int binding_new(const struct config *config, const struct resolver *resolver, struct binding **ret,
                struct error *err);
void binding_free(struct binding *binding);
DEFINE_CLEANUP(struct binding *, binding_free);

/* Whether it needs one of the core's few counters, and so may have to take turns. */
bool counter_is_core(const struct counter *counter);
/* The domain's `core_type` label, or NULL. */
const char *domain_label(const struct domain *domain);

/* `counts` has an entry for each counter of the domain. Returns false where there is no result. */
bool series_eval(const struct series *series, const double *counts, double seconds, double *ret);
