#include "pmustatd/host/census.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "pmustatd/host/kernel.h"
#include "pmustatd/host/topology.h"

/* `missing` is the answer where the kernel has no such list. */
static bool is_first_of(int cpu, const char *list, bool missing)
{
    char path[128], text[32];

    (void)snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/topology/%s", cpu, list);
    return kernel_read_text(path, text, sizeof(text)) < 0 ? missing : strtol(text, NULL, 10) == cpu;
}

int census_take(struct host_census *ret)
{
    struct host_census census = { 0 };
    struct cpulist online;

    int r = topology_online(&online);
    if (r < 0)
        return r;
    CPULIST_FOREACH(cpu, &online) {
        const bool starts_socket = is_first_of(cpu, "core_siblings_list", census.n_sockets == 0);

        census.n_sockets += starts_socket;
        census.n_dies += is_first_of(cpu, "die_cpus_list", starts_socket);
        census.n_cores += is_first_of(cpu, "thread_siblings_list", true);
    }
    *ret = census;
    return census.n_sockets > 0 ? 0 : -ENOENT;
}

/* The firmware describes persistent memory in this table, which only root may read. */
bool census_has_pmem(void)
{
    char text[2];

    const int r = kernel_read_text("/sys/firmware/acpi/tables/NFIT", text, sizeof(text));
    return r >= 0 || r == -EACCES;
}

unsigned census_slots(const char *pmu)
{
    char path[256], text[32];

    (void)snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/caps/slots", pmu);
    return kernel_read_text(path, text, sizeof(text)) < 0 ? 0 : (unsigned)strtoul(text, NULL, 0);
}
