/* What a reload takes away, brings back or redefines. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include "unit/support/judge.h"

#define UNAVAILABLE "pmu_metric_unavailable_seconds_total metric="

static const struct {
    const char *meanwhile, *metric;
    double lost;
} absences[] = {
    { "presets: [ipc]", "flops", 30 }, { "presets: [ipc]", "ipc", 0 }, { "presets: []", "ipc", 30 },
    { "{}", "cgroups_ipc", 30 },       { "cpus: 0-2", "flops", 30 },
};

START_TEST(the_time_for_which_a_config_left_something_out_is_a_gap)
{
    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, "cgroups: {}");
    drive_for(monitor, SECONDS(10));
    const double before = drive_value(monitor, UNAVAILABLE "%s", absences[_i].metric);

    for (int i = 0; i < 2; i++) {
        drive_reload(monitor, absences[_i].meanwhile);
        drive_for(monitor, SECONDS(15));
    }
    for (int i = 0; i < 2; i++) {
        drive_reload(monitor, "cgroups: {}");
        drive_for(monitor, SECONDS(5));
    }
    ck_assert_double_eq_tol(drive_value(monitor, UNAVAILABLE "%s", absences[_i].metric) - before,
                            absences[_i].lost, 0.5);
}
END_TEST

START_TEST(a_new_metric_has_missed_nothing)
{
    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, "presets: [ipc]");
    drive_for(monitor, SECONDS(10));
    drive_reload(monitor, "{presets: [ipc], cpus: 0-2}");
    drive_for(monitor, SECONDS(10));
    drive_reload(monitor, "");
    drive_for(monitor, SECONDS(10));
    ck_assert_double_lt(drive_value(monitor, UNAVAILABLE "flops"), 0.5);
}
END_TEST

START_TEST(a_cgroup_that_a_config_left_out_comes_back_no_lower)
{
    static const char *const meanwhile[] = { "cgroups: {include: [user.slice/*]}", "cgroups: {limit: 1}",
                                             "cgroups: {include: [system.slice]}" };
    const char *const query = "pmu_cgroup_cycles_total cgroup=system.slice/b.service";
    CLEANUP(history_release) struct history history = { 0 };

    sim_boot(&(struct sim_host){ 0 });
    sim_start_job("system.slice/a.service", 0, 1);
    sim_start_job("system.slice/b.service", 1, 1);
    START_MONITOR(monitor, "cgroups: {}");
    drive_for(monitor, SECONDS(100));
    history_check(&history, monitor);
    const double before = drive_value(monitor, "%s", query);

    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_returns_total"), 0);
    drive_reload(monitor, meanwhile[_i]);
    drive_for(monitor, SECONDS(400));
    ck_assert_uint_eq(drive_count(monitor, "%s", query), 0);
    ck_assert_double_eq(drive_value(monitor, "pmu_cgroup_overflowed"), _i == 1);
    if (_i == 2)
        assert_near(drive_value(monitor, "pmu_cgroup_cpu_seconds_total cgroup=system.slice"), 800, 0.001);
    drive_reload(monitor, "cgroups: {}");
    drive_for(monitor, SECONDS(10));
    history_check(&history, monitor);
    assert_near(drive_value(monitor, "%s", query), 1.1 * before, 0.002);
    ck_assert_double_eq(drive_value(monitor, "pmu_cgroup_overflowed"), 0);
    ck_assert_double_eq(drive_value(monitor, "pmu_cgroup_returns_total cgroup=system.slice/b.service"), 1);
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_returns_total"), _i == 1 ? 1 : 2);
}
END_TEST

START_TEST(a_cgroup_whose_cpus_a_config_left_out_says_that_it_has_returned)
{
    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, "cgroups: {include: [job]}");
    sim_start_job("job", 3, 1);
    sim_set_cgroup_file("job", "cpuset.cpus.effective", "3\n");
    for (int i = 1; i <= 2; i++) {
        drive_for(monitor, SECONDS(100));
        drive_reload(monitor, "{cpus: 0-2, cgroups: {include: [job]}}");
        drive_for(monitor, SECONDS(20));
        ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_cpu_seconds_total"), 0);
        drive_reload(monitor, "cgroups: {include: [job]}");
        drive_for(monitor, SECONDS(20));
        assert_near(drive_value(monitor, "pmu_cgroup_cpu_seconds_total"), 120 * i, 0.01);
        ck_assert_double_eq(drive_value(monitor, "pmu_cgroup_returns_total"), i);
        ck_assert_double_eq(drive_value(monitor, "pmu_cgroup_partial"), 1);
    }
}
END_TEST

START_TEST(a_cgroup_that_ends_while_left_out_is_forgotten)
{
    sim_boot(&(struct sim_host){ 0 });
    sim_start_job("job", 0, 1);
    START_MONITOR(monitor, "cgroups: {include: [job]}");
    drive_for(monitor, SECONDS(10));
    drive_reload(monitor, "cgroups: {}");
    drive_for(monitor, SECONDS(10));
    sim_end_job("job");
    drive_for(monitor, SECONDS(60));
    ck_assert_double_eq(drive_value(monitor, "pmu_cgroup_overflowed"), 0);
    drive_reload(monitor, "cgroups: {include: [job]}");
    sim_start_job("job", 0, 1);
    drive_for(monitor, SECONDS(2));
    assert_near(drive_value(monitor, "pmu_cgroup_cpu_seconds_total cgroup=job"), 2, 0.01);
}
END_TEST

static const struct {
    const char *before, *after;
    bool is_the_same;
} formulas[] = {
    { "max(0, cycles - 1e6 * seconds)", "max(0, cycles - 9e9 * seconds)", false },
    { "min(cycles, 1e10 * seconds)", "min(cycles, 1e9 * seconds)", false },
    { "cycles if cycles > 1e7 * seconds else 0", "cycles if cycles > 1e11 * seconds else 0", false },
    { "cycles + 1e-12 * instructions", "cycles + 2e-12 * instructions", false },
    { "1e40 * cycles", "1e41 * cycles", false },
    { "cycles * cycles / instructions", "instructions * instructions / cycles", false },
    { "max(0, cycles - 1e6 * seconds)", "max(r3c - seconds * 1000000, 0)", true },
    { "2 * (cycles + instructions)", "instructions + 2 * cycles + instructions", true },
};

START_TEST(a_total_goes_on_only_under_the_same_formula)
{
    static const char format[] = "{presets: [ipc], metrics: [{name: x, type: counter, expr: '%s'}]}";
    char config[256];

    sim_boot(&(struct sim_host){ .n_cpus = 2 });
    (void)snprintf(config, sizeof(config), format, formulas[_i].before);
    START_MONITOR(monitor, config);
    drive_for(monitor, SECONDS(100));
    const double before = drive_value(monitor, "pmu_x_total");

    (void)snprintf(config, sizeof(config), format, formulas[_i].after);
    drive_reload(monitor, config);
    drive_for(monitor, SECONDS(1));
    if (formulas[_i].is_the_same)
        assert_near(drive_value(monitor, "pmu_x_total"), 1.01 * before, 0.001);
    else
        ck_assert_double_lt(drive_value(monitor, "pmu_x_total"), 0.2 * before);
}
END_TEST

/* In turn: one CPU's total would overflow, the sum of the CPUs, and the square in a gauge's error. */
START_TEST(a_result_too_large_to_add_up_is_undefined)
{
    static const char *const configs[] = {
        "metrics: [{name: x, type: counter, expr: cpu-clock * 1e299}]",
        "{aggregate: host, metrics: [{name: x, type: counter, expr: cpu-clock * 5e297}]}",
        "metrics: [{name: x, expr: flops * 1e290}]",
    };
    CLEANUP(history_release) struct history history = { 0 };

    sim_boot(&(struct sim_host){ 0 });
    sim_run(0, sim_hidden_phases(SECONDS(0.1), 1));
    START_MONITOR(monitor, configs[_i]);
    drive_for(monitor, SECONDS(20));
    history_check(&history, monitor);
    ck_assert_str_eq(drive_reason(monitor, "x"), "undefined");
    ck_assert_uint_eq(drive_count(monitor, "pmu_x") + drive_count(monitor, "pmu_x_total"), 0);
    ck_assert_str_eq(drive_reason(monitor, "ipc"), "ok");
}
END_TEST

static double flops_coverage(struct monitor *monitor)
{
    const double before = drive_value(monitor, "pmu_group_running_seconds_total group=flops cpu=0");

    drive_for(monitor, SECONDS(20));
    return (drive_value(monitor, "pmu_group_running_seconds_total group=flops cpu=0") - before) / 20;
}

START_TEST(a_reload_asks_again_for_what_the_kernel_refused)
{
    static const int errors[] = { EINVAL, EOPNOTSUPP, ENOENT, EACCES };
    static const char *const configs[] = { "presets: [ipc, flops, topdown, system, power]",
                                           "presets: [ipc, flops, system, power]" };
    static const char *const presets[] = { "ipc", "flops", "system", "power" };
    double coverage[2];

    for (int is_refused = 0; is_refused < 2; is_refused++) {
        sim_boot(&(struct sim_host){ .uncore = true });
        sim_refuse_opens(is_refused ? -errors[_i / 2] : 0);
        START_MONITOR(monitor, configs[_i % 2]);
        drive_for(monitor, SECONDS(5));
        ck_assert_uint_eq(drive_count(monitor, "pmu_cycles_total"), is_refused ? 0 : 4);
        sim_refuse_opens(0);
        drive_reload(monitor, configs[_i % 2]);
        drive_for(monitor, SECONDS(2));
        FOREACH(preset, presets, ARRAY_LEN(presets))
            ck_assert_str_eq(drive_reason(monitor, *preset), "ok");
        coverage[is_refused] = flops_coverage(monitor);
    }
    assert_near(coverage[1], coverage[0], 0.1);
}
END_TEST

START_TEST(a_refusal_that_holds_costs_a_reload_no_counter)
{
    const char *const config = "groups: [{name: g, events: [branches, major-faults]}]";

    sim_boot(&(struct sim_host){ 0 });
    sim_refuse_event(_i ? PERF_COUNT_SW_PAGE_FAULTS_MAJ : 0xc4, -EINVAL);
    START_MONITOR(monitor, config);
    drive_for(monitor, SECONDS(5));
    const uint64_t n_closes = sim_costs(SIM_ALL_CPUS).n_closes;

    drive_reload(monitor, config);
    drive_for(monitor, SECONDS(1));
    ck_assert_uint_eq(drive_count(monitor, "pmu_events_total event=%s", _i ? "major-faults" : "branches"), 0);
    ck_assert_uint_eq(sim_costs(SIM_ALL_CPUS).n_closes, n_closes);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_time_for_which_a_config_left_something_out_is_a_gap, 0,
                        ARRAY_LEN(absences));
    tcase_add_test(tests, a_new_metric_has_missed_nothing);
    tcase_add_loop_test(tests, a_cgroup_that_a_config_left_out_comes_back_no_lower, 0, 3);
    tcase_add_test(tests, a_cgroup_whose_cpus_a_config_left_out_says_that_it_has_returned);
    tcase_add_test(tests, a_cgroup_that_ends_while_left_out_is_forgotten);
    tcase_add_loop_test(tests, a_total_goes_on_only_under_the_same_formula, 0, ARRAY_LEN(formulas));
    tcase_add_loop_test(tests, a_result_too_large_to_add_up_is_undefined, 0, 3);
    tcase_add_loop_test(tests, a_reload_asks_again_for_what_the_kernel_refused, 0, 8);
    tcase_add_loop_test(tests, a_refusal_that_holds_costs_a_reload_no_counter, 0, 2);
}
