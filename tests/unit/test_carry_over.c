/* What has to be carried across a change, and what must not be. */
#include "unit/support/judge.h"

#define UNAVAILABLE "pmu_metric_unavailable_seconds_total metric="

/* Each reload moves events to other groups, sooner than they could learn their rates again. */
START_TEST(an_event_that_moves_to_another_group_misses_nothing)
{
    static const char *const configs[] = {
        "presets: [ipc, flops]",
        "{presets: [ipc, flops], groups: [{name: g, always: true, events: [branches, branch-misses]}]}",
    };

    sim_boot(&(struct sim_host){ .n_cpus = 1 });
    START_MONITOR(monitor, configs[0]);
    drive_for(monitor, SECONDS(2));
    const double unavailable = drive_value(monitor, UNAVAILABLE "flops");
    const double shortfall = sim_truth(0, SIM_FLOPS) - drive_value(monitor, "pmu_flops_total");

    for (int i = 1; i <= 10; i++) {
        drive_reload(monitor, configs[i % 2]);
        drive_for(monitor, SECONDS(0.012));
        ck_assert_str_eq(drive_reason(monitor, "flops"), "ok");
    }
    drive_for(monitor, SECONDS(1));
    ck_assert_double_eq(drive_value(monitor, UNAVAILABLE "flops"), unavailable);
    assert_near(drive_value(monitor, "pmu_flops_total") + shortfall, sim_truth(0, SIM_FLOPS), 0.001);
}
END_TEST

/* When the arithmetic stops, estimates turn out too high, and there are no counts to take that from until it
 * starts again. A scrape reads as much as a reload does, so the two runs should agree. */
START_TEST(a_reload_forgives_no_estimate_that_was_too_high)
{
    static const char config[] = "{presets: [ipc, flops], adaptive: false}";
    const struct sim_phase phases[] = { { SECONDS(0.37), 1, 1, 1 }, { SECONDS(1.9), 1, 1, 0 } };
    double totals[2];

    for (int reloads = 0; reloads < 2; reloads++) {
        sim_boot(&(struct sim_host){ .n_cpus = 1 });
        sim_run(0, sim_phases(phases, ARRAY_LEN(phases)));
        START_MONITOR(monitor, config);
        for (int i = 0; i < 300; i++) {
            drive_for(monitor, SECONDS(0.21));
            if (reloads)
                drive_reload(monitor, config);
            totals[reloads] = drive_value(monitor, "pmu_flops_total");
        }
    }
    assert_near(totals[1], totals[0], 0.01);
}
END_TEST

/* The CPU is back, and has counted again, before the socket's interval ends. */
START_TEST(a_socket_whose_cpu_lost_an_interval_shows_the_gap)
{
    sim_boot(&(struct sim_host){ .uncore = true });
    START_MONITOR(monitor, "{metrics: [{name: w, type: counter, expr: cycles + package_joules}]}");
    drive_for(monitor, SECONDS(3));
    const double per_second = sim_truth(SIM_ALL_CPUS, SIM_CYCLES) / 3;

    for (int i = 0; i < 20; i++) {
        const double shortfall = sim_truth(SIM_ALL_CPUS, SIM_CYCLES) - drive_value(monitor, "pmu_w_total");
        const double unavailable = drive_value(monitor, UNAVAILABLE "w");

        drive_for(monitor, SECONDS(0.13 * i));
        sim_set_online(2, false);
        sim_set_online(2, true);
        drive_for(monitor, SECONDS(5));
        const double lost =
            sim_truth(SIM_ALL_CPUS, SIM_CYCLES) - drive_value(monitor, "pmu_w_total") - shortfall;
        ck_assert_double_gt(lost, 0);
        /* The intervals of the socket and of its CPUs can be a sweep apart. */
        ck_assert_double_gt(drive_value(monitor, UNAVAILABLE "w") - unavailable,
                            fmax(0, lost / per_second - 1.1));
    }
}
END_TEST

/* The arithmetic changes while the daemon is stopped, and the anchors do not. So the first turns after the
 * stop differ from the last before it, and a correction for the whole stop would land in the new window. */
START_TEST(no_correction_for_a_stop_reaches_into_the_window_after_it)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1 });
    sim_run(0, sim_phases(&(struct sim_phase){ SECONDS(1), 1, 1, 1 }, 1));
    START_MONITOR(monitor, "{presets: [ipc, flops], window: 10s, adaptive: false}");
    drive_for(monitor, SECONDS(20));

    sim_advance(SECONDS(600));
    sim_run(0, sim_phases(&(struct sim_phase){ SECONDS(1), 1, 1, 2 }, 1));
    const double before = sim_truth(0, SIM_FLOPS);
    drive_for(monitor, SECONDS(5));
    assert_near(drive_value(monitor, "pmu_flops_per_second"), (sim_truth(0, SIM_FLOPS) - before) / 5, 0.1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_event_that_moves_to_another_group_misses_nothing);
    tcase_add_test(tests, a_reload_forgives_no_estimate_that_was_too_high);
    tcase_add_test(tests, a_socket_whose_cpu_lost_an_interval_shows_the_gap);
    tcase_add_test(tests, no_correction_for_a_stop_reaches_into_the_window_after_it);
}
