#include "pmustatd/plan/trial.h"

#include "pmustatd/base/units.h"
#include "pmustatd/event/cpus.h"

/* Beside another user's unpinned groups, ours runs when the kernel's rotation reaches it: one step for
 * each of theirs, 4 ms apart on most kernels. */
#define PATIENCE_NS (60 * NS_PER_MSEC)
#define TOTAL_PATIENCE_NS NS_PER_SEC
#define POLL_NS NS_PER_MSEC

static enum reason run_by_table(const struct trial *trial, const struct batch *batch)
{
    const struct event *events[TRIAL_MAX_EVENTS];

    for (size_t i = 0; i < batch->n; i++)
        events[i] = &trial->domain->counters[batch->items[i]].event;
    return cpu_events_fit(trial->resolver, trial->domain->type, events, batch->n) ? REASON_OK
                                                                                  : REASON_UNSUPPORTED_EVENT;
}

static enum reason fail(struct trial *trial, int error)
{
    if (!trial->failure)
        trial->failure = error;
    return REASON_OPEN_FAILED;
}

static enum reason await_running(struct trial *trial, int leader, bool patient)
{
    const uint64_t start_ns = kernel_now_ns();
    struct group_reading reading = { 0 };

    int r = kernel_group_enable(leader);
    while (r == 0 && (r = kernel_group_read(leader, &reading)) == 0 && reading.running_ns == 0) {
        /* A clock may be too coarse to show the time between two calls. */
        bool too_soon = reading.enabled_ns == 0 && kernel_now_ns() - start_ns < 10 * POLL_NS;

        if (!too_soon && (!patient || kernel_now_ns() - start_ns >= PATIENCE_NS))
            break;
        kernel_sleep_ns(POLL_NS);
    }
    if (r < 0)
        return fail(trial, r);
    if (reading.running_ns > 0)
        return REASON_OK;
    trial->waited_ns += kernel_now_ns() - start_ns;
    return REASON_NOT_SCHEDULED;
}

static enum reason run_on_kernel(struct trial *trial, const struct batch *batch, bool patient)
{
    enum reason reason = REASON_OK;
    int fds[TRIAL_MAX_EVENTS];
    size_t n_open = 0;

    while (n_open < batch->n && reason == REASON_OK) {
        const struct counter *counter = &trial->domain->counters[batch->items[n_open]];
        int fd = kernel_event_open(&counter->event.attr, trial->cpu, n_open ? fds[0] : -1);

        if (fd >= 0)
            fds[n_open++] = fd;
        else if ((reason = reason_from_open_error(fd)) == REASON_OPEN_FAILED || reason == REASON_FD_LIMIT)
            reason = fail(trial, fd);
    }
    if (reason == REASON_OK && n_open > 0)
        reason = await_running(trial, fds[0], patient);
    /* The leader goes last: without it, its siblings would start to count on their own. */
    while (n_open > 0)
        kernel_event_close(fds[--n_open]);
    return reason;
}

static struct batch with_slots_first(const struct domain *domain, const struct batch *batch)
{
    struct batch ordered = { 0 };

    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < batch->n; i++) {
            if ((domain->counters[batch->items[i]].event.role == EVENT_SLOTS) == (pass == 0))
                ordered.items[ordered.n++] = batch->items[i];
        }
    }
    return ordered;
}

enum reason trial_run(struct trial *trial, const struct batch *batch)
{
    struct batch ordered = with_slots_first(trial->domain, batch);

    if (trial->cpu == TRIAL_BY_TABLE)
        return run_by_table(trial, &ordered);
    if (trial->failure)
        return REASON_OPEN_FAILED;

    enum reason reason = run_on_kernel(trial, &ordered, !trial->impatient);
    if (reason != REASON_NOT_SCHEDULED)
        return reason;
    if (trial->witness.n == 0 || ordered.n < trial->witness.n)
        trial->witness = ordered;
    if (!trial->impatient) {
        /* If one event fewer runs at once, nobody is taking turns with us, and waiting gains nothing. */
        ordered.n--;
        trial->impatient =
            trial->waited_ns >= TOTAL_PATIENCE_NS || run_on_kernel(trial, &ordered, false) == REASON_OK;
    }
    return reason;
}
