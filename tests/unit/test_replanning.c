/* Each CPU ends up with the plan that its own free counters allow, whichever CPU planned first. */
#include "unit/support/judge.h"

static double flops_coverage(struct monitor *monitor, int cpu)
{
    const double before = drive_value(monitor, "pmu_group_running_seconds_total group=flops cpu=%d", cpu);

    drive_for(monitor, SECONDS(30));
    return (drive_value(monitor, "pmu_group_running_seconds_total group=flops cpu=%d", cpu) - before) / 30;
}

/* Something stays blocked on every CPU: slots, or the events that only the first general counters take. */
static const struct {
    const char *config;
    unsigned n_everywhere, n_on_first;
    bool fixed;
} thefts[] = {
    { "", 0, 5, true },
    { "", 2, 5, true },
    { "{presets: [ipc, flops], groups: [{name: g, events: [MEM_LOAD_RETIRED.L1_MISS]}]}", 4, 7, false },
};

START_TEST(an_event_that_stays_blocked_hides_no_free_counter)
{
    double alone = 0;

    for (int differs = 0; differs < 2; differs++) {
        sim_boot(&(struct sim_host){ .n_cpus = 2 });
        sim_pin_counters(0, differs ? thefts[_i].n_on_first : thefts[_i].n_everywhere, thefts[_i].fixed);
        sim_pin_counters(1, thefts[_i].n_everywhere, thefts[_i].fixed);
        START_MONITOR(monitor, thefts[_i].config);
        drive_for(monitor, SECONDS(30));
        if (!differs) {
            alone = flops_coverage(monitor, 1);
            continue;
        }
        assert_near(flops_coverage(monitor, 1), alone, 0.1);
        ck_assert_double_lt(flops_coverage(monitor, 0), 0.7 * alone);
        sim_pin_counters(0, thefts[_i].n_everywhere, thefts[_i].fixed);
        drive_for(monitor, SECONDS(60));
        assert_near(flops_coverage(monitor, 0), alone, 0.1);
    }
}
END_TEST

START_TEST(after_a_reload_one_cpus_trials_do_not_decide_for_long)
{
    sim_boot(&(struct sim_host){ .n_cpus = 8 });
    sim_pin_counters(0, 8, false);
    START_MONITOR(monitor, "presets: [ipc]");
    drive_for(monitor, SECONDS(140));
    drive_reload(monitor, "presets: [ipc, flops]");
    drive_for(monitor, SECONDS(4));
    ck_assert_uint_gt(drive_count(monitor, "pmu_flops_total cpu=5"), 0);
    ck_assert_uint_eq(drive_count(monitor, "pmu_flops_total cpu=0"), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_event_that_stays_blocked_hides_no_free_counter, 0, ARRAY_LEN(thefts));
    tcase_add_test(tests, after_a_reload_one_cpus_trials_do_not_decide_for_long);
}
