/* cgroup_table.h: the cgroups that have series, by path: which ones get in, and when they leave. */
#pragma once
#include "pmustatd/count/cgroup_lane.h"
#include "pmustatd/count/ledger.h"

enum { CGROUP_LANES = 4 };

struct cgroup_entry {
    struct labels labels;
    bool overflowed;            /* it has no series, and is only here to be counted */
    uint64_t known_ns, gone_ns; /* when it last ran or was looked for; when it was first missed, or 0 */
    struct lane_account *lanes[CGROUP_LANES];
    struct total seconds, totals[N_QUANTITIES];
    double unpaid[N_QUANTITIES]; /* counted, but the host's own totals do not hold it yet */
    bool shown[N_QUANTITIES];
    char path[];
};

/* A zeroed struct is empty. */
struct cgroup_table {
    struct cgroup_entry **entries; /* sorted by path, the overflow entry among them */
    size_t n_entries, capacity;
    size_t n_named, n_overflowed;
};

void cgroup_table_release(struct cgroup_table *table);

/* Sets *ret to the entry that `path` counts towards, or to NULL if it matches no pattern. 0 or -ENOMEM. */
int cgroup_table_enter(struct cgroup_table *table, const struct config_cgroups *config, const char *path,
                       uint64_t now_ns, struct cgroup_entry **ret);
/* Drops the cgroups that ended five minutes ago. */
void cgroup_table_expire(struct cgroup_table *table, int root_fd, uint64_t now_ns);
/* Drops what a new config has no place for. */
void cgroup_table_conform(struct cgroup_table *table, const struct config_cgroups *config);
