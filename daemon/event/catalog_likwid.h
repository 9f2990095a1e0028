/* catalog_likwid.h: LIKWID's perfmon_*_events.txt. A core event keeps its name; an uncore one is UNIT.NAME,
 * since units share names. An entry whose meaning lies in LIKWID's code is left out. */
#pragma once
#include "catalog_reader.h"
#include "pmustatd/base/table.h"

bool catalog_is_likwid(const char *text);
int catalog_read_likwid(struct catalog_reader *reader, struct table *table);
