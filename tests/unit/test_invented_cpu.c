/* A CPU that only the data files in tests/invented_cpu/ know of. */
#include "pmustatd/event/cpus.h"
#include "unit/support/judge.h"

enum { BIG_CPU = 0, SMALL_CPU = 2, LOW_POWER_CPU = 3 };

START_TEST(it_gets_ipc_flops_and_topdown)
{
    sim_boot(&(struct sim_host){ .cpu = "mirrorpond" });
    START_MONITOR(monitor, "{}");
    drive_for(monitor, SECONDS(20));

    for (int cpu = 0; cpu < 4; cpu++)
        assert_near(drive_value(monitor, "pmu_instructions_per_cycle cpu=%d", cpu),
                    sim_truth(cpu, SIM_INSTRUCTIONS) / sim_truth(cpu, SIM_CYCLES), 0.001);
    assert_near(drive_value(monitor, "pmu_flops_total cpu=%d", BIG_CPU), sim_truth(BIG_CPU, SIM_FLOPS_DOUBLE),
                0.01);
    for (int cpu = SMALL_CPU; cpu <= LOW_POWER_CPU; cpu++) {
        ck_assert_uint_eq(drive_count(monitor, "pmu_flops_total cpu=%d", cpu), 0);
        assert_near(drive_value(monitor, "pmu_topdown_ratio cpu=%d category=retiring", cpu),
                    sim_truth(cpu, SIM_RETIRING) / sim_truth(cpu, SIM_SLOTS), 0.01);
        assert_near(drive_value(monitor, "pmu_topdown_ratio cpu=%d category=backend_bound", cpu),
                    sim_truth(cpu, SIM_BACKEND_BOUND) / sim_truth(cpu, SIM_SLOTS), 0.01);
    }
    ck_assert_uint_eq(drive_count(monitor, "pmu_slots_total cpu=%d core_type=cpu_lowpower", LOW_POWER_CPU),
                      1);
}
END_TEST

START_TEST(each_core_type_has_only_its_own_events)
{
    CLEANUP(machine_freep) struct machine *machine = NULL;
    CLEANUP(resolver_freep) struct resolver *resolver = NULL;
    struct event event;
    struct error err;

    ck_assert_int_eq(cpu_describe("mirrorpond", &machine, &err), 0);
    ck_assert_int_eq(resolver_new(machine, (struct catalog_list){ 0 }, &resolver, &err), 0);
    const struct core_type *big = resolver_core_type(resolver, 1), *low = resolver_core_type(resolver, 2);
    ck_assert_str_eq(low->label, "cpu_lowpower");

    ck_assert_int_eq(event_resolve(resolver, big, "UOPS_ISSUED.ANY", &event, &err), 0);
    ck_assert_int_eq(event_resolve(resolver, low, "UOPS_ISSUED.ANY", &event, &err), -ENOENT);
    ck_assert_int_eq(event_resolve(resolver, low, "MATH.DOUBLE_1", &event, &err), -ENOENT);
    ck_assert_int_eq(event_resolve(resolver, low, "naps", &event, &err), 0);
    ck_assert_uint_eq(event.attr.config[0], 0x1000000003c);

    ck_assert_int_eq(event_resolve(resolver, low, "SLOTS.USED", &event, &err), 0);
    const struct event *const thrice[] = { &event, &event, &event };
    ck_assert(cpu_events_fit(resolver, low, thrice, 2) && !cpu_events_fit(resolver, low, thrice, 3));
    ck_assert_int_eq(cpu_pattern_check("mirrorpond/cpu_tiny", &err), -EINVAL);
    ck_assert_str_eq(
        err.message,
        "'cpu_tiny' is not a core type of mirrorpond; it has cpu_core, cpu_atom and cpu_lowpower");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, it_gets_ipc_flops_and_topdown);
    tcase_add_test(tests, each_core_type_has_only_its_own_events);
}
