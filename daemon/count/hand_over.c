#include "hand_over.h"

#include <math.h>

#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"
#include "pmustatd/host/cgroup_tally.h"

/* The doubt is cut off and averaged, so that it takes 3 s, and not one change of phase. */
#define MAX_DOUBT 0.14
#define MEMORY_NS 1e10
#define DOUBT_TO_HAND_OVER 0.07
#define DOUBT_TO_STAY 0.03
/* The kernel's short turns hide some of the doubt, and each change opens groups. */
#define MIN_HANDED_OVER_NS (120 * NS_PER_SEC)
/* Its timer would wake a CPU that is mostly idle. */
#define SPEED_TO_STAY 0.5

bool hand_over_has_room(const struct group_set *set)
{
    const struct scope *scope = set->source->scope;
    const struct plan *plan = set->row->plan;

    if (!plan || !scope->anchored || plan->is_crowded || plan->n_turns < 2)
        return false;
    const size_t n_copies = plan->n_turns * plan->always.n;
    const bool fits_bpf = plan->n_turns < CGROUP_MAX_GROUPS && n_copies + CGROUP_MAX_EVENTS <= CGROUP_MAX_FDS;

    return plan->of[scope->cycles].turn == TURN_ALWAYS && plan->of[scope->instructions].turn == TURN_ALWAYS &&
           n_copies <= set->n_spare_fds && (fits_bpf || !set->has_cgroups);
}

/* The new turns are opened before the old ones are closed. For that moment they may borrow from the spare. */
static bool can_open_turns_twice(const struct group_set *set)
{
    const struct plan *plan = set->row->plan;

    return plan->n_turns * plan->always.n + set->source->scope->n_counters <=
           set->n_spare_fds + SPARE_FDS / 2;
}

static bool is_better_off_with_kernel(const struct group_set *set, const struct round *round, uint64_t now_ns)
{
    /* The kernel gives every turn the same time, and one that cannot run holds up the rest. */
    if (round->is_weighed || set->room != ROOM_NONE || round->n_turns < 2 || !hand_over_has_room(set) ||
        !can_open_turns_twice(set) || set_has_health(set, REASON_NOT_SCHEDULED))
        return false;
    if (!set->wants_kernel)
        return set_speed(set) == 1 && sqrt(set->unrest) > DOUBT_TO_HAND_OVER;
    return set_speed(set) > SPEED_TO_STAY &&
           (sqrt(set->unrest) > DOUBT_TO_STAY || now_ns < set->handed_over_ns + MIN_HANDED_OVER_NS);
}

void hand_over_decide(struct group_set *set, const struct round *round, uint64_t now_ns)
{
    /* The error that is left when the two most doubtful turns share the time as well as they can. */
    const double doubt = fmin(MAX_DOUBT, fmin(sqrt(round->largest * round->second), 3 * round->second));
    const double elapsed_ns = set->decided_ns ? (double)(now_ns - set->decided_ns) : 0;

    set->unrest += (doubt * doubt - set->unrest) * elapsed_ns / (elapsed_ns + MEMORY_NS);
    set->decided_ns = now_ns;
    if (is_better_off_with_kernel(set, round, now_ns) == set->wants_kernel)
        return;
    set->wants_kernel = !set->wants_kernel;
    log_debug("%s: %s rotates now; the turns change by %.0f%% between samples", set->source->name,
              set->wants_kernel ? "the kernel" : "the daemon", 100 * sqrt(set->unrest));
    set->handed_over_ns = now_ns;
    set->unrest *= set->wants_kernel;
    set->outdated = true;
}

/* Until Linux 6.1 the kernel rotates once more in the hold, by moving the turn that is on to the back of its
 * queue. That changes nothing for the turn that is there already: the one before that which runs now. Each
 * has just been read. */
static size_t last_in_queue(const struct group_set *set, size_t otherwise)
{
    for (size_t i = 0; i < set->n_turns; i++) {
        const struct group *turn = set_turns(set)[i];
        struct group_reading reading;

        if (kernel_group_read(turn->members[0].fd, &reading) == 0 && reading.running_ns != turn->running_ns)
            return i + set->n_turns - 1;
    }
    return otherwise;
}

/* Only enabling a group makes the kernel hand out the counters, and see that nothing waits for them. */
void hand_over_begin_hold(struct group_set *set, size_t n)
{
    n = last_in_queue(set, n);
    struct group *kept = set_turns(set)[n % set->n_turns];

    if (!kept->enabled)
        return;
    for (size_t i = 1; i <= set->n_turns; i++)
        set_suspend(set, set_turns(set)[(n + i) % set->n_turns]);
    set_unsuspend(set, kept);
    set->is_held = true;
}
