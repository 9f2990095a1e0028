/* binder.h: the steps of binding_new(), which runs them once for each core type. Only for plan/. */
#pragma once
#include "pmustatd/plan/binding.h"

/* An event of a group, under the name by which formulas and pmu_events_total know it. */
struct named_event {
    const char *name, *spec;
    int status;          /* from event_resolve() */
    const char *problem; /* its message */
    struct event event;
};

struct binder {
    struct binding *binding;
    const struct config *config;
    struct domain *core, *sockets;
    struct named_event *named;
    size_t n_named;
    struct error *err;
};

/* domain.c. These return NULL or -ENOMEM when memory runs out. A pointer lasts until the next addition. */
int counter_set_add(struct arena *arena, struct counter_set *set, size_t counter);
bool domain_find_counter(const struct domain *domain, const struct event *event, size_t *ret);
struct domain *binder_domain_of(const struct binder *binder, const struct event *event);
/* Finds or adds the counter, in binder_domain_of(). */
int binder_add_counter(struct binder *binder, const struct event *event, const char *name, size_t *ret);
/* Each finds or adds. */
struct topic *binder_topic(struct binder *binder, struct domain *domain, enum topic_kind kind,
                           const char *name);
int binder_add_to_group(struct binder *binder, struct domain *domain, const char *name, size_t counter);
/* Does nothing if the domain has the series already. */
int binder_add_series(struct binder *binder, struct domain *domain, struct topic *topic,
                      const struct series *series);
int binder_add_wish(struct binder *binder, struct domain *domain, struct wish wish);
int binder_add_omission(struct binder *binder, const char *metric, const char *event);
/* Records that this core type cannot measure the topic. */
int binder_refuse(struct binder *binder, enum topic_kind kind, const char *name, enum reason reason,
                  const char *detail);

/* scope.c */
double binder_constant(const struct binder *binder, enum formula_name_kind kind);
bool binder_in_scope(const struct binder *binder, const struct config_scope *scope);
/* Like event_resolve(), on this machine or else on the CPUs that `scope` names. Gives 0 for any event
 * that is well spelt. Sets *ret's name. */
int binder_check_spelling(const struct binder *binder, const struct config_scope *scope, const char *spec,
                          struct event *ret, struct error *err);

/* bind_groups.c */
int bind_groups(struct binder *binder, const struct config_rules *rules, bool from_preset);
const struct named_event *binder_find_named(const struct binder *binder, const char *name);
/* For a result of event_resolve() other than -EINVAL and -ENOMEM. */
enum reason reason_from_resolve_error(int error);

/* bind_formula.c. Where a formula's events come from. */
struct event_source {
    bool group_names;  /* the names that groups gave come first */
    bool counted_only; /* only what is counted anyway, at the privilege level `exclude` */
    uint32_t exclude;
};
/* Returns 0 if bind_formula() would succeed, or else the error of the first event that it cannot have. */
int binder_try_formula(const struct binder *binder, const struct config_metric *metric,
                       struct event_source source, const struct formula_name **ret_missing,
                       struct error *err);
int bind_formula(struct binder *binder, const struct config_metric *metric, struct event_source source,
                 enum topic_kind kind, const char *topic_name);

/* bind_metrics.c */
int bind_user_metrics(struct binder *binder);

/* bind_presets.c */
int bind_requested_presets(struct binder *binder);
int bind_automatic_presets(struct binder *binder);
