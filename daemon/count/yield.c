#include "yield.h"

#include <string.h>
#include <sys/param.h>

#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"

/* No hook tells that a job waits or has ended. Both are looked for, less and less often after any news. */
#define MIN_INTERVAL_NS (2 * NS_PER_MSEC)
#define MAX_INTERVAL_NS (250 * NS_PER_MSEC)
/* Where tasks have only pinned events, nobody waits for us. */
#define PINNED_INTERVAL_NS (2 * NS_PER_SEC)
/* A look goes through every thread of the host, and a busy job could ask for one all the time. */
enum { MIN_REST_PER_LOOK = 20 };

void yield_release(struct yield *yield)
{
    kernel_profilers_close(TAKE_PTR(yield->profilers));
}

static struct cpulist cpus_with_core_events(const struct counting *counting)
{
    struct cpulist cpus = { 0 };

    FOREACH(set, counting->sets, counting->selection.n_cpus) {
        if (set->source->scope->anchored)
            cpulist_add(&cpus, set->source->cpu);
    }
    return cpus;
}

static void load(struct yield *yield)
{
    struct error err;

    const int r = kernel_profilers_open(&yield->profilers, &err);
    if (r < 0 && r != yield->refusal)
        log_warn("cannot make room for profilers, so `perf stat -- job` and PAPI may get no counters: %s. "
                 "To leave them some, set `reserve:` and `yield: false`.",
                 err.message);
    yield->refusal = r;
}

static bool assign_rooms(const struct yield *yield, struct counting *counting)
{
    bool has_changed = false;

    FOREACH(set, counting->sets, counting->selection.n_cpus) {
        const enum room room = profiled_jobs_room_on(&yield->jobs, set->source->cpu);
        const unsigned n_pinned = profiled_jobs_pinned_on(&yield->jobs, set->source->cpu);

        has_changed |= room != set->wanted_room || n_pinned != set->n_pinned;
        set->has_hooks = yield->is_on;
        set->n_pinned = n_pinned;
        set->wanted_room = room;
    }
    return has_changed;
}

void yield_configure(struct yield *yield, struct counting *counting)
{
    const struct cpulist cpus =
        counting->config->yield ? cpus_with_core_events(counting) : (struct cpulist){ 0 };
    const bool is_wanted = cpulist_size(&cpus) > 0;

    if (is_wanted && !yield->profilers)
        load(yield);
    yield->is_on = yield->profilers &&
                   kernel_profilers_watch(yield->profilers, resolver_machine(counting->binding->resolver),
                                          &cpus, false) == 0 &&
                   is_wanted;
    if (!yield->is_on)
        memset(&yield->jobs, 0, sizeof(yield->jobs));
    yield->due_ns = yield->is_on ? kernel_now_ns() : 0;
    yield->interval_ns = MIN_INTERVAL_NS;
    (void)assign_rooms(yield, counting);
}

int yield_fd(const struct yield *yield)
{
    return yield->profilers ? kernel_profilers_fd(yield->profilers) : -1;
}

void yield_take_news(struct yield *yield)
{
    if (!yield->profilers || !kernel_profilers_take_news(yield->profilers) || !yield->is_on)
        return;
    yield->due_ns = kernel_now_ns();
    yield->interval_ns = MIN_INTERVAL_NS;
}

uint64_t yield_deadline_ns(const struct yield *yield)
{
    return yield->due_ns ? MAX(yield->due_ns, yield->earliest_ns) : UINT64_MAX;
}

static struct room_sizes measure_rooms(const struct counting *counting)
{
    struct room_sizes sizes = { counting->config->reserve, .rotation_ns = MIN_INTERVAL_NS };
    const struct plan *seen = NULL;

    FOREACH(set, counting->sets, counting->selection.n_cpus) {
        const struct plan *plan = set->row->plan;

        if (!plan || plan == seen || !set->source->scope->anchored)
            continue;
        seen = plan;
        sizes.rotation_ns = MAX(sizes.rotation_ns, set->source->scope->type->pmu->mux_interval_ns);
        FOREACH(turn, plan->turns, plan->n_turns)
            sizes.n_in_turn = MAX(sizes.n_in_turn, turn->n);
    }
    return sizes;
}

bool yield_tick(struct yield *yield, struct counting *counting)
{
    const uint64_t start_ns = kernel_now_ns();

    if (start_ns < yield_deadline_ns(yield))
        return false;
    const int r = profiled_jobs_look(&yield->jobs, yield->profilers, measure_rooms(counting));
    const uint64_t end_ns = kernel_now_ns();

    if (r < 0)
        log_debug("cannot list the profiled jobs: %s", strerror(-r));
    yield->interval_ns =
        r == 0 && yield->jobs.are_unsettled ? MIN_INTERVAL_NS : MIN(2 * yield->interval_ns, MAX_INTERVAL_NS);
    if (r < 0 || yield->jobs.n > 0)
        yield->due_ns = end_ns + yield->interval_ns;
    else
        yield->due_ns = yield->jobs.any_pins[0] || yield->jobs.any_pins[1] ? end_ns + PINNED_INTERVAL_NS : 0;
    /* Being preempted makes a look seem long too. */
    yield->earliest_ns = end_ns + MIN(MIN_REST_PER_LOOK * (end_ns - start_ns), MAX_INTERVAL_NS);
    return assign_rooms(yield, counting);
}

void yield_note_upkeep_done(struct yield *yield)
{
    profiled_jobs_note_room(&yield->jobs);
    if ((yield->jobs.n == 0 && !yield->jobs.any_pins[0]) || yield->is_following)
        return;
    yield->is_following = true;
    const int r = kernel_profilers_follow(yield->profilers);
    if (r < 0)
        log_info("a profiled job that moves to other CPUs will wait a moment for room: %s", strerror(-r));
}

void yield_weigh(const struct group_set *set, struct group *group)
{
    const enum room least = group->kind == GROUP_TURN ? ROOM_OF_TURNS : ROOM_OF_ANCHORS;

    group_set_weight(group, POLICY_YIELD, group_is_core(group) && set->room >= least ? 0 : 1, REASON_YIELDED);
}
