/* What happens to the numbers when the host changes or misbehaves. */
#include "unit/support/judge.h"

static void assert_counts_again(struct monitor *monitor)
{
    assert_near(measured_over_true(monitor, "pmu_flops_total", SIM_ALL_CPUS, SIM_FLOPS, SECONDS(5)), 1, 0.01);
    ck_assert_str_eq(drive_reason(monitor, "topdown"), "ok");
}

START_TEST(a_cpu_that_returns_counts_within_two_seconds)
{
    static const double offline_seconds[] = { 0, 0.001, 0.5, 30 };
    CLEANUP(history_release) struct history history = { 0 };

    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(5));
    history_check(&history, monitor);
    sim_set_online(2, false);
    drive_for(monitor, SECONDS(offline_seconds[_i]));
    if (offline_seconds[_i] >= 0.5)
        ck_assert_uint_eq(drive_count(monitor, "pmu_cycles_total cpu=2"), 0);
    sim_set_online(2, true);
    drive_for(monitor, SECONDS(2));

    history_check(&history, monitor);
    ck_assert_uint_eq(drive_count(monitor, "pmu_flops_per_second cpu=2"), 3);
    ck_assert_double_le(drive_value(monitor, "pmu_flops_total cpu=2"), sim_truth(2, SIM_FLOPS));
    assert_counts_again(monitor);
}
END_TEST

/* Hotplug leaves such a group its size, so only its clock shows that it is gone. */
START_TEST(a_group_of_one_event_counts_again_too)
{
    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, "{presets: [], groups: [{name: g, events: [page-faults]}]}");
    drive_for(monitor, SECONDS(5));
    sim_set_online(2, false);
    sim_set_online(2, true);
    drive_for(monitor, SECONDS(4));

    const double before = drive_value(monitor, "pmu_events_total cpu=2");
    drive_for(monitor, SECONDS(1));
    ck_assert_double_gt(drive_value(monitor, "pmu_events_total cpu=2"), before);
}
END_TEST

START_TEST(cpus_keep_the_kernels_numbers_and_a_late_one_is_found)
{
    sim_boot(&(struct sim_host){ .cpus = "0-1,8,100", .offline = "8" });
    START_MONITOR(monitor, "");

    ck_assert_uint_eq(drive_count(monitor, "pmu_cycles_total"), 3);
    assert_near(measured_over_true(monitor, "pmu_cycles_total cpu=100", 100, SIM_CYCLES, SECONDS(1)), 1,
                1e-6);
    sim_set_online(8, true);
    drive_for(monitor, SECONDS(2));
    assert_near(measured_over_true(monitor, "pmu_cycles_total cpu=8", 8, SIM_CYCLES, SECONDS(1)), 1, 1e-6);
}
END_TEST

START_TEST(nothing_is_estimated_across_a_suspend)
{
    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(5));
    const double short_by = sim_truth(0, SIM_CYCLES) - drive_value(monitor, "pmu_cycles_total cpu=0");

    sim_suspend(SECONDS(3600));
    drive_for(monitor, SECONDS(2));
    ck_assert_double_ge(sim_truth(0, SIM_CYCLES) - drive_value(monitor, "pmu_cycles_total cpu=0"), short_by);
    assert_counts_again(monitor);
}
END_TEST

START_TEST(a_gap_between_two_scrapes_shows_in_the_second)
{
    const char *const query = "pmu_metric_unavailable_seconds_total metric=flops";
    struct error err;

    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, "");
    const double before = drive_value(monitor, "%s", query);

    drive_for(monitor, SECONDS(5));
    if (_i == 0)
        monitor_pause(monitor);
    else
        sim_pin_counters(SIM_ALL_CPUS, 8, false);
    drive_for(monitor, SECONDS(10));
    monitor_resume(monitor);
    sim_pin_counters(SIM_ALL_CPUS, 0, false);
    drive_for(monitor, SECONDS(10));
    ck_assert_int_eq(monitor_reload(monitor, drive_config(""), &err), 0);

    /* Counters that came free are looked for every four seconds. */
    ck_assert_double_eq_tol(drive_value(monitor, "%s", query) - before, _i ? 12 : 10, _i ? 3 : 0.4);
}
END_TEST

START_TEST(isolated_cpus_are_never_touched)
{
    sim_boot(&(struct sim_host){ .isolated = "0", .nohz_full = "3", .uncore = true });
    START_MONITOR(monitor, "presets: [ipc, flops, system, power]");
    drive_for(monitor, SECONDS(5));

    ck_assert_uint_eq(drive_count(monitor, "pmu_cycles_total"), 2);
    ck_assert_uint_eq(sim_costs(0).n_system_calls + sim_costs(3).n_system_calls, 0);
    ck_assert_str_eq(drive_reason(monitor, "power"), "no_cpus");
}
END_TEST

START_TEST(beside_perf_stat_coverage_drops_and_estimates_hold)
{
    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, "");
    sim_perf_stat(16);

    assert_near(measured_over_true(monitor, "pmu_flops_total", SIM_ALL_CPUS, SIM_FLOPS, SECONDS(30)), 1,
                0.03);
    ck_assert_double_lt(drive_value(monitor, "pmu_group_running_seconds_total cpu=0 group=flops"), 30 * 0.4);
}
END_TEST

START_TEST(pinned_counters_split_the_groups_or_starve_them)
{
    static const struct {
        unsigned n_general;
        bool fixed;
        const char *ipc, *flops;
    } thefts[] = { { 5, false, "ok", "ok" },
                   { 8, false, "ok", "not_scheduled" },
                   { 8, true, "not_scheduled", "not_scheduled" } };

    sim_boot(&(struct sim_host){ .n_cpus = 64 });
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(5));
    sim_pin_counters(SIM_ALL_CPUS, thefts[_i].n_general, thefts[_i].fixed);
    drive_for(monitor, SECONDS(3));
    ck_assert_str_eq(drive_reason(monitor, "ipc"), thefts[_i].ipc);
    ck_assert_str_eq(drive_reason(monitor, "flops"), thefts[_i].flops);
    if (_i == 0)
        assert_counts_again(monitor);
    else
        ck_assert_uint_eq(drive_count(monitor, "pmu_flops_total"), 0);

    drive_for(monitor, SECONDS(100));
    sim_pin_counters(SIM_ALL_CPUS, 0, false);
    drive_for(monitor, SECONDS(15));
    assert_counts_again(monitor);
    if (_i > 0)
        ck_assert_double_lt(drive_value(monitor, "pmu_flops_total"),
                            0.2 * sim_truth(SIM_ALL_CPUS, SIM_FLOPS));
    const double running = drive_value(monitor, "pmu_group_running_seconds_total group=flops");
    drive_for(monitor, SECONDS(10));
    assert_near(drive_value(monitor, "pmu_group_running_seconds_total group=flops") - running, 64 * 5, 0.15);
}
END_TEST

START_TEST(a_pmu_that_runs_and_counts_nothing_is_not_believed)
{
    sim_boot(&(struct sim_host){ .guest = true });
    sim_set_pmu_dead(_i == 0);
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(3));
    sim_set_pmu_dead(true);
    drive_for(monitor, SECONDS(3));

    ck_assert_str_eq(drive_reason(monitor, "ipc"), "implausible");
    ck_assert_str_eq(drive_reason(monitor, "system"), "ok");
    ck_assert_uint_eq(drive_count(monitor, "pmu_cycles_total") + drive_count(monitor, "pmu_flops_total"), 0);
    ck_assert_double_gt(drive_value(monitor, "pmu_rejected_readings_total"), 0);
    sim_set_pmu_dead(false);
    drive_for(monitor, SECONDS(3));
    assert_counts_again(monitor);
}
END_TEST

START_TEST(a_blank_topdown_register_is_not_believed)
{
    sim_boot(&(struct sim_host){ .blank_topdown = true });
    START_MONITOR(monitor, "presets: [ipc, topdown]");
    drive_for(monitor, SECONDS(3));

    ck_assert_str_eq(drive_reason(monitor, "topdown"), "implausible");
    ck_assert_str_eq(drive_reason(monitor, "ipc"), "ok");
    ck_assert_uint_eq(drive_count(monitor, "pmu_topdown_ratio"), 0);
    ck_assert_double_gt(drive_value(monitor, "pmu_rejected_readings_total"), 0);
}
END_TEST

START_TEST(an_impossible_delta_is_withheld_and_counted)
{
    CLEANUP(history_release) struct history history = { 0 };

    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(10));
    history_check(&history, monitor);
    sim_jump_counts(1, _i ? INT64_C(1) << 47 : -(INT64_C(1) << 33));
    drive_for(monitor, SECONDS(3));

    history_check(&history, monitor);
    ck_assert_double_gt(drive_value(monitor, "pmu_rejected_readings_total"), 0);
    ck_assert_double_le(drive_value(monitor, "pmu_flops_total cpu=1"), sim_truth(1, SIM_FLOPS));
    ck_assert_double_le(drive_value(monitor, "pmu_cycles_total cpu=1"), sim_truth(1, SIM_CYCLES));
    assert_counts_again(monitor);
}
END_TEST

START_TEST(the_soft_limit_on_fds_is_raised_and_the_hard_one_reported)
{
    sim_boot(&(struct sim_host){ .n_cpus = 512, .fd_soft_limit = 1024, .fd_hard_limit = _i ? 1024 : 0 });
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(3));

    ck_assert_str_eq(drive_reason(monitor, "flops"), _i ? "fd_limit" : "ok");
    if (_i)
        ck_assert_uint_le(sim_costs(SIM_ALL_CPUS).n_fds, 1024 - 150); /* room for every client */
    else
        ck_assert_uint_eq(drive_count(monitor, "pmu_cycles_total"), 512);
}
END_TEST

START_TEST(no_pmu_and_no_permission_are_told_apart)
{
    sim_boot(&(struct sim_host){ .no_pmu = _i == 0 });
    sim_refuse_opens(_i == 0 ? 0 : -EACCES);
    START_MONITOR(monitor, "");

    ck_assert(monitor_ready(monitor));
    ck_assert_str_eq(drive_reason(monitor, "ipc"), _i == 0 ? "no_pmu" : "not_permitted");
    ck_assert_str_eq(drive_reason(monitor, "system"), _i == 0 ? "ok" : "not_permitted");
}
END_TEST

START_TEST(counting_returns_after_any_one_call_fails)
{
    CLEANUP(history_release) struct history history = { 0 };

    sim_boot(&(struct sim_host){ .n_cpus = 2 });
    START_MONITOR(monitor, "");
    for (uint64_t n = 1; n <= 40; n++) {
        sim_fail_call(n, -EIO);
        drive_for(monitor, SECONDS(8));
        ck_assert(!sim_failure_is_pending());
        history_check(&history, monitor);
        assert_counts_again(monitor);
    }
    ck_assert_double_le(drive_value(monitor, "pmu_flops_total"), sim_truth(SIM_ALL_CPUS, SIM_FLOPS));
}
END_TEST

START_TEST(nothing_is_lost_when_the_daemon_is_held_up_at_any_one_call)
{
    sim_boot(&(struct sim_host){ .n_cpus = 2, .remote_call_ns = 1000 });
    START_MONITOR(monitor, "");
    for (uint64_t n = 1; n <= 40; n++) {
        sim_delay_call(n + 20, SECONDS(0.6));
        assert_near(measured_over_true(monitor, "pmu_flops_total", SIM_ALL_CPUS, SIM_FLOPS, SECONDS(3)), 1,
                    0.001);
        ck_assert(!sim_failure_is_pending());
    }
}
END_TEST

START_TEST(a_large_host_holds_up_no_scrape)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1024, .n_sockets = 8, .remote_call_ns = 14000 });
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(3));

    for (int i = 0; i < 300; i++) {
        if (monitor_deadline_ns(monitor) > kernel_now_ns())
            sim_advance(monitor_deadline_ns(monitor) - kernel_now_ns());
        const uint64_t start_ns = kernel_now_ns();
        monitor_tick(monitor);
        (void)monitor_snapshot(monitor);
        ck_assert_uint_le(kernel_now_ns() - start_ns, SECONDS(0.05));
    }
    ck_assert_uint_eq(drive_count(monitor, "pmu_flops_total precision=double"), 1024);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_cpu_that_returns_counts_within_two_seconds, 0, 4);
    tcase_add_test(tests, a_group_of_one_event_counts_again_too);
    tcase_add_test(tests, cpus_keep_the_kernels_numbers_and_a_late_one_is_found);
    tcase_add_test(tests, nothing_is_estimated_across_a_suspend);
    tcase_add_loop_test(tests, a_gap_between_two_scrapes_shows_in_the_second, 0, 2);
    tcase_add_test(tests, isolated_cpus_are_never_touched);
    tcase_add_test(tests, beside_perf_stat_coverage_drops_and_estimates_hold);
    tcase_add_loop_test(tests, pinned_counters_split_the_groups_or_starve_them, 0, 3);
    tcase_add_loop_test(tests, a_pmu_that_runs_and_counts_nothing_is_not_believed, 0, 2);
    tcase_add_test(tests, a_blank_topdown_register_is_not_believed);
    tcase_add_loop_test(tests, an_impossible_delta_is_withheld_and_counted, 0, 2);
    tcase_add_loop_test(tests, the_soft_limit_on_fds_is_raised_and_the_hard_one_reported, 0, 2);
    tcase_add_loop_test(tests, no_pmu_and_no_permission_are_told_apart, 0, 2);
    tcase_add_test(tests, counting_returns_after_any_one_call_fails);
    tcase_add_test(tests, nothing_is_lost_when_the_daemon_is_held_up_at_any_one_call);
    tcase_add_test(tests, a_large_host_holds_up_no_scrape);
}
