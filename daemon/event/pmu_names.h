/* pmu_names.h: which PMU a spelling means. */
#pragma once
#include "pmustatd/event/spec.h"

/* As in perf, "uncore_" may be left out, and a name without a box's number covers every box. NULL if there is
 * none. */
const struct pmu *pmu_find_by_name(const struct machine *machine, const char *name, bool *ret_all_boxes);

/* For a spec whose head has wildcards. Of the PMUs that match, those count that have the spec's event and
 * fields. They must be one PMU, or all boxes of one. Returns 0, -ENODEV for none or -ENOENT for other
 * choices. */
int pmu_find_by_pattern(const struct machine *machine, const struct spec *spec, const struct pmu **ret,
                        bool *ret_all_boxes, struct error *err);
bool pmu_matches(const struct pmu *pmu, const char *pattern);

/* For a PMU that the machine lacks. Returns -ENODEV, or -EINVAL for a slip in one of the usual names. */
int pmu_explain_absence(const struct machine *machine, const char *name, struct error *err);
