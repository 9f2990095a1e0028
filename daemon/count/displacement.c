#include "displacement.h"

#include <math.h>
#include <sys/param.h>

#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"

#define PERIOD_NS (500 * NS_PER_MSEC)
/* Periods with a loss. One that pins counters for good spoils two, and then the planner has answered it. */
#define SUSPICION_TO_ACT 2.5
#define FORGOTTEN_PER_PERIOD 0.05
/* Only the full plan shows whether the task is still there, and each such try is off for two seconds. */
#define KEEP_NS (300 * NS_PER_SEC)
/* Turns of one event would be more than BPF can read for cgroups. */
enum { MIN_EVENTS_AT_ONCE = 2 };

/* Without the anchors, which stay whatever is pinned. */
static unsigned most_events_at_once(const struct plan *plan, const struct scope *scope)
{
    size_t n_always = 0, n_in_turn = 0;

    FOREACH(index, plan->always.items, plan->always.n)
        n_always += scope->counters[*index].event.role == EVENT_ORDINARY &&
                    !(scope->anchored && (*index == scope->cycles || *index == scope->instructions));
    FOREACH(turn, plan->turns, plan->n_turns)
        n_in_turn = MAX(n_in_turn, turn->n);
    return (unsigned)(n_always + n_in_turn);
}

static bool guess(struct group_set *set, unsigned n_pinned, const char *why, uint64_t now_ns)
{
    struct displacement *state = &set->displacement;
    const bool has_changed = n_pinned != state->n_guessed;

    log_debug("%s: planning for %u pinned events, since %s", set->source->name, n_pinned, why);
    state->n_guessed = n_pinned;
    state->suspicion = 0;
    state->kept_until_ns = now_ns + KEEP_NS;
    return has_changed;
}

/* A plan for n pinned events leaves n + 1 counters, and one for none leaves none (see trial.c). */
static unsigned next_guess(unsigned n_guessed, unsigned n_at_once)
{
    return n_guessed > 0 ? n_guessed + n_at_once / 2 : MAX(1, n_at_once / 2 - 1);
}

bool displacement_judge(struct group_set *set, uint64_t now_ns)
{
    struct displacement *state = &set->displacement;
    const struct plan *plan = set->row->plan;

    if (set->has_hooks || !plan || now_ns < state->judged_ns + PERIOD_NS)
        return false;
    const bool has_lost = state->has_lost, is_kept = now_ns < state->kept_until_ns;
    state->has_lost = false;
    state->judged_ns = now_ns;
    if (set->n_pinned_in_plan != set_n_pinned(set) || (is_kept && state->n_guessed == 0))
        return false;
    if (state->n_guessed > 0 && plan_lacks_counters(plan, set->source->scope))
        return guess(set, 0, "some events did not fit in what was left", now_ns);
    if (state->n_guessed > 0 && !is_kept) {
        (void)guess(set, 0, "the task may be gone", now_ns);
        state->kept_until_ns = 0;
        return true;
    }
    state->suspicion = has_lost ? state->suspicion + 1 : fmax(0, state->suspicion - FORGOTTEN_PER_PERIOD);
    if (state->suspicion < SUSPICION_TO_ACT)
        return false;

    const unsigned n_at_once = most_events_at_once(plan, set->source->scope);
    return n_at_once > MIN_EVENTS_AT_ONCE
               ? guess(set, next_guess(state->n_guessed, n_at_once), "its groups lose time", now_ns)
               : guess(set, 0, "the smallest groups lose time too", now_ns);
}
