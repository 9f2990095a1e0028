/* What is merely hard to estimate must never be taken for impossible. The lab has the faults themselves. */
#include "unit/support/judge.h"

static const struct sim_host hosts[] = {
    { "skylakex", .smt = true, .watchdog = true },
    { "haswell", .smt = true },
    { "sapphirerapids", .uncore = true },
    { "sapphirerapids", .guest = true },
    { "amdzen4", .smt = true },
    { .cpu = "neoverse-v2" },
};

static const char *const configs[] = {
    "presets: [ipc, flops, topdown, topdown2, cache, branch, power]",
    "{presets: [ipc, flops, topdown, topdown2], multiplex: kernel, window: 1s}",
    "{presets: [ipc, flops, topdown], slice: 1s, reserve: 2}",
    "presets: [flops, bottleneck]",
};

START_TEST(no_workload_trips_a_check)
{
    static const struct sim_phase integer = { NS_PER_SEC, .busy = 1, .ipc = 1.5 };
    struct sim_host host = hosts[(size_t)_i % ARRAY_LEN(hosts)];

    host.n_cpus = 8;
    host.seed = (uint64_t)_i;
    sim_boot(&host);
    const struct sim_workload *const workloads[] = {
        sim_phases(&integer, 1),
        sim_idle(),
        sim_mostly_idle(host.seed),
        sim_periodic(SECONDS(0.2), 0.1),
        sim_random_phases(SECONDS(0.03), host.seed),
        sim_loose_phases(SECONDS(2), host.seed),
        sim_hidden_phases(SECONDS(0.3), host.seed),
        sim_ramp(SECONDS(5)),
    };
    for (int cpu = 0; cpu < 8; cpu++)
        sim_run(cpu, workloads[cpu]);
    START_MONITOR(monitor, configs[(size_t)_i / ARRAY_LEN(hosts)]);
    for (int i = 0; i < 200; i++) {
        drive_for(monitor, SECONDS(i % 3 ? 0.11 : 1));
        ck_assert_double_eq(drive_value(monitor, "pmu_rejected_readings_total"), 0);
    }
}
END_TEST

START_TEST(an_integer_workload_in_a_guest_has_flops_of_0)
{
    static const struct sim_phase integer = { NS_PER_SEC, .busy = 1, .ipc = 1 };

    sim_boot(&(struct sim_host){ .guest = true });
    sim_run(SIM_ALL_CPUS, sim_phases(&integer, 1));
    START_MONITOR(monitor, "{}");
    drive_for(monitor, SECONDS(1));
    ck_assert_str_eq(drive_reason(monitor, "flops"), "ok");
    ck_assert_double_lt(drive_value(monitor, "pmu_flops_per_second"), 1);
}
END_TEST

static const char *const overcounting[] = { "skylakex", "haswell", "amdzen4" };
static const char *const with_a_tree[] = { "presets: [bottleneck]", "presets: [topdown_tree, bottleneck]",
                                           "presets: [topdown, bottleneck]" };

START_TEST(a_tree_whose_parts_are_more_than_the_slots_is_withheld)
{
    sim_boot(&(struct sim_host){ overcounting[(size_t)_i % ARRAY_LEN(overcounting)], .smt = true,
                                 .overcounts = true });
    START_MONITOR(monitor, with_a_tree[(size_t)_i / ARRAY_LEN(overcounting)]);
    drive_for(monitor, SECONDS(3));
    for (int i = 0; i < 20; i++) {
        drive_for(monitor, SECONDS(1));
        ck_assert_str_eq(drive_reason(monitor, "bottleneck"), "implausible");
        ck_assert_uint_eq(drive_count(monitor, "pmu_topdown_node_ratio"), 0);
        ck_assert_str_eq(drive_reason(monitor, "ipc"), "ok");
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, no_workload_trips_a_check, 0, ARRAY_LEN(hosts) * ARRAY_LEN(configs));
    tcase_add_test(tests, an_integer_workload_in_a_guest_has_flops_of_0);
    tcase_add_loop_test(tests, a_tree_whose_parts_are_more_than_the_slots_is_withheld, 0,
                        ARRAY_LEN(overcounting) * ARRAY_LEN(with_a_tree));
}
