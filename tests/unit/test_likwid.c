/* What an imported LIKWID group measures on the simulated host. */
#include <stdio.h>
#include <string.h>

#include "pmustatd/config/likwid_file.h"
#include "pmustatd/event/cpus.h"
#include "unit/support/judge.h"

static struct monitor *start_group(const char *cpu, char *text)
{
    CLEANUP(machine_freep) struct machine *machine = NULL;
    CLEANUP(resolver_freep) struct resolver *resolver = NULL;
    CLEANUP(buffer_release) struct buffer config = { 0 };
    struct error err;

    ck_assert_int_eq(cpu_describe(cpu, &machine, &err), 0);
    ck_assert_int_eq(resolver_new(machine, (struct catalog_list){ 0 }, &resolver, &err), 0);
    const struct likwid_import import = { .path = "G.txt", resolver, resolver_core_type(resolver, 0) };
    ck_assert_msg(likwid_file_convert(text, strlen(text), &import, &config, &err) == 0, "%s", err.message);
    buffer_add(&config, "aggregate: socket\n");

    sim_boot(&(struct sim_host){ .cpu = cpu, .n_cpus = 2, .uncore = true });
    struct monitor *monitor = drive_start(config.data);
    drive_for(monitor, SECONDS(20));
    return monitor;
}

static double of_both_cpus(enum sim_quantity quantity)
{
    return sim_truth(0, quantity) + sim_truth(1, quantity);
}

START_TEST(core_metrics_are_those_of_user_mode)
{
    char text[] =
        "EVENTSET\n"
        "FIXC0 INSTR_RETIRED_ANY\nFIXC1 CPU_CLK_UNHALTED_CORE\nFIXC2 CPU_CLK_UNHALTED_REF\n"
        "PMC0 FP_ARITH_INST_RETIRED_SCALAR_DOUBLE\nPMC1 FP_ARITH_INST_RETIRED_128B_PACKED_DOUBLE\n"
        "PMC2 FP_ARITH_INST_RETIRED_256B_PACKED_DOUBLE\nPMC3 FP_ARITH_INST_RETIRED_512B_PACKED_DOUBLE\n"
        "PMC4:KERNEL INST_RETIRED_ANY_P\nTMA0 RETIRING\n"
        "METRICS\n"
        "Rate [GFLOP/s] 1.E-09*(PMC0+2*PMC1+4*PMC2+8.0*PMC3)/time\n"
        "Work PMC0+2*PMC1+4*PMC2+8.0*PMC3\n"
        "In user mode FIXC0/PMC4:KERNEL\n"
        "Speed FIXC1/FIXC2/inverseClock\n"
        "Useful [%] 100*TMA0\n";
    CLEANUP(monitor_freep) struct monitor *monitor = start_group("sapphirerapids", text);
    const double flops = SIM_USER_SHARE * of_both_cpus(SIM_FLOPS_DOUBLE);

    assert_near(drive_value(monitor, "pmu_likwid_g_work_total"), flops, 0.02);
    assert_near(drive_value(monitor, "pmu_likwid_g_rate_gflop_per_s"), flops / 20e9, 0.02);
    assert_near(drive_value(monitor, "pmu_likwid_g_in_user_mode"), SIM_USER_SHARE, 0.001);
    assert_near(drive_value(monitor, "pmu_likwid_g_speed"), 2.9e9, 0.001);
    assert_near(drive_value(monitor, "pmu_likwid_g_useful_percent"),
                100 * of_both_cpus(SIM_RETIRING) / of_both_cpus(SIM_SLOTS), 0.02);
}
END_TEST

/* The host has four boxes, which carry one to four tenths of the traffic. */
START_TEST(boxes_are_added_up_only_where_the_formula_adds_them_all)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };

    buffer_add(&text, "EVENTSET\nPWR0 PWR_PKG_ENERGY\nFIXC0 INSTR_RETIRED_ANY\n");
    for (int box = 0; box < 9; box++)
        buffer_printf(&text, "MBOX%dC0 CAS_COUNT_RD\n", box);
    buffer_add(&text,
               "METRICS\n"
               "All 64*(MBOX0C0+MBOX1C0+MBOX2C0+MBOX3C0+MBOX4C0+MBOX5C0+MBOX6C0+MBOX7C0)\n"
               "Each 64*MBOX8C0+MBOX1C0*64+64*(MBOX2C0+MBOX3C0+MBOX4C0+MBOX5C0+MBOX6C0+MBOX7C0+MBOX0C0)\n"
               "Two 64*(MBOX1C0+MBOX3C0)\n"
               "Unequal MBOX0C0+MBOX1C0+MBOX2C0+MBOX3C0+MBOX4C0+MBOX5C0+MBOX6C0+MBOX7C0*2\n"
               "Watts PWR0/time\nThrift FIXC0/PWR0\n");
    CLEANUP(monitor_freep) struct monitor *monitor = start_group("sapphirerapids", text.data);
    const double bytes = sim_socket_truth(0, SIM_BYTES_READ);

    assert_near(drive_value(monitor, "pmu_likwid_g_all_total"), bytes, 0.02);
    assert_near(drive_value(monitor, "pmu_likwid_g_each_total"), bytes, 0.02);
    assert_near(drive_value(monitor, "pmu_likwid_g_two_total"), 0.6 * bytes, 0.02);
    assert_near(drive_value(monitor, "pmu_likwid_g_thrift"),
                SIM_USER_SHARE * of_both_cpus(SIM_INSTRUCTIONS) / sim_socket_truth(0, SIM_PACKAGE_JOULES),
                0.02);
    ck_assert_uint_eq(drive_count(monitor, "pmu_likwid_g_unequal_total"), 0);
    assert_near(drive_value(monitor, "pmu_likwid_g_watts"), sim_socket_truth(0, SIM_PACKAGE_JOULES) / 20,
                0.02);
}
END_TEST

START_TEST(zen_needs_no_event_file)
{
    char text[] = "EVENTSET\nFIXC1 ACTUAL_CPU_CLOCK\nFIXC2 MAX_CPU_CLOCK\nPMC0 RETIRED_INSTRUCTIONS\n"
                  "PMC1 CPU_CLOCKS_UNHALTED\nPMC2 RETIRED_SSE_AVX_FLOPS_ALL\nPMC3 MERGE\n"
                  "METRICS\nWork PMC2\nIPC PMC0/PMC1\nSpeed FIXC1/FIXC2/inverseClock\n";
    CLEANUP(monitor_freep) struct monitor *monitor = start_group("amdzen4", text);

    assert_near(drive_value(monitor, "pmu_likwid_g_work_total"), SIM_USER_SHARE * of_both_cpus(SIM_FLOPS),
                0.02);
    assert_near(drive_value(monitor, "pmu_likwid_g_ipc"),
                of_both_cpus(SIM_INSTRUCTIONS) / of_both_cpus(SIM_CYCLES), 0.01);
    assert_near(drive_value(monitor, "pmu_likwid_g_speed"), 2.9e9, 0.001);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, core_metrics_are_those_of_user_mode);
    tcase_add_test(tests, boxes_are_added_up_only_where_the_formula_adds_them_all);
    tcase_add_test(tests, zen_needs_no_event_file);
}
