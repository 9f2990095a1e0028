/* The hooks in a build without BPF. None can be opened, so nothing calls the other functions. */
#include "pmustatd/host/kernel_profilers.h"

#define UNUSED __attribute__((unused))

int kernel_profilers_open(UNUSED struct profilers **ret, struct error *err)
{
    return error_set(err, -ENOSYS, "this pmustatd was built without BPF");
}

void kernel_profilers_close(UNUSED struct profilers *profilers)
{
}

int kernel_profilers_watch(UNUSED struct profilers *profilers, UNUSED const struct machine *machine,
                           UNUSED const struct cpulist *cpus, UNUSED bool cpu_events)
{
    return -ENOSYS;
}

int kernel_profilers_follow(UNUSED struct profilers *profilers)
{
    return -ENOSYS;
}

int kernel_profilers_fd(UNUSED const struct profilers *profilers)
{
    return -1;
}

bool kernel_profilers_take_news(UNUSED struct profilers *profilers)
{
    return false;
}

int kernel_profilers_list(UNUSED struct profilers *profilers,
                          UNUSED void (*visit)(const struct counter_user *user, const struct cpulist *cpus,
                                               void *context),
                          UNUSED void *context)
{
    return -ENOSYS;
}
