/* simulated_status html|text CPU N_CPUS CONFIG: prints the status page of a simulated host, whose CPUs run a
 * mix of workloads. */
#include <stdio.h>
#include <string.h>

#include "serve/status.h"
#include "unit/support/drive.h"

int main(int argc, char **argv)
{
    CLEANUP(buffer_release) struct buffer page = { 0 };

    if (argc != 5)
        return 2;
    const unsigned n_cpus = (unsigned)strtoul(argv[3], NULL, 10);
    sim_boot(&(struct sim_host){ .cpu = argv[2], .n_cpus = n_cpus });
    for (unsigned cpu = 1; cpu < n_cpus; cpu++)
        sim_run((int)cpu, cpu % 13 == 3 ? sim_idle() : sim_random_phases(30 * NS_PER_SEC, cpu));

    CLEANUP(monitor_freep) struct monitor *monitor = drive_start(argv[4]);
    drive_for(monitor, 12 * NS_PER_SEC);
    (strcmp(argv[1], "html") == 0 ? status_render_html : status_render_text)(monitor_snapshot(monitor), true,
                                                                             &page);
    return fputs(buffer_text(&page), stdout) < 0;
}
