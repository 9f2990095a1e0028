/* Every preset of every CPU, against the simulation's own model of that CPU's events. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "pmustatd/plan/binding.h"
#include "unit/support/judge.h"

/* FLOPS and ALL_EIGHT, of the categories of level 2, speak of the big cores. */
enum {
    FLOPS = 1,
    TOPDOWN = 2,
    LEVEL2 = 4,
    ALL_EIGHT = 8,
    EVERYTHING = 15,
    E_CORES = FLOPS | TOPDOWN | LEVEL2
};

static const struct {
    const char *name;
    unsigned has;
} cpus[] = {
    { "haswell", TOPDOWN | LEVEL2 | ALL_EIGHT },
    { "haswellx", TOPDOWN | LEVEL2 | ALL_EIGHT },
    { "broadwell", EVERYTHING },
    { "broadwellde", EVERYTHING },
    { "broadwellx", EVERYTHING },
    { "skylake", EVERYTHING },
    { "skylakex", EVERYTHING },
    { "cascadelakex", EVERYTHING },
    { "icelake", EVERYTHING },
    { "icelakex", EVERYTHING },
    { "sapphirerapids", EVERYTHING },
    { "emeraldrapids", EVERYTHING },
    { "graniterapids", EVERYTHING },
    { "alderlake", EVERYTHING },
    { "alderlaken", TOPDOWN | LEVEL2 },
    { "tigerlake", EVERYTHING },
    { "rocketlake", EVERYTHING },
    { "meteorlake", EVERYTHING },
    { "lunarlake", EVERYTHING },
    { "arrowlake", EVERYTHING },
    { "pantherlake", EVERYTHING },
    { "sierraforest", E_CORES },
    { "grandridge", E_CORES },
    { "clearwaterforest", E_CORES },
    { "elkhartlake", TOPDOWN | LEVEL2 },
    { "snowridgex", TOPDOWN | LEVEL2 },
    { "amdzen1", FLOPS },
    { "goldmont", TOPDOWN | LEVEL2 },
    { "amdzen2", FLOPS },
    { "amdzen3", FLOPS },
    { "amdzen4", EVERYTHING },
    { "amdzen5", EVERYTHING },
    { "amdzen6", EVERYTHING },
    { "a64fx", FLOPS },
    { "neoverse-n1", 0 },
    { "neoverse-n3", FLOPS | TOPDOWN },
    { "neoverse-v3", FLOPS | TOPDOWN },
    { "neoverse-n2", FLOPS | TOPDOWN },
    { "neoverse-v1", FLOPS | TOPDOWN },
    { "neoverse-v2", FLOPS | TOPDOWN },
    { "power9", FLOPS },
    { "power10", FLOPS },
};

static const struct sim_host hosts[] = {
    { .smt = false },
    { .smt = true },
    { .smt = true, .watchdog = true },
    { .smt = true, .guest = true },
};

/* In the order of enum sim_quantity. */
static const char *const level1[] = { "retiring", "bad_speculation", "frontend_bound", "backend_bound",
                                      "smt_contention" };
static const char *const level2[] = { "heavy_operations", "light_operations", "branch_mispredicts",
                                      "machine_clears",   "fetch_latency",    "fetch_bandwidth",
                                      "memory_bound",     "core_bound" };

static void check_share(const char *category, double share, int cpu, size_t quantity)
{
    const double truth = sim_truth(cpu, (enum sim_quantity)quantity) / sim_truth(cpu, SIM_SLOTS);

    ck_assert_msg(share >= 0 && share <= 1 && fabs(share - truth) < 0.01, "%s is %g, not %g", category, share,
                  truth);
}

static void check_topdown(struct monitor *monitor, int cpu)
{
    const double slots = drive_value(monitor, "pmu_slots_total cpu=%d", cpu);

    assert_near(slots, sim_truth(cpu, SIM_SLOTS), 0.02);
    assert_near(drive_value(monitor, "pmu_topdown_ratio cpu=%d", cpu), 1, 1e-9);
    ck_assert_uint_ge(drive_count(monitor, "pmu_topdown_ratio cpu=%d", cpu), 4);
    for (size_t i = 0; i < ARRAY_LEN(level1); i++) {
        const double share = drive_value(monitor, "pmu_topdown_ratio cpu=%d category=%s", cpu, level1[i]);
        check_share(level1[i], isnan(share) ? 0 : share, cpu, SIM_RETIRING + i);
    }
    for (size_t i = 0; i < ARRAY_LEN(level2); i++) {
        const double part =
            drive_value(monitor, "pmu_topdown_level2_slots_total cpu=%d category=%s", cpu, level2[i]);
        if (!isnan(part))
            check_share(level2[i], part / slots, cpu, SIM_HEAVY_OPERATIONS + i);
    }
}

/* By the simulated driver's own code for a generic event. */
static double generic_truth(const char *cpu, uint64_t id)
{
    /* Arm's ratio takes BR_MIS_PRED_RETIRED, and the driver the speculative event. */
    if (strncmp(cpu, "neoverse", strlen("neoverse")) == 0 && id == PERF_COUNT_HW_BRANCH_MISSES)
        return sim_event_truth(0, &(struct event_attr){ .type = PERF_TYPE_RAW, .config = { 0x22 } });
    return sim_event_truth(0, &(struct event_attr){ .type = PERF_TYPE_HARDWARE, .config = { id } });
}

static void check_misses(struct monitor *monitor, const char *preset, double n_all, double n_misses)
{
    assert_near(drive_value(monitor, "pmu_%s_miss_ratio cpu=0", preset), n_misses / n_all, 0.01);
    assert_near(drive_value(monitor, "pmu_%s_misses_per_kilo_instruction cpu=0", preset),
                1000 * n_misses / sim_truth(0, SIM_INSTRUCTIONS), 0.01);
}

START_TEST(every_preset_fits_and_is_right)
{
    const unsigned has = cpus[(size_t)_i / ARRAY_LEN(hosts)].has;
    struct sim_host host = hosts[(size_t)_i % ARRAY_LEN(hosts)];

    host.cpu = cpus[(size_t)_i / ARRAY_LEN(hosts)].name;
    const bool counts_branches = strcmp(host.cpu, "a64fx") != 0;
    sim_boot(&host);
    START_MONITOR(monitor, "presets: [ipc, flops, topdown, topdown2, cache, branch]");
    drive_for(monitor, SECONDS(40));

    ck_assert_str_eq(drive_reason(monitor, "cache"), "ok");
    ck_assert_str_eq(drive_reason(monitor, "branch"), counts_branches ? "ok" : "unsupported_cpu");
    ck_assert_str_eq(drive_reason(monitor, "flops"), has & FLOPS ? "ok" : "unsupported_cpu");
    ck_assert_str_eq(drive_reason(monitor, "topdown"), has & TOPDOWN ? "ok" : "unsupported_cpu");
    ck_assert_str_eq(drive_reason(monitor, "topdown2"), has & LEVEL2 ? "ok" : "unsupported_cpu");
    assert_near(drive_value(monitor, "pmu_instructions_per_cycle cpu=0"),
                sim_truth(0, SIM_INSTRUCTIONS) / sim_truth(0, SIM_CYCLES), 0.001);
    check_misses(monitor, "cache", generic_truth(host.cpu, PERF_COUNT_HW_CACHE_REFERENCES),
                 generic_truth(host.cpu, PERF_COUNT_HW_CACHE_MISSES));
    if (counts_branches)
        check_misses(monitor, "branch", generic_truth(host.cpu, PERF_COUNT_HW_BRANCH_INSTRUCTIONS),
                     generic_truth(host.cpu, PERF_COUNT_HW_BRANCH_MISSES));
    for (int cpu = 0; cpu < (strcmp(host.cpu, "alderlake") == 0 ? 2 : 4) && (has & FLOPS); cpu++)
        assert_near(drive_value(monitor, "pmu_flops_total cpu=%d", cpu), sim_truth(cpu, SIM_FLOPS), 0.01);
    if (has & ALL_EIGHT)
        ck_assert_uint_eq(drive_count(monitor, "pmu_topdown_level2_slots_total cpu=0"), 8);
    for (int cpu = 0; cpu < 4 && (has & TOPDOWN); cpu++)
        check_topdown(monitor, cpu);
}
END_TEST

START_TEST(precisions_are_not_mixed_up)
{
    static const char *const names[] = { "amdzen1", "a64fx", "lunarlake", "clearwaterforest" };

    sim_boot(&(struct sim_host){ .cpu = names[_i] });
    START_MONITOR(monitor, "presets: [ipc, flops]");
    drive_for(monitor, SECONDS(10));
    assert_near(drive_value(monitor, "pmu_flops_total cpu=0 precision=double"),
                sim_truth(0, SIM_FLOPS_DOUBLE), 0.01);
    assert_near(drive_value(monitor, "pmu_flops_total cpu=0 precision=single"),
                sim_truth(0, SIM_FLOPS_SINGLE), 0.01);
}
END_TEST

START_TEST(ampere_has_topdown_where_the_kernel_gives_its_width)
{
    sim_boot(&(struct sim_host){ .cpu = _i % 2 ? "ampereone" : "ampereonex" });
    sim_set_file("/sys/bus/event_source/devices/armv8_pmuv3_0/caps/slots",
                 _i < 2 ? "0x00000004\n" : "0x00000000\n");
    START_MONITOR(monitor, "presets: [ipc, topdown]");
    drive_for(monitor, SECONDS(10));

    ck_assert_str_eq(drive_reason(monitor, "topdown"), _i < 2 ? "ok" : "unsupported_cpu");
    if (_i < 2)
        check_topdown(monitor, 0);
}
END_TEST

START_TEST(what_one_core_type_lacks_is_absent_there)
{
    sim_boot(&(struct sim_host){ .cpu = "alderlake" });
    START_MONITOR(monitor, "aggregate: host");

    ck_assert_uint_eq(drive_count(monitor, "pmu_cycles_total"), 2);
    ck_assert_uint_eq(drive_count(monitor, "pmu_flops_total core_type=cpu_core"), 2);
    ck_assert_uint_eq(drive_count(monitor, "pmu_flops_total core_type=cpu_atom"), 0);
    ck_assert_double_eq(
        drive_value(monitor,
                    "pmu_core_type_metric_available core_type=cpu_atom metric=flops reason=unsupported_cpu"),
        0);
}
END_TEST

/* `slots` and its fields still run. Only the correction, on a general counter, does not. */
START_TEST(a_breakdown_is_withheld_whole_if_one_input_did_not_run)
{
    sim_boot(&(struct sim_host){ 0 });
    sim_pin_counters(1, 8, false);
    START_MONITOR(monitor, "presets: [ipc, topdown]");
    drive_for(monitor, SECONDS(3));

    ck_assert_uint_eq(drive_count(monitor, "pmu_topdown_slots_total cpu=0"), 4);
    ck_assert_uint_eq(drive_count(monitor, "pmu_topdown_slots_total cpu=1"), 0);
    ck_assert_uint_eq(drive_count(monitor, "pmu_topdown_ratio cpu=1"), 0);
    ck_assert_uint_eq(drive_count(monitor, "pmu_instructions_per_cycle cpu=1"), 1);
}
END_TEST

static const struct {
    const char *query;
    enum sim_socket_quantity quantity;
} socket_series[] = {
    { "pmu_energy_joules_total domain=package", SIM_PACKAGE_JOULES },
    { "pmu_energy_joules_total domain=dram", SIM_RAM_JOULES },
    { "pmu_memory_bytes_total direction=read", SIM_BYTES_READ },
    { "pmu_memory_bytes_total direction=write", SIM_BYTES_WRITTEN },
};

static void check_sockets(struct monitor *monitor, double tolerance)
{
    for (size_t i = 0; i < ARRAY_LEN(socket_series); i++) {
        for (int socket = 0; socket < 2; socket++) {
            const double total = drive_value(monitor, "%s socket=%d", socket_series[i].query, socket);

            assert_near(total, sim_socket_truth(socket, socket_series[i].quantity), tolerance);
            ck_assert_double_le(total, 1.000001 * sim_socket_truth(socket, socket_series[i].quantity));
        }
    }
}

START_TEST(power_and_memory_are_counted_once_for_each_socket)
{
    static const char *const names[] = { "sapphirerapids", "skylakex", "graniterapids" };

    sim_boot(&(struct sim_host){ .cpu = names[_i], .n_cpus = 8, .n_sockets = 2, .uncore = true });
    START_MONITOR(monitor, "{presets: [power, memory], groups: [{name: g, events: [power/energy-pkg/]}]}");
    drive_for(monitor, SECONDS(50));
    check_sockets(monitor, 1e-3);
    assert_near(drive_value(monitor, "pmu_events_total socket=1"), sim_socket_truth(1, SIM_PACKAGE_JOULES),
                1e-3);

    sim_set_online(4, false); /* the cpumask moves to CPU 5 */
    drive_for(monitor, SECONDS(25));
    sim_set_online(4, true);
    drive_for(monitor, SECONDS(25));
    check_sockets(monitor, 0.02);
}
END_TEST

static void check_bounded(const struct scope *scope, const double *counts, double cycles)
{
    FOREACH(metric, scope->metrics, scope->n_metrics) {
        FOREACH(series, metric->reason == REASON_OK ? metric->series : NULL, metric->n_series) {
            double value = NAN;

            if (series->family->type != METRIC_COUNTER)
                continue;
            ck_assert_msg(series_eval(series, counts, 1, &value) && fabs(value) < 100 * cycles,
                          "%s is %g in each cycle", series->family->name, value / cycles);
        }
    }
}

/* An estimate that was too high is taken from the next interval, which can leave one event next to nothing.
 */
START_TEST(no_one_estimate_leaves_the_slots_undefined_or_huge)
{
    CLEANUP(config_freep) struct config *config = drive_config("presets: [topdown, topdown2]");
    CLEANUP(machine_freep) struct machine *machine = NULL;
    CLEANUP(resolver_freep) struct resolver *resolver = NULL;
    CLEANUP(binding_freep) struct binding *binding = NULL;
    struct error err;
    double counts[64];

    sim_boot(&(struct sim_host){ .cpu = cpus[_i].name, .smt = true });
    ck_assert_int_eq(machine_discover(&machine, &err), 0);
    ck_assert_int_eq(resolver_new(machine, config->catalogs, &resolver, &err), 0);
    ck_assert_int_eq(binding_new(config, resolver, &binding, &err), 0);
    const struct scope *scope = binding->scopes;
    ck_assert_uint_le(scope->n_counters, ARRAY_LEN(counts));

    for (size_t i = 0; i < 2 * scope->n_counters; i++) {
        for (size_t j = 0; j < scope->n_counters; j++)
            counts[j] = j == i / 2 && scope->counters[j].event.role == EVENT_ORDINARY ? (double)(i % 2) : 1e9;
        check_bounded(scope, counts, 1e9);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_preset_fits_and_is_right, 0, ARRAY_LEN(cpus) * ARRAY_LEN(hosts));
    tcase_add_loop_test(tests, no_one_estimate_leaves_the_slots_undefined_or_huge, 0, ARRAY_LEN(cpus));
    tcase_add_loop_test(tests, precisions_are_not_mixed_up, 0, 4);
    tcase_add_loop_test(tests, ampere_has_topdown_where_the_kernel_gives_its_width, 0, 3);
    tcase_add_test(tests, what_one_core_type_lacks_is_absent_there);
    tcase_add_test(tests, a_breakdown_is_withheld_whole_if_one_input_did_not_run);
    tcase_add_loop_test(tests, power_and_memory_are_counted_once_for_each_socket, 0, 3);
}
