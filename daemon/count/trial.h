/* trial.h: finds out whether some core events can count at the same time on one CPU, and never waits.
 * An open that succeeds proves little: the kernel checks a group against an empty PMU, blind to the NMI
 * watchdog and to other users. So a trial enables the group and sees whether it runs. The CPU's own groups
 * step aside for those three calls, or for as long as the trial has to wait. */
#pragma once
#include "group_set.h"

/* A zeroed struct has tried nothing. */
struct trial {
    struct group_set *set; /* not NULL while it waits */
    int fds[BATCH_MAX_EVENTS + CONFIG_MAX_RESERVE + MAX_PINNED + 1];
    size_t n_fds, n_events;
    uint64_t id, started_ns;
    const char *last_name;
    enum reason answer; /* for `id`; REASON_STARTING while it waits */
    bool is_unclaimed;  /* the answer came after a wait, and has not been given yet */

    bool others_take_turns; /* or may: a group that does not run at once is then waited for */
    bool waits;             /* this one is */
    uint64_t waited_ns;
    bool is_refused_for_good; /* with an errno that is otherwise of the moment */
    int failure;              /* an errno that was no answer about the events */
};

/* Starts a series of trials on the CPU. */
void trial_begin(struct trial *trial, const struct group_set *set);

/* Answers as a fit_question does. After REASON_STARTING, either `failure` is set, or the trial waits: call
 * trial_poll() until that returns true, and ask again. With `at_once`, it waits for nobody. */
enum reason trial_ask(struct trial *trial, struct group_set *set, const struct batch *batch, bool at_once);
/* Whether no trial is waiting any more. */
bool trial_poll(struct trial *trial);
void trial_cancel(struct trial *trial);
