/* A task that pins counters and comes and goes, on a host where no hook tells of it. */
#include <errno.h>

#include "unit/support/turns.h"

/* It runs for 30% of each period, at the IPC of the other work, so that the anchors do not tell them apart.
 */
static const struct task {
    const char *cpu, *config;
    unsigned n_pinned;
    double period, flops, others_flops;
} tasks[] = {
    { "sapphirerapids", "{}", 2, 0.01, 0, 1 },
    { "sapphirerapids", "{}", 2, 0.01, 1, 0 },
    { "sapphirerapids", "{}", 2, 0.1, 3, 1 },
    { "sapphirerapids", "{}", 6, 0.01, 0, 1 },
    { "sapphirerapids", "multiplex: kernel", 2, 0.0107, 0, 1 },
    { "sapphirerapids", "yield: false", 1, 0.01, 1, 0 },
    { "skylakex", "{}", 2, 0.01, 0, 1 },
    { "amdzen4", "{}", 2, 0.01, 0, 1 },
};

static void boot_without_hooks(const char *cpu, uint64_t seed)
{
    sim_boot(&(struct sim_host){ .cpu = cpu, .n_cpus = 2, .smt = true, .seed = seed });
    sim_refuse_bpf(-EPERM);
}

static void run_task(struct monitor *monitor, const struct task *task, double seconds)
{
    const struct sim_workload *own = sim_phases(&(struct sim_phase){ SECONDS(1), 1, 1, task->flops }, 1);
    const struct sim_workload *other =
        sim_phases(&(struct sim_phase){ SECONDS(1), 1, 1, task->others_flops }, 1);

    for (long i = lround(seconds / task->period); i > 0; i--) {
        sim_run(0, own);
        sim_pin_counters(0, task->n_pinned, false);
        drive_for(monitor, SECONDS(0.3 * task->period));
        sim_run(0, other);
        sim_pin_counters(0, 0, false);
        drive_for(monitor, SECONDS(0.7 * task->period));
    }
}

/* As a share of what is served, like the served error. */
static double off_beside(struct monitor *monitor, const struct task *task, double seconds)
{
    const char *query = "pmu_flops_total cpu=0";
    const double served = drive_value(monitor, "%s", query), truth = sim_truth(0, SIM_FLOPS);

    run_task(monitor, task, seconds);
    return fabs(1 - (sim_truth(0, SIM_FLOPS) - truth) / (drive_value(monitor, "%s", query) - served));
}

START_TEST(the_groups_shrink_until_they_see_the_task)
{
    boot_without_hooks(tasks[_i].cpu, (uint64_t)_i);
    START_MONITOR(monitor, tasks[_i].config);
    run_task(monitor, &tasks[_i], 10);
    const double gaps = drive_value(monitor, FLOPS_GAPS);

    ck_assert_double_lt(off_beside(monitor, &tasks[_i], 60), 0.03);
    ck_assert_double_lt(drive_value(monitor, FLOPS_ERROR " cpu=0"), 0.06);
    ck_assert_double_eq(drive_value(monitor, FLOPS_GAPS), gaps);
}
END_TEST

/* With every counter pinned, no group is small enough. */
START_TEST(the_error_holds_from_the_first_moment_and_where_nothing_helps)
{
    const struct task task = { "sapphirerapids", "{}", _i % 2 ? 8 : 2, 0.01, _i / 2 ? 2 : 0, 1 };

    boot_without_hooks(task.cpu, (uint64_t)_i);
    START_MONITOR(monitor, task.config);
    drive_for(monitor, SECONDS(20));

    for (int i = 0; i < 4; i++) {
        const double off = off_beside(monitor, &task, 10), error = drive_value(monitor, FLOPS_ERROR " cpu=0");

        ck_assert_double_le(off, 2 * error + 0.005);
        ck_assert_double_le(error, 3 * off + 0.05);
    }
    ck_assert_double_lt(drive_value(monitor, FLOPS_ERROR " cpu=1"), 0.01);
}
END_TEST

static double coverage_of_first(struct monitor *monitor, double seconds)
{
    const char *query = "pmu_group_running_seconds_total group=flops cpu=0";
    const double before = drive_value(monitor, "%s", query);

    drive_for(monitor, SECONDS(seconds));
    return (drive_value(monitor, "%s", query) - before) / seconds;
}

/* Skylake's eight FLOP events take two turns on its four counters, and four beside the task. */
START_TEST(the_full_plan_returns_after_the_task)
{
    const struct task task = { "skylakex", "presets: [ipc, flops]", 2, 0.01, 0, 1 };

    boot_without_hooks(task.cpu, 0);
    START_MONITOR(monitor, task.config);
    run_task(monitor, &task, 10);

    assert_near(coverage_of_first(monitor, 60), 0.25, 0.1);
    drive_for(monitor, SECONDS(300));
    assert_near(coverage_of_first(monitor, 60), 0.5, 0.1);
}
END_TEST

/* Its events take turns with ours, which looks the same from here. */
START_TEST(a_profiler_of_whole_cpus_causes_no_gap)
{
    boot_without_hooks("sapphirerapids", (uint64_t)_i);
    START_MONITOR(monitor, "{}");
    drive_for(monitor, SECONDS(10));
    sim_perf_stat(3 + 3 * (unsigned)_i % 12);
    drive_for(monitor, SECONDS(5));
    const double gaps = drive_value(monitor, FLOPS_GAPS);

    assert_near(measured_over_true(monitor, "pmu_flops_total cpu=0", 0, SIM_FLOPS, SECONDS(400)), 1, 0.01);
    ck_assert_double_eq(drive_value(monitor, FLOPS_GAPS), gaps);
}
END_TEST

/* The second hands the rotation to the kernel, and shoves it. */
START_TEST(our_own_rotation_is_not_taken_for_such_a_task)
{
    sim_boot(&(struct sim_host){ .n_cpus = 1, .watchdog = true, .remote_call_ns = 50000 });
    sim_refuse_bpf(-EPERM);
    sim_run(0, _i == 1 ? sim_hidden_phases(SECONDS(0.1), 1) : sim_steady());
    START_MONITOR(monitor, _i == 2 ? "multiplex: kernel" : "{}");
    drive_for(monitor, SECONDS(2));

    for (int i = 0; i < 12; i++) {
        drive_for(monitor, SECONDS(10));
        ck_assert_double_lt(drive_value(monitor, FLOPS_ERROR), _i == 1 && i == 0 ? 0.1 : 0.03);
    }
    ck_assert_double_gt(coverage_of_first(monitor, 60), 0.3);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_groups_shrink_until_they_see_the_task, 0, ARRAY_LEN(tasks));
    tcase_add_loop_test(tests, the_error_holds_from_the_first_moment_and_where_nothing_helps, 0, 4);
    tcase_add_test(tests, the_full_plan_returns_after_the_task);
    tcase_add_loop_test(tests, a_profiler_of_whole_cpus_causes_no_gap, 0, 8);
    tcase_add_loop_test(tests, our_own_rotation_is_not_taken_for_such_a_task, 0, 3);
}
