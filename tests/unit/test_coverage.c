/* Coverage over intervals that are shorter than a turn. */
#include "unit/support/judge.h"

/* Beside cycles and instructions, each of these groups fills the counters. */
START_TEST(it_is_0_for_an_interval_without_a_turn)
{
    static const char *const groups[] = { "a", "b", "c" };
    enum { N_INTERVALS = 120 };
    double before[ARRAY_LEN(groups)], sum = 0;
    size_t n_without[ARRAY_LEN(groups)] = { 0 };

    sim_boot(&(struct sim_host){ .cpu = "amdzen4", .n_cpus = 1 });
    START_MONITOR(monitor,
                  "{presets: [ipc], slice: 10s, adaptive: false, groups: ["
                  "{name: a, events: [r141, r241, r441, r841]}, {name: b, events: [r143, r243, r443, r843]},"
                  "{name: c, events: [r145, r245, r445, r845]}]}");
    drive_for(monitor, SECONDS(60));
    for (size_t i = 0; i < ARRAY_LEN(groups); i++)
        before[i] = drive_value(monitor, "pmu_group_running_seconds_total group=%s", groups[i]);

    for (int interval = 0; interval < N_INTERVALS; interval++) {
        size_t n_idle = 0;

        drive_for(monitor, SECONDS(1));
        for (size_t i = 0; i < ARRAY_LEN(groups); i++) {
            const double now = drive_value(monitor, "pmu_group_running_seconds_total group=%s", groups[i]);

            sum += now - before[i];
            n_idle += now == before[i];
            n_without[i] += now == before[i];
            before[i] = now;
        }
        /* A turn is at least 5 s long, so a second holds parts of two at most. */
        ck_assert_uint_ge(n_idle, 1);
    }
    assert_near(sum, N_INTERVALS, 0.01);
    for (size_t i = 0; i < ARRAY_LEN(groups); i++)
        ck_assert(n_without[i] > N_INTERVALS / 3 && n_without[i] < N_INTERVALS);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, it_is_0_for_an_interval_without_a_turn);
}
