/* catalog_json.h: a catalog in JSON, as Intel, Linux and Arm write it. */
#pragma once
#include "catalog_reader.h"
#include "pmustatd/base/table.h"

/* `table` has just been opened. */
int catalog_read_json(struct catalog_reader *reader, const struct table *table);
