/* Finding, naming and sizing up cgroups, on the simulated tree. */
#include <stdio.h>

#include "unit/support/judge.h"

#define ALL_KINDS "cgroups: {kinds: [systemd, slurm, kubernetes]}"
#define UID "0f6e4c1a-77b2-4c0e-9d35-5a1b2c3d4e5f"
#define UID_ "0f6e4c1a_77b2_4c0e_9d35_5a1b2c3d4e5f"
#define POD "kind=kubernetes namespace=shop pod=web-0 pod_uid=" UID
#define JOB "system.slice/slurmstepd.scope/job_7"

static const struct {
    const char *path, *below, *labels;
} kinds[] = {
    { "system.slice/nginx.service", "", "kind=systemd unit=nginx.service" },
    { "system.slice/system-getty.slice/getty@tty1.service", "", "kind=systemd unit=getty@tty1.service" },
    { "system.slice/_cpu.service", "", "kind=systemd unit=cpu.service" },
    { JOB, "/step_0/user/task_0", "kind=slurm job_id=7 user=user1000" },
    { "system.slice/n01_slurmstepd.scope/job_12", "/step_extern/user/task_0", "job_id=12 user=user1000" },
    { "hpc.slice/slurmstepd.scope/sEKNKTV3WPV500", "/step_batch/user/task_3",
      "kind=slurm job_id=sEKNKTV3WPV500 user=user1000" },
    { "kubepods/pod" UID, "/c0ffee", POD },
    { "kubepods/besteffort/pod" UID, "/c0ffee", POD },
    { "kubepods.slice/kubepods-pod" UID_ ".slice", "/cri-containerd-c0ffee.scope", POD },
    { "kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod" UID_ ".slice", "/crio-c0ffee.scope",
      POD },
    { "kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-besteffort.slice/"
      "kubelet-kubepods-besteffort-pod" UID_ ".slice",
      "/c", POD },
};

START_TEST(each_kind_is_found_and_named)
{
    char task[512];

    sim_boot(&(struct sim_host){ 0 });
    (void)snprintf(task, sizeof(task), "%s%s", kinds[_i].path, kinds[_i].below);
    sim_make_cgroup("system.slice/slurmstepd.scope/system", 0);
    sim_make_cgroup("system.slice/slurmstepd.scope/slurmd", 0);
    sim_make_cgroup(task, 1000);
    sim_add_pod_log("shop_other_11111111-77b2-4c0e-9d35-5a1b2c3d4e5f");
    sim_add_pod_log("shop_web-0_" UID);
    sim_start_job(task, 0, 1);
    START_MONITOR(monitor, ALL_KINDS);
    drive_for(monitor, SECONDS(2));

    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_cycles_total"), 1);
    ck_assert_double_gt(drive_value(monitor, "pmu_cgroup_cycles_total cgroup=%s", kinds[_i].path), 1e9);
    ck_assert_double_eq(
        drive_value(monitor, "pmu_cgroup_info cgroup=%s %s", kinds[_i].path, kinds[_i].labels), 1);
}
END_TEST

START_TEST(a_name_that_is_missing_leaves_out_only_its_label)
{
    sim_boot(&(struct sim_host){ 0 });
    sim_make_cgroup(JOB "/step_0/user/task_0", SIM_UNKNOWN_USER);
    sim_start_job(JOB "/step_0/user/task_special", 0, 1);
    sim_start_job("kubepods/pod" UID "/c", 1, 1);
    START_MONITOR(monitor, ALL_KINDS);
    drive_for(monitor, SECONDS(60));

    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_flops_total"), 2);
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_info job_id=7"), 1);
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_info user=root"), 0);
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_info pod_uid=" UID), 1);
    sim_add_pod_log("shop_web-0_" UID);
    drive_for(monitor, SECONDS(1));
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_info " POD), 1);
}
END_TEST

START_TEST(a_cgroup_is_served_at_0_before_it_runs)
{
    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, "cgroups: {}");
    drive_for(monitor, SECONDS(1.3));
    sim_make_cgroup("system.slice/a.service", 0);

    ck_assert_double_eq(drive_value(monitor, "pmu_cgroup_cpu_seconds_total"), 0);
    ck_assert_double_eq(drive_value(monitor, "pmu_cgroup_instructions_total"), 0);
    ck_assert_double_eq(drive_value(monitor, "pmu_cgroup_flops_total"), 0);
}
END_TEST

START_TEST(what_each_pattern_matches_is_served)
{
    sim_boot(&(struct sim_host){ 0 });
    sim_make_cgroup("system.slice/n01_slurmstepd.scope/job_1", 0);
    sim_make_cgroup("system.slice/n01_slurmstepd.scope/sEKNKTV3WPV500", 0);
    sim_make_cgroup("system.slice/a.service", 0);
    START_MONITOR(monitor, "cgroups: {kinds: [slurm, slurm], include: [system.slice/slurmstepd.scope/job_*, "
                           "'*/*/job_1', '/*/*/job_1']}");
    drive_for(monitor, SECONDS(1));

    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_matches"), 3);
    ck_assert_double_eq(drive_value(monitor, "pmu_cgroup_matches kind=slurm"), 2);
    ck_assert_double_eq(drive_value(monitor, "pmu_cgroup_matches pattern=*/*/job_1"), 1);
    ck_assert_double_eq(
        drive_value(monitor, "pmu_cgroup_matches pattern=system.slice/slurmstepd.scope/job_*"), 0);
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_cpu_seconds_total"), 2);
}
END_TEST

static const struct {
    const char *cpuset, *effective, *max;
    double cpus; /* 0: absent */
} allocations[] = {
    { "\n", "0-63\n", "max 100000\n", 0 },        { "0-3\n", "0-3\n", "max 100000\n", 4 },
    { "0-7\n", "0,2\n", "max 100000\n", 2 },      { "\n", "0-63\n", "25000 100000\n", 0.25 },
    { "0-3\n", "0-3\n", "150000 100000\n", 1.5 }, { "0-1\n", "0-1\n", "200000 50000\n", 2 },
};

START_TEST(the_allocation_is_the_smaller_of_cpuset_and_limit)
{
    const double cpus = allocations[_i].cpus;

    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, ALL_KINDS);
    sim_start_job(JOB, 0, 0.1);
    drive_for(monitor, SECONDS(1.5));
    sim_set_cgroup_file(JOB, "cpuset.cpus", allocations[_i].cpuset);
    sim_set_cgroup_file(JOB, "cpuset.cpus.effective", allocations[_i].effective);
    sim_set_cgroup_file(JOB, "cpu.max", allocations[_i].max);
    drive_for(monitor, SECONDS(98.5));

    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_allocated_cpus"), cpus > 0);
    ck_assert(cpus == 0 || drive_value(monitor, "pmu_cgroup_allocated_cpus") == cpus);
    sim_end_job(JOB);
    drive_for(monitor, SECONDS(20));
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_allocated_cpus"), 0);
    assert_near(drive_value(monitor, "pmu_cgroup_lifetime_seconds_total"), 100, 0.012);
    if (cpus > 0)
        assert_near(drive_value(monitor, "pmu_cgroup_allocated_cpu_seconds_total"), 100 * cpus, 0.012);
}
END_TEST

START_TEST(a_pod_is_throttled_when_its_containers_are)
{
    sim_boot(&(struct sim_host){ 0 });
    sim_start_job("kubepods/pod1/a", 0, 1);
    sim_start_job("kubepods/pod1/b", 1, 1);
    sim_set_cgroup_file("kubepods/pod1", "cpu.stat", "nr_throttled 1\nthrottled_usec 500000\n");
    sim_set_cgroup_file("kubepods/pod1/a", "cpu.stat", "nr_throttled 1\nthrottled_usec 1000000\n");
    sim_set_cgroup_file("kubepods/pod1/b", "cpu.stat", "nr_throttled 1\nthrottled_usec 2000000\n");
    START_MONITOR(monitor, ALL_KINDS);
    drive_for(monitor, SECONDS(1));
    ck_assert_double_eq(drive_value(monitor, "pmu_cgroup_throttled_seconds_total"), 3);

    sim_end_job("kubepods/pod1/b");
    drive_for(monitor, SECONDS(1));
    sim_set_cgroup_file("kubepods/pod1", "cpu.stat", "nr_throttled 2\nthrottled_usec 750000\n");
    drive_for(monitor, SECONDS(1));
    ck_assert_double_eq(drive_value(monitor, "pmu_cgroup_throttled_seconds_total"), 3.25);
}
END_TEST

START_TEST(a_live_cgroup_takes_the_place_of_the_one_that_ended_first)
{
    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, "cgroups: {include: ['*'], limit: 2}");
    for (int i = 0; i < 2; i++) {
        sim_start_job(i ? "a" : "b", 0, 1);
        drive_for(monitor, SECONDS(2));
        sim_end_job(i ? "a" : "b");
    }
    sim_start_job("service", 0, 1);
    drive_for(monitor, SECONDS(3));

    assert_near(drive_value(monitor, "pmu_cgroup_cpu_seconds_total cgroup=service"), 3, 1e-6);
    assert_near(drive_value(monitor, "pmu_cgroup_cpu_seconds_total cgroup=a"), 2, 1e-6);
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_cpu_seconds_total"), 2);
}
END_TEST

static void confine(const char *path, const char *cpus)
{
    sim_set_cgroup_file(path, "cpuset.cpus", cpus);
    sim_set_cgroup_file(path, "cpuset.cpus.effective", cpus);
}

START_TEST(a_job_on_cpus_that_are_left_out_does_not_look_idle)
{
    sim_boot(&(struct sim_host){ .n_cpus = 4, .nohz_full = "2-3" });
    sim_start_job("inside", 0, 1);
    sim_start_job("across", 2, 1);
    sim_start_job("outside", 3, 1);
    sim_start_job("anywhere", 2, 1);
    confine("inside", "0\n");
    confine("across", "1-2\n");
    confine("outside", "3\n");
    sim_set_cgroup_file("anywhere", "cpu.max", "100000 100000\n");
    START_MONITOR(monitor, "cgroups: {include: ['*']}");
    drive_for(monitor, SECONDS(10));

    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_allocated_cpu_seconds_total"), 1);
    ck_assert_double_eq(drive_value(monitor, "pmu_cgroup_allocated_cpus cgroup=inside"), 1);
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_cpu_seconds_total cgroup=outside"), 0);
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_flops_total cgroup=outside"), 0);
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_lifetime_seconds_total"), 4);
}
END_TEST

/* Meanwhile the job has no series of its own. */
static const struct {
    const char *before, *meanwhile;
} absences[] = {
    { "cgroups: {include: ['*'], limit: 1}", "cgroups: {include: ['*'], limit: 1}" },
    { "cgroups: {include: ['*']}", "cgroups: {include: ['*'], limit: 1}" },
    { "cgroups: {include: ['*']}", "cgroups: {include: [a]}" },
    { "cgroups: {include: ['*']}", "" },
};

START_TEST(a_busy_job_uses_its_allocation_although_it_was_not_always_counted)
{
    sim_boot(&(struct sim_host){ .n_cpus = 2 });
    sim_start_job("a", 0, 1);
    sim_start_job("job", 1, 1);
    confine("job", "1\n");
    START_MONITOR(monitor, absences[_i].before);
    drive_for(monitor, SECONDS(10));
    drive_reload(monitor, absences[_i].meanwhile);
    drive_for(monitor, SECONDS(50));
    drive_reload(monitor, "cgroups: {include: ['*']}");
    drive_for(monitor, SECONDS(20));

    const double seconds = _i ? 30 : 20;
    assert_near(drive_value(monitor, "pmu_cgroup_cpu_seconds_total cgroup=job"), seconds, 0.02);
    assert_near(drive_value(monitor, "pmu_cgroup_allocated_cpu_seconds_total cgroup=job"), seconds, 0.02);
    assert_near(drive_value(monitor, "pmu_cgroup_lifetime_seconds_total cgroup=job"), seconds, 0.02);
}
END_TEST

START_TEST(a_metric_that_a_reload_adds_is_not_taken_for_a_whole_life)
{
    sim_boot(&(struct sim_host){ .n_cpus = 2 });
    sim_start_job("ended", 0, 1);
    sim_start_job("running", 1, 1);
    START_MONITOR(monitor, "cgroups: {include: ['*'], presets: [ipc]}");
    drive_for(monitor, SECONDS(10));
    sim_end_job("ended");
    drive_reload(monitor, "cgroups: {include: ['*'], presets: [flops, ipc]}");
    drive_for(monitor, SECONDS(10));

    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_flops_total cgroup=ended"), 0);
    ck_assert_double_gt(drive_value(monitor, "pmu_cgroup_flops_total cgroup=running"), 0);
    assert_near(drive_value(monitor, "pmu_cgroup_uncounted_cpu_seconds_total cgroup=running"), 10, 0.02);
    sim_end_job("running");
    drive_for(monitor, SECONDS(2));
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_flops_total"), 0);
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_cycles_total"), 2);
}
END_TEST

START_TEST(a_job_that_was_not_counted_from_its_start_is_marked)
{
    sim_boot(&(struct sim_host){ .n_cpus = 3 });
    sim_start_job("earlier", 0, 1);
    START_MONITOR(monitor, "cgroups: {include: ['*'], limit: 2}");
    sim_start_job("later", 1, 1);
    drive_for(monitor, SECONDS(3));
    sim_start_job("overflowed", 2, 1);
    drive_for(monitor, SECONDS(3));
    drive_reload(monitor, "cgroups: {include: ['*']}");
    drive_for(monitor, SECONDS(3));

    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_partial"), 2);
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_partial cgroup=later"), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_kind_is_found_and_named, 0, ARRAY_LEN(kinds));
    tcase_add_test(tests, a_name_that_is_missing_leaves_out_only_its_label);
    tcase_add_test(tests, a_cgroup_is_served_at_0_before_it_runs);
    tcase_add_test(tests, what_each_pattern_matches_is_served);
    tcase_add_loop_test(tests, the_allocation_is_the_smaller_of_cpuset_and_limit, 0, ARRAY_LEN(allocations));
    tcase_add_test(tests, a_pod_is_throttled_when_its_containers_are);
    tcase_add_test(tests, a_live_cgroup_takes_the_place_of_the_one_that_ended_first);
    tcase_add_test(tests, a_job_that_was_not_counted_from_its_start_is_marked);
    tcase_add_test(tests, a_job_on_cpus_that_are_left_out_does_not_look_idle);
    tcase_add_loop_test(tests, a_busy_job_uses_its_allocation_although_it_was_not_always_counted, 0,
                        ARRAY_LEN(absences));
    tcase_add_test(tests, a_metric_that_a_reload_adds_is_not_taken_for_a_whole_life);
}
