/* catalog_uncore.h: from a catalog's fields to an uncore event's terms. contrib/uncore-names/generate has the
 * rules for Linux's files too. */
#pragma once
#include "catalog_fields.h"
#include "catalog_reader.h"

/* An entry that makes no sense is kept with its problem, so that only those who name it are troubled.
 * Returns 0 or -ENOMEM. */
int catalog_add_uncore(struct catalog_reader *reader, const struct catalog_entry *entry,
                       const char *description);
