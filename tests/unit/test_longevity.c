/* A daemon that is left alone for a year, and one that is reloaded without end. */
#include <string.h>

#include "unit/support/allocations.h"
#include "unit/support/judge.h"

/* What glibc may hold in its cache of freed blocks. */
enum { HEAP_SLACK = 64 * 1024 };

/* Failing each of a reload's allocations in turn takes many minutes under the sanitizers. */
#ifdef PMUSTATD_SANITIZE
enum { ALLOCATION_STRIDE = 7 };
#else
enum { ALLOCATION_STRIDE = 1 };
#endif

#define OTHER_CONFIG "{presets: [ipc, flops, cache], groups: [{name: g, events: [branches]}], cgroups: {}}"

/* The clock jumps by hours, with some ordinary ticks between. */
START_TEST(a_year_on_256_cpus_neither_wraps_nor_drifts)
{
    sim_boot(&(struct sim_host){ .n_cpus = 256, .n_sockets = 2 });
    sim_run(SIM_ALL_CPUS, sim_phases(&(struct sim_phase){ SECONDS(1), 1, 1, 4 }, 1));
    START_MONITOR(monitor, "aggregate: host");
    (void)monitor_snapshot(monitor);
    const size_t n_bytes = allocated_bytes();
    const uint64_t n_fds = sim_costs(SIM_ALL_CPUS).n_fds;

    for (int i = 0; i < 365 * 2; i++) {
        sim_advance(SECONDS(12 * 3600));
        drive_for(monitor, SECONDS(0.5));
    }
    ck_assert_double_gt(drive_value(monitor, "pmu_flops_total precision=double"), 0x1p64);
    assert_near(drive_value(monitor, "pmu_flops_total"), sim_truth(SIM_ALL_CPUS, SIM_FLOPS), 1e-5);
    assert_near(drive_value(monitor, "pmu_cycles_total"), sim_truth(SIM_ALL_CPUS, SIM_CYCLES), 1e-8);
    assert_near(measured_over_true(monitor, "pmu_flops_total", SIM_ALL_CPUS, SIM_FLOPS, SECONDS(15)), 1,
                1e-4);
    ck_assert_double_eq(drive_value(monitor, "pmu_rejected_readings_total"), 0);
    ck_assert_uint_le(allocated_bytes(), n_bytes + HEAP_SLACK);
    ck_assert_uint_eq(sim_costs(SIM_ALL_CPUS).n_fds, n_fds);
}
END_TEST

static int reload(struct monitor *monitor, const char *yaml)
{
    struct config *config = NULL;
    struct error err;

    int r = config_parse(yaml, strlen(yaml), "test.yaml", &config, &err);
    return r < 0 ? r : monitor_reload(monitor, config, &err);
}

START_TEST(a_thousand_reloads_keep_totals_memory_and_fds)
{
    size_t n_bytes = 0;

    sim_boot(&(struct sim_host){ .n_cpus = 2 });
    START_MONITOR(monitor, "");
    const uint64_t n_fds = sim_costs(SIM_ALL_CPUS).n_fds;

    for (int i = 1; i <= 1000; i++) {
        ck_assert_int_eq(reload(monitor, i % 2 ? OTHER_CONFIG : ""), 0);
        drive_for(monitor, SECONDS(1));
        (void)monitor_snapshot(monitor);
        n_bytes = i == 20 ? allocated_bytes() : n_bytes;
    }
    assert_near(drive_value(monitor, "pmu_flops_total"), sim_truth(SIM_ALL_CPUS, SIM_FLOPS), 1e-4);
    ck_assert_uint_le(allocated_bytes(), n_bytes + HEAP_SLACK);
    ck_assert_uint_eq(sim_costs(SIM_ALL_CPUS).n_fds, n_fds);
}
END_TEST

/* LeakSanitizer checks the other half: that nothing leaks. */
START_TEST(a_failure_at_any_point_of_a_reload_leaves_a_whole_config)
{
    size_t n_refused = 0;
    double flops = 0;

    sim_boot(&(struct sim_host){ .n_cpus = 2, .smt = true });
    START_MONITOR(monitor, "");
    const uint64_t n_fds = sim_costs(SIM_ALL_CPUS).n_fds;

    for (size_t n = 1, was_reached = 1; was_reached; n += _i == 0 ? ALLOCATION_STRIDE : 1) {
        allocations_fail(_i == 0 ? n : 0);
        sim_fail_call(_i == 0 ? 0 : n, -ENOMEM);
        const bool refused = reload(monitor, OTHER_CONFIG) < 0;
        was_reached = !allocation_failure_is_pending() && !sim_failure_is_pending();
        allocations_fail(0);
        sim_fail_call(0, 0);

        drive_for(monitor, SECONDS(refused ? 0.2 : 5));
        ck_assert_double_gt(drive_value(monitor, "pmu_flops_total"), flops);
        flops = drive_value(monitor, "pmu_flops_total");
        ck_assert_msg(strcmp(drive_reason(monitor, refused ? "topdown" : "cache"), "ok") == 0 &&
                          strcmp(drive_reason(monitor, "flops"), "ok") == 0 &&
                          drive_count(monitor, "pmu_cpu_info smt=on microarchitecture=sapphirerapids") == 1,
                      "failure %zu left a config that is neither the old nor the new", n);
        n_refused += refused;
        if (!refused)
            ck_assert_int_eq(reload(monitor, ""), 0);
        ck_assert_uint_eq(sim_costs(SIM_ALL_CPUS).n_fds, n_fds);
    }
    ck_assert_uint_gt(n_refused, 20);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_year_on_256_cpus_neither_wraps_nor_drifts);
    tcase_add_test(tests, a_thousand_reloads_keep_totals_memory_and_fds);
    tcase_add_loop_test(tests, a_failure_at_any_point_of_a_reload_leaves_a_whole_config, 0, 2);
}
