/* What rotation gives on a host where nothing goes wrong. */
#include <stdio.h>

#include "sim/random.h"
#include "unit/support/allocations.h"
#include "unit/support/judge.h"

#define DOUBLE_FLOPS "pmu_flops_total cpu=0 precision=double"

START_TEST(power10_rotates_its_four_flop_events_through_one_counter)
{
    sim_boot(&(struct sim_host){ .cpu = "power10" });
    START_MONITOR(monitor, "");

    assert_near(measured_over_true(monitor, "pmu_flops_total cpu=1", 1, SIM_FLOPS, SECONDS(20)), 1, 0.01);
    assert_near(drive_value(monitor, "pmu_group_running_seconds_total cpu=1 group=flops"), 20.0 / 4, 0.15);
    ck_assert_str_eq(drive_reason(monitor, "topdown"), "unsupported_cpu");
    ck_assert_uint_eq(drive_count(monitor, "pmu_slots_total"), 0);
}
END_TEST

static const struct sim_workload *random_workload(uint64_t *random)
{
    const uint64_t ns = SECONDS(0.005) << random_next(random) % 10;

    switch (random_next(random) % 7) {
    case 0:
        return sim_idle();
    case 1:
        return sim_periodic(ns, 0.1 + 0.1 * (double)(random_next(random) % 8));
    case 2:
        return sim_random_phases(ns, random_next(random));
    case 3:
        return sim_hidden_phases(ns, random_next(random));
    case 4:
        return sim_mostly_idle(random_next(random));
    case 5:
        return sim_ramp(10 * ns);
    default:
        return sim_steady();
    }
}

static void disturb(struct monitor *monitor, const char *config, uint64_t *random)
{
    const int cpu = 1 + (int)(random_next(random) % 3);
    struct error err;

    switch (random_next(random) % 24) {
    case 0:
        sim_set_online(cpu, random_next(random) % 2);
        break;
    case 1:
        sim_pin_counters(cpu, (unsigned)(random_next(random) % 3) * 4, false);
        break;
    case 2:
        sim_perf_stat((unsigned)(random_next(random) % 2) * 12);
        break;
    case 3:
        ck_assert_int_eq(monitor_reload(monitor, drive_config(config), &err), 0);
        break;
    case 4:
        monitor_pause(monitor);
        drive_for(monitor, SECONDS(1));
        monitor_resume(monitor);
        break;
    case 5:
        sim_advance(SECONDS(3)); /* the daemon is not run */
        break;
    default:
        sim_run(cpu, random_workload(random));
    }
}

START_TEST(no_counter_falls_and_every_value_is_finite)
{
    static const char *const cpus[] = { "sapphirerapids", "haswell",   "amdzen4",
                                        "power10",        "alderlake", "neoverse-v2" };
    CLEANUP(history_release) struct history history = { 0 };
    uint64_t random = (uint64_t)_i;
    char config[200];

    sim_boot(&(struct sim_host){ .cpu = cpus[_i % 6], .watchdog = _i / 6 % 2, .seed = random });
    (void)snprintf(config, sizeof(config), "{slice: %dms, aggregate: %s, multiplex: %s, presets: [%s]}",
                   5 << random_next(&random) % 7, _i % 5 ? "cpu" : "host", _i % 7 ? "timer" : "kernel",
                   "ipc, flops, topdown, topdown2, cache");
    START_MONITOR(monitor, config);
    for (int i = 0; i < 100; i++) {
        disturb(monitor, config, &random);
        drive_for(monitor, random_next(&random) % SECONDS(1.5));
        history_check(&history, monitor);
    }
}
END_TEST

START_TEST(an_idle_cpu_has_counters_and_no_ratio)
{
    sim_boot(&(struct sim_host){ 0 });
    sim_run(2, sim_idle());
    START_MONITOR(monitor, "");
    drive_for(monitor, SECONDS(5));

    ck_assert_str_eq(drive_reason(monitor, "ipc"), "ok");
    ck_assert_double_eq(drive_value(monitor, "pmu_flops_total cpu=2"), 0);
    ck_assert_uint_eq(drive_count(monitor, "pmu_instructions_per_cycle"), 3);
    ck_assert_uint_eq(drive_count(monitor, "pmu_instructions_per_cycle cpu=2"), 0);
    ck_assert_uint_eq(drive_count(monitor, "pmu_topdown_ratio cpu=2"), 0);
}
END_TEST

/* Scrapes are far closer than turns, so in most intervals some group has not run. */
START_TEST(an_interval_without_a_turn_gives_no_spike)
{
    sim_boot(&(struct sim_host){ .cpu = "power10", .seed = (uint64_t)_i });
    START_MONITOR(monitor, "slice: 2s");

    for (int i = 0; i < 100; i++)
        assert_near(measured_over_true(monitor, "pmu_flops_total cpu=0", 0, SIM_FLOPS, SECONDS(0.15)), 1,
                    0.02);
}
END_TEST

/* Each scrape comes just after a burst has begun, many turns after the last one. */
START_TEST(a_rare_burst_is_estimated_in_full_from_its_start)
{
    sim_boot(&(struct sim_host){ .seed = (uint64_t)_i });
    sim_run(0, sim_periodic(SECONDS(10), 0.1));
    const uint64_t burst_ns = kernel_now_ns() + SECONDS(20);
    START_MONITOR(monitor, "presets: [flops]");
    drive_for(monitor, burst_ns - SECONDS(0.05) - kernel_now_ns());

    for (int i = 0; i < 10; i++) {
        assert_near(measured_over_true(monitor, DOUBLE_FLOPS, 0, SIM_FLOPS_DOUBLE, SECONDS(10)), 1, 0.005);
        drive_for(monitor, SECONDS(9.9));
    }
}
END_TEST

/* The anchors see nothing of these phases, and fixed turns would meet the same one every time. */
START_TEST(rotation_does_not_lock_on_to_a_job_in_step_with_the_slice)
{
    const struct sim_phase phases[] = { { SECONDS(0.1), 1, 1, 2 }, { SECONDS(0.1), 1, 1, 0 } };

    sim_boot(&(struct sim_host){ .n_cpus = 1, .seed = (uint64_t)_i });
    START_MONITOR(monitor, "{presets: [flops], adaptive: false}");
    sim_run(0, sim_phases(phases, ARRAY_LEN(phases)));

    assert_near(measured_over_true(monitor, DOUBLE_FLOPS, 0, SIM_FLOPS_DOUBLE, SECONDS(600)), 1, 0.1);
}
END_TEST

/* Most scrapes come in a gap, and book an estimate that later turns out too high or too low. Scrapes also
 * move the turns, so it takes many CPUs to even out their luck. */
START_TEST(scraping_often_does_not_change_a_total)
{
    double totals[2];

    for (size_t i = 0; i < 2; i++) {
        sim_boot(&(struct sim_host){ .n_cpus = 16 });
        sim_run(SIM_ALL_CPUS, sim_hidden_phases(SECONDS(0.3), 1));
        START_MONITOR(monitor, "{presets: [flops], adaptive: false, aggregate: host}");
        for (int step = 0; step < 3000; step++) {
            drive_for(monitor, SECONDS(0.1));
            if (i == 1)
                (void)monitor_snapshot(monitor);
        }
        totals[i] = drive_value(monitor, "pmu_flops_total precision=double");
    }
    assert_near(totals[1], totals[0], 0.005);
}
END_TEST

START_TEST(the_served_error_is_neither_too_low_nor_too_high)
{
    double real = 0, served = 0;
    int n_within = 0;

    sim_boot(&(struct sim_host){ .n_cpus = 1 });
    sim_run(0, _i ? sim_hidden_phases(SECONDS(0.1), 1) : sim_loose_phases(SECONDS(0.03), 1));
    START_MONITOR(monitor, "presets: [flops]");
    drive_for(monitor, SECONDS(10));
    for (int i = 0; i < 100; i++) {
        const double off =
            fabs(measured_over_true(monitor, DOUBLE_FLOPS, 0, SIM_FLOPS_DOUBLE, SECONDS(10)) - 1);
        const double error = drive_value(monitor, "pmu_estimate_error_ratio metric=flops_double");

        n_within += off <= 2 * error;
        real += off * off;
        served += error * error;
    }
    ck_assert_int_ge(n_within, 90);
    ck_assert_double_le(sqrt(served), 3 * sqrt(real));
}
END_TEST

START_TEST(a_tick_allocates_nothing_and_makes_few_calls)
{
    /* Beside the anchors' group, the second has `slots` and the software events always on. */
    static const struct {
        const char *config;
        uint64_t n_calls;
    } plans[] = { { "presets: [ipc, flops]", 4 }, { "", 6 } };

    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, plans[_i].config);

    for (int i = 0; i < 200; i++) {
        const uint64_t before = sim_costs(1).n_system_calls;
        const size_t n_allocations = allocations_made();

        drive_tick(monitor);
        ck_assert_uint_eq(allocations_made(), n_allocations);
        ck_assert_uint_le(sim_costs(1).n_system_calls - before, plans[_i].n_calls);
    }
    ck_assert_uint_gt(sim_costs(1).n_enables, 50);
}
END_TEST

START_TEST(scrapes_share_one_sweep_for_each_slice)
{
    uint64_t n_reads[2];

    for (size_t i = 0; i < 2; i++) {
        sim_boot(&(struct sim_host){ 0 });
        START_MONITOR(monitor, "");
        for (uint64_t step_ns = i ? SECONDS(0.001) : SECONDS(0.1), ns = 0; ns < SECONDS(10); ns += step_ns) {
            (void)monitor_snapshot(monitor);
            drive_for(monitor, step_ns);
        }
        n_reads[i] = sim_costs(SIM_ALL_CPUS).n_reads;
    }
    ck_assert_uint_le(n_reads[1], n_reads[0]);
}
END_TEST

/* Of 16 CPUs, i and i + 8 share a core. */
static const struct {
    const char *level, *place;
    size_t n_places;
    unsigned cpus; /* of the place, as a mask */
} levels[] = {
    { "cpu", " cpu=9", 16, 0x0200 },      { "core", " core=1", 8, 0x0202 }, { "numa", " numa=1", 4, 0x0c0c },
    { "socket", " socket=1", 2, 0xf0f0 }, { "host", "", 1, 0xffff },
};

START_TEST(a_place_is_the_sum_of_its_cpus)
{
    double instructions = 0, cycles = 0;
    char config[32];

    sim_boot(&(struct sim_host){ .n_cpus = 16, .smt = true, .n_sockets = 2, .n_nodes = 4 });
    (void)snprintf(config, sizeof(config), "aggregate: %s", levels[_i].level);
    START_MONITOR(monitor, config);
    drive_for(monitor, SECONDS(100));
    for (int cpu = 0; cpu < 16; cpu++) {
        instructions += (levels[_i].cpus >> cpu & 1) * sim_truth(cpu, SIM_INSTRUCTIONS);
        cycles += (levels[_i].cpus >> cpu & 1) * sim_truth(cpu, SIM_CYCLES);
    }

    ck_assert_uint_eq(drive_count(monitor, "pmu_cycles_total"), levels[_i].n_places);
    assert_near(drive_value(monitor, "pmu_cycles_total%s", levels[_i].place), cycles, 0.002);
    assert_near(drive_value(monitor, "pmu_instructions_per_cycle%s", levels[_i].place), instructions / cycles,
                1e-6);
}
END_TEST

START_TEST(only_a_cpu_with_hidden_phases_goes_to_the_kernel_and_it_comes_back)
{
    sim_boot(&(struct sim_host){ 0 });
    sim_run(1, sim_hidden_phases(SECONDS(0.1), 1));
    sim_run(2, sim_periodic(SECONDS(0.2), 0.25));
    START_MONITOR(monitor, _i ? "" : "adaptive: false");
    drive_for(monitor, SECONDS(30));

    /* The timer switches ten times a second, and the kernel 250 times. */
    ck_assert_uint_lt(sim_costs(2).n_switches, 400);
    ck_assert_int_eq(sim_costs(1).n_switches > 5000, _i);
    sim_run(1, sim_steady());
    drive_for(monitor, SECONDS(130));
    const uint64_t before = sim_costs(1).n_switches;
    drive_for(monitor, SECONDS(10));
    ck_assert_uint_lt(sim_costs(1).n_switches - before, 150);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, power10_rotates_its_four_flop_events_through_one_counter);
    tcase_add_loop_test(tests, no_counter_falls_and_every_value_is_finite, 0, 36);
    tcase_add_test(tests, an_idle_cpu_has_counters_and_no_ratio);
    tcase_add_loop_test(tests, an_interval_without_a_turn_gives_no_spike, 0, 3);
    tcase_add_loop_test(tests, a_rare_burst_is_estimated_in_full_from_its_start, 0, 3);
    tcase_add_loop_test(tests, rotation_does_not_lock_on_to_a_job_in_step_with_the_slice, 0, 2);
    tcase_add_test(tests, scraping_often_does_not_change_a_total);
    tcase_add_loop_test(tests, the_served_error_is_neither_too_low_nor_too_high, 0, 2);
    tcase_add_loop_test(tests, a_tick_allocates_nothing_and_makes_few_calls, 0, 2);
    tcase_add_test(tests, scrapes_share_one_sweep_for_each_slice);
    tcase_add_loop_test(tests, a_place_is_the_sum_of_its_cpus, 0, ARRAY_LEN(levels));
    tcase_add_loop_test(tests, only_a_cpu_with_hidden_phases_goes_to_the_kernel_and_it_comes_back, 0, 2);
}
