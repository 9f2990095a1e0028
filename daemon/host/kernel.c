#include "pmustatd/host/kernel.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#include "pmustatd/base/cleanup.h"
#include "pmustatd/base/units.h"

int kernel_event_open(const struct event_attr *attr, int cpu, int leader_fd)
{
    struct perf_event_attr perf = {
        .size = sizeof(perf),
        .type = attr->type,
        .config = attr->config[0],
        .config1 = attr->config[1],
        .config2 = attr->config[2],
        .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        /* Siblings follow their leader (__perf_effective_state), so one ioctl switches the group. */
        .disabled = leader_fd < 0,
        .exclude_user = !!(attr->exclude & EXCLUDE_USER),
        .exclude_kernel = !!(attr->exclude & EXCLUDE_KERNEL),
        .exclude_hv = !!(attr->exclude & EXCLUDE_HV),
        .exclude_host = !!(attr->exclude & EXCLUDE_HOST),
        .exclude_guest = !!(attr->exclude & EXCLUDE_GUEST),
    };

    long fd = syscall(SYS_perf_event_open, &perf, -1, cpu, leader_fd, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : (int)fd;
}

void kernel_event_close(int fd)
{
    (void)close(fd);
}

int kernel_group_enable(int leader_fd)
{
    return ioctl(leader_fd, PERF_EVENT_IOC_ENABLE, 0) < 0 ? -errno : 0;
}

int kernel_group_disable(int leader_fd)
{
    return ioctl(leader_fd, PERF_EVENT_IOC_DISABLE, 0) < 0 ? -errno : 0;
}

void kernel_event_disable(int fd)
{
    (void)kernel_group_disable(fd);
}

int kernel_group_read(int leader_fd, struct group_reading *ret)
{
    ssize_t length = read(leader_fd, ret, sizeof(*ret));

    if (length < 0)
        return -errno;
    /* An event in the kernel's error state reads as the end of a file. */
    return (size_t)length > offsetof(struct group_reading, values) ? 0 : -ENODATA;
}

static uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = { 0 };

    (void)clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SEC + (uint64_t)now.tv_nsec;
}

uint64_t kernel_now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

uint64_t kernel_slept_ns(void)
{
    /* In this order, being preempted between the two can only understate the result. */
    uint64_t boot_ns = clock_ns(CLOCK_BOOTTIME);
    uint64_t awake_ns = clock_ns(CLOCK_MONOTONIC);

    return boot_ns > awake_ns ? boot_ns - awake_ns : 0;
}

void kernel_sleep_ns(uint64_t ns)
{
    (void)nanosleep(&(struct timespec){ (time_t)(ns / NS_PER_SEC), (long)(ns % NS_PER_SEC) }, NULL);
}

uint64_t kernel_random_seed(void)
{
    uint64_t seed = 0;

    /* Early in boot there may be no entropy yet. The clock is random enough for slice lengths. */
    return getrandom(&seed, sizeof(seed), GRND_NONBLOCK) == sizeof(seed) ? seed : clock_ns(CLOCK_REALTIME);
}

uint64_t kernel_raise_fd_limit(void)
{
    struct rlimit limit = { 0 };

    (void)getrlimit(RLIMIT_NOFILE, &limit);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }) < 0)
        return limit.rlim_cur;
    return limit.rlim_max;
}

static int read_open_text(int fd, char *text, size_t size)
{
    /* One call is enough: sysfs gives a whole file, and procfs at least its first record. */
    ssize_t length = pread(fd, text, size - 1, 0);
    if (length < 0)
        return -errno;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    text[length] = '\0';
    return 0;
}

int kernel_read_text(const char *path, char *text, size_t size)
{
    CLEANUP(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);

    return fd < 0 ? -errno : read_open_text(fd, text, size);
}

int kernel_read_online_cpus(char *text, size_t size)
{
    static int fd = -1;

    if (fd < 0)
        fd = open("/sys/devices/system/cpu/online", O_RDONLY | O_CLOEXEC);
    return fd < 0 ? -errno : read_open_text(fd, text, size);
}

int kernel_list_directory(const char *path, int (*visit)(const char *name, void *context), void *context)
{
    struct dirent **entries = NULL;
    int n = scandir(path, &entries, NULL, alphasort), r = 0;

    if (n < 0)
        return -errno;
    for (int i = 0; i < n; i++) {
        const char *name = entries[i]->d_name;
        if (r >= 0 && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            r = visit(name, context);
        free(entries[i]);
    }
    free(entries);
    return r < 0 ? r : 0;
}
