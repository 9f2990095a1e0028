/* cgroup_table.h: the cgroups that have series, by path: which ones get in, and when they leave. */
#pragma once
#include "cgroup_counts.h"
#include "pmustatd/host/kernel_cgroup.h"

enum { CGROUP_MAX_COLUMNS = 64 };

struct cgroup_entry {
    struct labels labels;
    bool overflowed;            /* it has no series, and is only here to be counted */
    uint64_t known_ns, gone_ns; /* when it last ran or was looked for; when it was first missed, or 0 */
    struct totals_row *totals;  /* NULL until something is counted for it */
    struct cgroup_counts **by_core_type;
    size_t n_core_types;
    uint64_t shown; /* a bit for each column */
    uint64_t yielded,
        yielded_ns; /* the columns that it has missed on a CPU that yields; when it last ran on one */
    bool has_news;
    char path[];
};

/* A zeroed struct is empty. */
struct cgroup_table {
    const struct config_cgroups *config;
    struct totals_table *totals;
    struct columns *columns; /* by core type */
    size_t n_core_types;
    struct cgroup_entry **entries; /* sorted by path, the overflow entry among them */
    size_t n_entries, capacity;
    size_t n_named, n_overflowed;
};

void cgroup_table_release(struct cgroup_table *table);

/* Sets *ret to the entry that `path` counts towards, or to NULL if it matches no pattern. 0 or -ENOMEM. */
int cgroup_table_enter(struct cgroup_table *table, const char *path, uint64_t now_ns,
                       struct cgroup_entry **ret);
/* Finds or makes them. NULL if memory runs out. */
struct cgroup_counts *cgroup_entry_counts(struct cgroup_table *table, struct cgroup_entry *entry,
                                          size_t core_type);
/* Drops the cgroups that ended five minutes ago. */
void cgroup_table_expire(struct cgroup_table *table, int root_fd, uint64_t now_ns);

/* Keeps the totals alone, for a config that counts other events. */
void cgroup_table_forget_counts(struct cgroup_table *table);
/* Changes to a new config and its columns, and drops what that has no place for. */
void cgroup_table_conform(struct cgroup_table *table, const struct config_cgroups *config,
                          struct columns *columns, size_t n_core_types);
