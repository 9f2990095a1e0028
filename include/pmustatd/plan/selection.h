/* selection.h: where on this host a binding's events are opened. */
#pragma once
#include "pmustatd/host/topology.h"
#include "pmustatd/plan/binding.h"

/* One call of kernel_event_open(). */
struct opening {
    size_t counter;
    uint32_t type; /* differs between the boxes of an uncore PMU */
    int cpu;       /* -1 where the only CPU that could is isolated */
};

/* A CPU, or a socket. */
struct post {
    const struct domain *domain;
    int cpu; /* -1 for a socket */
    struct cpu_place place;
    struct opening *openings; /* those of one PMU and CPU are adjacent in a socket's */
    size_t n_openings;
};

struct selection {
    struct cpulist online;
    struct cpulist allowed; /* by `cpus:`, online or not */
    struct post *posts;     /* by domain, then by number */
    size_t n_posts, n_cpus;
    size_t n_fds;
};

/* Fds to leave for sockets and files. */
enum { SPARE_FDS = 192 };

/* The arena owns what *ret points to. */
int selection_make(const struct config *config, const struct binding *binding, struct arena *arena,
                   struct selection *ret, struct error *err);

/* The value of the post's label under `aggregate`; 0 for the whole host. */
int post_place_id(const struct post *post, enum aggregate aggregate);
