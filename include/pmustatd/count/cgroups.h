/* cgroups.h: the pmu_cgroup_* totals. They outlive engines, which lend it their open sites. */
#pragma once
#include "pmustatd/count/samples.h"
#include "pmustatd/count/site.h"

enum { CGROUPS_MAX_STATUSES = 3 };

struct cgroups;

/* Attaches nothing yet. NULL if memory runs out. */
struct cgroups *cgroups_new(void);
void cgroups_free(struct cgroups *cgroups);
DEFINE_CLEANUP(struct cgroups *, cgroups_free);

/* Call it while no site is watched. `config` must stay until the next call. A failure to attach is logged,
 * and becomes the status. */
void cgroups_configure(struct cgroups *cgroups, const struct config_cgroups *config);

/* `scratch` has room for a number for each counter of the site's domain. */
void cgroups_watch(struct cgroups *cgroups, const struct site *site, double *scratch);
bool cgroups_is_watching(const struct cgroups *cgroups, const struct site *site);
/* Call it before the site is closed. */
void cgroups_unwatch(struct cgroups *cgroups, const struct site *site);
/* Call it before the site rotates, so that no tallied interval spans two turns. */
void cgroups_flush(struct cgroups *cgroups, const struct site *site);

/* The cgroups never add up to more than the host. So what is collected from the kernel is paid into their
 * totals only from what the host was credited with: collect, then sweep the sites, then pay. */
void cgroups_collect(struct cgroups *cgroups);
void cgroups_credit(struct cgroups *cgroups, const struct site *site, const double *counts);
void cgroups_pay(struct cgroups *cgroups);

/* Fills in the statuses of `cgroups`, and of `cgroups_ipc` and `cgroups_flops` where they are asked for, and
 * returns how many. Adds the samples of those that are ok. */
size_t cgroups_report(const struct cgroups *cgroups, const struct site *sites, size_t n_sites,
                      struct metric_status *statuses, struct samples *samples);
