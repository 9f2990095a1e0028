/* A CPU that is offline, and comes online for less than the time between two looks at the host. */
#include <string.h>

#include "pmustatd/host/softirqs.h"
#include "unit/support/judge.h"

#define UNAVAILABLE "pmu_metric_unavailable_seconds_total metric=%s"
#define METRICS                                                                                              \
    "presets: [ipc, flops, power], cgroups: {}, "                                                            \
    "metrics: [{name: per_joule, expr: 'instructions / \"power/energy-pkg/\"'}]"

static const struct {
    const char *config, *isolated;
    bool is_gap, is_reloaded;
} visits[] = {
    { "{" METRICS "}", NULL, true, false },
    { "{" METRICS "}", NULL, true, true },
    { "{cpus: all, " METRICS "}", "3", true, false },
    { "{" METRICS "}", "3", false, false },
    { "{cpus: 0-2, " METRICS "}", NULL, false, false },
};

START_TEST(a_brief_visit_of_a_cpu_that_would_be_counted_is_a_gap)
{
    static const char *const metrics[] = { "ipc", "flops", "cgroups", "cgroups_flops", "per_joule", "power" };
    double before[ARRAY_LEN(metrics)];

    sim_boot(&(struct sim_host){ .offline = "3", .isolated = visits[_i].isolated, .uncore = true });
    START_MONITOR(monitor, visits[_i].config);
    drive_for(monitor, SECONDS(5));
    for (size_t i = 0; i < ARRAY_LEN(metrics); i++)
        before[i] = drive_value(monitor, UNAVAILABLE, metrics[i]);
    drive_for(monitor, SECONDS(20));

    sim_set_online(3, true);
    sim_advance(SECONDS(0.3));
    sim_set_online(3, false);
    if (visits[_i].is_reloaded)
        drive_reload(monitor, visits[_i].config);
    drive_for(monitor, SECONDS(20));

    for (size_t i = 0; i < ARRAY_LEN(metrics); i++) {
        const double gap = drive_value(monitor, UNAVAILABLE, metrics[i]) - before[i];
        const bool is_gap = visits[_i].is_gap && strcmp(metrics[i], "power") != 0;

        ck_assert_msg(is_gap ? gap >= 0.3 && gap < 1.5 : gap < 1e-3, "%s: %g s", metrics[i], gap);
    }
}
END_TEST

START_TEST(the_counts_go_by_the_numbers_in_the_head)
{
    char text[5 * SOFTIRQS_BYTES_PER_CPU];
    struct cpulist cpus;
    uint64_t sum = 0;

    sim_set_file("/proc/softirqs", "                    CPU0       CPU8       CPU10      \n"
                                   "          HI:          1         20        300\n"
                                   "       TIMER: 4294967295      50000     600000\n"
                                   "         RCU:    7000000   80000000 4000000000");
    ck_assert_int_eq(cpulist_parse("1-2,8,10", &cpus), 0);
    ck_assert_int_eq(softirqs_sum(text, sizeof(text), &cpus, &sum), 0);
    ck_assert_uint_eq(sum, 4080650320);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_brief_visit_of_a_cpu_that_would_be_counted_is_a_gap, 0, ARRAY_LEN(visits));
    tcase_add_test(tests, the_counts_go_by_the_numbers_in_the_head);
}
