/* schedule.c: when each site is visited, and what a visit does. */
#include "pmustatd/base/units.h"
#include "pmustatd/count/engine.h"

/* A little over a second, so that a scraper that comes every second leaves nothing to wake up for. */
#define SWEEP_INTERVAL_NS (1100 * NS_PER_MSEC)
/* While a group is starting or in doubt. */
#define HURRIED_SLICE_NS (10 * NS_PER_MSEC)
/* For how long a site may keep to its last results while it waits for such a group. */
#define MAX_WAIT_NS 5e8
#define MAX_SWEEP_NS (25 * NS_PER_MSEC)

/* The kernel takes over the rotation on a CPU whose phases the anchors cannot see, until they are long gone.
 * Its rotation adds noise of its own, so now and then the timer gets another try anyway. */
#define UNREST_TO_HAND_OVER 0.45
#define UNREST_TO_STAY 0.2
#define CALM_NS (60 * NS_PER_SEC)
#define MAX_HANDED_OVER_NS (600 * NS_PER_SEC)

static uint64_t min_ns(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* From half to one and a half times `mean_ns`, so that rotation cannot lock on to a periodic job. */
static uint64_t random_slice_ns(struct engine *engine, uint64_t mean_ns)
{
    engine->random = engine->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return mean_ns / 2 + (uint64_t)((double)(engine->random >> 32) * 0x1p-32 * (double)mean_ns);
}

static uint64_t sweep_interval_ns(const struct engine *engine)
{
    return min_ns(SWEEP_INTERVAL_NS, engine->config->window_ns / 4);
}

static uint64_t cohort_deadline_ns(const struct engine *engine, const struct cohort *cohort)
{
    return min_ns(cohort->turn_due_ns, cohort->swept_ns + sweep_interval_ns(engine));
}

static struct cohort *most_overdue(const struct engine *engine)
{
    struct cohort *first = NULL;

    for (size_t i = 0; i < engine->n_cohorts && engine->acquired; i++) {
        if (!first || cohort_deadline_ns(engine, &engine->cohorts[i]) < cohort_deadline_ns(engine, first))
            first = &engine->cohorts[i];
    }
    return first;
}

uint64_t engine_deadline_ns(const struct engine *engine)
{
    const struct cohort *cohort = most_overdue(engine);

    return cohort ? cohort_deadline_ns(engine, cohort) : UINT64_MAX;
}

static bool is_working(const struct site *site)
{
    return site->open && !site->dead;
}

/* Whether it has nothing to show for now, and is not waiting for its first results either. */
static bool is_unsettled(const struct site *site)
{
    return is_working(site) && (site->window.n_buckets == 0 || site_is_starting(site));
}

bool engine_is_starting(const struct engine *engine)
{
    for (size_t i = 0; i < engine->n_sites; i++) {
        if (is_unsettled(&engine->sites[i]))
            return true;
    }
    return false;
}

void engine_hurry(struct engine *engine, const struct site *site)
{
    const uint64_t now_ns = kernel_now_ns();
    struct cohort *cohort = engine->cohorts;

    while (site >= cohort->sites + cohort->n_sites)
        cohort++;
    if (cohort->swept_ns == 0) {
        cohort->swept_ns = now_ns;
        cohort->turn_due_ns = UINT64_MAX;
    }
    cohort->turn_due_ns =
        min_ns(cohort->turn_due_ns, now_ns + min_ns(HURRIED_SLICE_NS, engine->config->slice_ns));
}

static void choose_rotation(struct engine *engine, struct site *site, uint64_t now_ns)
{
    struct site_care *care = &engine->care[site - engine->sites];

    if (!engine->config->adaptive || engine->config->multiplex != MULTIPLEX_TIMER || site->n_turns < 2)
        return;
    const double unrest = site_unrest(site);
    if (unrest > UNREST_TO_STAY)
        care->restless_ns = now_ns;
    if (!site->kernel_rotates && unrest > UNREST_TO_HAND_OVER) {
        care->handed_over_ns = now_ns;
        site_set_kernel_rotates(site, true);
    } else if (site->kernel_rotates &&
               (now_ns - care->restless_ns > CALM_NS || now_ns - care->handed_over_ns > MAX_HANDED_OVER_NS)) {
        for (size_t i = 0; i < site->n_turns; i++)
            site->turns[i].group->unrest = 0;
        site_set_kernel_rotates(site, false);
    }
}

static void settle(struct engine *engine, struct site *site)
{
    if (site->dead) {
        site_withhold(site, REASON_STARTING);
        return;
    }
    if (site->unsettled_ns <= 0 || (site_is_starting(site) && site->unsettled_ns < MAX_WAIT_NS))
        return;
    const double ns = site_settle(site, engine->amounts, engine->counts);
    row_book(engine->ledger.row_of[site - engine->sites], site, engine->amounts, engine->counts, ns);
    if (engine->cgroups)
        cgroups_credit(engine->cgroups, site, engine->counts);
}

static void tick_site(struct engine *engine, struct site *site, unsigned visit, uint64_t now_ns)
{
    const bool was_unsettled = is_unsettled(site);

    if (was_unsettled)
        visit |= VISIT_SWEEP;
    if (engine->cgroups && site->active && (visit & VISIT_ROTATE))
        cgroups_flush(engine->cgroups, site);
    site_visit(site, visit, now_ns);
    if (!site->dead && (visit & VISIT_ROTATE))
        choose_rotation(engine, site, now_ns);
    /* Estimates that are in doubt are kept back if no scrape asks for them, since they may be void. */
    if (site->dead || ((visit & VISIT_SWEEP) &&
                       (was_unsettled || !site_is_in_doubt(site) || site->unsettled_ns > 4 * MAX_WAIT_NS)))
        settle(engine, site);
}

void engine_tick(struct engine *engine, uint64_t now_ns)
{
    struct cohort *cohort = most_overdue(engine);
    const uint64_t slice_ns = engine->config->slice_ns;
    bool rotates = false, hurried = false;

    if (!cohort || cohort_deadline_ns(engine, cohort) > now_ns)
        return;
    unsigned visit = cohort->turn_due_ns <= now_ns ? VISIT_ROTATE : 0;
    /* A sweep that would fall due within the next slice shares this visit. */
    if (!visit || now_ns + min_ns(3 * slice_ns / 2, sweep_interval_ns(engine) / 2) >=
                      cohort->swept_ns + sweep_interval_ns(engine)) {
        visit |= VISIT_SWEEP;
        cohort->swept_ns = now_ns;
    }
    FOREACH(site, cohort->sites, cohort->n_sites) {
        if (!is_working(site))
            continue;
        tick_site(engine, site, visit, now_ns);
        /* Under the kernel's rotation too: the top-down register drifts if it is left unread. */
        rotates |= site->n_turns > 0;
        hurried |= is_unsettled(site) || (is_working(site) && site_is_in_doubt(site));
    }
    if (hurried)
        cohort->turn_due_ns = kernel_now_ns() + random_slice_ns(engine, min_ns(slice_ns, HURRIED_SLICE_NS));
    else if (visit & VISIT_ROTATE)
        cohort->turn_due_ns = rotates ? kernel_now_ns() + random_slice_ns(engine, slice_ns) : UINT64_MAX;
}

void engine_sweep_site(struct engine *engine, struct site *site, uint64_t now_ns)
{
    if (!is_working(site))
        return;
    site_visit(site, VISIT_SWEEP, now_ns);
    settle(engine, site);
    if (is_working(site) && site_is_in_doubt(site))
        engine_hurry(engine, site);
}

void engine_sweep(struct engine *engine, bool hurried)
{
    const uint64_t start_ns = kernel_now_ns();

    for (size_t i = 0; i < engine->n_cohorts && engine->acquired; i++) {
        struct cohort *cohort = &engine->cohorts[engine->next_swept];
        const uint64_t now_ns = kernel_now_ns();

        if (hurried && now_ns - start_ns >= MAX_SWEEP_NS)
            break;
        engine->next_swept = (engine->next_swept + 1) % engine->n_cohorts;
        cohort->swept_ns = now_ns;
        for (size_t j = 0; j < cohort->n_sites; j++)
            engine_sweep_site(engine, &cohort->sites[j], now_ns);
    }
}
