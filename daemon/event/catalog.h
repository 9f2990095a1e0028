/* catalog.h: event names from vendors' files, for one kind of core. */
#pragma once
#include "catalog_reader.h"

/* A zeroed struct is an empty catalog. */
struct catalog {
    struct event_definition *events; /* sorted by name, in any letter case, without repeats */
    size_t n_events;
};

/* Adds the names of a file or a tree that `catalog` does not have yet. The arena owns them. */
int catalog_load(struct catalog *catalog, const char *path, const struct catalog_target *target,
                 struct arena *arena, struct error *err);
/* Likewise for events that the caller has, whose texts are not copied. */
int catalog_extend(struct catalog *catalog, const struct event_definition *events, size_t n_events,
                   struct arena *arena, struct error *err);
/* NULL if there is none. */
const struct event_definition *catalog_find(const struct catalog *catalog, const char *name);
