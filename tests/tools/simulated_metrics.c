/* simulated_metrics CPU N_CPUS CONFIG: prints /metrics of a simulated host on which two services run. From
 * eight CPUs up it has SMT, two sockets and four NUMA nodes. */
#include <stdio.h>

#include "serve/exposition.h"
#include "unit/support/drive.h"

int main(int argc, char **argv)
{
    CLEANUP(buffer_release) struct buffer page = { 0 };

    if (argc != 4)
        return 2;
    const unsigned n_cpus = (unsigned)strtoul(argv[2], NULL, 10);
    const bool large = n_cpus >= 8;
    sim_boot(&(struct sim_host){ .cpu = argv[1],
                                 .n_cpus = n_cpus,
                                 .smt = large,
                                 .n_sockets = large ? 2 : 1,
                                 .n_nodes = large ? 4 : 1,
                                 .uncore = true });
    sim_start_job("system.slice/a.service", 0, 0.5);
    sim_start_job("system.slice/b.service", (int)n_cpus - 1, 0.5);

    CLEANUP(monitor_freep) struct monitor *monitor = drive_start(argv[3]);
    drive_for(monitor, 30 * NS_PER_SEC);
    exposition_render(monitor_snapshot(monitor), &(struct daemon_facts){ 0 }, EXPOSITION_PROMETHEUS, &page);
    return fputs(buffer_text(&page), stdout) < 0;
}
