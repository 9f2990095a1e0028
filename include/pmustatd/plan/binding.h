/* binding.h: a config, resolved for one machine. Opens nothing. Immutable once made. */
#pragma once
#include "pmustatd/plan/scope.h"

/* An event that a served metric would include if it were counted. */
struct omission {
    const char *metric, *event;
};

struct binding {
    struct arena arena;
    const struct resolver *resolver;
    /* The CPUs of each core type, the sockets, the host, and then perhaps the cgroups on each core type. */
    struct scope *scopes;
    size_t n_scopes, n_core_types;
    struct scope *sockets, *host, *cgroups; /* the last is NULL without the key */
    size_t n_metrics;                       /* with distinct names */
    struct omission *omissions;
    size_t n_omissions;
};

/* Fails for a config that is wrong on every host, naming the place in the file. What this machine lacks
 * gets a reason instead. `config` and `resolver` must outlive the binding. The caller owns *ret. */
int binding_new(const struct config *config, const struct resolver *resolver, struct binding **ret,
                struct error *err);
void binding_free(struct binding *binding);
DEFINE_CLEANUP(struct binding *, binding_free);
