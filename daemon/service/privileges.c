#include "pmustatd/service/privileges.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>

#include "pmustatd/base/log.h"
#include "pmustatd/host/kernel.h"
#include "pmustatd/host/topology.h"

struct capabilities {
    struct __user_cap_data_struct words[_LINUX_CAPABILITY_U32S_3];
};

static struct capabilities get_capabilities(void)
{
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct capabilities capabilities = { 0 };

    (void)syscall(SYS_capget, &header, capabilities.words);
    return capabilities;
}

static int set_capabilities(const struct capabilities *capabilities)
{
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };

    return syscall(SYS_capset, &header, capabilities->words) < 0 ? -errno : 0;
}

bool privileges_have(unsigned capability)
{
    return get_capabilities().words[capability / 32].effective >> (capability % 32) & 1;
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
    const struct capabilities before = get_capabilities();
    struct capabilities after = before;
    struct __user_cap_data_struct *word = &after.words[CAP_TO_INDEX(CAP_SYS_ADMIN)];
    const uint32_t others = ~(uint32_t)CAP_TO_MASK(CAP_SYS_ADMIN);

    /* What a paranoid level demands depends on the distribution's patches, so try instead of reading it.
     * The capability stays permitted during the trial, which lets us take it back. */
    word->effective &= others;
    int r = set_capabilities(&after);
    if (r == 0 && privileges_try_counting(cpulist_next(&cpus, -1)) == -EACCES) {
        (void)set_capabilities(&before);
        log_info("keeping CAP_SYS_ADMIN, since CAP_PERFMON alone may not count here; see pmustatd doctor");
        return;
    }

    word->permitted &= others; /* which clears it from the ambient set too */
    word->inheritable &= others;
    if (r == 0)
        r = set_capabilities(&after);
    if (r < 0)
        log_warn("cannot drop CAP_SYS_ADMIN: %s", strerror(-r));
    else
        log_info("dropped CAP_SYS_ADMIN, since CAP_PERFMON is enough");
}
