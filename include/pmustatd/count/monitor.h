/* monitor.h: counting, as the rest of the daemon sees it. It has no loop and no timer of its own: call
 * monitor_tick() when it asks for it. Only monitor_wait() ever sleeps. It logs changes of state. */
#pragma once
#include "pmustatd/count/snapshot.h"

struct monitor;

/* Resolves the config's events on this host, and starts to open them. They are `starting` until some ticks
 * later. It fails for a bad config, before anything is opened, and for lack of memory. A host that cannot
 * count is no failure: the snapshot gives the reasons. Takes over `config`, even on failure. The caller owns
 * *ret. */
int monitor_new(struct config *config, struct monitor **ret, struct error *err);
void monitor_free(struct monitor *monitor);
DEFINE_CLEANUP(struct monitor *, monitor_free);

/* Changes to `config`, which it takes over even on failure. What stays configured counts on.
 * After a failure nothing has changed. A paused monitor stays paused. */
int monitor_reload(struct monitor *monitor, struct config *config, struct error *err);
const struct config *monitor_config(const struct monitor *monitor);

/* When monitor_tick() is next due, on the clock of kernel_now_ns(). At most about a second away, even when
 * paused. Reloading, pausing and resuming change it. */
uint64_t monitor_deadline_ns(const struct monitor *monitor);
/* Reads, rotates, and looks after the CPUs and the groups' health. */
void monitor_tick(struct monitor *monitor);

/* An fd that becomes readable when a job starts to count its own events, or -1. Only a reload changes it, and
 * only from -1. Then call monitor_take_news(), which brings the deadline forward. */
int monitor_news_fd(const struct monitor *monitor);
void monitor_take_news(struct monitor *monitor);

/* When monitor_pause() returns, every counter is closed. Both calls may be repeated. */
void monitor_pause(struct monitor *monitor);
void monitor_resume(struct monitor *monitor);
/* Likewise for these CPUs alone, in place of those of the last call. Sockets' counters stay. */
void monitor_pause_cpus(struct monitor *monitor, const struct cpulist *cpus);

/* Whether every metric has either a value or a reason other than `starting`. */
bool monitor_ready(const struct monitor *monitor);

/* For a caller that has no loop yet: ticks until the monitor is ready, or for `max_ns`. */
void monitor_wait(struct monitor *monitor, uint64_t max_ns);

/* Reads the counters and makes a new snapshot, unless the last one is less than a slice old.
 * Valid until the next call of a function that changes the monitor. NULL if memory runs out. */
const struct snapshot *monitor_snapshot(struct monitor *monitor);
/* Has the next call read the counters, however young the last snapshot is. */
void monitor_drop_snapshot(struct monitor *monitor);

/* One open event as the kernel last gave it: since it was opened, and with nothing estimated. */
struct raw_count {
    const char *event; /* valid as long as a snapshot */
    uint64_t config, value, enabled_ns, running_ns;
};

/* Those of one CPU. Returns how many it has written. */
size_t monitor_raw_counts(const struct monitor *monitor, int cpu, struct raw_count *ret, size_t capacity);
