/* topology.h: which CPUs there are now, and where each one sits. */
#pragma once
#include "pmustatd/base/cpulist.h"

struct cpu_place {
    int socket, numa; /* the kernel's ids, or 0 where it knows none */
    int core;         /* the core's lowest CPU, since the kernel's core_id repeats across sockets and dies */
};

int topology_online(struct cpulist *ret);
/* The CPUs of isolcpus= and nohz_full=. */
int topology_isolated(struct cpulist *ret);
int topology_smt_on(bool *ret);
/* `cpu` must be online. */
int topology_place(int cpu, struct cpu_place *ret);
