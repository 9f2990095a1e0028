/* engine.c: makes an engine, and takes and gives back its counters. */
#include "pmustatd/count/engine.h"

#include <string.h>

#include "pmustatd/base/units.h"

/* Three interrupts for each, at 10 us, keep a tick near 2 ms. */
enum { COHORT_SITES = 64 };

static int make_sites(struct engine *engine)
{
    const struct binding *binding = engine->binding;
    struct arena *arena = &engine->arena;
    size_t most_counters = 0;

    for (size_t i = 0; i < binding->n_domains; i++)
        most_counters =
            binding->domains[i].n_counters > most_counters ? binding->domains[i].n_counters : most_counters;
    engine->amounts = ARENA_NEW(arena, struct amount, most_counters);
    engine->counts = ARENA_NEW(arena, double, most_counters);
    engine->domains = ARENA_NEW(arena, struct domain_state, binding->n_domains);
    engine->sites = ARENA_NEW(arena, struct site, engine->selection.n_posts);
    engine->care = ARENA_NEW(arena, struct site_care, engine->selection.n_posts);
    engine->cohorts = ARENA_NEW(arena, struct cohort, engine->selection.n_posts / COHORT_SITES + 1);
    if (!engine->amounts || !engine->counts || !engine->domains || !engine->sites || !engine->care ||
        !engine->cohorts)
        return -ENOMEM;
    for (size_t i = 0; i < binding->n_domains; i++) {
        if (layout_init(&engine->domains[i].plan, &binding->domains[i], arena) < 0)
            return -ENOMEM;
    }
    for (size_t i = 0; i < engine->selection.n_posts; i++) {
        const struct post *post = &engine->selection.posts[i];
        struct site_family *family = &engine->domains[post->domain - binding->domains].family;

        if (site_init(&engine->sites[i], post, family, engine->config->window_ns, arena) < 0)
            return -ENOMEM;
        engine->n_sites++;
        if (i % COHORT_SITES == 0)
            engine->cohorts[engine->n_cohorts++].sites = &engine->sites[i];
        engine->cohorts[engine->n_cohorts - 1].n_sites++;
    }
    return 0;
}

int engine_new(const struct config *config, const struct resolver *resolver, const struct engine *old,
               struct engine **ret, struct error *err)
{
    CLEANUP(engine_freep) struct engine *engine = calloc(1, sizeof(*engine));

    if (!engine)
        return error_oom(err);
    engine->config = config;
    engine->random = kernel_random_seed();
    int r = binding_new(config, resolver, &engine->binding, err);
    if (r == 0)
        r = selection_make(config, engine->binding, &engine->arena, &engine->selection, err);
    if (r < 0)
        return r;
    if (make_sites(engine) < 0 ||
        ledger_init(&engine->ledger, engine->binding, config->aggregate, engine->sites, engine->n_sites,
                    old ? &old->ledger : NULL, &engine->arena) < 0)
        return error_oom(err);
    *ret = TAKE_PTR(engine);
    return 0;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    for (size_t i = 0; i < engine->n_sites; i++)
        engine_close_site(engine, &engine->sites[i]);
    binding_free(engine->binding);
    arena_release(&engine->arena);
    free(engine);
}

struct domain_state *engine_domain_state(const struct engine *engine, const struct site *site)
{
    return &engine->domains[site->post->domain - engine->binding->domains];
}

/* The last fds are for scrapes, which have to be answered however many CPUs there are. */
static bool fds_suffice(const struct engine *engine, const struct site *site)
{
    uint64_t n_fds = SPARE_FDS;

    if (engine->selection.n_fds + n_fds <= engine->fd_limit)
        return true;
    for (const struct site *each = engine->sites; each <= site; each++)
        n_fds += each->post->n_openings;
    return n_fds <= engine->fd_limit;
}

void engine_open_site(struct engine *engine, struct site *site)
{
    struct site_care *care = &engine->care[site - engine->sites];

    care->handed_over_ns = 0;
    if (!fds_suffice(engine, site)) {
        site_withhold(site, REASON_FD_LIMIT);
        return;
    }
    site_open(site, engine->config->multiplex == MULTIPLEX_KERNEL);
    if (engine->cgroups)
        cgroups_watch(engine->cgroups, site, engine->counts);
    engine_hurry(engine, site);
}

void engine_close_site(struct engine *engine, struct site *site)
{
    if (engine->cgroups && site->open)
        cgroups_unwatch(engine->cgroups, site);
    site_close(site);
}

int engine_plan_site(struct engine *engine, struct site *site)
{
    struct domain_state *state = engine_domain_state(engine, site);
    const struct domain *domain = site->post->domain;

    int r = domain->type ? layout_plan(&state->plan, engine->binding->resolver, domain, site->post->cpu) : 0;
    if (r < 0)
        return r;
    state->planned_ns = kernel_now_ns() | 1;
    layout_copy(&site->layout, &state->plan, domain);
    return 0;
}

static int acquire_site(struct engine *engine, struct site *site, int *plan_error)
{
    const struct domain_state *state = engine_domain_state(engine, site);

    if (!state->planned_ns && *plan_error == 0)
        *plan_error = engine_plan_site(engine, site);
    if (state->planned_ns)
        layout_copy(&site->layout, &state->plan, site->post->domain);
    else
        layout_refuse(&site->layout, site->post->domain, REASON_OPEN_FAILED);
    site_withhold(site, REASON_STARTING);
    engine_open_site(engine, site);
    if (!state->planned_ns)
        site->error = *plan_error;
    return site->error;
}

int engine_acquire(struct engine *engine, struct error *err)
{
    const uint64_t n_needed = engine->selection.n_fds + SPARE_FDS;
    int plan_error = 0, result = 0;

    engine->acquired = true;
    engine->fd_limit = kernel_raise_fd_limit();
    for (size_t i = 0; i < engine->n_sites; i++) {
        struct site *site = &engine->sites[i];

        int r = acquire_site(engine, site, &plan_error);
        engine->care[i] =
            (struct site_care){ .due_ns = kernel_now_ns() + 2 * NS_PER_SEC, .backoff_ns = 2 * NS_PER_SEC };
        if (r < 0 && result == 0)
            result = error_set(err, r, "cannot open the events of %s %d: %s",
                               site->post->cpu < 0 ? "socket" : "CPU",
                               post_place_id(site->post, AGGREGATE_CPU), strerror(-r));
    }
    if (n_needed > engine->fd_limit && engine->selection.n_fds > 0)
        return error_set(err, -EMFILE,
                         "counting on every CPU takes %llu open files, but the limit is %llu; "
                         "raise LimitNOFILE= or 'ulimit -n', or count fewer events",
                         (unsigned long long)n_needed, (unsigned long long)engine->fd_limit);
    return result;
}

void engine_release(struct engine *engine, enum reason reason)
{
    engine->acquired = false;
    for (size_t i = 0; i < engine->n_sites; i++) {
        engine_close_site(engine, &engine->sites[i]);
        site_withhold(&engine->sites[i], reason);
    }
}

bool engine_has_failures(const struct engine *engine)
{
    for (size_t i = 0; i < engine->n_sites && engine->acquired; i++) {
        if (engine->sites[i].error || !engine->sites[i].open)
            return true;
    }
    return false;
}

void engine_attach_cgroups(struct engine *engine, struct cgroups *cgroups)
{
    engine->cgroups = cgroups;
    for (size_t i = 0; i < engine->n_sites && cgroups; i++) {
        if (engine->sites[i].open)
            cgroups_watch(cgroups, &engine->sites[i], engine->counts);
    }
}

uint64_t engine_n_rejected(const struct engine *engine)
{
    uint64_t n = 0;

    for (size_t i = 0; i < engine->binding->n_domains; i++)
        n += engine->domains[i].family.n_rejected;
    return n;
}
