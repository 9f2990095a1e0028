/* The totals per cgroup, on the simulated BPF program. The lab tests the real one. */
#include <stdio.h>

#include "unit/support/allocations.h"
#include "unit/support/judge.h"

static double cpu_seconds(struct monitor *monitor, const char *path)
{
    return drive_value(monitor, "pmu_cgroup_cpu_seconds_total cgroup=%s", path);
}

static int reload(struct monitor *monitor, const char *yaml)
{
    return monitor_reload(monitor, drive_config(yaml), &(struct error){ "" });
}

START_TEST(shares_hold_through_reloads_pauses_and_hotplug)
{
    CLEANUP(history_release) struct history history = { 0 };

    sim_boot(&(struct sim_host){ .cpu = _i ? "power10" : "sapphirerapids", .n_cpus = 2 });
    sim_start_job("system.slice/a.service", 0, 0.75);
    sim_start_job("system.slice/b.service/worker/1", 0, 0.25);
    sim_start_job("system.slice/b.service", 1, 1);
    START_MONITOR(monitor, "{presets: [], cgroups: {}}");

    for (int step = 0; step < 4; step++) {
        if (step == 1)
            ck_assert_int_eq(reload(monitor, "cgroups: {}"), 0);
        if (step == 2) {
            monitor_pause(monitor);
            ck_assert_str_eq(drive_reason(monitor, "cgroups_ipc"), "paused");
            ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_cycles_total"), 0);
            monitor_resume(monitor);
        }
        sim_set_online(1, step != 3);
        drive_for(monitor, SECONDS(3));
        assert_near(measured_over_true(monitor, "pmu_cgroup_flops_total cgroup=system.slice/a.service", 0,
                                       SIM_FLOPS, SECONDS(10)),
                    0.75, 0.01);
        assert_near(measured_over_true(monitor, "pmu_cgroup_instructions_total", SIM_ALL_CPUS,
                                       SIM_INSTRUCTIONS, SECONDS(10)),
                    1, 0.001);
        history_check(&history, monitor);
        ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_cycles_total"), 2);
        if (step < 3)
            ck_assert_double_le(drive_value(monitor, "pmu_cgroup_flops_total"),
                                drive_value(monitor, "pmu_flops_total") + 6);
    }
}
END_TEST

START_TEST(cgroups_never_exceed_the_host_on_a_restless_load)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1, .seed = (uint64_t)_i });
    sim_run(0, sim_hidden_phases(SECONDS(0.3), (uint64_t)_i));
    sim_start_job("system.slice/a.service", 0, 1);
    START_MONITOR(monitor, "cgroups: {}");

    for (int i = 0; i < 200; i++) {
        drive_for(monitor, SECONDS(0.7));
        /* Each of the host's three series is rounded down. */
        ck_assert_double_le(drive_value(monitor, "pmu_cgroup_flops_total"),
                            drive_value(monitor, "pmu_flops_total") + 3);
    }
    assert_near(drive_value(monitor, "pmu_cgroup_flops_total"), sim_truth(0, SIM_FLOPS), 0.05);
}
END_TEST

#define EVERY_METRIC                                                                                         \
    "{metrics: [{name: twice_ipc, expr: 2 * instructions / cycles}, {name: misses_total, type: counter, "    \
    "expr: cache-misses}, "                                                                                  \
    "{name: faults_total, type: counter, expr: page-faults}], cgroups: {include: ['*'], presets: [ipc, "     \
    "flops, topdown, "                                                                                       \
    "topdown2, cache, branch], metrics: [twice_ipc, pmu_misses_total, faults_total]}}"

/* A simulated job has a share of all that its CPU does, and so the same ratios. */
START_TEST(every_core_metric_is_served_with_its_error)
{
    static const char *const gauges[] = { "instructions_per_cycle", "topdown_ratio category=backend_bound",
                                          "cache_miss_ratio",       "cache_misses_per_kilo_instruction",
                                          "branch_miss_ratio",      "twice_ipc" };
    static const char *const metrics[] = { "ipc",   "flops",  "topdown",  "topdown2",
                                           "cache", "branch", "twice_ipc" };

    sim_boot(&(struct sim_host){ .cpu = _i ? "amdzen4" : "sapphirerapids", .n_cpus = 2 });
    sim_start_job("a", 1, 0.25);
    sim_start_job("b", 1, 0.75);
    START_MONITOR(monitor, EVERY_METRIC);
    drive_for(monitor, SECONDS(20));

    assert_near(measured_over_true(monitor, "pmu_cgroup_flops_by_precision_total cgroup=a", 1, SIM_FLOPS,
                                   SECONDS(20)),
                0.25, 0.01);
    assert_near(measured_over_true(monitor, "pmu_cgroup_topdown_slots_total cgroup=b category=retiring", 1,
                                   SIM_RETIRING, SECONDS(20)),
                0.75, 0.02);
    assert_near(measured_over_true(monitor,
                                   "pmu_cgroup_topdown_level2_slots_total cgroup=a category=memory_bound", 1,
                                   SIM_MEMORY_BOUND, SECONDS(20)),
                0.25, 0.03);
    assert_near(drive_value(monitor, "pmu_cgroup_misses_total"),
                drive_value(monitor, "pmu_misses_total cpu=1"), 0.01);
    assert_near(drive_value(monitor, "pmu_cgroup_flops_per_second cgroup=a"),
                drive_value(monitor, "pmu_flops_per_second cpu=1") / 4, 0.01);
    ck_assert_double_eq(drive_value(monitor, "pmu_cgroup_flops_total"),
                        drive_value(monitor, "pmu_cgroup_flops_by_precision_total"));
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_vector_flops_total"), _i ? 0 : 2);
    for (size_t i = 0; i < ARRAY_LEN(gauges); i++)
        assert_near(drive_value(monitor, "pmu_cgroup_%s cgroup=a", gauges[i]),
                    drive_value(monitor, "pmu_%s cpu=1", gauges[i]), 0.02);
    for (size_t i = 0; i < ARRAY_LEN(metrics); i++)
        ck_assert_double_lt(
            drive_value(monitor, "pmu_cgroup_estimate_error_ratio cgroup=a metric=%s", metrics[i]), 0.03);
    ck_assert_str_eq(drive_reason(monitor, "cgroups_faults_total"), "unsupported_event");
}
END_TEST

START_TEST(a_restless_cgroup_has_about_the_error_of_its_cpu)
{
    sim_boot(&(struct sim_host){ .n_cpus = 2 });
    sim_run(1, sim_hidden_phases(SECONDS(0.3), 1));
    sim_start_job("steady", 0, 1);
    sim_start_job("restless", 1, 1);
    START_MONITOR(monitor, "{adaptive: false, cgroups: {include: ['*']}}");
    drive_for(monitor, SECONDS(30));

    ck_assert_double_lt(drive_value(monitor, "pmu_cgroup_estimate_error_ratio cgroup=steady metric=flops"),
                        0.002);
    const double of_cpu = drive_value(monitor, "pmu_estimate_error_ratio cpu=1 metric=flops");
    const double own = drive_value(monitor, "pmu_cgroup_estimate_error_ratio cgroup=restless metric=flops");
    ck_assert_msg(own > of_cpu / 2 && own < 4 * of_cpu, "%g, and its CPU's is %g", own, of_cpu);
}
END_TEST

START_TEST(jobs_too_short_to_meet_every_group_get_their_flops)
{
    char path[32];

    sim_boot(&(struct sim_host){ .n_cpus = 1 });
    START_MONITOR(monitor, "{presets: [cache, branch, topdown], cgroups: {include: ['*']}}");
    drive_for(monitor, SECONDS(30));
    const double before = sim_truth(0, SIM_FLOPS);
    for (int i = 0; i < (_i ? 200 : 1); i++) {
        (void)snprintf(path, sizeof(path), "job%d", i);
        sim_start_job(path, 0, 1);
        drive_for(monitor, SECONDS(0.02));
        sim_end_job(path);
    }
    const double flops = sim_truth(0, SIM_FLOPS) - before;
    drive_for(monitor, SECONDS(20));

    assert_near(drive_value(monitor, "pmu_cgroup_flops_total"), flops, 0.01);
    assert_near(drive_value(monitor, "pmu_cgroup_flops_total cgroup=job0"), flops / (_i ? 200 : 1), 0.02);
    assert_near(drive_value(monitor, "pmu_cgroup_lifetime_seconds_total cgroup=job0"), 0.02, 0.01);
    ck_assert_double_gt(drive_value(monitor, "pmu_cgroup_estimate_error_ratio metric=flops"), 0);
}
END_TEST

START_TEST(a_pause_takes_no_cpu_time_and_no_counts_of_other_cpus)
{
    struct cpulist paused = { 0 };

    sim_boot(&(struct sim_host){ .n_cpus = 2 });
    sim_start_job("near", 0, 1);
    sim_start_job("far", 1, 1);
    START_MONITOR(monitor, "cgroups: {include: ['*']}");
    drive_for(monitor, SECONDS(3));
    const double before = cpu_seconds(monitor, "near"),
                 cycles = drive_value(monitor, "pmu_cgroup_cycles_total cgroup=near");
    const double uncounted = drive_value(monitor, "pmu_cgroup_uncounted_cpu_seconds_total cgroup=near");

    cpulist_add(&paused, 0);
    if (_i)
        monitor_pause(monitor);
    else
        monitor_pause_cpus(monitor, &paused);
    ck_assert_uint_eq(sim_costs(0).n_fds, 0);
    drive_reload(monitor, "{aggregate: cpu, cgroups: {include: ['*']}}");
    const double far =
        measured_over_true(monitor, "pmu_cgroup_flops_total cgroup=far", 1, SIM_FLOPS, SECONDS(10));
    ck_assert(_i ? isnan(far) : fabs(far - 1) < 0.01);
    ck_assert_uint_eq(sim_costs(0).n_fds, 0);
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_cycles_total cgroup=near"), 0);
    ck_assert_str_eq(drive_reason(monitor, "cgroups"), "ok");
    ck_assert_str_eq(drive_reason(monitor, "cgroups_flops"), "paused");
    assert_near(cpu_seconds(monitor, "near") - before, 10, 0.02);

    monitor_pause_cpus(monitor, &(struct cpulist){ 0 });
    monitor_resume(monitor);
    drive_for(monitor, SECONDS(3));
    ck_assert_double_lt(drive_value(monitor, "pmu_metric_unavailable_seconds_total metric=cgroups"), 1e-6);
    assert_near(drive_value(monitor, "pmu_cgroup_cycles_total cgroup=near"), 2 * cycles, 0.05);
    assert_near(drive_value(monitor, "pmu_cgroup_uncounted_cpu_seconds_total cgroup=near") - uncounted, 10,
                0.02);
    sim_end_job("near");
    drive_for(monitor, SECONDS(1));
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_cycles_total cgroup=near"), 0);
}
END_TEST

static const struct {
    const char *include, *path, *label;
} patterns[] = {
    { "system.slice/*.service", "system.slice/a.service/x/y", "system.slice/a.service" },
    { "system.slice/*.service", "system.slice/system-getty.slice/getty@tty1.service", NULL },
    { "system.slice/*.slice/*.service", "system.slice/system-getty.slice/getty@tty1.service",
      "system.slice/system-getty.slice/getty@tty1.service" },
    { "system.slice/a\\x2db.service", "system.slice/a\\x2db.service", "system.slice/a\\x2db.service" },
    { "system.slice/*slurmstepd.scope/job_*", "system.slice/slurmstepd.scope/job_42/step_0/user/task_0",
      "system.slice/slurmstepd.scope/job_42" },
    { "kubepods.slice/*.slice/kubepods-*-pod*.slice",
      "kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod1_2.slice/cri-containerd-3.scope",
      "kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod1_2.slice" },
    { "kubepods/*/pod*", "kubepods/besteffort/pod1-2/3", "kubepods/besteffort/pod1-2" },
    { "a', 'a/*", "a/b/c", "a/b" },
};

START_TEST(a_cgroup_counts_towards_its_nearest_matched_ancestor)
{
    char config[128];

    sim_boot(&(struct sim_host){ 0 });
    sim_start_job(patterns[_i].path, 0, 1);
    (void)snprintf(config, sizeof(config), "cgroups: {include: ['%s']}", patterns[_i].include);
    START_MONITOR(monitor, config);
    drive_for(monitor, SECONDS(10));

    const double all = drive_value(monitor, "pmu_cgroup_cpu_seconds_total");
    ck_assert(patterns[_i].label ? cpu_seconds(monitor, patterns[_i].label) == all : isnan(all));
    if (patterns[_i].label)
        assert_near(all, 10, 0.02);
}
END_TEST

START_TEST(an_ended_cgroup_stays_five_minutes_and_a_recreated_one_carries_on)
{
    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, "cgroups: {include: ['*']}");

    for (int run = 1; run <= 2; run++) {
        sim_start_job("job", 0, 1);
        drive_for(monitor, SECONDS(2));
        sim_end_job("job");
        drive_for(monitor, SECONDS(299));
        assert_near(cpu_seconds(monitor, "job"), 2 * run, 1e-6);
    }
    drive_for(monitor, SECONDS(60));
    ck_assert(isnan(cpu_seconds(monitor, "job")));
}
END_TEST

START_TEST(past_the_limit_the_rest_share_one_series)
{
    static const char *const paths[] = { "a", "b", "c", "d", "e" };

    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, "cgroups: {include: ['*'], limit: 2}");
    for (size_t i = 0; i < ARRAY_LEN(paths); i++)
        sim_start_job(paths[i], 0, 0.2);
    drive_for(monitor, SECONDS(10));

    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_cpu_seconds_total"), 3);
    assert_near(cpu_seconds(monitor, "/overflow"), 6, 1e-6);
    ck_assert_double_eq(drive_value(monitor, "pmu_cgroup_overflowed"), 3);
    sim_end_job("a");
    drive_for(monitor, SECONDS(400));
    ck_assert_double_gt(cpu_seconds(monitor, "c"), 0);
    ck_assert_double_eq(drive_value(monitor, "pmu_cgroup_overflowed"), 2);
}
END_TEST

START_TEST(ten_thousand_cgroups_leave_memory_flat)
{
    size_t n_bytes[2];
    char path[32];

    sim_boot(&(struct sim_host){ .n_cpus = 1 });
    START_MONITOR(monitor, "cgroups: {include: ['*']}");
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 10000; i++) {
            (void)snprintf(path, sizeof(path), "job-%d-%d", round, i);
            sim_start_job(path, 0, 1);
            drive_for(monitor, SECONDS(0.002));
            sim_end_job(path);
        }
        ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_cpu_seconds_total"), 1001);
        drive_for(monitor, SECONDS(360));
        ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_cpu_seconds_total"), 1);
        n_bytes[round] = allocated_bytes();
    }
    ck_assert_uint_le(n_bytes[1], n_bytes[0] + 32 * 1024);
}
END_TEST

static const struct {
    int error;
    const char *reason;
} refusals[] = {
    { -ENOSYS, "no_bpf" }, { -ENODATA, "no_btf" }, { -EPERM, "not_permitted" }, { -EMEDIUMTYPE, "cgroup_v1" }
};

START_TEST(without_bpf_the_host_goes_on)
{
    sim_boot(&(struct sim_host){ 0 });
    sim_refuse_bpf(refusals[_i].error);
    START_MONITOR(monitor, "cgroups: {}");

    ck_assert_str_eq(drive_reason(monitor, "cgroups"), refusals[_i].reason);
    assert_near(measured_over_true(monitor, "pmu_flops_total", SIM_ALL_CPUS, SIM_FLOPS, SECONDS(3)), 1, 0.01);
}
END_TEST

START_TEST(a_sum_that_would_lack_a_core_type_is_absent)
{
    sim_boot(&(struct sim_host){ .cpu = "alderlake" });
    sim_start_job("system.slice/a.service", 0, 1);
    START_MONITOR(monitor, "cgroups: {}");
    drive_for(monitor, SECONDS(2));

    ck_assert_str_eq(drive_reason(monitor, "cgroups_flops"), "unsupported_cpu");
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_flops_total"), 0);
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_cycles_total"), 1);
    ck_assert(sim_bpf_is_loaded());
    ck_assert_int_eq(reload(monitor, ""), 0);
    ck_assert(!sim_bpf_is_loaded());
}
END_TEST

START_TEST(a_hybrid_sums_over_its_core_types)
{
    sim_boot(&(struct sim_host){ .cpu = "alderlake" });
    sim_start_job("a/p", 0, 1);
    sim_start_job("a/e", 3, 1);
    START_MONITOR(monitor, "cgroups: {include: [a], presets: [ipc, topdown]}");
    drive_for(monitor, SECONDS(30));

    assert_near(drive_value(monitor, "pmu_cgroup_instructions_per_cycle"),
                (sim_truth(0, SIM_INSTRUCTIONS) + sim_truth(3, SIM_INSTRUCTIONS)) /
                    (sim_truth(0, SIM_CYCLES) + sim_truth(3, SIM_CYCLES)),
                0.001);
    assert_near(drive_value(monitor, "pmu_cgroup_topdown_ratio category=retiring"),
                (sim_truth(0, SIM_RETIRING) + sim_truth(3, SIM_RETIRING)) /
                    (sim_truth(0, SIM_SLOTS) + sim_truth(3, SIM_SLOTS)),
                0.02);
    assert_near(drive_value(monitor, "pmu_cgroup_slots_total"),
                sim_truth(0, SIM_SLOTS) + sim_truth(3, SIM_SLOTS), 0.01);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, shares_hold_through_reloads_pauses_and_hotplug, 0, 2);
    tcase_add_loop_test(tests, cgroups_never_exceed_the_host_on_a_restless_load, 0, 4);
    tcase_add_loop_test(tests, every_core_metric_is_served_with_its_error, 0, 2);
    tcase_add_test(tests, a_restless_cgroup_has_about_the_error_of_its_cpu);
    tcase_add_loop_test(tests, jobs_too_short_to_meet_every_group_get_their_flops, 0, 2);
    tcase_add_loop_test(tests, a_pause_takes_no_cpu_time_and_no_counts_of_other_cpus, 0, 2);
    tcase_add_test(tests, a_hybrid_sums_over_its_core_types);
    tcase_add_loop_test(tests, a_cgroup_counts_towards_its_nearest_matched_ancestor, 0, ARRAY_LEN(patterns));
    tcase_add_test(tests, an_ended_cgroup_stays_five_minutes_and_a_recreated_one_carries_on);
    tcase_add_test(tests, past_the_limit_the_rest_share_one_series);
    tcase_add_test(tests, ten_thousand_cgroups_leave_memory_flat);
    tcase_add_loop_test(tests, without_bpf_the_host_goes_on, 0, ARRAY_LEN(refusals));
    tcase_add_test(tests, a_sum_that_would_lack_a_core_type_is_absent);
}
