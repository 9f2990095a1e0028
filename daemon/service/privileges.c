#include "pmustatd/service/privileges.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>

#include "pmustatd/base/log.h"
#include "pmustatd/host/kernel.h"
#include "pmustatd/host/topology.h"

DEFINE_CLEANUP(cap_t, cap_free);

bool privileges_have(cap_value_t capability)
{
    CLEANUP(cap_freep) cap_t capabilities = cap_get_proc();
    cap_flag_value_t value = CAP_CLEAR;

    (void)cap_get_flag(capabilities, capability, CAP_EFFECTIVE, &value);
    return value == CAP_SET;
}

static int set_sys_admin(cap_flag_t set, cap_flag_value_t value)
{
    CLEANUP(cap_freep) cap_t capabilities = cap_get_proc();

    if (cap_set_flag(capabilities, set, 1, (cap_value_t[]){ CAP_SYS_ADMIN }, value) < 0)
        return -errno;
    return cap_set_proc(capabilities) < 0 ? -errno : 0;
}

struct cpulist privileges_trial_cpus(const struct config *config)
{
    struct cpulist cpus = { 0 }, isolated;

    (void)topology_online(&cpus);
    (void)topology_isolated(&isolated);
    if (config->cpu_choice == CPUS_LISTED)
        cpulist_intersect(&cpus, &config->cpus);
    if (config->cpu_choice == CPUS_AUTO)
        cpulist_subtract(&cpus, &isolated);
    return cpus;
}

int privileges_try_counting(int cpu)
{
    const struct event_attr attr = { .type = PERF_TYPE_SOFTWARE, .config = { PERF_COUNT_SW_PAGE_FAULTS } };
    int fd = kernel_event_open(&attr, cpu, -1);

    if (fd < 0)
        return fd;
    kernel_event_close(fd);
    return 0;
}

void privileges_drop_sys_admin(const struct config *config)
{
    if (!privileges_have(CAP_SYS_ADMIN) || !privileges_have(CAP_PERFMON))
        return;

    const struct cpulist cpus = privileges_trial_cpus(config);

    /* What a paranoid level demands depends on the distribution's patches, so try instead of reading it.
     * The capability stays permitted during the trial, which lets us take it back. */
    int r = set_sys_admin(CAP_EFFECTIVE, CAP_CLEAR);
    if (r == 0 && privileges_try_counting(cpulist_next(&cpus, -1)) == -EACCES) {
        (void)set_sys_admin(CAP_EFFECTIVE, CAP_SET);
        log_info("keeping CAP_SYS_ADMIN, since CAP_PERFMON alone may not count here; see pmustatd doctor");
        return;
    }

    if (r == 0)
        r = set_sys_admin(CAP_INHERITABLE, CAP_CLEAR); /* which clears it from the ambient set too */
    if (r == 0)
        r = set_sys_admin(CAP_PERMITTED, CAP_CLEAR);
    if (r < 0)
        log_warn("cannot drop CAP_SYS_ADMIN: %s", strerror(-r));
    else
        log_info("dropped CAP_SYS_ADMIN, since CAP_PERFMON is enough");
}
