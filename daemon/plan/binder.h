/* binder.h: adds counters, metrics, series and groups to a binding, each only once.
 * All return NULL or -ENOMEM when memory runs out. A pointer lasts until the next addition. */
#pragma once
#include "pmustatd/plan/binding.h"

/* An event of a group, under the name by which formulas and pmu_events_total know it. */
struct named_event {
    const char *name, *spec;
    int status;          /* from event_resolve() */
    const char *problem; /* its message */
    struct event event;
};

/* The state of binding a config for one core type. */
struct binder {
    struct binding *binding;
    const struct config *config;
    struct scope *cpus;
    struct named_event *named;
    size_t n_named;
    struct error *err;
};

/* Where the event is opened. */
struct scope *binder_scope_of(const struct binder *binder, const struct event *event);
/* In binder_scope_of(); NO_COUNTER if there is none. */
size_t binder_find_counter(const struct binder *binder, const struct event *event);
/* Finds or adds it there. */
int binder_add_counter(struct binder *binder, const struct event *event, const char *name, size_t *ret);
/* Finds or adds the counter of `scope` that stands for `from`'s. The two may be the same scope. */
int binder_import(struct binder *binder, struct scope *scope, const struct scope *from, size_t from_counter,
                  size_t *ret);
/* Adds a counter of `scope` to one of the series' inputs, unless that has it. */
int binder_add_addend(struct binder *binder, struct series *series, size_t input, struct addend addend);

/* Each finds or adds. */
struct metric *binder_metric(struct binder *binder, struct scope *scope, enum metric_origin origin,
                             const char *name);
int binder_add_to_group(struct binder *binder, struct scope *scope, const char *name, size_t counter);
/* NULL if the metric has no series of that family and those labels. */
struct series *metric_find_series(const struct metric *metric, const struct series *like);
/* Takes the series' counters into the metric, and the series too, unless the scope has it already. */
int binder_add_series(struct binder *binder, struct scope *scope, struct metric *metric,
                      const struct series *series);
int binder_add_hint(struct binder *binder, struct packing_hint hint);
int binder_add_omission(struct binder *binder, const char *metric, const char *event);
/* Records that this core type cannot measure the metric. */
int binder_refuse(struct binder *binder, enum metric_origin origin, const char *name, enum reason reason,
                  const char *detail);
