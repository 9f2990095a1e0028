/* reason.h: why something is not measured. */
#pragma once
#include <stdbool.h>

/* Where several apply, the later one is reported. */
enum reason {
    REASON_OK,
    REASON_STARTING,
    REASON_UNDEFINED,
    REASON_YIELDED,
    REASON_NOT_SCHEDULED,
    REASON_IMPLAUSIBLE,
    REASON_UNSUPPORTED_EVENT,
    REASON_UNSUPPORTED_CPU,
    REASON_RESERVED,
    REASON_NO_CPUS,
    REASON_OPEN_FAILED,
    REASON_FD_LIMIT,
    REASON_NOT_PERMITTED,
    REASON_NO_PMU,
    REASON_NO_BPF,
    REASON_NO_BTF,
    REASON_CGROUP_V1,
    REASON_PAUSED,
};

/* The value of the `reason` label. */
const char *reason_name(enum reason reason);
/* One sentence each, for people. */
const char *reason_meaning(enum reason reason);
const char *reason_fix(enum reason reason);

/* What a negative errno from kernel_event_open() says about the event. */
enum reason reason_from_open_error(int error);
/* Likewise for one from event_resolve(), other than -EINVAL and -ENOMEM. */
enum reason reason_from_resolve_error(int error);
/* Likewise for one from kernel_cgroup_open_root() or kernel_cgroup_bpf_open(). */
enum reason reason_from_bpf_error(int error);

/* Whether it lies in the machine and the config, and so is no fault. */
bool reason_is_inherent(enum reason reason);
/* Whether a failed open says nothing about the event, and is worth trying again. */
bool reason_may_pass(enum reason reason);

static inline enum reason reason_worst(enum reason a, enum reason b)
{
    return a > b ? a : b;
}
