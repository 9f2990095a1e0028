/* catalog.h: event names from vendors' files, for one kind of core. */
#pragma once
#include "catalog_reader.h"

/* A zeroed struct is an empty catalog. Each array is sorted by name, in any letter case, without repeats. */
struct catalog {
    struct arena texts;
    struct event_definition *events;
    struct uncore_definition *uncore;
    struct vendor_metric *metrics;
    size_t n_events, n_uncore, n_metrics;
};

/* Adds the names of a file or a tree that `catalog` does not have yet. */
int catalog_load(struct catalog *catalog, const char *path, const struct catalog_target *target,
                 struct error *err);
/* Likewise for events that the caller has. They get sorted, and their texts are not copied. */
int catalog_extend(struct catalog *catalog, struct event_definition *events, size_t n_events,
                   struct error *err);
/* Leaves it empty. */
void catalog_release(struct catalog *catalog);

/* Each returns NULL if there is none. */
const struct event_definition *catalog_find(const struct catalog *catalog, const char *name);
const struct uncore_definition *catalog_find_uncore(const struct catalog *catalog, const char *name);
