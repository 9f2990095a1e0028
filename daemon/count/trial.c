#include "trial.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"

/* Beside another user's unpinned groups, ours runs when the kernel's rotation reaches it: one step for
 * each of theirs, 4 ms apart on most kernels. */
#define PATIENCE_NS (60 * NS_PER_MSEC)
#define TOTAL_PATIENCE_NS NS_PER_SEC
/* The same in steps, for a kernel whose steps are longer. */
enum { PATIENCE_TURNS = 6, TOTAL_PATIENCE_TURNS = 30 };
/* One short reading can fall within one step, and show no other user. */
#define CONTENTION_MEMORY_NS NS_PER_SEC
/* A clock may be too coarse to show the time between two calls. */
#define CLOCK_TICK_NS (20 * NS_PER_MSEC)

void trial_begin(struct trial *trial, const struct group_set *set)
{
    const struct group *anchors = set->anchors;
    const bool is_contended = set->contended_ns && set->visited_ns - set->contended_ns < CONTENTION_MEMORY_NS;

    assert(!trial->set);
    /* Anchors that the kernel never rotates out show that nobody is waiting for a turn. */
    *trial = (struct trial){ .others_take_turns = !anchors || anchors->new_running_ns == 0 || is_contended ||
                                                  set_has_health(set, REASON_NOT_SCHEDULED) };
}

/* The leader goes last: without it, its siblings would start to count on their own. */
static void close_events(struct trial *trial)
{
    while (trial->n_fds > 0)
        kernel_event_close(trial->fds[--trial->n_fds]);
}

void trial_cancel(struct trial *trial)
{
    if (trial->set) {
        (void)kernel_group_disable(trial->fds[0]);
        set_step_back(TAKE_PTR(trial->set));
    }
    close_events(trial);
    trial->is_unclaimed = false;
}

static void conclude(struct trial *trial, const char *where, enum reason answer, int error)
{
    const uint64_t ns = kernel_now_ns() - trial->started_ns;

    trial_cancel(trial);
    trial->failure = reason_may_pass(answer) && !trial->is_refused_for_good ? error : 0;
    trial->answer = trial->failure ? REASON_STARTING : answer;
    log_debug("%s: tried %zu events, up to %s, in %" PRIu64 " us: %s%s%s", where, trial->n_events,
              trial->last_name, ns / NS_PER_USEC, answer == REASON_OK ? "they run" : reason_name(answer),
              error ? ", " : "", error ? strerror(-error) : "");
}

/* If fewer of the events run at once, what stands in the way is pinned, and waiting gains nothing. */
static bool fewer_run_at_once(struct trial *trial)
{
    struct group_reading reading = { 0 };

    while (trial->n_fds > 1 && reading.running_ns == 0) {
        (void)kernel_group_disable(trial->fds[0]);
        kernel_event_close(trial->fds[--trial->n_fds]);
        if (kernel_group_enable(trial->fds[0]) < 0 || kernel_group_read(trial->fds[0], &reading) < 0)
            return false;
    }
    return reading.running_ns > 0;
}

bool trial_poll(struct trial *trial)
{
    struct group_reading reading;

    if (!trial->set)
        return true;
    const char *where = trial->set->source->name;
    const uint64_t turn_ns = trial->set->kernel_turn_ns;
    const int r = kernel_group_read(trial->fds[0], &reading);
    const uint64_t ns = kernel_now_ns() - trial->started_ns;

    if (r < 0 || reading.n_events != trial->n_fds || (reading.enabled_ns == 0 && ns >= CLOCK_TICK_NS)) {
        conclude(trial, where, REASON_OPEN_FAILED, r < 0 ? r : -ENODEV);
    } else if (reading.running_ns > 0) {
        conclude(trial, where, REASON_OK, 0);
    } else if (reading.enabled_ns == 0 || (trial->waits && ns < MAX(PATIENCE_NS, PATIENCE_TURNS * turn_ns))) {
        return false;
    } else {
        trial->waited_ns += ns;
        if (trial->waits && (trial->waited_ns >= MAX(TOTAL_PATIENCE_NS, TOTAL_PATIENCE_TURNS * turn_ns) ||
                             fewer_run_at_once(trial)))
            trial->others_take_turns = false;
        conclude(trial, where, REASON_NOT_SCHEDULED, 0);
    }
    trial->is_unclaimed = true;
    return true;
}

static int open_events(struct trial *trial, const struct source *source, const struct batch *batch)
{
    const struct batch ordered = batch_in_order(batch, source->scope);

    FOREACH(index, ordered.items, ordered.n) {
        const struct counter *counter = &source->scope->counters[*index];
        const int fd =
            kernel_event_open(&counter->event.attr, source->cpu, trial->n_fds ? trial->fds[0] : -1);

        trial->last_name = counter->name;
        if (fd < 0)
            return fd;
        trial->fds[trial->n_fds++] = fd;
    }
    return 0;
}

/* Some errnos may speak of the moment, of the CPU or of one event. It is the event if the same happens again,
 * and cycles can be opened. Then the others are planned without it. */
static bool blames_an_event(struct trial *trial, const struct source *source, const struct batch *batch,
                            int error)
{
    const struct scope *scope = source->scope;

    if (reason_from_open_error(error) != REASON_OPEN_FAILED || error == -ENOMEM || !scope->anchored)
        return false;
    close_events(trial);
    if (open_events(trial, source, batch) != error)
        return false;
    const int fd = kernel_event_open(&scope->counters[scope->cycles].event.attr, source->cpu, -1);
    if (fd >= 0)
        kernel_event_close(fd);
    return fd >= 0;
}

static int open_fillers(struct trial *trial, const struct source *source, unsigned n)
{
    for (unsigned i = 0; i < n; i++) {
        const int fd = kernel_event_open(&source->scope->filler.attr, source->cpu, trial->fds[0]);

        if (fd < 0)
            return fd;
        trial->fds[trial->n_fds++] = fd;
    }
    return 0;
}

static bool has_only_anchors(const struct batch *batch, const struct scope *scope)
{
    FOREACH(counter, batch->items, batch->n) {
        if (*counter != scope->cycles && *counter != scope->instructions)
            return false;
    }
    return true;
}

/* A task that pins events may be on the CPU now or not, so only the kernel's check against an empty PMU gives
 * the same answer each time. That is blind to the NMI watchdog, for which there is one more. */
static int check_beside_pinned(struct trial *trial, const struct group_set *set, const struct batch *batch)
{
    const size_t n_fds = trial->n_fds;

    if (set_n_pinned(set) == 0 || !set->source->scope->filler.pmu ||
        has_only_anchors(batch, set->source->scope))
        return 0;
    const int r = open_fillers(trial, set->source, set_n_pinned(set) + 1);
    while (trial->n_fds > n_fds)
        kernel_event_close(trial->fds[--trial->n_fds]);
    return r;
}

static void start(struct trial *trial, struct group_set *set, const struct batch *batch)
{
    trial->n_events = batch->n;
    trial->started_ns = kernel_now_ns();
    trial->answer = REASON_STARTING;
    int r = open_events(trial, set->source, batch);
    trial->is_refused_for_good = r < 0 && blames_an_event(trial, set->source, batch, r);
    if (r < 0) {
        conclude(trial, set->source->name, reason_from_open_error(r), r);
        return;
    }
    if ((r = open_fillers(trial, set->source, set->source->scope->n_reserved)) < 0) {
        const enum reason reason = reason_from_open_error(r);

        conclude(trial, set->source->name, reason == REASON_UNSUPPORTED_EVENT ? REASON_RESERVED : reason, r);
        return;
    }
    if ((r = check_beside_pinned(trial, set, batch)) < 0) {
        const enum reason reason = reason_from_open_error(r);

        conclude(trial, set->source->name, reason == REASON_UNSUPPORTED_EVENT ? REASON_NOT_SCHEDULED : reason,
                 r);
        return;
    }
    set_step_aside(set);
    trial->set = set;
    trial->started_ns = kernel_now_ns();
    if ((r = kernel_group_enable(trial->fds[0])) < 0)
        conclude(trial, set->source->name, REASON_OPEN_FAILED, r);
    (void)trial_poll(trial);
}

enum reason trial_ask(struct trial *trial, struct group_set *set, const struct batch *batch, bool at_once)
{
    const uint64_t id = batch_id(batch, set->source->scope);

    assert(!trial->set && batch->n > 0);
    if (!trial->is_unclaimed || trial->id != id) {
        trial->id = id;
        trial->waits = trial->others_take_turns && !at_once;
        start(trial, set, batch);
    }
    trial->is_unclaimed = false;
    return trial->answer;
}
