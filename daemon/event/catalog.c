#include "pmustatd/event/catalog.h"

#include <string.h>

static int compare_with_name(const void *name, const void *event)
{
    return strcasecmp(name, ((const struct named_event *)event)->name);
}

const struct named_event *catalog_find(const struct catalog *catalog, const char *name)
{
    if (catalog->n_events == 0)
        return NULL;
    return bsearch(name, catalog->events, catalog->n_events, sizeof(*catalog->events), compare_with_name);
}
