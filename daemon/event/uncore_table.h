/* uncore_table.h: the built-in names of the events of memory, cache and link PMUs. Like the table of the
 * cores' names, it holds no pointers. */
#pragma once
#include "name_table.h"

/* The fields of these PMUs lie in other bits on each CPU, so the encoding is left to sysfs's formats. */
struct uncore_definition {
    const char *name;
    const char *pmu;         /* perhaps without "uncore_", and without a box's number where it is in each */
    const char *terms;       /* event=0x04,umask=0x03 */
    const char *problem;     /* why a catalog's entry is of no use, or NULL */
    const char *description; /* from a vendor catalog; otherwise NULL */
};

/* The name after `name`, or the first for NULL; NULL at the end. `cores` is the CPU's section of the cores'
 * names, and may be NULL. */
const char *uncore_table_next(const struct name_section *cores, const char *name);
bool uncore_table_lookup(const struct name_section *cores, const char *name, struct uncore_definition *ret);
