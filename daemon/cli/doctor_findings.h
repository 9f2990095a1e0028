/* doctor_findings.h: what the parts of `pmustatd doctor` share, and how each prints its findings. */
#pragma once
#include "pmustatd/event/event.h"

enum verdict {
    VERDICT_OK,
    VERDICT_NOTE,    /* worth knowing, but nothing is broken */
    VERDICT_PROBLEM, /* makes the exit status 1 */
};

struct doctor {
    const struct resolver *resolver;
    struct cpulist cpus; /* those that the config counts on, and so the only ones to try events on */
    bool may_count;      /* set by doctor_check_permission() */
    bool fatal_to_try;   /* likewise: a seccomp filter would kill us for opening an event */
    bool yields;         /* set by doctor_check_neighbours() */
    bool is_lenient;     /* a problem is only a note */
    size_t n_problems;
};

void doctor_report(struct doctor *doctor, enum verdict verdict, const char *topic, const char *format, ...)
    PRINTF_LIKE(4);
/* The smallest fix for the finding just reported. */
void doctor_fix(const char *format, ...) PRINTF_LIKE(1);
