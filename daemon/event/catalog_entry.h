/* catalog_entry.h: from a catalog's fields to an encoding. contrib/event-names/generate has these rules too.
 */
#pragma once
#include "catalog_fields.h"
#include "catalog_reader.h"

/* Messages have no location. */
int catalog_add_entry(struct catalog_reader *reader, const struct catalog_entry *entry);
