/* cpulist.h: sets of CPUs in the kernel's list syntax, such as "0-3,8". Plain values: no allocation. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "pmustatd/base/buffer.h"

enum { CPULIST_MAX = 8192 }; /* the largest NR_CPUS that Linux offers */

struct cpulist {
    uint64_t words[CPULIST_MAX / 64];
};

/* Blank text is the empty set. Returns 0, -EINVAL, or -ERANGE for a CPU from CPULIST_MAX up. */
int cpulist_parse(const char *text, struct cpulist *ret);
void cpulist_format(const struct cpulist *list, struct buffer *out);

void cpulist_add(struct cpulist *list, int cpu);
bool cpulist_has(const struct cpulist *list, int cpu);
size_t cpulist_size(const struct cpulist *list);
/* The lowest CPU above `cpu`, or -1. */
int cpulist_next(const struct cpulist *list, int cpu);
void cpulist_unite(struct cpulist *list, const struct cpulist *other);
void cpulist_intersect(struct cpulist *list, const struct cpulist *other);
void cpulist_subtract(struct cpulist *list, const struct cpulist *other);

#define CPULIST_FOREACH(cpu, list)                                                                           \
    for (int cpu = cpulist_next(list, -1); (cpu) >= 0; (cpu) = cpulist_next(list, cpu)) /* NOLINT */
