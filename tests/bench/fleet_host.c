/* bench_fleet_host CONFIG: prints two scrapes, 15 s apart and parted by a form feed, of a simulated Sapphire
 * Rapids with two sockets, four NUMA nodes, 64 cores and 128 CPUs. */
#include <stdio.h>

#include "serve/exposition.h"
#include "unit/support/drive.h"

int main(int argc, char **argv)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };

    if (argc != 2)
        return 2;
    sim_boot(&(struct sim_host){ .n_cpus = 128, .n_sockets = 2, .n_nodes = 4, .smt = true });

    CLEANUP(monitor_freep) struct monitor *monitor = drive_start(argv[1]);
    for (int i = 0; i < 2; i++) {
        drive_for(monitor, 15 * NS_PER_SEC);
        buffer_add(&text, i ? "\f" : "");
        exposition_render(monitor_snapshot(monitor), &(struct daemon_facts){ 0 }, EXPOSITION_PROMETHEUS,
                          &text);
    }
    return fputs(buffer_text(&text), stdout) < 0;
}
