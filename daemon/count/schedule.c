#include "schedule.h"

#include <math.h>

#include "pmustatd/base/hash.h"
#include "pmustatd/base/units.h"
#include "rotation.h"

/* Three interrupts for each, at 10 us, keep a tick near 2 ms. */
enum { SETS_PER_TICK = 64 };

/* A little over a second, so that a scraper that comes every second leaves nothing to wake up for. */
#define SWEEP_INTERVAL_NS (1100 * NS_PER_MSEC)
#define MAX_SWEEP_NS (25 * NS_PER_MSEC)
/* While a group is starting or in doubt. */
#define HURRIED_SLICE_NS (10 * NS_PER_MSEC)
/* For how long a set may keep to its last results while it waits for such a group. */
#define MAX_WAIT_NS 5e8
/* The least that a gauge covers. */
#define MIN_WINDOW_NS 2e6

static uint64_t min_ns(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* From half to one and a half times `mean_ns`, so that rotation cannot lock on to a periodic job. */
static uint64_t random_slice_ns(struct schedule *schedule, uint64_t mean_ns)
{
    const uint64_t random = hash_number(0, schedule->random++);

    return mean_ns / 2 + (uint64_t)((double)(random >> 32) * 0x1p-32 * (double)mean_ns);
}

static uint64_t sweep_interval_ns(const struct config *config)
{
    return min_ns(SWEEP_INTERVAL_NS, config->window_ns / 4);
}

static uint64_t hurried_slice_ns(const struct config *config)
{
    return min_ns(HURRIED_SLICE_NS, config->slice_ns);
}

void schedule_hurry(struct schedule *schedule, const struct counting *counting)
{
    schedule->hurry_due_ns =
        min_ns(schedule->hurry_due_ns, kernel_now_ns() + hurried_slice_ns(counting->config));
}

uint64_t schedule_deadline_ns(const struct schedule *schedule)
{
    return schedule->pass.resume_ns
               ? schedule->pass.resume_ns
               : min_ns(schedule->turn_due_ns, min_ns(schedule->hurry_due_ns, schedule->sweep_due_ns));
}

static bool can_visit(const struct group_set *set)
{
    return set_is_working(set) && !set->is_aside;
}

/* Whether something that it counts has no result yet. */
static bool is_starting(const struct group_set *set)
{
    return set->row->is_starting || set_has_health(set, REASON_STARTING);
}

/* Ends the interval, unless a little waiting will make it whole. */
static void settle(struct group_set *set, uint64_t now_ns)
{
    const struct row *row = set->row;

    set->swept_ns = now_ns;
    if (set_has_health(set, REASON_STARTING) &&
        row->interval_ns < fmin(MAX_WAIT_NS, row->window.length_ns / 3))
        return;
    if (row->window.n_buckets > 0 || row->interval_ns >= MIN_WINDOW_NS)
        set_settle(set, now_ns);
}

static void look_after(struct schedule *schedule, struct group_set *set, uint64_t now_ns)
{
    const bool is_starved = set_has_health(set, REASON_NOT_SCHEDULED);

    if (set->dead)
        row_withhold(set->row, REASON_STARTING, now_ns);
    schedule->found_trouble |= set->dead || (is_starved && !set->was_starved);
    set->was_starved = is_starved;
    set->hurried = !set->dead && (is_starting(set) || set_is_in_doubt(set));
}

static void visit(struct schedule *schedule, const struct config *config, struct cgroups *cgroups,
                  struct group_set *set, unsigned what, uint64_t now_ns)
{
    const bool was_starting = set->hurried && is_starting(set);

    if (was_starting)
        what |= VISIT_SWEEP;
    if (set->active && (what & VISIT_ROTATE))
        cgroups_flush(cgroups, set);
    rotation_visit(set, what, now_ns);
    if (!set->dead && (what & VISIT_ROTATE) && config->adaptive && config->multiplex == MULTIPLEX_TIMER)
        rotation_adapt(set, now_ns);
    if (what & VISIT_SWEEP)
        set->swept_ns = now_ns;
    /* Estimates that are in doubt are kept back if no scrape asks for them, since they may be void. */
    if (!set->dead && (what & VISIT_SWEEP) &&
        (was_starting || !set_is_in_doubt(set) || set->row->interval_ns > set->row->window.length_ns / 4))
        settle(set, now_ns);
    look_after(schedule, set, now_ns);
}

static unsigned what_is_due(const struct pass *pass, const struct config *config, const struct group_set *set)
{
    const uint64_t interval_ns = sweep_interval_ns(config);
    /* Under the kernel's rotation too: the top-down register drifts if it is left unread. */
    const bool rotates = set->hurried ? pass->hurries : pass->ends_turns && set->n_turns > 0;
    /* A sweep that would fall due within the next slice shares this pass. */
    const bool sweeps =
        pass->start_ns + min_ns(3 * config->slice_ns / 2, interval_ns / 2) >= set->swept_ns + interval_ns;

    return (rotates ? VISIT_ROTATE : 0) | (sweeps ? VISIT_SWEEP : 0);
}

static void plan_sweep(struct schedule *schedule, const struct counting *counting)
{
    schedule->sweep_due_ns = UINT64_MAX;
    FOREACH(set, counting->sets, counting->n_sets) {
        if (can_visit(set))
            schedule->sweep_due_ns =
                min_ns(schedule->sweep_due_ns, set->swept_ns + sweep_interval_ns(counting->config));
    }
}

static void end_pass(struct schedule *schedule, const struct counting *counting)
{
    const struct pass *pass = &schedule->pass;
    const struct config *config = counting->config;

    if (pass->ends_turns || schedule->turn_due_ns == UINT64_MAX)
        schedule->turn_due_ns =
            pass->any_rotates ? pass->start_ns + random_slice_ns(schedule, config->slice_ns) : UINT64_MAX;
    if (pass->any_hurried)
        schedule->hurry_due_ns = min_ns(schedule->hurry_due_ns,
                                        pass->start_ns + random_slice_ns(schedule, hurried_slice_ns(config)));
    plan_sweep(schedule, counting);
    schedule->pass = (struct pass){ 0 };
}

void schedule_tick(struct schedule *schedule, struct counting *counting, struct cgroups *cgroups,
                   uint64_t now_ns)
{
    struct pass *pass = &schedule->pass;

    if (schedule_deadline_ns(schedule) > now_ns)
        return;
    if (!pass->resume_ns) {
        *pass = (struct pass){ now_ns, .ends_turns = schedule->turn_due_ns <= now_ns,
                               .hurries = schedule->hurry_due_ns <= now_ns };
        if (pass->hurries)
            schedule->hurry_due_ns = UINT64_MAX;
    }
    for (size_t n_visited = 0; pass->next < counting->n_sets; pass->next++) {
        struct group_set *set = &counting->sets[pass->next];

        set->hurried |= set->row->is_starting;
        const unsigned what = can_visit(set) ? what_is_due(pass, counting->config, set) : 0;
        if (what && n_visited++ == SETS_PER_TICK) {
            pass->resume_ns = kernel_now_ns();
            return;
        }
        if (what)
            visit(schedule, counting->config, cgroups, set, what, now_ns);
        pass->any_rotates |= set->n_turns > 0;
        pass->any_hurried |= set_is_working(set) && (set->hurried || set->is_aside);
    }
    end_pass(schedule, counting);
}

void schedule_sweep(struct schedule *schedule, struct counting *counting, bool for_scrape)
{
    const uint64_t start_ns = kernel_now_ns();
    uint64_t now_ns = start_ns;
    bool any_hurried = false;

    for (size_t i = 0; i < counting->n_sets; i++) {
        if (i % SETS_PER_TICK == SETS_PER_TICK - 1 && (now_ns = kernel_now_ns()) - start_ns >= MAX_SWEEP_NS &&
            for_scrape)
            break;
        struct group_set *set = &counting->sets[schedule->next_swept++ % counting->n_sets];

        if (!can_visit(set))
            continue;
        rotation_visit(set, VISIT_SWEEP, now_ns);
        if (!set->dead)
            settle(set, now_ns);
        look_after(schedule, set, now_ns);
        any_hurried |= set->hurried;
    }
    if (any_hurried)
        schedule_hurry(schedule, counting);
    plan_sweep(schedule, counting);
}
