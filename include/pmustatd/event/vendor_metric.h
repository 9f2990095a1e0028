/* vendor_metric.h: the metrics of vendors' catalogs, as text in perf's syntax. */
#pragma once
#include "pmustatd/event/event.h"

/* Intel's files call a metric's events and constants a, b, c and so on. */
struct vendor_alias {
    const char *name, *meaning;
};

struct vendor_metric {
    const char *name;
    const char *expr;
    const struct vendor_alias *aliases;
    size_t n_aliases;
    const char *groups;      /* parted by semicolons */
    const char *description; /* this and the unit may be empty */
    const char *unit;        /* of the scaled value */
    double scale;            /* as perf applies it, but making a percentage a fraction */
    bool is_tma;             /* of Intel's top-down spreadsheet, which has its own idea of the TSC */
    const char *problem;     /* why the entry is of no use, or NULL */
};

/* The metrics for the CPUs of `type`, sorted by name in any letter case. */
const struct vendor_metric *resolver_metrics(const struct resolver *resolver, const struct core_type *type,
                                             size_t *ret_n);
/* NULL if there is none. Letter case is ignored. */
const struct vendor_metric *resolver_find_metric(const struct resolver *resolver,
                                                 const struct core_type *type, const char *name);

/* Whether `pattern`, a name or one with * and ?, matches its name or one of its groups, in any letter case.
 */
bool vendor_metric_matches(const struct vendor_metric *metric, const char *pattern);
