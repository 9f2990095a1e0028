/* softirqs.h: the kernel's counts of soft interrupts, which it keeps for CPUs that are offline too. */
#pragma once
#include "pmustatd/base/cpulist.h"

enum { SOFTIRQS_BYTES_PER_CPU = 11 * 11 }; /* a head and ten counts, each with a space */

/* Adds up those of `cpus`. `text` is room to read into: for all possible CPUs, and two more. Returns 0 or
 * -errno. */
int softirqs_sum(char *text, size_t size, const struct cpulist *cpus, uint64_t *ret);
