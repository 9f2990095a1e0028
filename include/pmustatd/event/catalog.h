/* catalog.h: event names from vendors' files, for one kind of core. */
#pragma once
#include "pmustatd/event/name_table.h"

/* A zeroed struct is an empty catalog. */
struct catalog {
    struct named_event *events; /* sorted by name, in any letter case, without repeats */
    size_t n_events;
};

/* NULL if there is none. */
const struct named_event *catalog_find(const struct catalog *catalog, const char *name);
