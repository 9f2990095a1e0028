#include "pacing.h"

#include <math.h>

#include "pmustatd/base/hash.h"
#include "pmustatd/base/units.h"

#define LOOK_NS (10 * NS_PER_MSEC)
/* What a restless group misses during another's turn is most of its error. */
#define MIN_TURN_NS 7e6
/* Longer than a round with looks in it, and than a scraper's second, so that it seldom wakes us. */
#define SWEEP_INTERVAL_NS 1.4e9
#define IDLE_INTERVAL_NS 2.2e9
#define IDLE_SPEED 0.1
/* A CPU that is slower than this has woken when it does so many times as much. */
#define DROWSY_SPEED 0.8
#define WAKING_FACTOR 3
/* So that what a group says of an idle CPU was seen on an idle CPU. */
#define MAX_IDLE_TURN_NS (5 * NS_PER_SEC)
/* Of its usual work, where work is rare: each turn has to meet some of it soon. */
#define MIN_TURN_SHARE 0.25
/* By how much of a turn a visit may be early or late, to share a pass with other sets. */
#define SLACK 0.15
#define STAY_SLACK 0.03
/* Of the turns that are off only for looks. */
#define SHARE_SAMPLED_BRIEFLY 0.4

double pacing_random_factor(uint64_t *random)
{
    return 0.5 + (double)(hash_number(0, (*random)++) >> 32) * 0x1p-32;
}

uint64_t pacing_look_ns(const struct config *config)
{
    return config->slice_ns < LOOK_NS ? config->slice_ns : LOOK_NS;
}

static double shortest_turn_ns(const struct config *config)
{
    return fmin((double)config->slice_ns, MIN_TURN_NS);
}

bool pacing_turn_is_over(const struct group_set *set, uint64_t now_ns)
{
    return set->turn.progress_ns >= set->turn.length_ns / 2 ||
           now_ns - set->turn.began_ns >= (uint64_t)fmax(MAX_IDLE_TURN_NS, set->turn.length_ns / 2);
}

static struct appointment in_about(double ns, double slack, uint64_t now_ns)
{
    return (struct appointment){ now_ns + (uint64_t)((1 - slack) * ns),
                                 now_ns + (uint64_t)((1 + slack) * ns) };
}

struct appointment pacing_next_sweep(const struct config *config, const struct group_set *set)
{
    const double ns = fmin(set_speed(set) < IDLE_SPEED ? IDLE_INTERVAL_NS : SWEEP_INTERVAL_NS,
                           (double)config->window_ns / 4);
    const double earliest = set_speed(set) < IDLE_SPEED ? 0.75 : 0.4;

    return (struct appointment){ set->swept_ns + (uint64_t)(earliest * ns), set->swept_ns + (uint64_t)ns };
}

/* Sharing passes ends short turns late and long ones early, which would eat into a user's weights. */
static double without_overrun(const struct group_set *set, const struct round *round, double ns)
{
    if (!round->is_weighed || !set->active)
        return ns;
    return ns - fmax(-2 * SLACK * ns, fmin(set->active->overrun_ns, 2 * SLACK * ns));
}

/* One factor holds for a whole round. So the turns keep their shares, and under the kernel's rotation each
 * has every place in the job's period for equally long. */
static void begin_turn(const struct pacing *pacing, struct group_set *set, const struct round *round,
                       uint64_t now_ns)
{
    const struct config *config = pacing->config;
    const double n_turns = (double)round->n_turns;
    const double stay_ns = n_turns * fmax((double)config->slice_ns, 2 * (double)set->kernel_turn_ns);

    if (set->turn.factor == 0 || ++set->turn.n_in_round >= round->n_turns) {
        set->turn.n_in_round = 0;
        set->turn.factor = pacing_random_factor(pacing->random);
    }
    const double factor = pacing->stretch * set->turn.factor;
    const double work_ns =
        without_overrun(set, round, factor * round->turn_ns * fmax(MIN_TURN_SHARE, set_speed(set)));
    set->turn.length_ns = set->kernel_rotates ? factor * stay_ns : fmax(work_ns, shortest_turn_ns(config));
    set->turn.progress_ns = 0;
    set->turn.began_ns = now_ns;
    /* A stay ends with a call or two for each turn. */
    set->switches_per_second =
        NS_PER_SEC * n_turns * set_speed(set) / (set->kernel_rotates ? stay_ns : round->ns);
}

void pacing_plan_turn(const struct pacing *pacing, struct group_set *set, const struct round *round,
                      bool is_new, uint64_t now_ns)
{
    if (round->n_turns < 2) {
        set->next_turn = (struct appointment){ UINT64_MAX, UINT64_MAX };
        set->switches_per_second = set->turn.length_ns = 0;
        return;
    }
    if (is_new || set->turn.length_ns == 0)
        begin_turn(pacing, set, round, now_ns);

    set->turn.waking_cycles_per_ns =
        set_speed(set) < DROWSY_SPEED ? WAKING_FACTOR * (set->pace.cycles + 1) / (set->pace.ns + 1) : 0;

    /* Only a sample as short as its gaps shows how wrong the estimates for them are. */
    const double gap_ns = fmax(round->ns - round->turn_ns, shortest_turn_ns(pacing->config));
    set->turn.wants_sample = is_new && set->active && set_speed(set) == 1 && set->active->doubt > 1e-4 &&
                             8 * gap_ns < set->turn.length_ns &&
                             pacing_random_factor(pacing->random) - 0.5 < SHARE_SAMPLED_BRIEFLY;
    if (set->turn.wants_sample) {
        set->next_turn = in_about(gap_ns, SLACK, now_ns);
        return;
    }

    const double left_ns = fmax(set->turn.length_ns / 4, set->turn.length_ns - set->turn.progress_ns);
    const double speed = set_speed(set);
    if (speed == 1 || left_ns < speed * IDLE_INTERVAL_NS) {
        set->next_turn = in_about(left_ns / speed, set->kernel_rotates ? STAY_SLACK : SLACK, now_ns);
        return;
    }
    /* The next sweep will show whether the CPU has done enough. */
    set->next_turn = pacing_next_sweep(pacing->config, set);
}
