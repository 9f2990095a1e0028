#include "pmustatd/plan/reason.h"

#include <errno.h>

static const struct {
    const char *name, *meaning, *fix;
} reasons[] = {
    [REASON_OK] = { "ok", "It is measured.", "Nothing to do." },
    [REASON_STARTING] = { "starting", "Its first measurement is under way.", "Wait a second." },
    [REASON_UNDEFINED] = { "undefined",
                           "Its formula divides by 0 or exceeds 1e100 somewhere, and has no value there.",
                           "To get 0 instead where both counts are 0, write it with fraction()." },
    [REASON_YIELDED] = { "yielded", "A job that counts its own events has been given the counters.",
                         "Counting returns when it is done. 'pmustatd doctor' names it." },
    [REASON_NOT_SCHEDULED] = { "not_scheduled", "Another program holds the counters that it needs.",
                               "Stop that program, or wait for it: counting returns by itself." },
    [REASON_IMPLAUSIBLE] = { "implausible", "The PMU gave counts that cannot be true.",
                             "In a virtual machine, have the hypervisor pass the PMU through." },
    [REASON_UNSUPPORTED_EVENT] = { "unsupported_event", "This CPU or kernel lacks an event that it needs.",
                                   "Choose another from 'pmustatd list', or limit it with 'match:'." },
    [REASON_UNSUPPORTED_CPU] = { "unsupported_cpu", "This CPU cannot measure it, or we do not know how.",
                                 "For FLOPS and top-down, the example configs have the nearest thing." },
    [REASON_RESERVED] = { "reserved", "Too few counters are left beside those that are reserved.",
                          "Lower 'reserve:' in the config." },
    [REASON_NO_CPUS] = { "no_cpus", "No CPU that could count it is both chosen and online.",
                         "Check 'cpus:' in the config." },
    [REASON_OPEN_FAILED] = { "open_failed", "The kernel would not open or read one of its events.",
                             "The log has the kernel's answer. It is tried again by itself." },
    [REASON_FD_LIMIT] = { "fd_limit", "The limit on open files is too low.",
                          "Raise LimitNOFILE= or 'ulimit -n' to the number in the log, and restart." },
    [REASON_NOT_PERMITTED] = { "not_permitted", "The daemon is not allowed to count it.",
                               "'pmustatd doctor' names the missing permission. Grant it, and restart." },
    [REASON_NO_PMU] = { "no_pmu", "The kernel shows no PMU that could count it.",
                        "For the cores of a virtual machine, turn on the virtual PMU." },
    [REASON_NO_BPF] = { "no_bpf", "This build has no BPF, or the kernel refuses its program.",
                        "Build with libbpf and clang, and use Linux 5.11 or later." },
    [REASON_NO_BTF] = { "no_btf", "The kernel does not describe its types, which BPF needs.",
                        "Use a kernel that was built with CONFIG_DEBUG_INFO_BTF." },
    [REASON_CGROUP_V1] = { "cgroup_v1", "No cgroup v2 tree is mounted.",
                           "Boot with systemd.unified_cgroup_hierarchy=1." },
    [REASON_PAUSED] = { "paused", "The counters are lent to another program.",
                        "Counting returns when every 'pmustatd pause' has ended." },
};

const char *reason_name(enum reason reason)
{
    return reasons[reason].name;
}

const char *reason_meaning(enum reason reason)
{
    return reasons[reason].meaning;
}

const char *reason_fix(enum reason reason)
{
    return reasons[reason].fix;
}

/* These are all that perf_event_open() and the PMUs' event_init() give in Linux 6.12, for a CPU's event. */
enum reason reason_from_open_error(int error)
{
    enum { KERNELS_ENOTSUPP = 524 }; /* not meant to leave the kernel, but some drivers let it */

    switch (-error) {
    case EACCES:
    case EPERM:
    case ENOSYS: /* what some seccomp filters answer */
        return REASON_NOT_PERMITTED;
    case ENOENT:
    case EINVAL:
    case EOPNOTSUPP:
    case KERNELS_ENOTSUPP:
    case E2BIG:
    case ENXIO:   /* x86_pmu_extra_regs(): it needs a register that the hypervisor does not pass on */
    case ENODATA: /* intel_pmu_hw_config(): it needs another event to lead it */
    case ENOSPC:  /* no breakpoint register is left, or some uncore drivers' word for a full group */
    case EOVERFLOW:
    case ERANGE:
        return REASON_UNSUPPORTED_EVENT;
    case EMFILE:
    case ENFILE:
        return REASON_FD_LIMIT;
    default: /* EBUSY, ENODEV, EAGAIN, ENOMEM, EINTR: of the moment, and of the event or of the whole CPU */
        return REASON_OPEN_FAILED;
    }
}

enum reason reason_from_resolve_error(int error)
{
    if (error == -ENODEV)
        return REASON_NO_PMU;
    return error == -EACCES ? REASON_NOT_PERMITTED : REASON_UNSUPPORTED_EVENT;
}

enum reason reason_from_bpf_error(int error)
{
    switch (-error) {
    case EMEDIUMTYPE:
        return REASON_CGROUP_V1;
    case ENODATA:
        return REASON_NO_BTF;
    case EACCES:
    case EPERM:
        return REASON_NOT_PERMITTED;
    default:
        return REASON_NO_BPF;
    }
}

bool reason_is_inherent(enum reason reason)
{
    return reason == REASON_UNSUPPORTED_EVENT || reason == REASON_UNSUPPORTED_CPU ||
           reason == REASON_RESERVED || reason == REASON_NO_CPUS || reason == REASON_NO_PMU;
}

bool reason_may_pass(enum reason reason)
{
    return reason == REASON_OPEN_FAILED || reason == REASON_FD_LIMIT;
}
