/* bench_cgroup_scrape N: prints the CPU seconds of each of some scrapes, with N busy cgroups and top-down on
 * a simulated Sapphire Rapids. The times are the real ones of this process, the simulation's share included.
 */
#include <stdio.h>
#include <time.h>

#include "pmustatd/base/log.h"
#include "serve/exposition.h"
#include "unit/support/drive.h"

enum { N_CPUS = 4, N_SCRAPES = 9 };

int main(int argc, char **argv)
{
    const int n = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 1;
    char path[64];

    log_setup(LOG_LEVEL_ERROR);
    sim_boot(&(struct sim_host){ .n_cpus = N_CPUS });
    for (int i = 0; i < n; i++) {
        (void)snprintf(path, sizeof(path), "system.slice/some-worker-%d.service", i);
        sim_start_job(path, i % N_CPUS, 1.0 / n);
    }
    CLEANUP(monitor_freep) struct monitor *monitor = drive_start("cgroups: {kinds: [systemd]}");
    drive_for(monitor, 10 * NS_PER_SEC);
    for (int i = 0; i < N_SCRAPES; i++) {
        CLEANUP(buffer_release) struct buffer text = { 0 };

        drive_for(monitor, 700 * NS_PER_MSEC);
        const clock_t start = clock();
        exposition_render(monitor_snapshot(monitor), &(struct daemon_facts){ 0 }, EXPOSITION_PROMETHEUS,
                          &text);
        (void)printf("%g\n", (double)(clock() - start) / CLOCKS_PER_SEC);
    }
    return drive_count(monitor, "pmu_cgroup_slots_total") != (size_t)n;
}
