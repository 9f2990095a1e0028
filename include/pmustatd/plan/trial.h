/* trial.h: finds out whether some core events can count at the same time.
 * An open that succeeds proves little: the kernel checks a group against an empty PMU, blind to the NMI
 * watchdog and to other users. So a trial enables the group and sees whether it runs. */
#pragma once
#include "pmustatd/plan/binding.h"

enum {
    TRIAL_MAX_EVENTS = 40, /* more than any PMU has counters */
    TRIAL_BY_TABLE = -1,
};

/* Core counters of one domain. */
struct batch {
    size_t n;
    size_t items[TRIAL_MAX_EVENTS];
};

/* Set the first three fields, and zero the rest. */
struct trial {
    const struct resolver *resolver;
    const struct domain *domain;
    int cpu;              /* on which none of our groups is enabled; or TRIAL_BY_TABLE, to open nothing */
    bool impatient;       /* a group that does not run at once is taken never to run */
    uint64_t waited_ns;   /* so far */
    int failure;          /* the first errno that was no answer about the events */
    struct batch witness; /* the smallest batch that opened and did not run */
};

/* REASON_OK if they ran, REASON_NOT_SCHEDULED if they only opened, or else why they did not open. */
enum reason trial_run(struct trial *trial, const struct batch *batch);
