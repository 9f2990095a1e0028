#include "notifier.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <systemd/sd-daemon.h>

#include "pmustatd/base/units.h"
#include "pmustatd/host/kernel.h"

struct notifier notifier_from_environment(void)
{
    struct notifier notifier = { .enabled = getenv("NOTIFY_SOCKET") != NULL };
    uint64_t watchdog_usec = 0;

    if (sd_watchdog_enabled(0, &watchdog_usec) > 0)
        notifier.watchdog_ns = watchdog_usec * NS_PER_USEC;
    return notifier;
}

void notifier_ready(void)
{
    (void)sd_notify(0, "READY=1");
}

void notifier_reloading(void)
{
    (void)sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%" PRIu64, kernel_now_ns() / NS_PER_USEC);
}

void notifier_stopping(void)
{
    (void)sd_notify(0, "STOPPING=1");
}

void notifier_feed_watchdog(struct notifier *notifier, uint64_t now_ns)
{
    if (notifier->watchdog_ns == 0 || now_ns < notifier->feed_due_ns)
        return;
    if (sd_notify(0, "WATCHDOG=1") >= 0)
        notifier->feed_due_ns = now_ns + notifier->watchdog_ns / 4;
}

static void describe_metrics(const struct snapshot *snapshot, struct buffer *out)
{
    size_t n_served = 0, n_absent = 0;

    for (size_t i = 0; i < snapshot->n_metrics; i++) {
        if (snapshot->metrics[i].reason == REASON_OK)
            buffer_printf(out, "%s%s", n_served++ ? ", " : "Serving ", snapshot->metrics[i].name);
    }
    if (n_served == 0)
        buffer_add(out, snapshot->n_metrics ? "Serving no metric" : "Serving events");
    buffer_printf(out, " for %zu CPU%s", snapshot->n_cpus, snapshot->n_cpus == 1 ? "" : "s");
    for (size_t i = 0; i < snapshot->n_metrics; i++) {
        const struct metric_status *metric = &snapshot->metrics[i];

        if (metric->reason != REASON_OK)
            buffer_printf(out, "%s%s (%s)", n_absent++ ? ", " : "; absent: ", metric->name,
                          reason_name(metric->reason));
    }
}

void notifier_show_status(struct notifier *notifier, const struct snapshot *snapshot, bool reload_failed)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };

    if (!notifier->enabled)
        return;
    if (reload_failed)
        buffer_add(&text, "The last reload failed. ");
    if (snapshot->paused)
        buffer_add(&text, "Paused");
    else
        describe_metrics(snapshot, &text);

    if (text.failed || strncmp(notifier->status, buffer_text(&text), sizeof(notifier->status) - 1) == 0)
        return;
    (void)snprintf(notifier->status, sizeof(notifier->status), "%s", buffer_text(&text));
    (void)sd_notifyf(0, "STATUS=%s", notifier->status);
}
