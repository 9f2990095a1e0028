/* catalog_table.h: a catalog as a table, as Intel publishes it and spreadsheets save it. */
#pragma once
#include "catalog_reader.h"
#include "pmustatd/base/table.h"

/* `table` has just been opened. Returns -ENOMSG, with a message, if it has no header of a catalog. */
int catalog_read_table(struct catalog_reader *reader, struct table *table);
