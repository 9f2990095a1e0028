#include "pmustatd/event/vendor_metric.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "resolver.h"
#include "sorted_names.h"

const struct vendor_metric *resolver_metrics(const struct resolver *resolver, const struct core_type *type,
                                             size_t *ret_n)
{
    const struct catalog *catalog = &resolver_core(resolver, type)->catalog;

    *ret_n = catalog->n_metrics;
    return catalog->metrics;
}

const struct vendor_metric *resolver_find_metric(const struct resolver *resolver,
                                                 const struct core_type *type, const char *name)
{
    const struct catalog *catalog = &resolver_core(resolver, type)->catalog;

    return sorted_names_find(catalog->metrics, catalog->n_metrics, sizeof(*catalog->metrics), name);
}

bool vendor_metric_matches(const struct vendor_metric *metric, const char *pattern)
{
    for (const char *rest = metric->groups; *(rest += strspn(rest, "; ")); rest += strcspn(rest, ";")) {
        char group[EVENT_NAME_MAX];

        (void)snprintf(group, sizeof(group), "%.*s", (int)strcspn(rest, ";"), rest);
        if (fnmatch(pattern, group, FNM_CASEFOLD) == 0)
            return true;
    }
    return fnmatch(pattern, metric->name, FNM_CASEFOLD) == 0;
}
