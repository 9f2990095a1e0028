/* kernel.h: the one seam between pmustatd and the kernel's counters, clock, sysfs and procfs.
 * daemon/host/kernel.c is the real side. Unit tests link tests/sim/ in its place.
 * Nothing here allocates, except kernel_list_directory(). Failures are negative errnos. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    EXCLUDE_USER = 1 << 0,
    EXCLUDE_KERNEL = 1 << 1,
    EXCLUDE_HV = 1 << 2,
    EXCLUDE_HOST = 1 << 3,
    EXCLUDE_GUEST = 1 << 4,
};

/* The part of perf_event_attr that says what is counted. */
struct event_attr {
    uint32_t type;
    uint32_t exclude;   /* EXCLUDE_* */
    uint64_t config[3]; /* config, config1, config2 */
};

enum { GROUP_MAX_EVENTS = 128 };

/* What read() gives for a group. All is cumulative, and both times stop while the leader is disabled. */
struct group_reading {
    uint64_t n_events; /* falls to 1 when the CPU goes offline, which dissolves the group for good */
    uint64_t enabled_ns, running_ns;
    uint64_t values[GROUP_MAX_EVENTS]; /* leader first */
};

/* Counts everything on `cpu`. With a `leader_fd` of -1 it starts a group, disabled. Returns the fd. */
int kernel_event_open(const struct event_attr *attr, int cpu, int leader_fd);
void kernel_event_close(int fd);
/* Takes any event of a group off the counters for good. */
void kernel_event_disable(int fd);
int kernel_group_enable(int leader_fd);
int kernel_group_disable(int leader_fd);
int kernel_group_read(int leader_fd, struct group_reading *ret);

/* CLOCK_MONOTONIC, which stands still during a suspend. */
uint64_t kernel_now_ns(void);
/* The time spent suspended since boot, give or take the time that the call takes. */
uint64_t kernel_slept_ns(void);
void kernel_sleep_ns(uint64_t ns);
uint64_t kernel_random_seed(void);

/* Raises the soft limit on open files to the hard one, and returns it. */
uint64_t kernel_raise_fd_limit(void);

/* Reads the first `size` - 1 bytes of a sysfs or procfs file, without trailing white space. */
int kernel_read_text(const char *path, char *text, size_t size);
/* The same for the list of online CPUs. It is read every second, so its file stays open. */
int kernel_read_online_cpus(char *text, size_t size);
/* Calls `visit` for each entry but "." and "..", sorted. Stops at a negative result and returns it. */
int kernel_list_directory(const char *path, int (*visit)(const char *name, void *context), void *context);
