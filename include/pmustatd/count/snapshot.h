/* snapshot.h: all that is known at one moment, ready to be printed. What was not measured is not in it. */
#pragma once
#include <stdint.h>

#include "pmustatd/config/config.h"
#include "pmustatd/plan/reason.h"

struct sample {
    const struct labels *place;  /* cpu (or core, numa, socket) and core_type; empty for the whole host */
    const struct labels *labels; /* the rest, such as precision */
    double value;                /* finite */
};

struct sample_family {
    const struct metric_family *family;
    const struct sample *samples; /* at least one */
    size_t n_samples;
};

struct metric_status {
    const char *name; /* a preset's or a user's */
    enum reason reason;
    const char *detail; /* which event, or which core type, is at fault; may be empty */
};

struct group_status {
    const char *name;
    const char *core_type; /* NULL unless the machine is hybrid */
    const char *const *events;
    size_t n_events;
    bool measured;
    double coverage; /* if measured: the share of the window in which it counted, over all CPUs */
};

struct snapshot {
    uint64_t generation; /* changes whenever anything else does */
    bool paused;
    /* Every pmu_* family, pmu_metric_available and pmu_cpu_info included, each name once. */
    const struct sample_family *families;
    size_t n_families;
    /* The same facts again, for the status page. */
    const struct labels *cpu_info;
    size_t n_cpus;
    enum aggregate aggregate;
    uint64_t window_ns;
    const struct metric_status *metrics;
    size_t n_metrics;
    const struct group_status *groups;
    size_t n_groups;
};
