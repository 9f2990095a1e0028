/* Kernels that offer less than the newest. */
#include <stdio.h>

#include "unit/support/judge.h"

START_TEST(memory_is_served_without_the_cas_count_aliases)
{
    static const char *const cpus[] = { "sapphirerapids", "emeraldrapids" };
    char path[128];

    sim_boot(&(struct sim_host){ .cpu = cpus[_i], .n_sockets = 2, .uncore = true });
    for (int i = 0; i < 8; i++) {
        (void)snprintf(path, sizeof(path), "/sys/bus/event_source/devices/uncore_imc_%d/events/cas_count_%s",
                       i / 2, i % 2 ? "read" : "write");
        sim_set_file(path, NULL);
    }
    START_MONITOR(monitor, "presets: [memory]");
    drive_for(monitor, SECONDS(50));

    ck_assert_str_eq(drive_reason(monitor, "memory"), "ok");
    assert_near(drive_value(monitor, "pmu_memory_bytes_total socket=1 direction=read"),
                sim_socket_truth(1, SIM_BYTES_READ), 0.01);
    assert_near(drive_value(monitor, "pmu_memory_bytes_total socket=0 direction=write"),
                sim_socket_truth(0, SIM_BYTES_WRITTEN), 0.01);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, memory_is_served_without_the_cas_count_aliases, 0, 2);
}
