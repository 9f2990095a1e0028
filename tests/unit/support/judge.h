/* judge.h: compares what a monitor serves with the simulation's truth. */
#pragma once
#include <math.h>

#include "unit/support/drive.h"
#include "unit/support/suite.h"

#define SECONDS(n) ((uint64_t)((n)*1e9))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared */
#define START_MONITOR(name, yaml) CLEANUP(monitor_freep) struct monitor *name = drive_start(yaml)

#define assert_near(measured, expected, tolerance)                                                           \
    do {                                                                                                     \
        const double measured_ = (measured), expected_ = (expected);                                         \
        ck_assert_msg(fabs(measured_ - expected_) <= (tolerance)*fabs(expected_), "%s is %g, not %g",        \
                      #measured, measured_, expected_);                                                      \
    } while (0)

/* Lets `ns` pass. Returns the increase of the query's counters over that of the truth. */
double measured_over_true(struct monitor *monitor, const char *query, int cpu, enum sim_quantity quantity,
                          uint64_t ns);

/* Remembers every counter that it has seen. A zeroed struct has seen none. */
struct history {
    struct arena arena;
    void *by_name;
    uint64_t n_checks;
};

void history_release(struct history *history);
/* Takes a snapshot, and fails if a value is not finite, a series is there twice, or a counter is lower than
 * it has ever been. */
void history_check(struct history *history, struct monitor *monitor);
