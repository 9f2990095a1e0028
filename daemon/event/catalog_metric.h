/* catalog_metric.h: a metric's entry, in Linux's format or in Intel's. */
#pragma once
#include "catalog_reader.h"

/* Does nothing for an entry that is no metric, or another core type's. `standard` is the entry that it
 * inherits from, or NULL. One that makes no sense is kept with its problem. Messages have no location. */
int catalog_add_metric(struct catalog_reader *reader, const struct json_t *own,
                       const struct json_t *standard);
