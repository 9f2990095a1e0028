/* summary.h: what one cgroup has done in all, worked out from its samples. */
#pragma once
#include "pmustatd/count/snapshot.h"

enum summary_figure {
    FIGURE_PARTIAL,
    FIGURE_RUN_SECONDS,
    FIGURE_CPU_SECONDS,
    FIGURE_ALLOCATION_SECONDS, /* the part of the run time that the next two cover */
    FIGURE_ALLOCATED_CPUS,
    FIGURE_ALLOCATION_USED,
    FIGURE_THROTTLED_SECONDS,
    FIGURE_UNCOUNTED_SECONDS,
    FIGURE_INSTRUCTIONS,
    FIGURE_IPC,
    FIGURE_FLOPS,
    FIGURE_FLOPS_ERROR,
    FIGURE_VECTOR_SHARE,
    FIGURE_FIRST_PRECISION,
    FIGURE_TOPDOWN_ERROR = FIGURE_FIRST_PRECISION + 4,
    FIGURE_FIRST_CATEGORY,
    N_FIGURES = FIGURE_FIRST_CATEGORY + 5,
};

/* Its texts are the snapshot's. */
struct summary {
    struct labels names;       /* `cgroup`, and those of pmu_cgroup_info */
    double figures[N_FIGURES]; /* NAN where it was not measured */
};

/* As in JSON, such as "cpu_seconds" and "flops_double". */
const char *summary_key(enum summary_figure figure);
/* The precision or the category that the figure stands for. */
const char *summary_part(enum summary_figure figure);

struct summary summary_make(const struct snapshot *snapshot, const char *cgroup);
/* One record, with a field PMU_KEY for each name and figure. */
void summary_log(const struct summary *summary);
