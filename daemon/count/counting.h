/* counting.h: ties the open groups and the totals to one config on one set of CPUs. It holds only indices and
 * rows, so a reload or hotplug makes a new one, which takes over everything that is open. */
#pragma once
#include "bottleneck.h"
#include "group_set.h"
#include "places.h"

struct counting {
    struct arena arena;
    const struct config *config;
    struct binding *binding;
    struct topology topology;
    struct selection selection;
    struct columns *columns; /* by scope */
    struct group_set *sets;  /* one for each source */
    size_t n_sets;
    struct places places;
    struct bottlenecks bottlenecks;
    uint64_t fd_limit;
    bool has_clocks; /* the selection's `n_fds` then includes its `n_clocks` */
};

/* Opens nothing and changes no total, so a failure does no harm. `old` may be NULL. `config`, `resolver` and
 * `totals` must outlive it. A CPU that is new has gone uncounted since `since_ns`. The caller owns *ret. */
int counting_new(const struct config *config, const struct resolver *resolver, struct totals *totals,
                 const struct counting *old, uint64_t since_ns, struct counting **ret, struct error *err);
/* Closes the groups that no other has taken over. */
void counting_free(struct counting *counting);
DEFINE_CLEANUP(struct counting *, counting_free);

/* Moves over the groups, windows and intervals of the CPUs and sockets that both have. Makes no system call,
 * and cannot fail. `old` is the one given to counting_new(). */
void counting_take_over(struct counting *counting, struct counting *old);

/* Decides which sets have room for their fds, with or without BPF's clocks. Call it before any is opened. */
void counting_budget_fds(struct counting *counting, bool has_clocks);
/* 0, or -EMFILE if the limit on open files leaves no room for some CPU. */
int counting_check_fds(const struct counting *counting, struct error *err);
uint64_t counting_n_rejected(const struct counting *counting);
