/* vendor_formula.h: compiles a catalog's metrics, with the metrics that they refer to. */
#pragma once
#include "pmustatd/event/vendor_metric.h"
#include "pmustatd/formula/formula.h"

/* Set the first two, and zero the rest. Each metric is compiled once, however many refer to it. */
struct vendor_compiler {
    const struct resolver *resolver;
    const struct core_type *type;
    struct arena arena;
    struct compiled_metric *compiled; /* one for each of resolver_metrics() */
    unsigned depth;
};

/* The metric as it is served, with its scale. *ret lasts as long as the compiler. Any error but -ENOMEM says
 * that the metric cannot be had, and why. */
int vendor_formula(struct vendor_compiler *compiler, const struct vendor_metric *metric,
                   const struct formula **ret, struct error *err);
void vendor_compiler_release(struct vendor_compiler *compiler);
