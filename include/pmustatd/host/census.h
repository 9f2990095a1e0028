/* census.h: the facts of the host that vendors' formulas ask for. */
#pragma once
#include <stdbool.h>

/* Of those that have a CPU online. */
struct host_census {
    unsigned n_sockets, n_dies, n_cores;
};

/* Returns 0 or a negative errno. */
int census_take(struct host_census *ret);
bool census_has_pmem(void);
/* The slots per cycle that an Arm core's PMU reports, or 0. */
unsigned census_slots(const char *pmu);
