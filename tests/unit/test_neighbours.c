/* Jobs that count their own events, and events that the kernel refuses. */
#include <stdio.h>

#include "unit/support/judge.h"

static void profile(struct monitor *monitor, unsigned id, struct sim_profiler job)
{
    sim_profile(id, job);
    monitor_take_news(monitor);
}

/* Of looks a millisecond apart. */
static double share_running(struct monitor *monitor, unsigned id, unsigned n_milliseconds)
{
    unsigned n_running = 0;

    for (unsigned i = 0; i < n_milliseconds; i++) {
        drive_for(monitor, NS_PER_MSEC);
        n_running += sim_profiler_runs(id);
    }
    return (double)n_running / n_milliseconds;
}

#define ALWAYS "groups: [{name: g, always: true, events: [branches]}]"

static const struct {
    const char *why, *cpu, *config;
    struct sim_profiler job;
    const char *flops, *ipc;
    size_t n_always; /* series of the event that is to stay on */
} jobs[] = {
    { "it fits beside us",
      "sapphirerapids",
      "{presets: [ipc], " ALWAYS "}",
      { "1", .n_general = 7 },
      "",
      "ok",
      1 },
    { "the turns are enough", "sapphirerapids", ALWAYS, { "1", .n_general = 4 }, "yielded", "ok", 1 },
    { "it needs every general counter",
      "sapphirerapids",
      ALWAYS,
      { "1", .n_general = 8 },
      "yielded",
      "ok",
      0 },
    { "and cycles", "sapphirerapids", ALWAYS, { "1", 8, .has_cycles = true }, "yielded", "yielded", 0 },
    { "nothing takes turns",
      "sapphirerapids",
      "{presets: [ipc], " ALWAYS "}",
      { "1", .n_general = 8 },
      "",
      "ok",
      0 },
    { "the kernel rotates",
      "sapphirerapids",
      "multiplex: kernel",
      { "1", .n_general = 8 },
      "yielded",
      "ok",
      0 },
    { "it fits the reserve",
      "sapphirerapids",
      "{reserve: 2, " ALWAYS "}",
      { "1", .n_general = 2 },
      "ok",
      "ok",
      1 },
    { "the anchors are on general counters", "amdzen4", "{}", { "1", .n_general = 4 }, "yielded", "ok", 0 },
    { "and it needs those", "amdzen4", "{}", { "1", .n_general = 6 }, "yielded", "yielded", 0 },
};

START_TEST(no_more_is_given_up_than_a_job_needs)
{
    CLEANUP(history_release) struct history history = { 0 };

    sim_boot(&(struct sim_host){ .cpu = jobs[_i].cpu });
    START_MONITOR(monitor, jobs[_i].config);
    drive_for(monitor, SECONDS(2));
    history_check(&history, monitor);
    const uint64_t n_opens = sim_costs(0).n_opens;

    profile(monitor, 0, jobs[_i].job);
    ck_assert_msg(share_running(monitor, 0, 2000) > 0.98, "%s", jobs[_i].why);
    ck_assert_str_eq(drive_reason(monitor, "flops"), jobs[_i].flops);
    ck_assert_str_eq(drive_reason(monitor, "ipc"), jobs[_i].ipc);
    ck_assert_uint_eq(drive_count(monitor, "pmu_events_total event=branches cpu=1"), jobs[_i].n_always);
    ck_assert_uint_eq(drive_count(monitor, "pmu_instructions_per_cycle cpu=0"), 1);
    ck_assert_uint_eq(sim_costs(0).n_opens, n_opens);
    history_check(&history, monitor);

    profile(monitor, 0, (struct sim_profiler){ 0 });
    drive_for(monitor, SECONDS(1));
    history_check(&history, monitor);
    assert_near(measured_over_true(monitor, "pmu_cycles_total cpu=1", 1, SIM_CYCLES, SECONDS(5)), 1, 0.01);
    if (*jobs[_i].flops)
        assert_near(measured_over_true(monitor, "pmu_flops_total cpu=1", 1, SIM_FLOPS, SECONDS(5)), 1, 0.01);
}
END_TEST

START_TEST(each_cpu_makes_the_room_of_its_own_jobs)
{
    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, "{}");
    profile(monitor, 0, (struct sim_profiler){ "0-1", .n_general = 2 });
    profile(monitor, 1, (struct sim_profiler){ "1-2", 8, .has_cycles = true });
    drive_for(monitor, SECONDS(1));
    ck_assert_uint_eq(drive_count(monitor, "pmu_instructions_per_cycle"), 2);
    ck_assert_uint_eq(drive_count(monitor, "pmu_topdown_ratio category=retiring"), 1);

    drive_reload(monitor, "presets: [ipc, flops, topdown, cache]");
    ck_assert_double_gt(share_running(monitor, 1, 1000), 0.95);
    sim_set_online(3, false);
    monitor_pause(monitor);
    monitor_resume(monitor);
    ck_assert_double_gt(share_running(monitor, 1, 1000), 0.95);

    profile(monitor, 1, (struct sim_profiler){ 0 });
    drive_for(monitor, SECONDS(1));
    ck_assert_uint_eq(drive_count(monitor, "pmu_instructions_per_cycle"), 3);
    drive_reload(monitor, "yield: false");
    drive_for(monitor, SECONDS(1));
    ck_assert_str_eq(drive_reason(monitor, "flops"), "ok");
}
END_TEST

START_TEST(events_that_are_left_disabled_get_no_room)
{
    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, "{}");
    profile(monitor, 0, (struct sim_profiler){ "1", 8, .is_disabled = true });
    drive_for(monitor, SECONDS(1));
    ck_assert(sim_profiler_runs(0)); /* it may start at any moment */
    drive_for(monitor, SECONDS(2));
    ck_assert_str_eq(drive_reason(monitor, "flops"), "ok");

    profile(monitor, 0, (struct sim_profiler){ "1", .n_general = 8 });
    ck_assert_double_gt(share_running(monitor, 0, 100), 0.95);
}
END_TEST

START_TEST(only_the_cgroups_on_a_yielding_cpu_miss_it)
{
    sim_boot(&(struct sim_host){ 0 });
    sim_start_job("near", 1, 0.5);
    sim_start_job("far", 2, 0.5);
    START_MONITOR(monitor, "cgroups: {include: ['*']}");
    drive_for(monitor, SECONDS(3));
    const double before = drive_value(monitor, "pmu_cgroup_flops_total cgroup=near");

    profile(monitor, 0, (struct sim_profiler){ "1", .n_general = 8 });
    drive_for(monitor, SECONDS(1));
    assert_near(measured_over_true(monitor, "pmu_cgroup_flops_total cgroup=far", 2, SIM_FLOPS, SECONDS(10)),
                0.5, 0.02);
    assert_near(
        measured_over_true(monitor, "pmu_cgroup_cycles_total cgroup=near", 1, SIM_CYCLES, SECONDS(10)), 0.5,
        0.02);
    ck_assert_uint_eq(drive_count(monitor, "pmu_cgroup_flops_total cgroup=near"), 0);

    profile(monitor, 0, (struct sim_profiler){ 0 });
    drive_for(monitor, SECONDS(3));
    assert_near(drive_value(monitor, "pmu_cgroup_flops_total cgroup=near"), 2 * before, 0.1);
}
END_TEST

START_TEST(nobody_profiling_costs_no_call)
{
    uint64_t n_calls[2];

    for (int i = 0; i < 2; i++) {
        sim_boot(&(struct sim_host){ 0 });
        START_MONITOR(monitor, i ? "yield: true" : "yield: false");
        drive_for(monitor, SECONDS(1));
        n_calls[i] = sim_costs(SIM_ALL_CPUS).n_system_calls;
        drive_for(monitor, SECONDS(60));
        n_calls[i] = sim_costs(SIM_ALL_CPUS).n_system_calls - n_calls[i];
    }
    ck_assert_uint_eq(n_calls[1], n_calls[0]);
}
END_TEST

static const struct {
    const char *cpu;
    bool watchdog;
    unsigned n_reserved;
    const char *flops, *ipc;
} reserves[] = {
    { "sapphirerapids", false, 4, "ok", "ok" },
    { "sapphirerapids", true, 4, "ok", "ok" },
    { "sapphirerapids", false, 8, "reserved", "ok" },
    { "skylakex", true, 2, "ok", "ok" },
    { "amdzen4", false, 2, "ok", "ok" },
    { "amdzen4", false, 4, "reserved", "ok" },
    { "amdzen4", false, 6, "reserved", "reserved" },
    { "neoverse-v1", false, 3, "ok", "ok" },
};

START_TEST(reserved_counters_are_never_used)
{
    char config[32];

    sim_boot(&(struct sim_host){ .cpu = reserves[_i].cpu, .smt = true, .watchdog = reserves[_i].watchdog });
    sim_refuse_bpf(-EPERM);
    sim_run(1, sim_hidden_phases(SECONDS(0.05), 1)); /* for which the kernel would be given the rotation */
    START_MONITOR(monitor, "{}");
    (void)snprintf(config, sizeof(config), "reserve: %u", reserves[_i].n_reserved);
    drive_reload(monitor, config);
    drive_for(monitor, SECONDS(1));

    profile(monitor, 0, (struct sim_profiler){ "0-3", .n_general = reserves[_i].n_reserved });
    ck_assert_double_eq(share_running(monitor, 0, 10000), 1);
    ck_assert_str_eq(drive_reason(monitor, "flops"), reserves[_i].flops);
    ck_assert_str_eq(drive_reason(monitor, "ipc"), reserves[_i].ipc);
}
END_TEST

START_TEST(a_vm_with_a_mediated_pmu_starts_before_or_after_us)
{
    enum { VM_FIRST, MODULE_FIRST, WE_FIRST };
    const int order = _i % 3;

    sim_boot(&(struct sim_host){ .cpu = _i < 3 ? "sapphirerapids" : "amdzen4" });
    if (order != WE_FIRST)
        sim_enable_mediated_pmu();
    if (order == VM_FIRST)
        ck_assert_int_eq(sim_start_mediated_vm(), 0);
    START_MONITOR(monitor, "{reserve: 1, groups: [{name: g, events: ['branches:u', 'branches:G']}]}");
    if (order == WE_FIRST) {
        ck_assert_int_eq(sim_start_mediated_vm(), -EBUSY); /* as it would be if we did not notice */
        sim_enable_mediated_pmu();
        drive_for(monitor, SECONDS(6));
    }
    ck_assert_int_eq(sim_start_mediated_vm(), 0);
    drive_for(monitor, SECONDS(1));

    assert_near(measured_over_true(monitor, "pmu_flops_total cpu=1", 1, SIM_FLOPS, SECONDS(5)), 1, 0.01);
    ck_assert_str_eq(drive_reason(monitor, "topdown"), "ok");
    ck_assert_uint_eq(drive_count(monitor, "pmu_event_available event=branches:u reason=ok"), 1);
    ck_assert_uint_eq(drive_count(monitor, "pmu_event_available event=branches:G reason=unsupported_event"),
                      1);
}
END_TEST

/* From the source of Linux 6.12, and perf_event_open(2). */
static const struct {
    int error;
    const char *reason;
} refusals[] = {
    { ENXIO, "unsupported_event" },
    { ENOENT, "unsupported_event" },
    { EINVAL, "unsupported_event" },
    { E2BIG, "unsupported_event" },
    { EOPNOTSUPP, "unsupported_event" },
    { 524, "unsupported_event" },
    { ENODATA, "unsupported_event" },
    { ENOSPC, "unsupported_event" },
    { EOVERFLOW, "unsupported_event" },
    { ERANGE, "unsupported_event" },
    { EACCES, "not_permitted" },
    { EPERM, "not_permitted" },
    { EBUSY, "open_failed" },
    { ENODEV, "open_failed" },
    { EAGAIN, "open_failed" },
    { EFAULT, "open_failed" },
    { EIO, "open_failed" },
};

START_TEST(one_refusal_removes_only_what_needs_it)
{
    static const char *const others[] = { "ipc", "flops", "topdown", "system" };

    sim_boot(&(struct sim_host){ 0 });
    sim_refuse_event(0xc4, -refusals[_i].error);
    START_MONITOR(monitor, "metrics: [{name: mine, expr: branches / instructions}]");
    drive_for(monitor, SECONDS(10));

    ck_assert_str_eq(drive_reason(monitor, "mine"), refusals[_i].reason);
    FOREACH(name, others, ARRAY_LEN(others))
        ck_assert_str_eq(drive_reason(monitor, *name), "ok");
    assert_near(drive_value(monitor, "pmu_flops_total cpu=0"), sim_truth(0, SIM_FLOPS), 0.01);

    sim_refuse_event(0xc4, 0);
    drive_for(monitor, SECONDS(70));
    if (strcmp(refusals[_i].reason, "open_failed") == 0)
        ck_assert_str_eq(drive_reason(monitor, "mine"), "ok");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, no_more_is_given_up_than_a_job_needs, 0, ARRAY_LEN(jobs));
    tcase_add_test(tests, each_cpu_makes_the_room_of_its_own_jobs);
    tcase_add_test(tests, events_that_are_left_disabled_get_no_room);
    tcase_add_test(tests, only_the_cgroups_on_a_yielding_cpu_miss_it);
    tcase_add_test(tests, nobody_profiling_costs_no_call);
    tcase_add_loop_test(tests, reserved_counters_are_never_used, 0, ARRAY_LEN(reserves));
    tcase_add_loop_test(tests, a_vm_with_a_mediated_pmu_starts_before_or_after_us, 0, 6);
    tcase_add_loop_test(tests, one_refusal_removes_only_what_needs_it, 0, ARRAY_LEN(refusals));
}
