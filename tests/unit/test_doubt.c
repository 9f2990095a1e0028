/* Who gets the counters' time, what that costs, and what is served of the error. */
#include <errno.h>
#include <stdio.h>

#include "pmustatd/plan/selection.h"
#include "unit/support/judge.h"

#define DOUBLE_FLOPS "pmu_flops_total precision=double"
#define FLOPS_GAPS "pmu_metric_unavailable_seconds_total metric=flops"
#define FLOPS_ERROR "pmu_estimate_error_ratio metric=flops"

/* Each group fills the eight counters of Sapphire Rapids. The second reads 0 without half precision. */
#define WORK_EVENTS "[r01c7, r02c7, r04c7, r08c7, r10c7, r20c7, r40c7, r80c7]"
#define HALF_EVENTS "[r01cf, r02cf, r04cf, r08cf, r10cf, r03cf, r05cf, r06cf]"
#define TWO_GROUPS(half_keys)                                                                                \
    "presets: [ipc], groups: [{name: work, events: " WORK_EVENTS                                             \
    "}, {name: half, events: " HALF_EVENTS half_keys "}]"

static double coverage(struct monitor *monitor, const char *group, double seconds)
{
    const double before = drive_value(monitor, "pmu_group_running_seconds_total group=%s", group);

    drive_for(monitor, SECONDS(seconds));
    return (drive_value(monitor, "pmu_group_running_seconds_total group=%s", group) - before) / seconds;
}

static struct sim_costs costs_of(struct monitor *monitor, int cpu, double seconds)
{
    const struct sim_costs before = sim_costs(cpu);

    drive_for(monitor, SECONDS(seconds));
    return (struct sim_costs){ .n_ipis = sim_costs(cpu).n_ipis - before.n_ipis,
                               .n_switches = sim_costs(cpu).n_switches - before.n_switches,
                               .n_enables = sim_costs(cpu).n_enables - before.n_enables };
}

/* Takes a second. The kernel makes 250 switches in it, and the daemon about 10. */
static bool kernel_rotates(struct monitor *monitor)
{
    return costs_of(monitor, 0, 1).n_switches > 200;
}

static const struct sim_workload *hidden_square_wave(uint64_t period_ns)
{
    return sim_phases((struct sim_phase[]){ { period_ns / 4, 1, 1, 2 }, { 3 * period_ns / 4, 1, 1, 0.05 } },
                      2);
}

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

START_TEST(the_anchors_count_throughout_while_the_kernel_rotates)
{
    static const char *const cpus[] = { "sapphirerapids", "skylakex", "amdzen4" };

    sim_boot(&(struct sim_host){ .cpu = cpus[_i / 2], .n_cpus = 2, .smt = true, .remote_call_ns = 2000 });
    sim_run(SIM_ALL_CPUS, _i % 2 ? sim_hidden_phases(SECONDS(0.1), 1) : sim_periodic(SECONDS(0.016), 0.25));
    START_MONITOR(monitor, _i % 2 ? "{cpus: 0, presets: [ipc, flops, topdown, cache]}"
                                  : "{cpus: 0, presets: [ipc, flops, topdown, cache], multiplex: kernel}");
    drive_for(monitor, SECONDS(20));

    if (_i != 5) /* all of Zen's FLOPS are in one turn, which gets the time */
        ck_assert_uint_gt(costs_of(monitor, 0, 10).n_switches, 2000);
    ck_assert_double_gt(coverage(monitor, "ipc", 10), 0.9995);
    assert_near(measured_over_true(monitor, "pmu_instructions_total", 0, SIM_INSTRUCTIONS, SECONDS(10)), 1,
                1e-4);
    assert_near(measured_over_true(monitor, "pmu_cycles_total", 0, SIM_CYCLES, SECONDS(10)), 1, 1e-4);
    /* A daemon that only reads cannot keep the kernel from locking on, but it has to say so. */
    if (_i % 2)
        assert_near(measured_over_true(monitor, "pmu_flops_total", 0, SIM_FLOPS, SECONDS(60)), 1, 0.02);
    else
        ck_assert_double_gt(drive_value(monitor, FLOPS_ERROR), 0.15);
}
END_TEST

/* Each turn would see the same part of every period. */
START_TEST(the_kernels_rotation_is_kept_from_locking_on)
{
    sim_boot(&(struct sim_host){ .cpu = "skylakex", .n_cpus = 2, .smt = true, .seed = (uint64_t)_i });
    sim_run(0, sim_hidden_phases(SECONDS(0.1), 1));
    START_MONITOR(monitor, "{cpus: 0, presets: [ipc, flops]}");
    drive_for(monitor, SECONDS(20));
    sim_run(0, hidden_square_wave(SECONDS(0.016) * (uint64_t)(1 + 2 * (_i % 2))));

    ck_assert_uint_gt(costs_of(monitor, 0, 10).n_switches, 2000);
    assert_near(measured_over_true(monitor, DOUBLE_FLOPS, 0, SIM_FLOPS_DOUBLE, SECONDS(60)), 1, 0.02);
}
END_TEST

START_TEST(under_multiplex_kernel_the_daemon_only_reads)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1 });
    sim_run(0, sim_hidden_phases(SECONDS(0.1), 1));
    START_MONITOR(monitor, "multiplex: kernel");

    ck_assert_uint_eq(costs_of(monitor, 0, 30).n_enables, 0);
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

START_TEST(an_idle_cpu_is_left_alone_and_work_that_starts_there_is_counted)
{
    sim_boot(&(struct sim_host){ .n_cpus = 2, .seed = (uint64_t)_i });
    sim_run(1, _i % 2 ? sim_hidden_phases(SECONDS(0.1), 1) : sim_idle());
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(20));
    sim_run(1, sim_idle());
    drive_for(monitor, SECONDS(10));

    const struct sim_costs costs = costs_of(monitor, 1, 100);
    ck_assert_uint_le(costs.n_ipis, 200);
    ck_assert_uint_le(costs.n_switches, 30);
    ck_assert_double_eq(drive_value(monitor, "pmu_flops_per_second cpu=1"), 0);
    sim_run(1, sim_steady());
    assert_near(measured_over_true(monitor, "pmu_flops_total cpu=1", 1, SIM_FLOPS, SECONDS(10)), 1, 0.01);
}
END_TEST

START_TEST(bursts_on_a_cpu_that_is_mostly_idle_are_met_by_every_turn)
{
    sim_boot(&(struct sim_host){ .cpu = "cascadelakex", .n_cpus = 2, .smt = true, .seed = (uint64_t)_i });
    sim_run(SIM_ALL_CPUS, sim_mostly_idle((uint64_t)_i));
    START_MONITOR(monitor, "cpus: 0");
    drive_for(monitor, SECONDS(20));

    assert_near(measured_over_true(monitor, DOUBLE_FLOPS, 0, SIM_FLOPS_DOUBLE, SECONDS(60)), 1, 0.02);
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

/* Its turns are longer than a stop of the daemon has to be to count as one. */
START_TEST(an_idle_cpu_has_no_gaps_beside_another_profiler)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1 });
    sim_run(0, _i ? sim_mostly_idle(1) : sim_idle());
    START_MONITOR(monitor, "");
    sim_perf_stat(12);
    drive_for(monitor, SECONDS(20));
    const double before = drive_value(monitor, FLOPS_GAPS);

    drive_for(monitor, SECONDS(600));
    ck_assert_double_eq(drive_value(monitor, FLOPS_GAPS), before);
}
END_TEST

/* One turn has the counters to itself for all that time. */
START_TEST(a_stop_in_the_middle_of_a_shove_is_a_gap)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1, .seed = (uint64_t)_i });
    sim_run(0, sim_hidden_phases(SECONDS(0.1), 1));
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(20));
    ck_assert(kernel_rotates(monitor));
    for (const uint64_t n = sim_costs(0).n_disables; sim_costs(0).n_disables == n;)
        drive_tick(monitor);
    sim_advance(SECONDS(60));
    drive_for(monitor, SECONDS(3));

    assert_near(drive_value(monitor, FLOPS_GAPS), 61, 0.02);
    ck_assert_str_eq(drive_reason(monitor, "flops"), "ok");
}
END_TEST

START_TEST(turns_that_count_are_not_given_up_for_ones_that_do_not_open)
{
    const bool was_calm = _i % 2;

    sim_boot(&(struct sim_host){ .n_cpus = 1 });
    const struct sim_workload *restless = sim_hidden_phases(SECONDS(0.1), 1);
    sim_run(0, was_calm ? sim_steady() : restless);
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(20));
    const double before = drive_value(monitor, FLOPS_GAPS);
    const uint64_t n_fds = sim_costs(0).n_fds;

    if (_i / 2)
        sim_refuse_event(0x80c7, -ENFILE);
    else
        sim_refuse_opens(-ENFILE);
    sim_run(0, was_calm ? restless : sim_steady());
    drive_for(monitor, SECONDS(150));
    ck_assert(kernel_rotates(monitor) != was_calm);
    ck_assert_double_eq(drive_value(monitor, FLOPS_GAPS), before);
    ck_assert_uint_eq(sim_costs(0).n_fds, n_fds);

    sim_refuse_event(0x80c7, 0);
    sim_refuse_opens(0);
    drive_for(monitor, SECONDS(5));
    ck_assert(kernel_rotates(monitor) == was_calm);
}
END_TEST

START_TEST(the_kernel_is_not_given_weights_that_it_cannot_follow)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1 });
    sim_run(0, sim_hidden_phases(SECONDS(0.1), 1));
    START_MONITOR(monitor, "{" TWO_GROUPS("") "}");
    drive_for(monitor, SECONDS(20));
    ck_assert(kernel_rotates(monitor));
    drive_reload(monitor, "{" TWO_GROUPS(", weight: 3") "}");

    assert_near(coverage(monitor, "half", 100), 0.75, 0.03);
}
END_TEST

START_TEST(a_restless_cpu_stays_with_the_kernel)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1 });
    sim_run(0, sim_hidden_phases(SECONDS(0.1), 1));
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(20));
    ck_assert(kernel_rotates(monitor));
    const uint64_t n_opens = sim_costs(0).n_opens;

    drive_for(monitor, SECONDS(300));
    ck_assert_uint_eq(sim_costs(0).n_opens, n_opens);
}
END_TEST

/* The default config takes 25 fds on each CPU, and 14 more for the copies. */
START_TEST(the_copies_leave_the_spare_fds_alone)
{
    const uint64_t n_cpus = 8, n_fds = 25 * n_cpus, limit = n_fds + SPARE_FDS + (_i ? 20 : 10) * n_cpus;

    sim_boot(&(struct sim_host){ .n_cpus = 8, .fd_soft_limit = limit, .fd_hard_limit = limit });
    sim_run(SIM_ALL_CPUS, sim_hidden_phases(SECONDS(0.1), 1));
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(20));

    ck_assert_uint_eq(sim_costs(SIM_ALL_CPUS).n_fds, n_fds + (_i ? 14 * n_cpus : 0));
    ck_assert_str_eq(drive_reason(monitor, "flops"), "ok");
}
END_TEST

/* The work of a pass takes longer than a shove, and the next pass begins before the last shove has ended. */
START_TEST(every_shove_ends_on_time_on_a_large_host)
{
    enum { N_CPUS = 64 };
    uint64_t n_switches[N_CPUS];

    sim_boot(&(struct sim_host){ .n_cpus = N_CPUS, .remote_call_ns = 130000 });
    sim_run(SIM_ALL_CPUS, sim_hidden_phases(SECONDS(0.03), 1));
    START_MONITOR(monitor, "{slice: 30ms, aggregate: host}");
    drive_for(monitor, SECONDS(15));
    for (int cpu = 0; cpu < N_CPUS; cpu++)
        n_switches[cpu] = sim_costs(cpu).n_switches;
    drive_for(monitor, SECONDS(4));

    /* The kernel makes 1000 in that time. */
    for (int cpu = 0; cpu < N_CPUS; cpu++)
        ck_assert_uint_gt(sim_costs(cpu).n_switches - n_switches[cpu], 950);
}
END_TEST

START_TEST(where_work_is_rare_a_group_that_reads_0_gets_more_than_looks)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1, .no_half = true });
    sim_run(0, sim_mostly_idle(1));
    START_MONITOR(monitor, "{" TWO_GROUPS("") "}");

    ck_assert_double_gt(coverage(monitor, "half", 300), 0.3);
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

/* The copies would fit, but not the new turns beside the old ones. */
START_TEST(no_hand_over_is_tried_that_would_run_out_of_fds)
{
    static char config[4000];
    int n = sprintf(config, "{slice: 5ms, presets: [ipc], groups: [{name: work, events: " WORK_EVENTS
                            "}, {name: half, events: " HALF_EVENTS "}, {name: more, events: [");

    for (int i = 1; i <= 240; i++)
        n += sprintf(config + n, "r%02x24,", i);
    (void)sprintf(config + n, "]}]}");
    sim_boot(&(struct sim_host){ .n_cpus = 1, .fd_soft_limit = 600, .fd_hard_limit = 600 });
    sim_run(0, sim_hidden_phases(SECONDS(0.1), 1));
    START_MONITOR(monitor, config);
    drive_for(monitor, SECONDS(30));
    const uint64_t n_opens = sim_costs(0).n_opens;

    drive_for(monitor, SECONDS(10));
    ck_assert_uint_eq(sim_costs(0).n_opens, n_opens);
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
    tcase_add_loop_test(tests, the_anchors_count_throughout_while_the_kernel_rotates, 0, 6);
    tcase_add_loop_test(tests, the_kernels_rotation_is_kept_from_locking_on, 0, 4);
    tcase_add_test(tests, under_multiplex_kernel_the_daemon_only_reads);
    tcase_add_loop_test(tests, a_thousand_events_share_four_counters, 0, 2);
    tcase_add_loop_test(tests, an_idle_cpu_is_left_alone_and_work_that_starts_there_is_counted, 0, 4);
    tcase_add_loop_test(tests, bursts_on_a_cpu_that_is_mostly_idle_are_met_by_every_turn, 0, 8);
    tcase_add_loop_test(tests, every_turn_meets_the_first_burst_of_its_kind, 0, 28);
    tcase_add_loop_test(tests, short_bursts_are_learnt_by_every_precision, 0, 80);
    tcase_add_test(tests, a_host_keeps_to_its_budget);
    tcase_add_loop_test(tests, the_error_holds_for_a_job_in_step_and_for_short_gaps, 0, ARRAY_LEN(sums));
    tcase_add_test(tests, an_event_has_an_error_only_if_it_takes_turns);
    tcase_add_test(tests, a_users_metric_keeps_a_name_that_an_error_has);
    tcase_add_loop_test(tests, a_long_time_that_no_group_saw_is_a_gap, 0, 4);
    tcase_add_loop_test(tests, a_hold_up_within_a_scrape_gives_no_wrong_gauge, 0, 4);
    tcase_add_test(tests, a_lone_event_notices_hotplug_late_in_an_interval);
    tcase_add_loop_test(tests, an_idle_cpu_has_no_gaps_beside_another_profiler, 0, 2);
    tcase_add_loop_test(tests, a_stop_in_the_middle_of_a_shove_is_a_gap, 0, 4);
    tcase_add_loop_test(tests, turns_that_count_are_not_given_up_for_ones_that_do_not_open, 0, 4);
    tcase_add_test(tests, the_kernel_is_not_given_weights_that_it_cannot_follow);
    tcase_add_test(tests, a_restless_cpu_stays_with_the_kernel);
    tcase_add_loop_test(tests, the_copies_leave_the_spare_fds_alone, 0, 2);
    tcase_add_test(tests, every_shove_ends_on_time_on_a_large_host);
    tcase_add_test(tests, where_work_is_rare_a_group_that_reads_0_gets_more_than_looks);
    tcase_add_test(tests, a_long_turn_is_read_before_it_ends);
    tcase_add_test(tests, the_error_holds_for_long_phases_in_step_on_hundreds_of_cpus);
    tcase_add_test(tests, no_hand_over_is_tried_that_would_run_out_of_fds);
    tcase_add_loop_test(tests, a_short_job_has_its_flops, 0, 4);
}
