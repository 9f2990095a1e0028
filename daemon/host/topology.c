#include "pmustatd/host/topology.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "pmustatd/host/kernel.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu"

enum { CPULIST_TEXT_SIZE = 5 * CPULIST_MAX / 2 + 1 }; /* every other CPU, with its comma */

static int read_cpulist(const char *path, struct cpulist *ret)
{
    char text[CPULIST_TEXT_SIZE];
    int r = kernel_read_text(path, text, sizeof(text));

    return r < 0 ? r : cpulist_parse(text, ret);
}

int topology_online(struct cpulist *ret)
{
    char text[CPULIST_TEXT_SIZE];
    int r = kernel_read_online_cpus(text, sizeof(text));

    return r < 0 ? r : cpulist_parse(text, ret);
}

int topology_present(struct cpulist *ret)
{
    return read_cpulist(CPU_DIRECTORY "/present", ret);
}

int topology_possible(struct cpulist *ret)
{
    return read_cpulist(CPU_DIRECTORY "/possible", ret);
}

/* The file may be absent, or read "(null)". Both mean that there are none. */
static int add_optional_cpulist(const char *path, struct cpulist *list)
{
    struct cpulist more = { 0 };

    int r = read_cpulist(path, &more);
    CPULIST_FOREACH(cpu, &more)
        cpulist_add(list, cpu);
    return r == -ENOENT || r == -EINVAL ? 0 : r;
}

int topology_isolated(struct cpulist *ret)
{
    *ret = (struct cpulist){ 0 };
    int r = add_optional_cpulist(CPU_DIRECTORY "/isolated", ret);
    if (r == 0)
        r = add_optional_cpulist(CPU_DIRECTORY "/nohz_full", ret);
    return r < 0 ? r : add_optional_cpulist("/sys/fs/cgroup/cpuset.cpus.isolated", ret);
}

int topology_socket_cpus(int cpu, struct cpulist *ret)
{
    char path[128];

    (void)snprintf(path, sizeof(path), CPU_DIRECTORY "/cpu%d/topology/core_siblings_list", cpu);
    return read_cpulist(path, ret);
}

int topology_smt_on(bool *ret)
{
    char text[8];

    int r = kernel_read_text(CPU_DIRECTORY "/smt/active", text, sizeof(text));
    *ret = r == 0 && strcmp(text, "1") == 0;
    return r;
}

/* Leaves *ret alone where the kernel knows no id. */
static int read_id(int cpu, const char *file, int *ret)
{
    char path[128], text[32];

    (void)snprintf(path, sizeof(path), CPU_DIRECTORY "/cpu%d/topology/%s", cpu, file);
    int r = kernel_read_text(path, text, sizeof(text));
    if (r == 0 && isdigit((unsigned char)text[0]))
        *ret = (int)strtol(text, NULL, 10);
    return r == -ENOENT ? 0 : r;
}

static int note_node(const char *name, void *numa)
{
    if (strncmp(name, "node", 4) == 0 && isdigit((unsigned char)name[4]))
        *(int *)numa = (int)strtol(name + 4, NULL, 10);
    return 0;
}

static int read_place(int cpu, struct cpu_place *ret)
{
    char path[64];
    struct cpu_place place = { .core = cpu };

    (void)snprintf(path, sizeof(path), CPU_DIRECTORY "/cpu%d", cpu);
    int r = kernel_list_directory(path, note_node, &place.numa);
    if (r < 0 || (r = read_id(cpu, "physical_package_id", &place.socket)) < 0 ||
        (r = read_id(cpu, "thread_siblings_list", &place.core)) < 0)
        return r;
    *ret = place;
    return 0;
}

int topology_read(struct arena *arena, struct topology *ret, struct error *err)
{
    size_t n_places = 0;

    int r = topology_online(&ret->online);
    if (r < 0 || (r = topology_isolated(&ret->isolated)) < 0)
        return error_set(err, r, "cannot read the lists of online and isolated CPUs: %s", strerror(-r));
    CPULIST_FOREACH(cpu, &ret->online)
        n_places = (size_t)cpu + 1;
    if (!(ret->places = ARENA_NEW(arena, struct cpu_place, n_places)))
        return error_oom(err);
    CPULIST_FOREACH(cpu, &ret->online) {
        if ((r = read_place(cpu, &ret->places[cpu])) < 0)
            return error_set(err, r, "cannot read the topology of CPU %d: %s", cpu, strerror(-r));
    }
    return 0;
}
