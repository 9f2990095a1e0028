#include "cgroup_limits.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "pmustatd/host/kernel_cgroup_tree.h"

enum { TEXT_SIZE = 4096 };

/* The file has "max PERIOD" or "QUOTA PERIOD". */
static double quota_in_cpus(int root_fd, const char *path)
{
    char text[64], *rest = NULL;

    if (kernel_cgroup_read(root_fd, path, "cpu.max", text, sizeof(text)) < 0)
        return INFINITY;
    const double quota = strtod(text, &rest), period = strtod(rest, NULL);
    return quota > 0 && period > 0 ? quota / period : (double)INFINITY;
}

static bool read_effective_cpus(int root_fd, const char *path, struct cpulist *ret)
{
    char text[TEXT_SIZE];

    return kernel_cgroup_read(root_fd, path, "cpuset.cpus.effective", text, sizeof(text)) == 0 &&
           cpulist_parse(text, ret) >= 0;
}

/* Without a cpuset of its own it has its parent's effective CPUs, which nobody allocated to it. */
static double size_of_cpuset(int root_fd, const char *path)
{
    char text[TEXT_SIZE];
    struct cpulist cpus;

    if (kernel_cgroup_read(root_fd, path, "cpuset.cpus", text, sizeof(text)) < 0 || *text <= ' ' ||
        !read_effective_cpus(root_fd, path, &cpus))
        return INFINITY;
    return (double)cpulist_size(&cpus);
}

static void compare_cpus(struct cgroup_limits *limits, int root_fd, const char *path,
                         const struct cpulist *left_out)
{
    struct cpulist cpus;

    limits->may_run_unseen = cpulist_size(left_out) > 0;
    limits->runs_unseen = false;
    if (!limits->may_run_unseen || !read_effective_cpus(root_fd, path, &cpus))
        return;
    const size_t n_cpus = cpulist_size(&cpus);
    cpulist_intersect(&cpus, left_out);
    limits->may_run_unseen = cpulist_size(&cpus) > 0;
    limits->runs_unseen = limits->may_run_unseen && cpulist_size(&cpus) == n_cpus;
}

void cgroup_limits_read_allocation(struct cgroup_limits *limits, int root_fd, const char *path,
                                   const struct cpulist *left_out)
{
    const double quota = quota_in_cpus(root_fd, path), cpus = fmin(quota, size_of_cpuset(root_fd, path));

    if (isinf(cpus) && (limits->allocated_cpus > 0 || limits->runs_unseen) &&
        kernel_cgroup_owner(root_fd, path, &(uid_t){ 0 }) < 0)
        return;
    limits->has_quota = isfinite(quota);
    compare_cpus(limits, root_fd, path, left_out);
    /* What it did on a CPU that is left out would pass for waste. */
    limits->allocated_cpus = isfinite(cpus) && !limits->may_run_unseen ? cpus : 0;
}

struct throttled_sum {
    int root_fd;
    const char *path;
    uint64_t usec;
};

static bool add_throttled_time(struct throttled_sum *sum, const char *file)
{
    static const char key[] = "\nthrottled_usec ";
    char text[TEXT_SIZE];
    const char *found =
        kernel_cgroup_read(sum->root_fd, sum->path, file, text, sizeof(text)) == 0 ? strstr(text, key) : NULL;

    if (found)
        sum->usec += strtoull(found + strlen(key), NULL, 10);
    return found;
}

static void add_child(const char *name, uint64_t id, void *sum)
{
    char file[PATH_MAX];

    (void)id;
    (void)snprintf(file, sizeof(file), "%s/cpu.stat", name);
    (void)add_throttled_time(sum, file);
}

static uint64_t increase(uint64_t *last, uint64_t now)
{
    const uint64_t before = *last;

    *last = now;
    return now > before ? now - before : 0;
}

/* A pod's limit is the sum of its containers', so either may stop a container, or both at once. */
void cgroup_limits_read_throttling(struct cgroup_limits *limits, int root_fd, const char *path,
                                   bool with_children)
{
    struct throttled_sum own = { root_fd, path, 0 }, children = own;

    if (!add_throttled_time(&own, "cpu.stat") ||
        (with_children && kernel_cgroup_list(root_fd, path, add_child, &children) < 0))
        return;
    const uint64_t own_usec = increase(&limits->own_usec, own.usec),
                   children_usec = increase(&limits->children_usec, children.usec);
    limits->throttled_usec += MAX(own_usec, children_usec);
    limits->has_throttled_time = true;
}
