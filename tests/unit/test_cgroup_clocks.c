/* Kernels on which BPF needs a clock in each group, and the open files that those take. */
#include <stdio.h>
#include <string.h>

#include "unit/support/judge.h"

#define CONFIG "cgroups: {include: [job], presets: [ipc, flops, topdown, cache, branch]}"

enum { N_CPUS = 256, FDS_FOR_CLIENTS = 150 };

static void boot(uint64_t fd_limit, bool needs_clocks)
{
    sim_boot(&(struct sim_host){ .n_cpus = N_CPUS,
                                 .fd_soft_limit = 256,
                                 .fd_hard_limit = fd_limit,
                                 .bpf_needs_clocks = needs_clocks });
    sim_start_job("job", N_CPUS - 1, 1);
}

/* As a user finds it: in the refusal of a reload. */
static uint64_t fds_asked_for(bool needs_clocks)
{
    struct error err = { "" };

    boot(1024, needs_clocks);
    START_MONITOR(monitor, "{cpus: 0, cgroups: {}}");
    ck_assert_int_eq(monitor_reload(monitor, drive_config(CONFIG), &err), -EMFILE);
    return strtoull(strstr(err.message, "takes ") + strlen("takes "), NULL, 10);
}

START_TEST(the_number_of_fds_that_is_asked_for_is_enough)
{
    const uint64_t limit = fds_asked_for(_i % 2);

    boot(limit, _i % 2);
    START_MONITOR(monitor, _i < 2 ? CONFIG : "{multiplex: kernel, " CONFIG "}");
    drive_for(monitor, SECONDS(5));

    ck_assert_str_eq(drive_reason(monitor, "cgroups_flops"), "ok");
    ck_assert_uint_le(sim_costs(SIM_ALL_CPUS).n_fds, limit - FDS_FOR_CLIENTS);
    assert_near(measured_over_true(monitor, "pmu_cgroup_flops_total", N_CPUS - 1, SIM_FLOPS, SECONDS(5)), 1,
                0.02);
}
END_TEST

START_TEST(a_limit_without_room_for_the_clocks_is_reported_and_leaves_room_for_scrapes)
{
    const uint64_t limit = fds_asked_for(false);

    boot(limit, true);
    START_MONITOR(monitor, CONFIG);
    drive_for(monitor, SECONDS(5));

    ck_assert_str_eq(drive_reason(monitor, "cgroups_flops"), "fd_limit");
    ck_assert_uint_le(sim_costs(SIM_ALL_CPUS).n_fds, limit - FDS_FOR_CLIENTS);
}
END_TEST

START_TEST(a_reload_that_brings_cgroups_allows_for_clocks_before_it_can_know)
{
    const uint64_t limit = fds_asked_for(false);

    boot(limit, true);
    START_MONITOR(monitor, "");
    ck_assert_int_eq(monitor_reload(monitor, drive_config(CONFIG), &(struct error){ "" }), -EMFILE);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_number_of_fds_that_is_asked_for_is_enough, 0, 4);
    tcase_add_test(tests, a_limit_without_room_for_the_clocks_is_reported_and_leaves_room_for_scrapes);
    tcase_add_test(tests, a_reload_that_brings_cgroups_allows_for_clocks_before_it_can_know);
}
