/* A build without BPF. The program cannot be loaded, so nothing calls the other functions. */
#include "pmustatd/host/kernel_cgroup.h"

#define UNUSED __attribute__((unused))

int kernel_cgroup_bpf_open(UNUSED int root_fd, UNUSED size_t capacity, UNUSED size_t n_tallies,
                           UNUSED struct cgroup_bpf **ret, struct error *err)
{
    return error_set(err, -ENOSYS, "this pmustatd was built without BPF");
}

void kernel_cgroup_bpf_close(UNUSED struct cgroup_bpf *bpf)
{
}

bool kernel_cgroup_needs_clocks(UNUSED const struct cgroup_bpf *bpf)
{
    return false;
}

int kernel_cgroup_watch(UNUSED struct cgroup_bpf *bpf, UNUSED int cpu,
                        UNUSED const struct cgroup_watch *watch)
{
    return -ENOSYS;
}

void kernel_cgroup_unwatch(UNUSED struct cgroup_bpf *bpf, UNUSED int cpu)
{
}

void kernel_cgroup_flush(UNUSED struct cgroup_bpf *bpf, UNUSED int cpu)
{
}

int kernel_cgroup_collect(UNUSED struct cgroup_bpf *bpf, UNUSED struct cgroup_collection *ret)
{
    return -ENOSYS;
}
