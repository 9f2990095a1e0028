/* PMUs of sockets and of the host, and formulas that span them and the CPUs. */
#include <stdio.h>
#include <string.h>

#include "unit/support/judge.h"

#define PMUS "/sys/bus/event_source/devices/"

/* CPUs 0 to 3 are on socket 0, and 4 to 7 on socket 1. */
static void boot_two_sockets(void)
{
    sim_boot(&(struct sim_host){ .n_cpus = 8, .n_sockets = 2, .uncore = true });
}

static double of_cpus(int first, int n, enum sim_quantity quantity)
{
    double sum = 0;

    for (int cpu = first; cpu < first + n; cpu++)
        sum += sim_truth(cpu, quantity);
    return sum;
}

static const char *const aggregates[] = { "cpu", "core", "numa", "socket", "host" };

START_TEST(flops_per_byte_and_per_joule_are_one_line_each)
{
    CLEANUP(history_release) struct history history = { 0 };
    char config[256];

    boot_two_sockets();
    (void)snprintf(config, sizeof(config),
                   "aggregate: %s\nmetrics:\n"
                   "- {name: per_byte, expr: flops / memory_bytes}\n"
                   "- {name: per_joule, expr: flops / package_joules}\n"
                   "- {name: sum, type: counter, expr: cycles + 1e8 * package_joules}\n",
                   aggregates[_i]);
    START_MONITOR(monitor, config);
    drive_for(monitor, SECONDS(30));

    history_check(&history, monitor);
    ck_assert_uint_eq(drive_count(monitor, "pmu_per_byte"), 2);
    for (int socket = 0; socket < 2; socket++) {
        const double flops = of_cpus(4 * socket, 4, SIM_FLOPS),
                     joules = sim_socket_truth(socket, SIM_PACKAGE_JOULES);

        assert_near(
            drive_value(monitor, "pmu_per_byte socket=%d", socket),
            flops / (sim_socket_truth(socket, SIM_BYTES_READ) + sim_socket_truth(socket, SIM_BYTES_WRITTEN)),
            0.002);
        assert_near(drive_value(monitor, "pmu_per_joule socket=%d", socket), flops / joules, 0.002);
        assert_near(drive_value(monitor, "pmu_sum_total socket=%d", socket),
                    of_cpus(4 * socket, 4, SIM_CYCLES) + 1e8 * joules, 0.005);
    }
}
END_TEST

START_TEST(it_is_absent_unless_every_cpu_of_its_scope_is_counted)
{
    static const char *const reasons[] = { "no_cpus", "no_cpus", "not_scheduled" };

    sim_boot(
        &(struct sim_host){ .n_cpus = 8, .n_sockets = 2, .uncore = true, .isolated = _i == 1 ? "6" : NULL });
    START_MONITOR(monitor, _i == 0 ? "{cpus: 0-6, metrics: [{name: m, expr: flops / memory_bytes}]}"
                                   : "metrics: [{name: m, expr: flops / memory_bytes}]");
    sim_pin_counters(5, _i == 2 ? 8 : 0, false);
    drive_for(monitor, SECONDS(5));

    ck_assert_uint_eq(drive_count(monitor, "pmu_m socket=0"), 1);
    ck_assert_uint_eq(drive_count(monitor, "pmu_m socket=1"), 0);
    ck_assert_str_eq(drive_reason(monitor, "m"), reasons[_i]);
}
END_TEST

START_TEST(on_a_hybrid_it_sums_every_core_type_or_is_absent)
{
    sim_boot(&(struct sim_host){ .cpu = "alderlake", .uncore = true });
    START_MONITOR(monitor, "metrics: [{name: a, expr: instructions / package_joules}, "
                           "{name: b, expr: flops / package_joules}]");
    drive_for(monitor, SECONDS(20));

    assert_near(drive_value(monitor, "pmu_a socket=0"),
                sim_truth(SIM_ALL_CPUS, SIM_INSTRUCTIONS) / sim_socket_truth(0, SIM_PACKAGE_JOULES), 0.001);
    ck_assert_uint_eq(drive_count(monitor, "pmu_b"), 0);
    ck_assert_str_eq(drive_reason(monitor, "b"), "unsupported_cpu");
}
END_TEST

START_TEST(the_presets_sums_have_names_on_one_cpu_too)
{
    sim_boot(&(struct sim_host){ .cpu = _i ? "amdzen4" : NULL });
    START_MONITOR(monitor, "{presets: [], metrics: [{name: m, expr: flops / cycles}]}");
    drive_for(monitor, SECONDS(10));

    assert_near(drive_value(monitor, "pmu_m cpu=1"), sim_truth(1, SIM_FLOPS) / sim_truth(1, SIM_CYCLES),
                0.002);
}
END_TEST

/* As Grace has them: box 0 is on socket 0, and box 1 on socket 1. They carry one and two tenths of the reads.
 */
START_TEST(a_pmu_of_one_socket_counts_there_and_is_not_missed_elsewhere)
{
    boot_two_sockets();
    sim_set_file(PMUS "uncore_imc_0/cpumask", "0");
    sim_set_file(PMUS "uncore_imc_1/cpumask", "4");
    sim_set_file(PMUS "uncore_imc_2/type", NULL);
    sim_set_file(PMUS "uncore_imc_3/type", NULL);
    START_MONITOR(monitor, "presets: []\n"
                           "groups: [{name: g, events: [{name: a, event: uncore_imc_0/cas_count_read/},"
                           "                            {name: b, event: uncore_imc_1/cas_count_read/}]}]\n"
                           "metrics: [{name: both, expr: (a + b) / seconds}, {name: one, expr: b / cycles}]");
    drive_for(monitor, SECONDS(20));
    const double mebibytes[] = { 0.1 * sim_socket_truth(0, SIM_BYTES_READ) / 0x1p20,
                                 0.2 * sim_socket_truth(1, SIM_BYTES_READ) / 0x1p20 };

    ck_assert_double_eq(drive_value(monitor, "pmu_event_available reason=ok"), 2);
    ck_assert_uint_eq(drive_count(monitor, "pmu_events_total"), 2);
    assert_near(drive_value(monitor, "pmu_events_total event=a socket=0"), mebibytes[0], 0.001);
    assert_near(drive_value(monitor, "pmu_events_total event=b socket=1"), mebibytes[1], 0.001);
    assert_near(drive_value(monitor, "pmu_group_running_seconds_total group=g socket=1"), 20, 0.01);

    ck_assert_uint_eq(drive_count(monitor, "pmu_both socket=0") + drive_count(monitor, "pmu_both socket=1"),
                      0);
    assert_near(drive_value(monitor, "pmu_both"), (mebibytes[0] + mebibytes[1]) / 20, 0.01);
    ck_assert_str_eq(drive_reason(monitor, "one"), "ok");
    assert_near(drive_value(monitor, "pmu_one"), mebibytes[1] / of_cpus(4, 4, SIM_CYCLES), 0.001);
}
END_TEST

START_TEST(beside_a_pmu_of_the_whole_host_every_cpu_counts)
{
    boot_two_sockets();
    sim_set_file(PMUS "power/cpumask", "0");
    START_MONITOR(monitor, "{presets: [power], metrics: [{name: m, expr: cycles / package_joules}]}");
    drive_for(monitor, SECONDS(20));

    ck_assert_str_eq(drive_reason(monitor, "power"), "ok");
    ck_assert_uint_eq(drive_count(monitor, "pmu_energy_joules_total domain=package socket=0"), 1);
    ck_assert_uint_eq(drive_count(monitor, "pmu_m socket=0"), 0);
    assert_near(drive_value(monitor, "pmu_m"),
                of_cpus(0, 8, SIM_CYCLES) / sim_socket_truth(0, SIM_PACKAGE_JOULES), 0.001);
}
END_TEST

START_TEST(a_metric_of_both_scopes_has_one_error_for_each_socket)
{
    CLEANUP(history_release) struct history history = { 0 };

    boot_two_sockets();
    START_MONITOR(monitor, "{aggregate: socket, metrics: [{name: m, expr: flops, labels: {of: cores}}, "
                           "{name: m, expr: package_joules, labels: {of: uncore}}]}");
    drive_for(monitor, SECONDS(3));

    history_check(&history, monitor);
    ck_assert_uint_eq(drive_count(monitor, "pmu_m"), 4);
    ck_assert_uint_eq(drive_count(monitor, "pmu_estimate_error_ratio metric=m"), 2);
}
END_TEST

START_TEST(a_group_that_is_larger_than_its_pmu_is_split)
{
    CLEANUP(buffer_release) struct buffer config = { 0 };

    sim_boot(&(struct sim_host){ .uncore = true, .lax_uncore = _i });
    buffer_add(&config, "presets: [memory]\ngroups:\n- name: g\n  events:\n");
    for (int i = 1; i <= 9; i++)
        buffer_printf(&config, "  - uncore_imc/event=0x10,umask=%d/\n", i);
    START_MONITOR(monitor, buffer_text(&config));
    drive_for(monitor, SECONDS(200));

    ck_assert_uint_eq(drive_count(monitor, "pmu_events_total"), 9);
    assert_near(drive_value(monitor, "pmu_memory_bytes_total direction=read"),
                sim_socket_truth(0, SIM_BYTES_READ), 0.01);
}
END_TEST

START_TEST(a_pmu_whose_module_loads_late_is_found)
{
    static const char *const files[][2] = { { "type", "41" },
                                            { "cpumask", "0" },
                                            { "format/event", "config:0-7" },
                                            { "events/late", "event=0x02" } };
    char path[128];

    sim_boot(&(struct sim_host){ .uncore = true });
    START_MONITOR(monitor, "metrics: [{name: m, expr: '\"module/late/\"'}]");
    drive_for(monitor, SECONDS(1));
    ck_assert_str_eq(drive_reason(monitor, "m"), "no_pmu");
    const uint64_t n_closes = sim_costs(SIM_ALL_CPUS).n_closes;

    for (size_t i = 0; i < ARRAY_LEN(files); i++) {
        (void)snprintf(path, sizeof(path), PMUS "module/%s", files[i][0]);
        sim_set_file(path, files[i][1]);
    }
    drive_for(monitor, SECONDS(6));
    ck_assert_str_eq(drive_reason(monitor, "m"), "ok");
    ck_assert_uint_eq(sim_costs(SIM_ALL_CPUS).n_closes, n_closes);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, flops_per_byte_and_per_joule_are_one_line_each, 0, ARRAY_LEN(aggregates));
    tcase_add_loop_test(tests, it_is_absent_unless_every_cpu_of_its_scope_is_counted, 0, 3);
    tcase_add_test(tests, on_a_hybrid_it_sums_every_core_type_or_is_absent);
    tcase_add_loop_test(tests, the_presets_sums_have_names_on_one_cpu_too, 0, 2);
    tcase_add_test(tests, a_pmu_of_one_socket_counts_there_and_is_not_missed_elsewhere);
    tcase_add_test(tests, beside_a_pmu_of_the_whole_host_every_cpu_counts);
    tcase_add_test(tests, a_metric_of_both_scopes_has_one_error_for_each_socket);
    tcase_add_loop_test(tests, a_group_that_is_larger_than_its_pmu_is_split, 0, 2);
    tcase_add_test(tests, a_pmu_whose_module_loads_late_is_found);
}
