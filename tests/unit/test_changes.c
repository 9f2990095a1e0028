/* One CPU or one group changes, and the rest count on. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "sim/random.h"
#include "unit/support/judge.h"

#define WITH_A_GROUP "groups: [{name: extra, events: [branches, branch-misses, cache-misses, major-faults]}]"
#define UNAVAILABLE "pmu_metric_unavailable_seconds_total metric="

static double shortfall(struct monitor *monitor, const char *family, int cpu, enum sim_quantity quantity)
{
    drive_for(monitor, SECONDS(0.1)); /* so that the snapshot is fresh */
    const double served = drive_value(monitor, "%s cpu=%d", family, cpu);
    return sim_truth(cpu, quantity) - served;
}

static uint64_t n_opens_and_closes(int cpu)
{
    return sim_costs(cpu).n_opens + sim_costs(cpu).n_closes;
}

START_TEST(an_unchanged_config_opens_and_closes_nothing)
{
    static const char *const configs[] = { "", "multiplex: kernel", "cgroups: {}", WITH_A_GROUP,
                                           "presets: [flops, power, memory]" };

    sim_boot(&(struct sim_host){ .n_sockets = 2, .uncore = true, .watchdog = _i % 2 });
    START_MONITOR(monitor, configs[_i / 2]);
    drive_for(monitor, SECONDS(70));
    const uint64_t before = n_opens_and_closes(SIM_ALL_CPUS);

    drive_reload(monitor, configs[_i / 2]);
    ck_assert_str_eq(drive_reason(monitor, "flops"), "ok");
    drive_for(monitor, SECONDS(1));
    ck_assert_uint_eq(n_opens_and_closes(SIM_ALL_CPUS), before);
}
END_TEST

START_TEST(twenty_reloads_cost_nothing_and_gauges_keep_their_window)
{
    sim_boot(&(struct sim_host){ .n_cpus = 6, .watchdog = _i, .remote_call_ns = 14000 });
    START_MONITOR(monitor, "window: 60s");
    drive_for(monitor, SECONDS(1));
    const double second = sim_truth(0, SIM_CYCLES) / 1.1,
                 before = shortfall(monitor, "pmu_cycles_total", 0, SIM_CYCLES);
    const double flops_before = shortfall(monitor, "pmu_flops_total", 0, SIM_FLOPS);
    const double unavailable = drive_value(monitor, UNAVAILABLE "flops");

    sim_run(1, sim_idle());
    for (int i = 1; i <= 20; i++) {
        drive_reload(monitor, i % 2 ? "window: 60s\n" WITH_A_GROUP : "window: 60s");
        ck_assert_str_eq(drive_reason(monitor, "topdown"), "ok");
        drive_for(monitor, SECONDS(0.5));
        ck_assert_uint_eq(drive_count(monitor, "pmu_events_total event=branches"), i % 2 ? 6 : 0);
    }
    ck_assert_double_eq_tol(shortfall(monitor, "pmu_cycles_total", 0, SIM_CYCLES), before, 0.001 * second);
    ck_assert_double_eq_tol(shortfall(monitor, "pmu_flops_total", 0, SIM_FLOPS), flops_before,
                            0.001 * sim_truth(0, SIM_FLOPS));
    ck_assert_double_eq(drive_value(monitor, UNAVAILABLE "flops"), unavailable);
    /* All of CPU 1's arithmetic was done in the second or so before the first reload, of some 11.5 in all. */
    assert_near(drive_value(monitor, "pmu_flops_per_second cpu=1") * 11.5,
                drive_value(monitor, "pmu_flops_total cpu=1"), 0.05);
}
END_TEST

START_TEST(one_cpu_that_goes_and_returns_costs_the_others_nothing)
{
    sim_boot(&(struct sim_host){ .n_cpus = 8, .smt = true });
    sim_start_job("system.slice/a.service", 1, 1);
    START_MONITOR(monitor, "cgroups: {}");
    drive_for(monitor, SECONDS(3));
    const double cycles = shortfall(monitor, "pmu_cycles_total", 1, SIM_CYCLES);
    const double of_job = sim_truth(1, SIM_CYCLES) - drive_value(monitor, "pmu_cgroup_cycles_total");
    const uint64_t n_calls = n_opens_and_closes(SIM_ALL_CPUS) - n_opens_and_closes(2);

    for (int i = 0; i < 6; i++) {
        sim_set_online(2, i % 2);
        drive_for(monitor, SECONDS(2));
    }
    ck_assert_uint_eq(n_opens_and_closes(SIM_ALL_CPUS) - n_opens_and_closes(2), n_calls);
    ck_assert_double_eq_tol(shortfall(monitor, "pmu_cycles_total", 1, SIM_CYCLES), cycles, 100);
    ck_assert_double_eq_tol(sim_truth(1, SIM_CYCLES) - drive_value(monitor, "pmu_cgroup_cycles_total"),
                            of_job, 1e4);
}
END_TEST

/* Whatever the total lacks of the truth, the gap has to be at least as long. */
START_TEST(every_gap_shows_in_the_unavailable_seconds)
{
    static const double away_seconds[] = { 0, 0.05, 0.7, 3 };

    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, _i % 2 ? "cgroups: {}" : "presets: [ipc]");
    drive_for(monitor, SECONDS(3));
    const double before = shortfall(monitor, "pmu_cycles_total", 2, SIM_CYCLES),
                 start = sim_truth(2, SIM_CYCLES);
    drive_for(monitor, SECONDS(1));
    const double per_second = sim_truth(2, SIM_CYCLES) - start,
                 unavailable = drive_value(monitor, UNAVAILABLE "ipc");

    for (int i = 0; i < 10; i++) {
        sim_set_online(2, false);
        drive_for(monitor, SECONDS(away_seconds[_i / 2]));
        sim_set_online(2, true);
        drive_for(monitor, SECONDS(0.9));
    }
    drive_for(monitor, SECONDS(3));
    const double lost = (shortfall(monitor, "pmu_cycles_total", 2, SIM_CYCLES) - before) / per_second;
    const double shown = drive_value(monitor, UNAVAILABLE "ipc") - unavailable;
    ck_assert_double_gt(lost, 0.5);
    ck_assert_double_ge(shown, lost * 0.999);
    ck_assert_double_le(shown, lost + 10 * 2.2);
    if (_i % 2)
        ck_assert_double_ge(drive_value(monitor, UNAVAILABLE "cgroups_ipc"), lost * 0.999);
}
END_TEST

START_TEST(a_cpu_that_is_starting_is_not_reported_as_ok)
{
    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, "presets: [ipc]");
    drive_for(monitor, SECONDS(0.5));
    sim_set_online(2, false);
    sim_set_online(2, true);

    ck_assert_str_eq(drive_reason(monitor, "ipc"), "starting");
    ck_assert_uint_eq(drive_count(monitor, "pmu_cycles_total"), 3);
}
END_TEST

START_TEST(a_series_that_comes_back_is_not_lower)
{
    static const char *const meanwhile[] = { "", "presets: []", "aggregate: core",
                                             "{aggregate: host, cpus: 1}" };
    const char *const config = "{aggregate: host, cgroups: {}, " WITH_A_GROUP "}";
    CLEANUP(history_release) struct history history = { 0 };

    sim_boot(&(struct sim_host){ .smt = true });
    sim_start_job("system.slice/a.service", 0, 1);
    START_MONITOR(monitor, config);
    drive_for(monitor, SECONDS(100));
    history_check(&history, monitor);
    const size_t n_series =
        drive_count(monitor, "pmu_events_total") + drive_count(monitor, "pmu_cgroup_flops_total");

    drive_reload(monitor, meanwhile[_i]);
    drive_for(monitor, SECONDS(1));
    history_check(&history, monitor);
    drive_reload(monitor, config);
    drive_for(monitor, SECONDS(1));
    history_check(&history, monitor);
    ck_assert_uint_eq(
        drive_count(monitor, "pmu_events_total") + drive_count(monitor, "pmu_cgroup_flops_total"), n_series);
}
END_TEST

#define NAMED(event) "{presets: [], groups: [{name: g, events: [{name: x, event: " event "}]}]}"
#define COUNTER(definition, expr)                                                                            \
    "{presets: [], define: {d: " definition "}, metrics: [{name: x, type: counter, expr: " expr "}]}"

static const struct {
    const char *before, *after, *query;
    bool is_the_same;
} renamings[] = {
    { NAMED("cpu-clock"), NAMED("major-faults"), "pmu_events_total", false },
    { NAMED("cycles"), NAMED("'cycles:u'"), "pmu_events_total", false },
    { NAMED("cycles"), NAMED("r3c"), "pmu_events_total", true },
    { COUNTER("cpu-clock", "d"), COUNTER("major-faults", "d"), "pmu_x_total", false },
    { COUNTER("2 * cycles", "d"), COUNTER("3 * cycles", "d"), "pmu_x_total", false },
    { COUNTER("cycles", "d + 2 * branches"), COUNTER("branches * 2", "d + cycles"), "pmu_x_total", true },
};

START_TEST(a_total_belongs_to_what_was_counted)
{
    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, renamings[_i].before);
    drive_for(monitor, SECONDS(100));
    const double before = drive_value(monitor, "%s", renamings[_i].query);

    drive_reload(monitor, renamings[_i].after);
    drive_for(monitor, SECONDS(1));
    const double after = drive_value(monitor, "%s", renamings[_i].query);
    if (renamings[_i].is_the_same)
        assert_near(after, 1.01 * before, 0.001);
    else
        ck_assert_double_lt(after, 0.02 * before);
}
END_TEST

/* The CPU is busy for the first second of the stop, and idle for the whole window at its end. */
START_TEST(after_the_daemon_was_stopped_a_gauge_covers_its_window_alone)
{
    static const double stop_seconds[] = { 1.9, 3, 600 };

    sim_boot(&(struct sim_host){ .n_cpus = 1 });
    sim_run(0, sim_idle());
    START_MONITOR(monitor, "{window: 2s, metrics: [{name: hertz, expr: cycles / seconds}]}");
    drive_for(monitor, SECONDS(5));
    const double idle = drive_value(monitor, "pmu_hertz");

    sim_run(0, sim_steady());
    sim_advance(SECONDS(0.5));
    sim_run(0, sim_idle());
    sim_advance(SECONDS(stop_seconds[_i] - 0.5));
    drive_tick(monitor);
    if (_i > 0) {
        ck_assert_uint_eq(drive_count(monitor, "pmu_hertz"), 0);
        ck_assert_str_eq(drive_reason(monitor, "hertz"), "starting");
    }
    drive_for(monitor, SECONDS(_i > 0 ? 0.2 : 0.7));
    assert_near(drive_value(monitor, "pmu_hertz"), idle, 0.01);
    assert_near(drive_value(monitor, "pmu_cycles_total"), sim_truth(0, SIM_CYCLES), 0.001);
}
END_TEST

START_TEST(a_counter_that_stood_still_moves_with_the_next_burst)
{
    const struct event_attr faults = { .type = PERF_TYPE_SOFTWARE, .config = { PERF_COUNT_SW_PAGE_FAULTS } };

    sim_boot(&(struct sim_host){ .n_cpus = 1 });
    sim_run(0, sim_idle());
    START_MONITOR(monitor, "metrics: [{name: excess, type: counter, expr: page-faults - 4000 * seconds}]");
    drive_for(monitor, SECONDS(12));
    ck_assert_double_eq(drive_value(monitor, "pmu_excess_total"), 0);

    const double before = sim_event_truth(0, &faults);
    sim_run(0, sim_steady());
    drive_for(monitor, SECONDS(1));
    assert_near(drive_value(monitor, "pmu_excess_total"), sim_event_truth(0, &faults) - before - 4000, 0.001);
}
END_TEST

/* The two are estimates from different turns, weighed so that their difference is noise alone. Cut off at 0
 * in each interval, it would come to several times as much. */
START_TEST(noise_about_zero_does_not_add_up)
{
    char config[256];

    sim_boot(&(struct sim_host){ .cpu = "power10", .n_cpus = 1, .seed = (uint64_t)_i });
    sim_run(0, sim_hidden_phases(SECONDS(0.1), (uint64_t)_i));
    sim_advance(SECONDS(1));
    const struct event_attr one = { .type = PERF_TYPE_RAW, .config = { 0x45050 } },
                            two = { .type = PERF_TYPE_RAW, .config = { 0x4d052 } };
    (void)snprintf(config, sizeof(config),
                   "{adaptive: false, metrics: [{name: d, type: counter, expr: r45050 - %.9f * r4d052}]}",
                   sim_event_truth(0, &one) / sim_event_truth(0, &two));
    START_MONITOR(monitor, config);
    drive_for(monitor, SECONDS(600));
    ck_assert_double_lt(drive_value(monitor, "pmu_d_total"), 0.1 * sim_event_truth(0, &one));
}
END_TEST

START_TEST(a_division_by_zero_has_a_reason)
{
    sim_boot(&(struct sim_host){ .n_cpus = 2 });
    START_MONITOR(monitor, _i ? "metrics: [{name: m, expr: cycles / FP_ARITH_INST_RETIRED.SCALAR_DOUBLE}]"
                              : "metrics: [{name: m_total, type: counter, expr: "
                                "cycles * cycles / FP_ARITH_INST_RETIRED.SCALAR_DOUBLE}]");
    const char *const metric = _i ? "m" : "m_total";
    ck_assert_str_eq(drive_reason(monitor, metric), "ok");

    sim_run(1, sim_phases(&(struct sim_phase){ SECONDS(1), 1, 1, 0 }, 1));
    drive_for(monitor, SECONDS(30));
    ck_assert_uint_eq(drive_count(monitor, "pmu_%s", metric), 1);
    ck_assert_str_eq(drive_reason(monitor, metric), "undefined");
    sim_run(1, sim_steady());
    drive_for(monitor, SECONDS(3));
    ck_assert_str_eq(drive_reason(monitor, metric), "ok");
}
END_TEST

static uint64_t n_trial_opens(void)
{
    const struct sim_costs costs = sim_costs(SIM_ALL_CPUS);

    return costs.n_opens - costs.n_fds;
}

START_TEST(start_up_tries_groups_once_for_each_kind_of_cpu)
{
    uint64_t n_opens[2];

    for (size_t i = 0; i < 2; i++) {
        sim_boot(&(struct sim_host){
            .cpu = _i / 2 ? "alderlake" : NULL, .n_cpus = i ? 256 : 2, .watchdog = _i % 2 });
        START_MONITOR(monitor, "");
        ck_assert_str_eq(drive_reason(monitor, "topdown"), "ok");
        n_opens[i] = n_trial_opens();
    }
    ck_assert_uint_gt(n_opens[0], 0);
    ck_assert_uint_eq(n_opens[1], n_opens[0]);
}
END_TEST

static void boot_with_pinned_counters(unsigned n_cpus, unsigned first)
{
    sim_boot(&(struct sim_host){ .n_cpus = n_cpus });
    for (unsigned cpu = 0; cpu < n_cpus; cpu++)
        sim_pin_counters((int)cpu, (first + cpu) % 8, false);
}

static double flops_coverage(struct monitor *monitor, int cpu, double seconds)
{
    return drive_value(monitor, "pmu_group_running_seconds_total group=flops cpu=%d", cpu) / seconds;
}

START_TEST(eight_kinds_of_cpu_each_get_their_own_plan)
{
    const char *const config = "{presets: [ipc, flops], cgroups: {}}";
    const unsigned first = _i ? 7 : 0;
    double alone[8], before[256];
    uint64_t n_opens_for_plans = 0;

    for (unsigned kind = 0; kind < 8; kind++) {
        boot_with_pinned_counters(1, first + kind);
        START_MONITOR(monitor, config);
        n_opens_for_plans += n_trial_opens();
        drive_for(monitor, SECONDS(60));
        alone[kind] = flops_coverage(monitor, 0, 60);
        ck_assert_double_le(alone[kind], (8.0 - (first + kind) % 8) / 13 + 0.01);
    }
    boot_with_pinned_counters(256, first);
    for (int cpu = 0; cpu < 256; cpu++)
        sim_start_job("system.slice/everywhere.service", cpu, 0.5);
    START_MONITOR(monitor, config);
    drive_for(monitor, SECONDS(5));
    /* A CPU that does not make a plan only tries the ones that there are. */
    ck_assert_uint_le(n_trial_opens(), n_opens_for_plans + 256 * 160);
    ck_assert_uint_le(n_trial_opens(), n_opens_for_plans / 8 * 256 / 2);

    for (int cpu = 0; cpu < 256; cpu++)
        before[cpu] = flops_coverage(monitor, cpu, 30);
    assert_near(measured_over_true(monitor, "pmu_cgroup_flops_total", SIM_ALL_CPUS, SIM_FLOPS, SECONDS(30)),
                0.5, 0.01);
    for (int cpu = 0; cpu < 256; cpu++)
        assert_near(flops_coverage(monitor, cpu, 30) - before[cpu], alone[cpu % 8], 0.1);
    ck_assert_str_eq(drive_reason(monitor, "cgroups_flops"), "ok");
    assert_near(measured_over_true(monitor, "pmu_flops_total", SIM_ALL_CPUS, SIM_FLOPS, SECONDS(10)), 1,
                0.01);
}
END_TEST

/* In simulation only calls and sleeps take time. */
START_TEST(nothing_sleeps_in_the_loop)
{
    sim_boot(&(struct sim_host){ .n_cpus = 256, .watchdog = true, .remote_call_ns = _i ? 14000 : 0 });
    START_MONITOR(monitor, "");
    const uint64_t limit_ns = SECONDS(_i ? 0.03 : 1e-4);

    for (int i = 0; i < 3000; i++) {
        if (monitor_deadline_ns(monitor) > kernel_now_ns())
            sim_advance(monitor_deadline_ns(monitor) - kernel_now_ns());
        const uint64_t start_ns = kernel_now_ns();
        if (i == 500)
            drive_reload(monitor, WITH_A_GROUP);
        if (i == 1000)
            sim_pin_counters(SIM_ALL_CPUS, 5, false);
        if (i == 2500)
            sim_set_online(7, false);
        monitor_tick(monitor);
        ck_assert_uint_le(kernel_now_ns() - start_ns, limit_ns);
    }
    drive_for(monitor, SECONDS(3));
    ck_assert_str_eq(drive_reason(monitor, "flops"), "ok");
    ck_assert_uint_eq(drive_count(monitor, "pmu_events_total event=branches"), 255);
}
END_TEST

static const char *random_config(uint64_t *random)
{
    static const char *const aggregates[] = { "cpu", "core", "numa", "socket", "host" };
    static const char *const presets[] = { "", ", flops", ", flops, topdown", ", topdown2, cache, power" };
    static const char *const extras[] = {
        "",
        "cgroups: {}",
        "multiplex: kernel",
        "cpus: 0-2",
        "window: 2s",
        ("metrics: [{name: mixed, expr: flops / package_joules}, {name: two, expr: cycles, labels: {a: b}}, "
         "{name: two, expr: package_joules, labels: {a: c}}]"),
    };
    static char config[512];

    (void)snprintf(config, sizeof(config), "aggregate: %s\npresets: [ipc, system%s]\n%s\n%s\n",
                   aggregates[random_next(random) % ARRAY_LEN(aggregates)],
                   presets[random_next(random) % ARRAY_LEN(presets)],
                   extras[random_next(random) % ARRAY_LEN(extras)],
                   random_next(random) % 2 ? WITH_A_GROUP : "");
    return config;
}

/* CPU 0 is never disturbed. Returns for how long everything was paused. */
static uint64_t disturb(struct monitor *monitor, bool pauses, uint64_t *random)
{
    const int cpu = 1 + (int)(random_next(random) % 5);
    const uint64_t start_ns = kernel_now_ns();

    switch (random_next(random) % (pauses ? 5 : 4)) {
    case 0:
        sim_set_online(cpu, random_next(random) % 3);
        return 0;
    case 1:
        sim_pin_counters(cpu, (unsigned)(random_next(random) % 9), random_next(random) % 8 == 0);
        return 0;
    case 4:
        monitor_pause(monitor);
        ck_assert_uint_eq(sim_costs(SIM_ALL_CPUS).n_fds, 0);
        if (random_next(random) % 2)
            drive_reload(monitor, random_config(random));
        drive_for(monitor, SECONDS(0.3));
        monitor_resume(monitor);
        return kernel_now_ns() - start_ns;
    default:
        drive_reload(monitor, random_config(random));
        return 0;
    }
}

START_TEST(any_changes_leave_totals_whole_and_fds_closed)
{
    static const char *const cpus[] = { "sapphirerapids", "skylakex", "amdzen4", "alderlake" };
    const struct event_attr faults = { .type = PERF_TYPE_SOFTWARE, .config = { PERF_COUNT_SW_PAGE_FAULTS } };
    CLEANUP(history_release) struct history history = { 0 };
    uint64_t random = (uint64_t)_i, paused_ns = 0;

    sim_boot(&(struct sim_host){ .cpu = cpus[_i % 4],
                                 .n_cpus = 6,
                                 .n_sockets = 2,
                                 .smt = true,
                                 .uncore = true,
                                 .watchdog = _i / 4 % 2,
                                 .seed = random });
    sim_start_job("system.slice/a.service", 1, 0.5);
    struct monitor *monitor = drive_start("");
    drive_for(monitor, SECONDS(1));
    const uint64_t n_fds = sim_costs(SIM_ALL_CPUS).n_fds, start_ns = kernel_now_ns();
    const double cycles = drive_value(monitor, "pmu_cycles_total cpu=0") - sim_truth(0, SIM_CYCLES);
    const double page_faults =
        drive_value(monitor, "pmu_events_total cpu=0 event=page-faults") - sim_event_truth(0, &faults);

    for (int i = 0; i < 80; i++) {
        paused_ns += disturb(monitor, _i / 8 % 2, &random);
        drive_for(monitor, random_next(&random) % (SECONDS(2) >> random_next(&random) % 10));
        history_check(&history, monitor);
    }
    sim_set_online(SIM_ALL_CPUS, true);
    sim_pin_counters(SIM_ALL_CPUS, 0, false);
    drive_reload(monitor, "");
    drive_for(monitor, SECONDS(10));

    const double counted = 1 - (double)paused_ns / (double)(kernel_now_ns() - start_ns),
                 tolerance = paused_ns ? 0.01 : 1e-5;
    assert_near(drive_value(monitor, "pmu_events_total cpu=0 event=page-faults") - page_faults,
                counted * sim_event_truth(0, &faults), tolerance);
    assert_near(drive_value(monitor, "pmu_cycles_total cpu=0") - cycles, counted * sim_truth(0, SIM_CYCLES),
                tolerance);
    ck_assert_str_eq(drive_reason(monitor, "flops"), "ok");
    ck_assert_uint_eq(sim_costs(SIM_ALL_CPUS).n_fds, n_fds);
    monitor_free(monitor);
    ck_assert_uint_eq(sim_costs(SIM_ALL_CPUS).n_fds, 0);
}
END_TEST

START_TEST(a_cpu_that_is_isolated_at_run_time_is_left_alone)
{
    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, "");

    for (int round = 0; round < 2; round++) {
        sim_set_file("/sys/fs/cgroup/cpuset.cpus.isolated", round ? "" : "2");
        drive_for(monitor, SECONDS(6));
        ck_assert_uint_eq(drive_count(monitor, "pmu_cycles_total cpu=2"), (size_t)round);
        ck_assert_int_eq(sim_costs(2).n_fds > 0, round);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_unchanged_config_opens_and_closes_nothing, 0, 10);
    tcase_add_loop_test(tests, twenty_reloads_cost_nothing_and_gauges_keep_their_window, 0, 2);
    tcase_add_test(tests, one_cpu_that_goes_and_returns_costs_the_others_nothing);
    tcase_add_loop_test(tests, every_gap_shows_in_the_unavailable_seconds, 0, 8);
    tcase_add_test(tests, a_cpu_that_is_starting_is_not_reported_as_ok);
    tcase_add_loop_test(tests, a_series_that_comes_back_is_not_lower, 0, 4);
    tcase_add_loop_test(tests, a_total_belongs_to_what_was_counted, 0, ARRAY_LEN(renamings));
    tcase_add_loop_test(tests, after_the_daemon_was_stopped_a_gauge_covers_its_window_alone, 0, 3);
    tcase_add_test(tests, a_counter_that_stood_still_moves_with_the_next_burst);
    tcase_add_loop_test(tests, noise_about_zero_does_not_add_up, 0, 2);
    tcase_add_loop_test(tests, a_division_by_zero_has_a_reason, 0, 2);
    tcase_add_loop_test(tests, start_up_tries_groups_once_for_each_kind_of_cpu, 0, 4);
    tcase_add_loop_test(tests, eight_kinds_of_cpu_each_get_their_own_plan, 0, 2);
    tcase_add_loop_test(tests, nothing_sleeps_in_the_loop, 0, 2);
    tcase_add_loop_test(tests, any_changes_leave_totals_whole_and_fds_closed, 0, 32);
    tcase_add_test(tests, a_cpu_that_is_isolated_at_run_time_is_left_alone);
}
