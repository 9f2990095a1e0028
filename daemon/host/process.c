#include "pmustatd/host/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

#include "pmustatd/base/cleanup.h"
#include "pmustatd/base/units.h"

#define NO_CLOCK CLOCK_REALTIME /* which is no process's */
#define LISTING_INTERVAL_NS (10 * NS_PER_SEC)

enum { STAT_FIELD_NAME = 2, STAT_FIELD_START_TIME = 22, STAT_SIZE = 1024 };

static uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = { 0 };

    (void)clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SEC + (uint64_t)now.tv_nsec;
}

static bool read_text(int fd, char *text, size_t size)
{
    ssize_t length = fd < 0 ? -1 : pread(fd, text, size - 1, 0);

    if (length > 0)
        text[length] = '\0';
    return length > 0;
}

/* The name may hold spaces and brackets, so fields are counted from its end, which this returns. */
static const char *read_stat(int fd, char text[static STAT_SIZE])
{
    return read_text(fd, text, STAT_SIZE) ? strrchr(text, ')') : NULL;
}

static double read_start_time(int stat_fd)
{
    char text[STAT_SIZE];
    const char *field = read_stat(stat_fd, text);

    for (int i = STAT_FIELD_NAME; field && i < STAT_FIELD_START_TIME; i++)
        field = strchr(field + 1, ' ');
    if (!field)
        return NAN;

    double boot_time = ns_to_seconds(clock_ns(CLOCK_REALTIME)) - ns_to_seconds(clock_ns(CLOCK_BOOTTIME));
    return round(100 * (boot_time + strtod(field, NULL) / (double)sysconf(_SC_CLK_TCK))) / 100;
}

static double list_fds(int directory)
{
    _Alignas(struct dirent64) char entries[8192];
    double n_fds = 0;
    ssize_t length = 0;

    if (lseek(directory, 0, SEEK_SET) < 0)
        return NAN;
    while ((length = getdents64(directory, entries, sizeof(entries))) > 0) {
        for (ssize_t offset = 0; offset < length;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + offset);
            n_fds += entry->d_name[0] != '.';
            offset += entry->d_reclen;
        }
    }
    return length < 0 ? NAN : n_fds;
}

static double count_fds(struct process_meter *meter)
{
    struct stat status;

    if (meter->fd_directory < 0 || fstat(meter->fd_directory, &status) < 0)
        return NAN;
    if (status.st_size > 0) /* proc_fd_getattr() */
        return (double)status.st_size;

    const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (now_ns >= meter->next_listing_ns) {
        meter->listed_fds = list_fds(meter->fd_directory);
        meter->next_listing_ns = now_ns + LISTING_INTERVAL_NS;
    }
    return meter->listed_fds;
}

static int open_entry(pid_t pid, const char *name)
{
    char path[64];

    if (pid == getpid())
        (void)snprintf(path, sizeof(path), "/proc/self/%s", name);
    else
        (void)snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

void process_meter_open(struct process_meter *meter, pid_t pid)
{
    *meter = (struct process_meter){
        .stat_fd = open_entry(pid, "stat"),
        .statm_fd = open_entry(pid, "statm"),
        .fd_directory = open_entry(pid, "fd"),
        .cpu_clock = NO_CLOCK,
    };
    meter->start_time_seconds = read_start_time(meter->stat_fd);
    (void)clock_getcpuclockid(pid, &meter->cpu_clock);
}

void process_meter_close(struct process_meter *meter)
{
    closep(&meter->stat_fd);
    closep(&meter->statm_fd);
    closep(&meter->fd_directory);
    meter->stat_fd = meter->statm_fd = meter->fd_directory = -1;
}

double process_meter_cpu_seconds(const struct process_meter *meter)
{
    const uint64_t ns = meter->cpu_clock == NO_CLOCK ? 0 : clock_ns(meter->cpu_clock);

    return ns > 0 ? ns_to_seconds(ns) : NAN;
}

bool process_meter_is_at_work(const struct process_meter *meter)
{
    char text[STAT_SIZE];
    const char *name_end = read_stat(meter->stat_fd, text);

    return name_end && (strncmp(name_end, ") R", 3) == 0 || strncmp(name_end, ") D", 3) == 0);
}

struct process_usage process_meter_read(struct process_meter *meter)
{
    struct rlimit limit;
    char statm[256];
    struct process_usage usage = {
        .cpu_seconds = process_meter_cpu_seconds(meter),
        .start_time_seconds = meter->start_time_seconds,
        .resident_bytes = NAN,
        .virtual_bytes = NAN,
        .shared_bytes = NAN,
        .open_fds = count_fds(meter),
        .max_fds = getrlimit(RLIMIT_NOFILE, &limit) == 0 ? (double)limit.rlim_cur : NAN,
    };

    if (read_text(meter->statm_fd, statm, sizeof(statm))) {
        const double page_bytes = getpagesize();
        char *rest = NULL;
        usage.virtual_bytes = page_bytes * (double)strtoull(statm, &rest, 10);
        usage.resident_bytes = page_bytes * (double)strtoull(rest, &rest, 10);
        usage.shared_bytes = page_bytes * (double)strtoull(rest, NULL, 10);
    }
    return usage;
}
