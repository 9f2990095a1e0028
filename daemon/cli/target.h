/* target.h: the machine that `check`, `list` and `encode` speak of: this host, or the one that --cpu names.
 */
#pragma once
#include "pmustatd/event/event.h"

#define TARGET_CPU_HELP "a CPU other than this host's, from `list --cpus`; NAME/PMU is one core type"
#define TARGET_CATALOG_HELP "a vendor's file or tree of events; repeatable"

struct target {
    const char *cpu; /* NULL for this host */
    struct machine *machine;
    struct resolver *resolver;
};

/* Set `cpu` first. Release it after a failure too. */
int target_open(struct target *target, struct catalog_list catalogs, struct error *err);
void target_release(struct target *target);
/* False for the other core type, where --cpu names one of a hybrid's. */
bool target_includes(const struct target *target, const struct core_type *type);
