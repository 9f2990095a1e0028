/* engine.h: one config at work on one set of CPUs. A reload, a resume or hotplug makes a new one. */
#pragma once
#include "pmustatd/count/cgroups.h"
#include "pmustatd/count/ledger.h"

/* Sites that tick together. Large hosts have several, so that no tick holds up a scrape for long. */
struct cohort {
    struct site *sites;
    size_t n_sites;
    uint64_t turn_due_ns, swept_ns;
};

struct site_care {
    uint64_t due_ns, backoff_ns; /* of the next attempt to do better */
    bool squeezed;               /* its layout was made because a group had starved */
    uint64_t handed_over_ns, restless_ns;
};

struct domain_state {
    struct site_family family;
    struct layout plan; /* the latest that any site has made */
    uint64_t planned_ns;
};

struct engine {
    struct arena arena;
    const struct config *config;
    struct binding *binding;
    struct selection selection;
    struct domain_state *domains;
    struct site *sites; /* one for each post */
    struct site_care *care;
    size_t n_sites;
    struct cohort *cohorts;
    size_t n_cohorts;
    struct ledger ledger;
    struct cgroups *cgroups; /* not owned; may be NULL */

    bool acquired;
    uint64_t fd_limit, random, next_trial_ns;
    size_t next_swept, next_tended;
    struct amount *amounts; /* scratch, by counter */
    double *counts;
};

/* engine.c */
/* Opens nothing. `config` and `resolver` must outlive it. `old` may be NULL. The caller owns *ret. */
int engine_new(const struct config *config, const struct resolver *resolver, const struct engine *old,
               struct engine **ret, struct error *err);
void engine_free(struct engine *engine);
DEFINE_CLEANUP(struct engine *, engine_free);

/* Plans, unless it has before, and opens. Returns the first failure that says nothing about the events, such
 * as a lack of memory or fds. The engine works even then, and tries again by itself. */
int engine_acquire(struct engine *engine, struct error *err);
/* Closes everything. What has not been swept is lost. */
void engine_release(struct engine *engine, enum reason reason);
bool engine_has_failures(const struct engine *engine);
void engine_attach_cgroups(struct engine *engine, struct cgroups *cgroups);
uint64_t engine_n_rejected(const struct engine *engine);

struct domain_state *engine_domain_state(const struct engine *engine, const struct site *site);
void engine_open_site(struct engine *engine, struct site *site);
void engine_close_site(struct engine *engine, struct site *site);
/* Makes a layout on a closed site, and shares it as its domain's plan. */
int engine_plan_site(struct engine *engine, struct site *site);

/* schedule.c */
uint64_t engine_deadline_ns(const struct engine *engine);
/* Visits the cohort that is most overdue. */
void engine_tick(struct engine *engine, uint64_t now_ns);
/* Brings totals, windows and reasons up to date. A `hurried` one leaves out what takes over 25 ms. */
void engine_sweep(struct engine *engine, bool hurried);
void engine_sweep_site(struct engine *engine, struct site *site, uint64_t now_ns);
/* Makes the site's cohort tick soon. */
void engine_hurry(struct engine *engine, const struct site *site);
bool engine_is_starting(const struct engine *engine);

/* upkeep.c */
enum upkeep { UPKEEP_DONE, UPKEEP_MORE_TO_DO, UPKEEP_REPLACE_ENGINE };
/* Reopens what has died, and plans anew where counters were lost or have come free. */
enum upkeep engine_upkeep(struct engine *engine);
