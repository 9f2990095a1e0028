/* turns.h: what the tests of rotation share. */
#pragma once
#include "unit/support/judge.h"

#define DOUBLE_FLOPS "pmu_flops_total precision=double"
#define FLOPS_GAPS "pmu_metric_unavailable_seconds_total metric=flops"
#define FLOPS_ERROR "pmu_estimate_error_ratio metric=flops"

/* Each group fills the eight counters of Sapphire Rapids. The second reads 0 without half precision. */
#define WORK_EVENTS "[r01c7, r02c7, r04c7, r08c7, r10c7, r20c7, r40c7, r80c7]"
#define HALF_EVENTS "[r01cf, r02cf, r04cf, r08cf, r10cf, r03cf, r05cf, r06cf]"
#define TWO_GROUPS(half_keys)                                                                                \
    "presets: [ipc], groups: [{name: work, events: " WORK_EVENTS                                             \
    "}, {name: half, events: " HALF_EVENTS half_keys "}]"

/* Each lets that time pass. */
double coverage(struct monitor *monitor, const char *group, double seconds);
struct sim_costs costs_of(struct monitor *monitor, int cpu, double seconds);
