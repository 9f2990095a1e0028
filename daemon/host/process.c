#include "pmustatd/host/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

#include "pmustatd/base/cleanup.h"
#include "pmustatd/base/units.h"

#define LISTING_INTERVAL_NS (10 * NS_PER_SEC)

enum { STAT_FIELD_NAME = 2, STAT_FIELD_START_TIME = 22 };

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

static double read_start_time(void)
{
    CLEANUP(closep) int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    char text[1024];

    /* The name may hold spaces and brackets, so count from its end. */
    const char *field = read_text(fd, text, sizeof(text)) ? strrchr(text, ')') : NULL;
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

void process_meter_open(struct process_meter *meter)
{
    *meter = (struct process_meter){
        .statm_fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC),
        .fd_directory = open("/proc/self/fd", O_RDONLY | O_CLOEXEC | O_DIRECTORY),
        .start_time_seconds = read_start_time(),
    };
}

void process_meter_close(struct process_meter *meter)
{
    closep(&meter->statm_fd);
    closep(&meter->fd_directory);
    meter->statm_fd = meter->fd_directory = -1;
}

struct process_usage process_meter_read(struct process_meter *meter)
{
    struct rlimit limit;
    char statm[256];
    struct process_usage usage = {
        .cpu_seconds = ns_to_seconds(clock_ns(CLOCK_PROCESS_CPUTIME_ID)),
        .start_time_seconds = meter->start_time_seconds,
        .resident_bytes = NAN,
        .virtual_bytes = NAN,
        .open_fds = count_fds(meter),
        .max_fds = getrlimit(RLIMIT_NOFILE, &limit) == 0 ? (double)limit.rlim_cur : NAN,
    };

    if (read_text(meter->statm_fd, statm, sizeof(statm))) {
        const double page_bytes = getpagesize();
        char *rest = NULL;
        usage.virtual_bytes = page_bytes * (double)strtoull(statm, &rest, 10);
        usage.resident_bytes = page_bytes * (double)strtoull(rest, NULL, 10);
    }
    return usage;
}
