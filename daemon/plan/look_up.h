/* look_up.h: what a name in a formula stands for on one core type. It adds nothing to the binding. */
#pragma once
#include "binder.h"

/* Where a formula's events come from. */
struct naming {
    bool is_users;     /* the names that groups gave come first, and the presets' sums have names too */
    bool counted_only; /* only what is counted anyway, at the privilege level `exclude` */
    uint32_t exclude;
};

enum { SUM_MAX_EVENTS = 24 };

/* One event, or for a name such as `flops` a weighted sum of several. */
struct event_sum {
    struct weighted_event {
        struct event event;
        const char *name;
        double weight;
    } items[SUM_MAX_EVENTS];
    size_t n;
};

/* Fails as event_resolve() does. */
int look_up(const struct binder *binder, const char *name, struct naming naming, struct event_sum *ret,
            struct error *err);
/* Whether it is `flops` or another name for what a preset counts. */
bool is_preset_sum(const char *name);
/* Whether a formula goes on with 0 after look_up() gave `error` for the name. */
bool can_do_without(const struct formula_name *name, int error);
