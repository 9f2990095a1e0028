/* upkeep.c: keeps each site on the best layout that its counters allow. */
#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"
#include "pmustatd/count/engine.h"

#define MAX_UPKEEP_NS (20 * NS_PER_MSEC)
#define MIN_BACKOFF_NS (2 * NS_PER_SEC)
#define MAX_SQUEEZED_BACKOFF_NS (4 * NS_PER_SEC)
/* The NMI watchdog holds its counter for ever, so looking has to become cheap. */
#define MAX_BACKOFF_NS (64 * NS_PER_SEC)
/* Trials block the loop. What one CPU has learnt, the others take over for a while without their own. */
#define TRIAL_INTERVAL_NS (NS_PER_SEC / 2)
#define PLAN_LIFE_NS (5 * NS_PER_SEC)

static bool lacks_counters(const struct site *site)
{
    for (size_t i = 0; i < site->post->domain->n_counters; i++) {
        if (site->layout.of[i].reason == REASON_NOT_SCHEDULED)
            return true;
    }
    return false;
}

static void back_off(struct site_care *care, const struct site *site, uint64_t now_ns)
{
    const uint64_t limit_ns =
        care->squeezed || site->error || lacks_counters(site) ? MAX_SQUEEZED_BACKOFF_NS : MAX_BACKOFF_NS;

    care->due_ns = now_ns + care->backoff_ns;
    care->backoff_ns = 2 * care->backoff_ns < limit_ns ? 2 * care->backoff_ns : limit_ns;
}

static bool can_adopt_plan(const struct engine *engine, const struct site *site, uint64_t now_ns)
{
    const struct domain_state *state = engine_domain_state(engine, site);

    return state->planned_ns && now_ns < state->planned_ns + PLAN_LIFE_NS &&
           !layout_equal(&state->plan, &site->layout, site->post->domain);
}

static void replan(struct engine *engine, struct site *site, uint64_t now_ns)
{
    const size_t n_turns = site->layout.n_turns;
    int r = 0;

    engine_sweep_site(engine, site, now_ns);
    engine_close_site(engine, site);
    if (can_adopt_plan(engine, site, now_ns)) {
        layout_copy(&site->layout, &engine_domain_state(engine, site)->plan, site->post->domain);
    } else {
        r = engine_plan_site(engine, site);
        engine->next_trial_ns = kernel_now_ns() + TRIAL_INTERVAL_NS;
        if (site->layout.n_turns != n_turns)
            log_info("the free counters of CPU %d have changed: its events now take %zu turns, not %zu",
                     site->post->cpu, site->layout.n_turns, n_turns);
    }
    engine_open_site(engine, site);
    site->error = site->error ? site->error : r;
}

static void tend(struct engine *engine, struct site *site, uint64_t now_ns)
{
    struct site_care *care = &engine->care[site - engine->sites];

    if (site->dead) {
        engine_close_site(engine, site);
        site_withhold(site, site->error ? REASON_OPEN_FAILED : REASON_STARTING);
        engine_open_site(engine, site);
        return;
    }
    if (site->open && engine->cgroups && !cgroups_is_watching(engine->cgroups, site))
        cgroups_watch(engine->cgroups, site, engine->counts);
    if (!site->open || (now_ns < engine->next_trial_ns && !can_adopt_plan(engine, site, now_ns)))
        return;

    /* Starvation is answered at once, unless the last answer to it did not help. */
    const bool starved = site_is_starved(site);
    if (starved && (!care->squeezed || now_ns >= care->due_ns || can_adopt_plan(engine, site, now_ns))) {
        care->squeezed = true;
        care->backoff_ns = MIN_BACKOFF_NS;
        replan(engine, site, now_ns);
    } else if (now_ns < care->due_ns || (!site->error && site->layout.witness.n == 0)) {
        return;
    } else if (site->error || site_counters_came_free(site, engine->binding->resolver)) {
        care->squeezed = false;
        care->backoff_ns = MIN_BACKOFF_NS;
        replan(engine, site, now_ns);
    }
    back_off(care, site, now_ns);
}

enum upkeep engine_upkeep(struct engine *engine)
{
    const uint64_t start_ns = kernel_now_ns();
    uint64_t now_ns = start_ns;

    while (engine->acquired && engine->next_tended < engine->n_sites) {
        struct site *site = &engine->sites[engine->next_tended++];

        /* The CPUs that count for a socket may be others by now. */
        if (site->dead && site->post->cpu < 0)
            return UPKEEP_REPLACE_ENGINE;
        tend(engine, site, now_ns);
        if (site_is_starting(site) || site->layout.witness.n > 0)
            now_ns = kernel_now_ns();
        if (now_ns - start_ns >= MAX_UPKEEP_NS)
            return UPKEEP_MORE_TO_DO;
    }
    engine->next_tended = 0;
    return UPKEEP_DONE;
}
