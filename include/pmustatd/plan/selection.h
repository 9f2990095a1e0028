/* selection.h: where on this host a binding's events are opened. No I/O. */
#pragma once
#include "pmustatd/host/topology.h"
#include "pmustatd/plan/binding.h"

/* One call of kernel_event_open(). */
struct opening {
    size_t counter;
    uint32_t type; /* differs between the boxes of an uncore PMU */
    int cpu;       /* -1 where the only CPU that could is isolated */
};

/* A CPU, a socket or the host, as a source of counts. */
struct source {
    const struct scope *scope;
    const char *name; /* for messages: "CPU 3" */
    int cpu;          /* -1 unless it is a CPU */
    struct cpu_place place;
    bool lacks_cpus;          /* one of its online CPUs is not counted */
    struct opening *openings; /* those of one PMU and CPU are adjacent in a socket's */
    size_t n_openings;
    size_t n_clocks; /* the most groups that BPF reads here for `cgroups`; some kernels need an fd for each */
};

struct selection {
    struct source *sources; /* by scope */
    size_t n_sources, n_cpus;
    size_t n_fds, n_clocks;
};

/* Fds to leave for sockets and files. */
enum { SPARE_FDS = 192 };

/* Those of `cpus` that the config counts while they are online. */
struct cpulist selection_choose(const struct config *config, const struct topology *topology,
                                struct cpulist cpus);
/* The arena owns what *ret points to. Returns 0 or -ENOMEM. */
int selection_make(const struct config *config, const struct binding *binding,
                   const struct topology *topology, struct arena *arena, struct selection *ret);

/* What the scope's series are served for: `aggregate`, unless the scope itself is wider. */
enum aggregate scope_aggregate(const struct scope *scope, enum aggregate aggregate);
/* The value of that label; 0 for the whole host. */
int place_id(int cpu, struct cpu_place place, enum aggregate aggregate);
