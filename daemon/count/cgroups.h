/* cgroups.h: has BPF split the CPUs' counts by cgroup, and keeps a row for each. The calls on one set do
 * nothing where `cgroups` is NULL. */
#pragma once
#include "counting.h"
#include "pmustatd/count/samples.h"

struct cgroups;

/* Attaches nothing yet. NULL if memory runs out. */
struct cgroups *cgroups_new(void);
/* Call it before the totals are released. */
void cgroups_free(struct cgroups *cgroups);
DEFINE_CLEANUP(struct cgroups *, cgroups_free);

/* Whether BPF takes a clock in each group that it reads. True until the program has been tried. */
bool cgroups_may_need_clocks(const struct cgroups *cgroups);

/* Call them before and after `counting` takes over, which must then stay until the next call. Where the same
 * events are wanted, the CPUs stay watched throughout. A failure to attach becomes the metrics' reason. */
void cgroups_before_change(struct cgroups *cgroups, const struct counting *counting);
void cgroups_after_change(struct cgroups *cgroups, struct counting *counting);

/* Call it after any change to the set's groups or their weights. Does nothing if BPF knows already. */
void cgroups_watch(struct cgroups *cgroups, struct group_set *set);
/* Call it before the set's groups change. Its CPU time goes on being tallied. */
void cgroups_unwatch(struct cgroups *cgroups, struct group_set *set);
/* Call it before the set rotates, so that no tallied interval spans two turns. */
void cgroups_flush(struct cgroups *cgroups, const struct group_set *set);

/* The cgroups never add up to more than the host. So what is collected from the kernel is paid into their
 * totals only from what the CPUs were credited with: collect, then sweep the sets, then pay. */
void cgroups_collect(struct cgroups *cgroups);
void cgroups_pay(struct cgroups *cgroups);

/* `metric` is an index into the metrics of any of the cgroups' scopes. */
enum reason cgroups_reason(const struct cgroups *cgroups, size_t metric);
/* May be empty. */
const char *cgroups_detail(const struct cgroups *cgroups, size_t metric);
void cgroups_report(const struct cgroups *cgroups, struct samples *samples);
