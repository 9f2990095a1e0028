/* What a reload takes away, brings back or redefines. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include "unit/support/judge.h"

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

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_cgroup_that_a_config_left_out_comes_back_no_lower, 0, 3);
    tcase_add_test(tests, a_cgroup_that_ends_while_left_out_is_forgotten);
    tcase_add_loop_test(tests, a_total_goes_on_only_under_the_same_formula, 0, ARRAY_LEN(formulas));
    tcase_add_loop_test(tests, a_result_too_large_to_add_up_is_undefined, 0, 3);
}
