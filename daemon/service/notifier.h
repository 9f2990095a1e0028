/* notifier.h: what systemd is told. Outside a Type=notify service, nothing here makes a system call. */
#pragma once
#include "pmustatd/count/snapshot.h"

struct notifier {
    bool enabled;
    uint64_t watchdog_ns; /* 0 without a watchdog */
    uint64_t feed_due_ns;
    char status[512]; /* the last one sent */
};

struct notifier notifier_from_environment(void);

void notifier_ready(void);
/* notifier_ready() must follow, whether or not the reload succeeds. */
void notifier_reloading(void);
void notifier_stopping(void);

/* Call it for each tick that was completed. It feeds the watchdog about four times in each period. */
void notifier_feed_watchdog(struct notifier *notifier, uint64_t now_ns);

/* Sends the line that `systemctl status` shows, if it has changed. */
void notifier_show_status(struct notifier *notifier, const struct snapshot *snapshot, bool reload_failed);
