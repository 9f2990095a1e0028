/* catalog.h: event names from vendors' files, for one kind of core. */
#pragma once
#include "pmustatd/event/name_table.h"

enum { CATALOG_MAX_BYTES = 64 * 1024 * 1024, CATALOG_MAX_EVENTS = 65536 };

/* A zeroed struct is an empty catalog. */
struct catalog {
    struct named_event *events; /* sorted by name, in any letter case, without repeats */
    size_t n_events;
};

/* The core that a catalog is read for. */
struct catalog_target {
    const struct cpu_identity *identity;
    const struct name_section *section; /* NULL for a CPU that is not built in */
    const char *pmu;
    bool takes_foreign; /* uses a catalog even if it is plainly another CPU's */
};

/* Adds the names of a file or a tree that `catalog` does not have yet. The arena owns them. */
int catalog_load(struct catalog *catalog, const char *path, const struct catalog_target *target,
                 struct arena *arena, struct error *err);
/* NULL if there is none. */
const struct named_event *catalog_find(const struct catalog *catalog, const char *name);
