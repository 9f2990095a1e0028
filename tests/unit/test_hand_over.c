/* The kernel's rotation: when a CPU is handed to it, and what the daemon still does then. */
#include <errno.h>
#include <stdio.h>

#include "pmustatd/plan/selection.h"
#include "unit/support/turns.h"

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

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_anchors_count_throughout_while_the_kernel_rotates, 0, 6);
    tcase_add_loop_test(tests, the_kernels_rotation_is_kept_from_locking_on, 0, 4);
    tcase_add_test(tests, under_multiplex_kernel_the_daemon_only_reads);
    tcase_add_loop_test(tests, a_stop_in_the_middle_of_a_shove_is_a_gap, 0, 4);
    tcase_add_loop_test(tests, turns_that_count_are_not_given_up_for_ones_that_do_not_open, 0, 4);
    tcase_add_test(tests, the_kernel_is_not_given_weights_that_it_cannot_follow);
    tcase_add_test(tests, a_restless_cpu_stays_with_the_kernel);
    tcase_add_loop_test(tests, the_copies_leave_the_spare_fds_alone, 0, 2);
    tcase_add_test(tests, every_shove_ends_on_time_on_a_large_host);
    tcase_add_test(tests, no_hand_over_is_tried_that_would_run_out_of_fds);
}
