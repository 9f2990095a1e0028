/* CPUs that sleep, and wake. */
#include "unit/support/turns.h"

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

START_TEST(where_work_is_rare_a_group_that_reads_0_gets_more_than_looks)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1, .no_half = true });
    sim_run(0, sim_mostly_idle(1));
    START_MONITOR(monitor, "{" TWO_GROUPS("") "}");

    ck_assert_double_gt(coverage(monitor, "half", 300), 0.3);
}
END_TEST

/* An event such as a cache miss comes far more often in each cycle of an idle CPU, or of the job before. */
static struct monitor *start_before_a_wake(int variant)
{
    const struct sim_phase idle = { SECONDS(1), variant % 2 ? 0.01 : 0.0005, 0.3, 20 };
    const struct sim_phase job = { SECONDS(1), 1, 0.5, 20 };

    sim_boot(&(struct sim_host){ .cpu = variant / 2 % 2 ? "cascadelakex" : NULL,
                                 .n_cpus = 2,
                                 .smt = true,
                                 .seed = (uint64_t)variant });
    sim_run(SIM_ALL_CPUS, sim_phases(variant / 4 % 2 ? &job : &idle, 1));
    struct monitor *monitor = drive_start("cpus: 0");
    drive_for(monitor, SECONDS(30));
    sim_run(SIM_ALL_CPUS, variant / 4 % 2 ? sim_idle() : sim_phases(&idle, 1));
    drive_for(monitor, SECONDS(60 + 0.1 * variant));
    return monitor;
}

/* A total that ran ahead would then stand still until the truth had caught up. */
START_TEST(new_work_is_not_counted_at_the_rates_from_before_a_sleep)
{
    CLEANUP(monitor_freep) struct monitor *monitor = start_before_a_wake(_i);
    const double served = drive_value(monitor, DOUBLE_FLOPS), truth = sim_truth(0, SIM_FLOPS_DOUBLE);
    const double interval = _i / 8 % 2 ? 1 : 5;

    sim_run(SIM_ALL_CPUS, sim_steady());
    for (int i = 1; i <= 5; i++) {
        drive_for(monitor, SECONDS(interval));
        const double share =
            (drive_value(monitor, DOUBLE_FLOPS) - served) / (sim_truth(0, SIM_FLOPS_DOUBLE) - truth);

        ck_assert_double_lt(share, 1.1);
        if (i * interval > 1)
            ck_assert_double_gt(share, 0.9);
    }
}
END_TEST

START_TEST(a_scrape_that_finds_a_cpu_awake_has_exact_anchors_and_says_what_it_guesses)
{
    CLEANUP(monitor_freep) struct monitor *monitor = start_before_a_wake(_i);
    const double served = drive_value(monitor, "pmu_instructions_total"),
                 truth = sim_truth(0, SIM_INSTRUCTIONS);

    sim_run(SIM_ALL_CPUS, sim_steady());
    sim_advance(SECONDS(1));

    assert_near(drive_value(monitor, "pmu_instructions_total") - served,
                sim_truth(0, SIM_INSTRUCTIONS) - truth, 1e-4);
    ck_assert_double_gt(drive_value(monitor, FLOPS_ERROR), 0.25);
}
END_TEST

enum interruption { BY_PAUSE, BY_PROFILER, BY_HOTPLUG, BY_RELOAD_WITHOUT_FLOPS, BY_RELOAD_WITHOUT_THE_CPU };
enum { N_INTERRUPTIONS = BY_RELOAD_WITHOUT_THE_CPU + 1 };

static void interrupt(struct monitor *monitor, enum interruption how, bool begins)
{
    switch (how) {
    case BY_PAUSE:
        (begins ? monitor_pause : monitor_resume)(monitor);
        break;
    case BY_PROFILER:
        sim_profile(0, (struct sim_profiler){ begins ? "0" : NULL, .n_general = 4 });
        monitor_take_news(monitor);
        break;
    case BY_HOTPLUG:
        sim_set_online(0, !begins);
        break;
    case BY_RELOAD_WITHOUT_FLOPS:
        drive_reload(monitor, begins ? "{cpus: 0, presets: [ipc]}" : "cpus: 0");
        break;
    case BY_RELOAD_WITHOUT_THE_CPU:
        drive_reload(monitor, begins ? "cpus: 1" : "cpus: 0");
        break;
    }
}

/* Wakes the CPU, and lets a second pass unseen. Returns the work of that second. */
static double wake_for_a_second(void)
{
    const double before = sim_truth(0, SIM_FLOPS_DOUBLE);

    sim_run(SIM_ALL_CPUS, sim_steady());
    sim_advance(SECONDS(1));
    return sim_truth(0, SIM_FLOPS_DOUBLE) - before;
}

/* In the second half, a scrape has found the CPU awake first. */
START_TEST(a_guess_that_no_turn_can_correct_becomes_a_gap)
{
    CLEANUP(monitor_freep) struct monitor *monitor = start_before_a_wake(_i % 4);
    const enum interruption how = (enum interruption)(_i / 4 % N_INTERRUPTIONS);
    const double lack = sim_truth(0, SIM_FLOPS_DOUBLE) - drive_value(monitor, DOUBLE_FLOPS " cpu=0");
    const double gaps = drive_value(monitor, FLOPS_GAPS), per_second = wake_for_a_second();

    if (_i / 4 / N_INTERRUPTIONS)
        ck_assert_str_eq(drive_reason(monitor, "flops"), "ok");
    interrupt(monitor, how, true);
    drive_for(monitor, SECONDS(0.1));
    interrupt(monitor, how, false);
    drive_for(monitor, SECONDS(5));

    const double lost =
        (sim_truth(0, SIM_FLOPS_DOUBLE) - drive_value(monitor, DOUBLE_FLOPS " cpu=0") - lack) / per_second;
    ck_assert_double_gt(lost, -0.02);
    /* The gap of a metric that a config leaves out begins with the reload. */
    if (how != BY_RELOAD_WITHOUT_FLOPS)
        ck_assert_double_ge(drive_value(monitor, FLOPS_GAPS) - gaps, lost - 0.02);
    ck_assert_double_lt(drive_value(monitor, FLOPS_GAPS) - gaps, 3);
    assert_near(measured_over_true(monitor, DOUBLE_FLOPS " cpu=0", 0, SIM_FLOPS_DOUBLE, SECONDS(1)), 1, 0.02);
}
END_TEST

START_TEST(a_guess_is_not_served_when_the_groups_change)
{
    static const char *const configs[] = {
        "{cpus: 0, groups: [{name: more, events: [branches, branch-misses, cache-misses]}]}",
        "{cpus: 0, multiplex: kernel}",
        "{cpus: 0, presets: [ipc, flops]}",
    };
    CLEANUP(monitor_freep) struct monitor *monitor = start_before_a_wake(_i % 4);
    const double lack = sim_truth(0, SIM_FLOPS_DOUBLE) - drive_value(monitor, DOUBLE_FLOPS);
    const double gaps = drive_value(monitor, FLOPS_GAPS), per_second = wake_for_a_second();

    drive_reload(monitor, configs[_i / 4]);
    drive_for(monitor, SECONDS(1));

    const double lost =
        (sim_truth(0, SIM_FLOPS_DOUBLE) - drive_value(monitor, DOUBLE_FLOPS) - lack) / per_second;
    ck_assert_double_eq_tol(lost, 0, 0.02);
    ck_assert_double_eq(drive_value(monitor, FLOPS_GAPS), gaps);
}
END_TEST

/* It then counts in another kind of group, which knows nothing of the guess. */
START_TEST(a_guess_is_not_served_when_its_event_stops_taking_turns)
{
    sim_boot(&(struct sim_host){ .cpu = "cascadelakex", .n_cpus = 1 });
    sim_run(0, sim_phases(&(struct sim_phase){ SECONDS(1), 0.01, 0.3, 20 }, 1));
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(60));
    const double lack = sim_truth(0, SIM_FLOPS_DOUBLE) - drive_value(monitor, DOUBLE_FLOPS);
    const double gaps = drive_value(monitor, FLOPS_GAPS), per_second = wake_for_a_second();

    drive_reload(monitor, "presets: [ipc, flops]");
    drive_for(monitor, SECONDS(1));

    const double lost =
        (sim_truth(0, SIM_FLOPS_DOUBLE) - drive_value(monitor, DOUBLE_FLOPS) - lack) / per_second;
    ck_assert_double_gt(lost, -0.02);
    ck_assert_double_ge(drive_value(monitor, FLOPS_GAPS) - gaps, lost - 0.02);
    assert_near(coverage(monitor, "flops", 10), 1, 0.01);
}
END_TEST

/* With the fixed counters and most others pinned, cycles and instructions take turns like the rest. */
START_TEST(what_was_learnt_without_the_anchors_is_not_used_with_them)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1, .remote_call_ns = 14000, .seed = (uint64_t)_i });
    sim_run(0, sim_phases(&(struct sim_phase){ SECONDS(1), _i % 2 ? 0.001 : 0.05, 1, 1 }, 1));
    START_MONITOR(monitor, "presets: [ipc, flops]");
    drive_for(monitor, SECONDS(10));
    sim_pin_counters(0, 6 + (unsigned)_i / 2 % 2, true);
    drive_for(monitor, SECONDS(10));
    sim_run(0, sim_steady());
    drive_for(monitor, SECONDS(120));

    assert_near(measured_over_true(monitor, DOUBLE_FLOPS, 0, SIM_FLOPS_DOUBLE, SECONDS(10)), 1, 0.02);
    sim_pin_counters(0, 0, false);
    assert_near(measured_over_true(monitor, DOUBLE_FLOPS, 0, SIM_FLOPS_DOUBLE, SECONDS(10)), 1, 0.02);
    ck_assert_double_gt(coverage(monitor, "flops", 10), 0.3);
}
END_TEST

/* The turns that were off never see it, and its IPC is that of the idle CPU. */
START_TEST(the_error_shows_a_burst_that_was_over_before_the_looks)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1, .seed = (uint64_t)_i });
    sim_run(0, sim_phases(&(struct sim_phase){ SECONDS(1), 0.001, 1, 20 }, 1));
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(60 + _i));
    const double served = drive_value(monitor, DOUBLE_FLOPS), truth = sim_truth(0, SIM_FLOPS_DOUBLE);

    (void)wake_for_a_second();
    sim_run(SIM_ALL_CPUS, sim_idle());
    drive_for(monitor, SECONDS(5));

    const double off =
        1 - (sim_truth(0, SIM_FLOPS_DOUBLE) - truth) / (drive_value(monitor, DOUBLE_FLOPS) - served);
    ck_assert_double_le(fabs(off), 2 * drive_value(monitor, FLOPS_ERROR "_double") + 0.01);
}
END_TEST

START_TEST(a_scrape_gets_a_short_burst_at_once)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1, .seed = (uint64_t)_i });
    sim_run(0, sim_phases(&(struct sim_phase){ SECONDS(1), 0.001, 1, 1 }, 1));
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(10));
    const double served = drive_value(monitor, DOUBLE_FLOPS), truth = sim_truth(0, SIM_FLOPS_DOUBLE);

    sim_run(0, sim_steady());
    sim_advance(SECONDS(0.2));
    assert_near(drive_value(monitor, DOUBLE_FLOPS) - served, sim_truth(0, SIM_FLOPS_DOUBLE) - truth, 0.05);
}
END_TEST

START_TEST(a_job_that_wakes_again_is_counted_without_delay)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1, .seed = (uint64_t)_i });
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(30));
    sim_run(0, sim_idle());
    drive_for(monitor, SECONDS(20));
    sim_run(0, sim_steady());

    assert_near(measured_over_true(monitor, DOUBLE_FLOPS, 0, SIM_FLOPS_DOUBLE, SECONDS(0.5)), 1, 0.05);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_idle_cpu_is_left_alone_and_work_that_starts_there_is_counted, 0, 4);
    tcase_add_loop_test(tests, bursts_on_a_cpu_that_is_mostly_idle_are_met_by_every_turn, 0, 8);
    tcase_add_loop_test(tests, an_idle_cpu_has_no_gaps_beside_another_profiler, 0, 2);
    tcase_add_test(tests, where_work_is_rare_a_group_that_reads_0_gets_more_than_looks);
    tcase_add_loop_test(tests, new_work_is_not_counted_at_the_rates_from_before_a_sleep, 0, 32);
    tcase_add_loop_test(tests, a_scrape_that_finds_a_cpu_awake_has_exact_anchors_and_says_what_it_guesses, 0,
                        8);
    tcase_add_loop_test(tests, a_guess_that_no_turn_can_correct_becomes_a_gap, 0, 8 * N_INTERRUPTIONS);
    tcase_add_loop_test(tests, a_guess_is_not_served_when_the_groups_change, 0, 12);
    tcase_add_test(tests, a_guess_is_not_served_when_its_event_stops_taking_turns);
    tcase_add_loop_test(tests, what_was_learnt_without_the_anchors_is_not_used_with_them, 0, 4);
    tcase_add_loop_test(tests, the_error_shows_a_burst_that_was_over_before_the_looks, 0, 8);
    tcase_add_loop_test(tests, a_scrape_gets_a_short_burst_at_once, 0, 4);
    tcase_add_loop_test(tests, a_job_that_wakes_again_is_counted_without_delay, 0, 4);
}
