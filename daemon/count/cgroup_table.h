/* cgroup_table.h: the cgroups that have series, by path: which ones get in, and when they leave. */
#pragma once
#include "cgroup_entry.h"

/* A zeroed struct is empty. */
struct cgroup_table {
    const struct config_cgroups *config;
    struct totals_table *totals;
    struct columns *columns; /* by core type */
    size_t n_core_types;
    struct cgroup_entry **entries; /* sorted by path, the overflow entry among them */
    size_t n_entries, capacity;
    size_t n_named, n_overflowed;
    size_t n_matches[CONFIG_MAX_CGROUP_PATTERNS]; /* by pattern, at the last scan */
    struct name_sources name_sources;
    struct cpulist left_out_cpus; /* online, and not counted */
    uint64_t scanned_ns;
    struct cgroup_window window;
    struct labels
        metric_labels[CONFIG_MAX_CGROUP_METRICS + 8]; /* of the errors; by metric, presets included */
};

void cgroup_table_release(struct cgroup_table *table);

/* Finds the cgroups that have come and gone. One that needs a place takes that of one that has ended. */
void cgroup_table_scan(struct cgroup_table *table, int root_fd, uint64_t now_ns);
/* Sets *ret to the entry that a run of `path` counts towards, or to NULL if it matches no pattern.
 * Returns 0 or -ENOMEM. */
int cgroup_table_enter(struct cgroup_table *table, const char *path, uint64_t first_ns, uint64_t last_ns,
                       struct cgroup_entry **ret);
/* Finds or makes them. NULL if memory runs out. */
struct cgroup_counts *cgroup_table_counts(struct cgroup_table *table, struct cgroup_entry *entry,
                                          size_t core_type);
/* Brings names and limits up to date. */
void cgroup_table_look(struct cgroup_table *table, int root_fd);
/* Frees the entries that have expired. */
void cgroup_table_prune(struct cgroup_table *table);

/* Call it when counting starts, or starts again. */
void cgroup_table_start(struct cgroup_table *table, int root_fd, uint64_t now_ns);
/* For a config with other metrics, whose totals lack all that has run so far. */
void cgroup_table_change_metrics(struct cgroup_table *table, const struct scope *old,
                                 const struct scope *new);
/* Keeps the totals alone, for a config that counts other events. */
void cgroup_table_forget_counts(struct cgroup_table *table);
/* Changes to a new config and its columns, and takes the series of those that it has no place for. */
void cgroup_table_conform(struct cgroup_table *table, const struct config_cgroups *config,
                          struct columns *columns, size_t n_core_types);
