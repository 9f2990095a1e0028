/* topology.h: which CPUs there are now, and where each one sits. */
#pragma once
#include "pmustatd/base/arena.h"
#include "pmustatd/base/cpulist.h"
#include "pmustatd/base/error.h"

struct cpu_place {
    int socket, numa; /* the kernel's ids, or 0 where it knows none */
    int core;         /* the core's lowest CPU, since the kernel's core_id repeats across sockets and dies */
};

struct topology {
    struct cpulist online, isolated;
    struct cpu_place *places; /* by number, for the CPUs that are online */
};

/* The arena owns what *ret points to. */
int topology_read(struct arena *arena, struct topology *ret, struct error *err);

int topology_online(struct cpulist *ret);
/* Those that could be brought online now, and those that could ever be. */
int topology_present(struct cpulist *ret);
int topology_possible(struct cpulist *ret);
/* The CPUs of isolcpus= and nohz_full=, and of isolated cpuset partitions, which change at run time. */
int topology_isolated(struct cpulist *ret);
int topology_smt_on(bool *ret);
/* The online CPUs of the socket of `cpu`, which must be online. */
int topology_socket_cpus(int cpu, struct cpulist *ret);
