#include "schedule.h"

#include <math.h>

#include "displacement.h"
#include "hand_over.h"
#include "pacing.h"
#include "pmustatd/base/units.h"
#include "rotation.h"

/* Three interrupts for each, at 10 us, keep a tick near 2 ms. */
enum { SETS_PER_TICK = 64 };

/* For the whole host. At 40 us each, they take a fifth of a thread. */
#define MAX_SWITCHES_PER_SECOND 5000.0
#define WEIGHING_INTERVAL_NS NS_PER_SEC
#define MAX_SWEEP_NS (25 * NS_PER_MSEC)
/* For how long a set may keep to its last results while it waits for a group that is starting or at risk. */
#define MAX_WAIT_NS 5e8
/* The least that a gauge covers. */
#define MIN_WINDOW_NS 2e6

static uint64_t min_ns(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

void schedule_hurry(struct schedule *schedule, const struct counting *counting)
{
    schedule->hurry_due_ns =
        min_ns(schedule->hurry_due_ns, kernel_now_ns() + pacing_look_ns(counting->config));
}

static uint64_t next_pass_ns(const struct schedule *schedule)
{
    return schedule->pass.resume_ns ? schedule->pass.resume_ns
                                    : min_ns(schedule->due_ns, schedule->hurry_due_ns);
}

uint64_t schedule_deadline_ns(const struct schedule *schedule)
{
    return min_ns(next_pass_ns(schedule), schedule->holds.due_ns ? schedule->holds.due_ns : UINT64_MAX);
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
static void settle(struct group_set *set, bool for_scrape, uint64_t now_ns)
{
    const struct row *row = set->row;

    set->swept_ns = now_ns;
    if (set_has_health(set, REASON_STARTING) &&
        row->interval_ns < fmin(MAX_WAIT_NS, row->window.length_ns / 3))
        return;
    if (row->window.n_buckets > 0 || row->interval_ns >= MIN_WINDOW_NS)
        set_settle(set, for_scrape, now_ns);
    if (set->n_turns > 1 && now_ns >= set->weighed_ns + WEIGHING_INTERVAL_NS) {
        set->weighed_ns = now_ns;
        doubt_weigh_events(set);
    }
}

static void look_after(struct schedule *schedule, struct group_set *set, uint64_t now_ns)
{
    const bool is_starved = set_has_health(set, REASON_NOT_SCHEDULED);

    if (set->dead)
        row_withhold(set->row, REASON_STARTING, now_ns);
    schedule->needs_upkeep |= set->dead || (is_starved && !set->was_starved);
    schedule->needs_upkeep |= displacement_judge(set, now_ns);
    set->was_starved = is_starved;
    set->hurried =
        !set->dead && (is_starting(set) || set_is_at_risk(set) || (set->active && set->n_looks_due > 0));
}

static void note_hold(struct holds *holds, size_t index, uint64_t ends_ns)
{
    if (!holds->due_ns)
        *holds = (struct holds){ index, index, ends_ns };
    holds->first = index < holds->first ? index : holds->first;
    holds->last = index > holds->last ? index : holds->last;
    holds->due_ns = min_ns(holds->due_ns, ends_ns);
}

/* A hold has to last for one of the kernel's intervals, so it ends even in the middle of a pass. */
static void end_holds(struct schedule *schedule, const struct counting *counting, uint64_t now_ns)
{
    const struct holds holds = schedule->holds;

    if (!holds.due_ns || holds.due_ns > now_ns)
        return;
    schedule->holds.due_ns = 0;
    for (size_t i = holds.first; i <= holds.last && i < counting->n_sets; i++) {
        struct group_set *set = &counting->sets[i];

        if (set->is_held && set->hold_ends_ns > now_ns + set->kernel_turn_ns / 32) {
            note_hold(&schedule->holds, i, set->hold_ends_ns);
        } else if (set->is_held) {
            set_end_hold(set);
            now_ns = kernel_now_ns();
        }
    }
}

static void shove(struct schedule *schedule, const struct counting *counting, struct group_set *set)
{
    hand_over_begin_hold(set, set->turn.n_in_round);
    set->hold_ends_ns = kernel_now_ns() + set->kernel_turn_ns;
    note_hold(&schedule->holds, (size_t)(set - counting->sets), set->hold_ends_ns);
}

static void plan_visit(struct schedule *schedule, const struct counting *counting, struct group_set *set,
                       bool is_new, uint64_t now_ns)
{
    const struct config *config = counting->config;
    const struct pacing pacing = { config, &schedule->random,
                                   fmax(1, schedule->switches_per_second / MAX_SWITCHES_PER_SECOND) };
    const struct round round = doubt_share_out(set, set->active, (double)config->slice_ns);

    pacing_plan_turn(&pacing, set, &round, is_new, now_ns);
    if (!config->adaptive || config->multiplex == MULTIPLEX_KERNEL)
        return;
    const bool wanted_kernel = set->wants_kernel;
    hand_over_decide(set, &round, now_ns);
    schedule->needs_upkeep |= set->wants_kernel != wanted_kernel;
    if (set->kernel_rotates && set->wants_kernel && is_new && !set->hurried)
        shove(schedule, counting, set);
}

static void visit(struct schedule *schedule, const struct counting *counting, struct cgroups *cgroups,
                  struct group_set *set, unsigned what, uint64_t now_ns)
{
    const bool was_starting = set->hurried && is_starting(set);
    const bool needs_plan = set->hurried || (what & VISIT_ROTATE);

    if (was_starting)
        what |= VISIT_SWEEP;
    set_pass_time(set);
    if (!set->hurried && !pacing_turn_is_over(set, now_ns))
        what = (what & VISIT_SWEEP) | (needs_plan && set->turn.wants_sample ? VISIT_SAMPLE : 0);
    if (set->active && (what & VISIT_ROTATE))
        cgroups_flush(cgroups, set);
    rotation_act(set, what);
    if (what & VISIT_SWEEP)
        set->swept_ns = now_ns;
    /* Estimates that are at risk are kept back if no scrape asks for them, since they may be void. */
    if (!set->dead && (what & VISIT_SWEEP) &&
        (was_starting || !set_is_at_risk(set) || set->row->interval_ns > set->row->window.length_ns / 4))
        settle(set, false, now_ns);
    look_after(schedule, set, now_ns);
    if (!set->dead && needs_plan)
        plan_visit(schedule, counting, set, what & VISIT_ROTATE, now_ns);
}

static unsigned what_is_due(const struct pass *pass, const struct config *config, const struct group_set *set)
{
    const bool rotates = set->hurried ? pass->hurries : pass->start_ns >= set->next_turn.earliest_ns;
    const struct appointment sweep = pacing_next_sweep(config, set);
    /* One that can share a later visit to the set waits for it. */
    const bool sweeps = pass->start_ns >= sweep.earliest_ns &&
                        (rotates || set->hurried || set->next_turn.latest_ns > sweep.latest_ns ||
                         pass->start_ns >= sweep.latest_ns);

    return (rotates ? VISIT_ROTATE : 0) | (sweeps ? VISIT_SWEEP : 0);
}

static void plan_pass(struct schedule *schedule, const struct counting *counting)
{
    schedule->due_ns = UINT64_MAX;
    schedule->switches_per_second = 0;
    FOREACH(set, counting->sets, counting->n_sets) {
        if (!can_visit(set))
            continue;
        schedule->due_ns =
            min_ns(min_ns(schedule->due_ns, set->hurried ? UINT64_MAX : set->next_turn.latest_ns),
                   pacing_next_sweep(counting->config, set).latest_ns);
        schedule->switches_per_second += set->switches_per_second;
    }
}

static void end_pass(struct schedule *schedule, const struct counting *counting)
{
    const double look_ns = (double)pacing_look_ns(counting->config);

    if (schedule->pass.any_hurried)
        schedule->hurry_due_ns =
            min_ns(schedule->hurry_due_ns,
                   schedule->pass.start_ns + (uint64_t)(pacing_random_factor(&schedule->random) * look_ns));
    plan_pass(schedule, counting);
    schedule->pass = (struct pass){ 0 };
}

void schedule_tick(struct schedule *schedule, struct counting *counting, struct cgroups *cgroups,
                   uint64_t now_ns)
{
    struct pass *pass = &schedule->pass;

    end_holds(schedule, counting, now_ns);
    if (next_pass_ns(schedule) > now_ns)
        return;
    if (!pass->resume_ns) {
        *pass = (struct pass){ now_ns, .hurries = schedule->hurry_due_ns <= now_ns };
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
            visit(schedule, counting, cgroups, set, what, now_ns);
        if (what && schedule->holds.due_ns)
            end_holds(schedule, counting, kernel_now_ns());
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
        rotation_visit(set, VISIT_SWEEP | VISIT_SERVE);
        if (!set->dead)
            settle(set, for_scrape, now_ns);
        const bool was_hurried = set->hurried;
        look_after(schedule, set, now_ns);
        /* Only a pass plans its next turn. */
        set->hurried |= was_hurried && !set->dead;
        any_hurried |= set->hurried;
    }
    if (any_hurried)
        schedule_hurry(schedule, counting);
    plan_pass(schedule, counting);
}
