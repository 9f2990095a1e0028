/* The share of its allocation that a cgroup has used, where that changes in its life. */
#include <stdio.h>

#include "pmustatd/count/summary.h"
#include "unit/support/judge.h"

#define CONFIG "cgroups: {include: ['*'], presets: [ipc]}"

enum { N_CPUS = 4, N_STAGES = 3 };

static const struct {
    const char *why;
    struct stage {
        double seconds;
        int allocated; /* 0: no limit */
        double used;
    } stages[N_STAGES];
    double share, cpus, seconds;
} lives[] = {
    { "it never changes", { { 60, 2, 1 } }, 0.5, 2, 60 },
    { "it is set late", { { 100, 0, 4 }, { 100, 2, 1 } }, 0.5, 2, 100 },
    { "it is lifted", { { 100, 2, 1 }, { 100, 0, 4 } }, 0.5, 2, 100 },
    { "it is lifted for a while", { { 100, 2, 1 }, { 50, 0, 4 }, { 100, 4, 1 } }, 1.0 / 3, 3, 200 },
    { "it is raised", { { 40, 1, 1 }, { 40, 4, 2 } }, 0.6, 2.5, 80 },
    { "it is lowered", { { 60, 4, 4 }, { 60, 1, 0.5 } }, 0.9, 2.5, 120 },
    { "it is set just after a start at full speed", { { 3, 0, 4 }, { 40, 1, 0.5 } }, 0.5, 1, 40 },
    { "it is set while the job is set up", { { 3, 0, 0.5 }, { 40, 1, 0.5 } }, 0.5, 1, 43 },
};

static void allocate(int n_cpus, bool as_cpuset)
{
    static const char *const quotas[] = { "max 100000\n", "100000 100000\n", "200000 100000\n", NULL,
                                          "400000 100000\n" };
    static const char *const cpusets[] = { "\n", "0\n", "0-1\n", NULL, "0-3\n" };

    sim_set_cgroup_file("job", as_cpuset ? "cpuset.cpus" : "cpu.max", (as_cpuset ? cpusets : quotas)[n_cpus]);
    sim_set_cgroup_file("job", "cpuset.cpus.effective", cpusets[as_cpuset && n_cpus ? n_cpus : N_CPUS]);
}

static void run_stage(struct monitor *monitor, struct stage stage, bool as_cpuset)
{
    allocate(stage.allocated, as_cpuset);
    for (int cpu = 0; cpu < N_CPUS; cpu++)
        sim_start_job("job/task", cpu, stage.used / N_CPUS);
    drive_for(monitor, SECONDS(stage.seconds));
    sim_end_job("job/task");
}

START_TEST(the_share_covers_the_time_in_which_there_was_an_allocation)
{
    const size_t life = (size_t)_i / 2;

    sim_boot(&(struct sim_host){ .n_cpus = N_CPUS });
    START_MONITOR(monitor, CONFIG);
    FOREACH(stage, lives[life].stages, N_STAGES) {
        if (stage->seconds > 0)
            run_stage(monitor, *stage, _i % 2);
    }
    sim_remove_cgroup("job");
    drive_for(monitor, SECONDS(3));

    const struct summary summary = summary_make(monitor_snapshot(monitor), "job");
    ck_assert_msg(fabs(summary.figures[FIGURE_ALLOCATION_USED] - lives[life].share) < 0.015, "%s: %g",
                  lives[life].why, summary.figures[FIGURE_ALLOCATION_USED]);
    assert_near(summary.figures[FIGURE_ALLOCATED_CPUS], lives[life].cpus, 0.02);
    assert_near(summary.figures[FIGURE_ALLOCATION_SECONDS], lives[life].seconds, 0.03);
}
END_TEST

START_TEST(among_many_cgroups_a_limit_is_read_as_soon_as_it_seems_broken)
{
    char path[32];

    sim_boot(&(struct sim_host){ .n_cpus = N_CPUS });
    for (int i = 0; i < 999; i++) {
        (void)snprintf(path, sizeof(path), "idle%d", i);
        sim_make_cgroup(path, 0);
    }
    START_MONITOR(monitor, CONFIG);
    run_stage(monitor, (struct stage){ 30, 1, 1 }, false);
    run_stage(monitor, (struct stage){ 3, 4, 4 }, false);
    assert_near(summary_make(monitor_snapshot(monitor), "job").figures[FIGURE_ALLOCATION_USED], 1, 0.07);
    ck_assert_double_eq(drive_value(monitor, "pmu_cgroup_allocated_cpus"), 4);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_share_covers_the_time_in_which_there_was_an_allocation, 0,
                        2 * ARRAY_LEN(lives));
    tcase_add_test(tests, among_many_cgroups_a_limit_is_read_as_soon_as_it_seems_broken);
}
