/* cgroup_shares.h: keeps the cgroups from adding up to more than the host. What is pending in their totals is
 * paid only out of what the CPUs' totals have. No I/O. */
#pragma once
#include "cgroup_table.h"
#include "counting.h"

/* `paid` is a row of the cgroups' table of totals, which holds all that any cgroup has been given. */
void cgroup_shares_pay(const struct cgroup_table *table, const struct counting *counting,
                       struct totals_row *paid, uint64_t since_last_ns);
