/* Who gets the counters' time, what that costs, and what is served of the error. */
#include <stdio.h>

#include "unit/support/turns.h"

START_TEST(a_precision_that_reads_0_leaves_its_time_to_the_others)
{
    double off = 0;

    sim_boot(&(struct sim_host){ .n_cpus = 1, .no_half = true, .seed = (uint64_t)_i });
    sim_run(0, sim_hidden_phases(SECONDS(0.1), (uint64_t)_i));
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(5));

    for (int i = 0; i < 20; i++)
        off += fabs(measured_over_true(monitor, DOUBLE_FLOPS, 0, SIM_FLOPS_DOUBLE, SECONDS(10)) - 1) / 20;
    ck_assert_double_lt(off, 0.005);
    ck_assert_uint_lt(costs_of(monitor, 0, 100).n_ipis, 1100);
    ck_assert_double_eq(drive_value(monitor, "pmu_flops_total precision=half"), 0);
    /* A share of 0 has no meaning, but the sum may hide bursts. */
    ck_assert_uint_eq(drive_count(monitor, FLOPS_ERROR "_half"), 0);
    ck_assert_double_gt(drive_value(monitor, FLOPS_ERROR), 0.003);
}
END_TEST

START_TEST(a_group_that_wakes_has_its_share_back_within_two_seconds)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1, .no_half = true, .seed = (uint64_t)_i });
    START_MONITOR(monitor, "{" TWO_GROUPS("") "}");
    drive_for(monitor, SECONDS(5));
    const double asleep = coverage(monitor, "half", 60);
    ck_assert_double_gt(asleep, 0.005);
    ck_assert_double_lt(asleep, 0.04);

    sim_run(0, sim_steady_with_half());
    drive_for(monitor, SECONDS(2));
    ck_assert_double_gt(coverage(monitor, "half", 5), 0.4);
}
END_TEST

START_TEST(a_users_weight_holds_against_any_doubt)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1, .no_half = true });
    sim_run(0, _i ? sim_hidden_phases(SECONDS(0.1), 1) : sim_steady());
    START_MONITOR(monitor, "{" TWO_GROUPS(", weight: 3") "}");

    assert_near(coverage(monitor, "half", 200), 0.75, 0.03);
}
END_TEST

/* CPUs share their visits, which ends short turns late and long ones early. */
START_TEST(weights_hold_on_many_cpus)
{
    const unsigned n_cpus = _i ? 16 : 4;

    sim_boot(&(struct sim_host){ .n_cpus = n_cpus });
    START_MONITOR(monitor, "{aggregate: host, " TWO_GROUPS(", weight: 3") "}");

    assert_near(coverage(monitor, "half", 300), 0.75, 0.005);
}
END_TEST

START_TEST(a_thousand_events_share_four_counters)
{
    enum { N_EVENTS = 1000 };
    static char config[16 * N_EVENTS];
    int n = sprintf(config, "{cpus: 0, multiplex: %s, presets: [ipc], groups: [{name: g, events: [",
                    _i ? "kernel" : "timer");

    for (int i = 0; i < N_EVENTS; i++)
        n += sprintf(config + n, "r%02x%02x,", 1 + i % 250, 0x24 + i / 250);
    (void)sprintf(config + n, "]}]}");
    sim_boot(&(struct sim_host){ .cpu = "skylakex", .n_cpus = 2, .smt = true });
    struct monitor *monitor = drive_start(config);
    drive_for(monitor, SECONDS(20));

    for (int i = 0; i < 10; i++) {
        drive_for(monitor, SECONDS(3));
        ck_assert_double_eq(drive_value(monitor, "pmu_event_available"), N_EVENTS);
    }
    ck_assert_double_gt(coverage(monitor, "ipc", 10), 0.9995);
    assert_near(drive_value(monitor, "pmu_events_total event=r0124"),
                sim_event_truth(0, &(struct event_attr){ .type = 4, .config = { 0x124 } }), 0.1);
    monitor_free(monitor);
}
END_TEST

/* A calm round of four turns takes longer than the burst. */
START_TEST(every_turn_meets_the_first_burst_of_its_kind)
{
    const struct sim_phase phases[] = { { SECONDS(25), 0.4, 0.5, 0.05 }, { SECONDS(0.7), 1, 1.4, 3 } };

    sim_boot(&(struct sim_host){ .cpu = "cascadelakex", .n_cpus = 2, .smt = true, .seed = (uint64_t)_i });
    sim_run(SIM_ALL_CPUS, sim_phases(phases, ARRAY_LEN(phases)));
    START_MONITOR(monitor, "cpus: 0");
    drive_for(monitor, SECONDS(20));

    assert_near(measured_over_true(monitor, DOUBLE_FLOPS, 0, SIM_FLOPS_DOUBLE, SECONDS(10)), 1, 0.02);
}
END_TEST

/* From the daemon's start on, for the precision that matters least too. */
START_TEST(short_bursts_are_learnt_by_every_precision)
{
    const uint64_t period_ns = _i % 2 ? SECONDS(3) : SECONDS(0.3);
    const struct sim_phase phases[] = { { 9 * period_ns / 10, 1, 0.27, 0.058 },
                                        { period_ns / 10, 0.86, 1.5, 3 } };
    static const char *const precisions[] = { "double", "single", "half" };
    double truths[ARRAY_LEN(precisions)];

    sim_boot(&(struct sim_host){ .n_cpus = 1, .seed = (uint64_t)_i });
    sim_run(0, sim_phases(phases, ARRAY_LEN(phases)));
    sim_advance(period_ns * (uint64_t)_i / 23);
    for (size_t i = 0; i < ARRAY_LEN(precisions); i++)
        truths[i] = -sim_truth(0, (enum sim_quantity)(SIM_FLOPS_DOUBLE + i));
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(30));

    for (size_t i = 0; i < ARRAY_LEN(precisions); i++)
        assert_near(drive_value(monitor, "pmu_flops_total precision=%s", precisions[i]),
                    truths[i] + sim_truth(0, (enum sim_quantity)(SIM_FLOPS_DOUBLE + i)), 0.03);
}
END_TEST

START_TEST(a_host_keeps_to_its_budget)
{
    sim_boot(&(struct sim_host){ .n_cpus = 32 });
    sim_run(SIM_ALL_CPUS, sim_hidden_phases(SECONDS(0.01), 1));
    START_MONITOR(monitor, "{slice: 1ms, adaptive: false, aggregate: host}");
    drive_for(monitor, SECONDS(1));

    const uint64_t n_switches = costs_of(monitor, SIM_ALL_CPUS, 2).n_switches;
    ck_assert_uint_gt(n_switches, 2 * 3000);
    ck_assert_uint_lt(n_switches, 2 * 6000);
}
END_TEST

static const struct {
    const char *config;
    unsigned n_cpus;
    bool no_half;
} sums[] = {
    { "{adaptive: false, aggregate: host}", 32, false },
    { "{aggregate: host}", 8, false },
    { "{aggregate: host}", 1, true },
};

START_TEST(the_error_holds_for_a_job_in_step_and_for_short_gaps)
{
    double real = 0, served = 0;
    int n_within = 0;

    sim_boot(&(struct sim_host){ .n_cpus = sums[_i].n_cpus, .no_half = sums[_i].no_half });
    sim_run(SIM_ALL_CPUS, sim_in_step(sim_hidden_phases(SECONDS(_i == 2 ? 0.01 : 0.1), 1)));
    START_MONITOR(monitor, sums[_i].config);
    drive_for(monitor, SECONDS(20));
    for (int i = 0; i < 40; i++) {
        const double off =
            fabs(measured_over_true(monitor, DOUBLE_FLOPS, SIM_ALL_CPUS, SIM_FLOPS_DOUBLE, SECONDS(10)) - 1);
        const double error = drive_value(monitor, FLOPS_ERROR "_double");

        n_within += off <= 2 * error;
        real += off * off;
        served += error * error;
    }
    ck_assert_int_ge(n_within, 36);
    ck_assert_double_le(sqrt(served), 3 * sqrt(real));
}
END_TEST

START_TEST(an_event_has_an_error_only_if_it_takes_turns)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1 });
    sim_run(0, sim_hidden_phases(SECONDS(0.1), 1));
    START_MONITOR(monitor,
                  "{adaptive: false, " TWO_GROUPS("}, {name: free, events: [cycles, page-faults]") "}");
    drive_for(monitor, SECONDS(20));

    ck_assert_uint_eq(drive_count(monitor, "pmu_event_estimate_error_ratio"), 16);
    ck_assert_uint_eq(drive_count(monitor, "pmu_event_estimate_error_ratio event=cycles"), 0);
    /* Half of 100 phases, each as large as the mean. */
    const double error = drive_value(monitor, "pmu_event_estimate_error_ratio event=r01c7");
    ck_assert_double_gt(error, 0.02);
    ck_assert_double_lt(error, 0.2);
}
END_TEST

START_TEST(a_users_metric_keeps_a_name_that_an_error_has)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1 });
    START_MONITOR(monitor, "metrics: [{name: flops_double, expr: cycles / instructions}]");
    drive_for(monitor, SECONDS(2));

    ck_assert_uint_eq(drive_count(monitor, FLOPS_ERROR "_double"), 1);
    ck_assert_uint_eq(drive_count(monitor, FLOPS_ERROR "_single"), 1);
}
END_TEST

/* While the daemon is stopped, the job turns to integers, or another program takes every counter. */
START_TEST(a_long_time_that_no_group_saw_is_a_gap)
{
    const char *metric = _i % 2 ? "ipc" : "flops", *total = _i % 2 ? "pmu_cycles_total" : "pmu_flops_total";
    const enum sim_quantity quantity = _i % 2 ? SIM_CYCLES : SIM_FLOPS;

    sim_boot(&(struct sim_host){ .n_cpus = 1, .no_half = _i / 2 % 2, .seed = (uint64_t)_i });
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(20));
    sim_advance(SECONDS(20));
    sim_run(0, _i % 2 ? sim_idle() : sim_phases(&(struct sim_phase){ SECONDS(1), 1, 1, 0 }, 1));
    sim_pin_counters(0, _i % 2 ? 8 : 0, _i % 2);
    sim_advance(SECONDS(580));
    sim_pin_counters(0, 0, false);
    drive_for(monitor, SECONDS(20));

    ck_assert_double_le(drive_value(monitor, "%s", total), 1.001 * sim_truth(0, quantity));
    assert_near(drive_value(monitor, "pmu_metric_unavailable_seconds_total metric=%s", metric), 600, 0.02);
    ck_assert_str_eq(drive_reason(monitor, metric), "ok");
}
END_TEST

START_TEST(a_hold_up_within_a_scrape_gives_no_wrong_gauge)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1 });
    START_MONITOR(monitor, _i % 2 ? "{metrics: [{name: r, expr: cpu-clock / seconds / 1e9}]}"
                                  : "{presets: [], metrics: [{name: r, expr: cpu-clock / seconds / 1e9}]}");
    drive_for(monitor, SECONDS(20.2));
    sim_delay_call(1 + (uint64_t)_i / 2, SECONDS(3));

    assert_near(drive_value(monitor, "pmu_r"), 1, 0.001);
}
END_TEST

/* Such a group keeps its size, so only its clock tells. */
START_TEST(a_lone_event_notices_hotplug_late_in_an_interval)
{
    sim_boot(&(struct sim_host){ .n_cpus = 2 });
    START_MONITOR(monitor, "{presets: [], metrics: [{name: r, expr: cpu-clock / seconds / 1e9}]}");
    drive_for(monitor, SECONDS(10));
    (void)monitor_snapshot(monitor);
    drive_for(monitor, SECONDS(0.7));
    sim_set_online(1, false);
    sim_set_online(1, true);
    drive_for(monitor, SECONDS(0.3));

    ck_assert(!(drive_value(monitor, "pmu_r cpu=1") < 0.999));
    drive_for(monitor, SECONDS(3));
    assert_near(drive_value(monitor, "pmu_r cpu=1"), 1, 0.001);
}
END_TEST

START_TEST(a_long_turn_is_read_before_it_ends)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1 });
    START_MONITOR(monitor, "{slice: 10s, " TWO_GROUPS("") "}");
    drive_for(monitor, SECONDS(20));

    for (int i = 0; i < 20; i++) {
        const double before = drive_value(monitor, "pmu_group_running_seconds_total group=work");
        const double half = coverage(monitor, "half", 2);

        ck_assert_double_gt(
            half + (drive_value(monitor, "pmu_group_running_seconds_total group=work") - before) / 2, 0.7);
    }
}
END_TEST

/* Their own errors even out, and leave what they share. */
START_TEST(the_error_holds_for_long_phases_in_step_on_hundreds_of_cpus)
{
    int n_within = 0;

    sim_boot(&(struct sim_host){ .n_cpus = 256 });
    sim_run(SIM_ALL_CPUS, sim_in_step(sim_hidden_phases(SECONDS(1), 1)));
    START_MONITOR(monitor, "{adaptive: false, aggregate: host, presets: [flops], window: 2s}");
    drive_for(monitor, SECONDS(5));
    for (int i = 0; i < 40; i++) {
        const double off =
            fabs(measured_over_true(monitor, DOUBLE_FLOPS, SIM_ALL_CPUS, SIM_FLOPS_DOUBLE, SECONDS(2)) - 1);

        n_within += off <= 2 * drive_value(monitor, FLOPS_ERROR "_double");
    }
    ck_assert_int_ge(n_within, 36);
}
END_TEST

/* The turn of half precision gets only looks. */
START_TEST(a_short_job_has_its_flops)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1, .no_half = true, .seed = (uint64_t)_i });
    sim_run(0, sim_hidden_phases(SECONDS(0.1), 1));
    START_MONITOR(monitor, "cgroups: {}");
    drive_for(monitor, SECONDS(30));
    const double before = sim_truth(0, SIM_FLOPS);

    sim_start_job("system.slice/a.service", 0, 1);
    drive_for(monitor, SECONDS(1 << _i));
    const double flops = sim_truth(0, SIM_FLOPS) - before;
    sim_end_job("system.slice/a.service");
    drive_for(monitor, SECONDS(3));

    assert_near(drive_value(monitor, "pmu_cgroup_flops_total"), flops, 0.05);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_precision_that_reads_0_leaves_its_time_to_the_others, 0, 2);
    tcase_add_loop_test(tests, a_group_that_wakes_has_its_share_back_within_two_seconds, 0, 4);
    tcase_add_loop_test(tests, a_users_weight_holds_against_any_doubt, 0, 2);
    tcase_add_loop_test(tests, weights_hold_on_many_cpus, 0, 2);
    tcase_add_loop_test(tests, a_thousand_events_share_four_counters, 0, 2);
    tcase_add_loop_test(tests, every_turn_meets_the_first_burst_of_its_kind, 0, 28);
    tcase_add_loop_test(tests, short_bursts_are_learnt_by_every_precision, 0, 80);
    tcase_add_test(tests, a_host_keeps_to_its_budget);
    tcase_add_loop_test(tests, the_error_holds_for_a_job_in_step_and_for_short_gaps, 0, ARRAY_LEN(sums));
    tcase_add_test(tests, an_event_has_an_error_only_if_it_takes_turns);
    tcase_add_test(tests, a_users_metric_keeps_a_name_that_an_error_has);
    tcase_add_loop_test(tests, a_long_time_that_no_group_saw_is_a_gap, 0, 4);
    tcase_add_loop_test(tests, a_hold_up_within_a_scrape_gives_no_wrong_gauge, 0, 4);
    tcase_add_test(tests, a_lone_event_notices_hotplug_late_in_an_interval);
    tcase_add_test(tests, a_long_turn_is_read_before_it_ends);
    tcase_add_test(tests, the_error_holds_for_long_phases_in_step_on_hundreds_of_cpus);
    tcase_add_loop_test(tests, a_short_job_has_its_flops, 0, 4);
}
