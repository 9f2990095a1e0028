/* bench_cgroup_bpf EVENT...: runs the daemon's BPF program on software events, given by their perf config
 * numbers, until its input ends. That gives it counters to read on a host without a PMU. Like the daemon it
 * collects once a second. At the end it prints a line for each tally of that run: the time, the first event's
 * count, and the path. */
#include <linux/perf_event.h>
#include <poll.h>
#include <stdio.h>

#include "pmustatd/base/log.h"
#include "pmustatd/host/kernel.h"
#include "pmustatd/host/kernel_cgroup.h"
#include "pmustatd/host/topology.h"

enum { CAPACITY = 2048, SWEEP_MS = 1000 };

/* Shaped like `ipc` and `flops`: the anchors, and then the rest as a turn. */
static int watch_cpu(struct cgroup_bpf *bpf, int cpu, char **configs, size_t n_events)
{
    struct cgroup_watch watch = { .n_tallied = n_events, .n_events = n_events };

    for (size_t i = 0; i < n_events; i++) {
        struct event_attr attr = { .type = PERF_TYPE_SOFTWARE, .config = { strtoull(configs[i], NULL, 10) } };
        int fd = kernel_event_open(&attr, cpu, i == 0 ? -1 : watch.events[0].fd);
        if (fd < 0)
            return fd;
        watch.events[i] = (struct cgroup_watch_event){ .fd = fd, .index = (uint32_t)i };
        watch.n_groups += i == 0 || i == CGROUP_N_ANCHORS;
        watch.groups[watch.n_groups - 1].n_events++;
    }
    for (size_t i = 0; kernel_cgroup_needs_clocks(bpf) && i < watch.n_groups; i++)
        watch.groups[i].clock_fd = kernel_event_open(
            &(struct event_attr){ PERF_TYPE_SOFTWARE, .config = { PERF_COUNT_SW_CPU_CLOCK } }, cpu,
            watch.events[0].fd);
    int r = kernel_group_enable(watch.events[0].fd);
    return r < 0 ? r : kernel_cgroup_watch(bpf, cpu, &watch);
}

static int run(char **configs, size_t n_events, struct error *err)
{
    struct cgroup_bpf *bpf = NULL;
    struct cpulist online;
    struct cgroup_collection all = { 0 };

    if (n_events == 0 || n_events > CGROUP_MAX_EVENTS)
        return error_set(err, -EINVAL, "give 1 to %d events", CGROUP_MAX_EVENTS);
    int root_fd = kernel_cgroup_open_root();
    if (root_fd < 0 || topology_online(&online) < 0)
        return error_set(err, -ENOENT, "cannot find cgroup v2 and the CPUs");
    int r = kernel_cgroup_bpf_open(root_fd, CAPACITY, 1, &bpf, err);
    if (r < 0)
        return r;
    CPULIST_FOREACH(cpu, &online)
        if (r >= 0)
            r = watch_cpu(bpf, cpu, configs, n_events);

    (void)puts("ready");
    for (bool last = false; r >= 0 && !last;) {
        (void)fflush(stdout);
        last = poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, SWEEP_MS) != 0;
        r = kernel_cgroup_collect(bpf, &all);
        FOREACH(record, all.records, all.n_records)
            (void)printf("%llu %llu %s\n", record->tally->ns, record->tally->events[0].count, record->path);
    }
    kernel_cgroup_bpf_close(bpf);
    return r < 0 ? error_set(err, r, "cannot count: error %d", -r) : 0;
}

int main(int argc, char **argv)
{
    struct error err;

    log_setup(LOG_LEVEL_DEBUG);
    if (run(argv + 1, (size_t)argc - 1, &err) >= 0)
        return EXIT_SUCCESS;
    log_error("%s", err.message);
    return EXIT_FAILURE;
}
