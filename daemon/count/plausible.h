/* plausible.h: withholds counts that cannot be true, and logs what was seen. Each check comes from a report
 * on real hardware. No I/O. */
#pragma once
#include "row.h"

/* For each reading of a CPU's anchors, which counted this much while they ran. */
bool plausible_anchors(struct row *row, struct stretch counted);
/* For each reading of a group that has all four level-1 fields of Intel's top-down register. */
bool plausible_topdown_fields(struct row *row, uint64_t slots, const uint64_t fields[static 4]);
/* Call it just before row_settle(). It faults the counters that it disbelieves. */
void plausible_check_interval(struct row *row);
