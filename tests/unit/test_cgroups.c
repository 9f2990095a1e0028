/* The totals per cgroup, on the simulated BPF program. The lab tests the real one. */
#include <stdio.h>

#include "../../daemon/count/cgroup_counts.h"
#include "pmustatd/plan/binding.h"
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
            ck_assert_str_eq(drive_reason(monitor, "cgroups"), "paused");
            ck_assert(isnan(cpu_seconds(monitor, "system.slice/a.service")));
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

/* On for 2 ms and 1000 instructions with 300 FLOPs; off for 1 ms and 3000 instructions. */
START_TEST(a_missed_part_is_scaled_by_the_cgroups_own_instructions)
{
    CLEANUP(config_freep) struct config *config = drive_config("cgroups: {}");
    CLEANUP(machine_freep) struct machine *machine = NULL;
    CLEANUP(resolver_freep) struct resolver *resolver = NULL;
    CLEANUP(binding_freep) struct binding *binding = NULL;
    CLEANUP(totals_release) struct totals totals = { 0 };
    struct columns columns;
    struct error err;

    sim_boot(&(struct sim_host){ .cpu = "amdzen4" }); /* which has one event for FLOPS */
    ck_assert(machine_discover(&machine, &err) == 0 &&
              resolver_new(machine, config->catalogs, &resolver, &err) == 0 &&
              binding_new(config, resolver, &binding, &err) == 0 &&
              columns_init(&columns, binding->cgroups, AGGREGATE_CPU, NULL, &totals, &binding->arena) == 0);
    const struct metric *ipc = scope_find_metric(binding->cgroups, FROM_PRESET, "cgroups_ipc");
    const struct metric *flops = scope_find_metric(binding->cgroups, FROM_PRESET, "cgroups_flops");
    struct totals_row *sums = totals_add_row(columns.table);
    struct cgroup_counts *counts = cgroup_counts_new(&columns, sums);

    cgroup_counts_add(counts,
                      &(struct cgroup_tally){
                          1000000, { { .count = 3000 }, { .count = 1500 }, { 0, 1000000, 3000, 1500 } } });
    ck_assert(cgroup_counts_are_waiting(counts, &flops->counters) &&
              !cgroup_counts_are_waiting(counts, &ipc->counters));
    cgroup_counts_add(
        counts, &(struct cgroup_tally){ 2000000, { { .count = 1000 }, { .count = 500 }, { .count = 300 } } });
    assert_near(sums->cells[columns.of_series[flops->series->index]].pending, 1200, 1e-12);
    assert_near(sums->cells[columns.of_series[ipc->series->index]].pending, 4000, 0);
    cgroup_counts_free(counts);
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

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, shares_hold_through_reloads_pauses_and_hotplug, 0, 2);
    tcase_add_loop_test(tests, cgroups_never_exceed_the_host_on_a_restless_load, 0, 4);
    tcase_add_test(tests, a_missed_part_is_scaled_by_the_cgroups_own_instructions);
    tcase_add_loop_test(tests, a_cgroup_counts_towards_its_nearest_matched_ancestor, 0, ARRAY_LEN(patterns));
    tcase_add_test(tests, an_ended_cgroup_stays_five_minutes_and_a_recreated_one_carries_on);
    tcase_add_test(tests, past_the_limit_the_rest_share_one_series);
    tcase_add_test(tests, ten_thousand_cgroups_leave_memory_flat);
    tcase_add_loop_test(tests, without_bpf_the_host_goes_on, 0, ARRAY_LEN(refusals));
    tcase_add_test(tests, a_sum_that_would_lack_a_core_type_is_absent);
}
