/* catalog_entry.h: from a catalog's fields to an encoding. contrib/event-names/generate has these rules too.
 */
#pragma once
#include "catalog_reader.h"

enum catalog_field {
    FIELD_NAME,
    FIELD_CODE,
    FIELD_UMASK,
    FIELD_UMASK_EXT,
    FIELD_UMASK2,
    FIELD_EDGE,
    FIELD_ANY_THREAD,
    FIELD_INVERT,
    FIELD_COUNTER_MASK,
    FIELD_EQUAL,
    FIELD_MSR_INDEX,
    FIELD_MSR_VALUE,
    FIELD_COUNTER,
    FIELD_UNIT,
    FIELD_STANDARD,
    FIELD_BRIEF,
    FIELD_PUBLIC,
    N_FIELDS,
};

/* A field that is absent or empty is NULL. */
struct catalog_entry {
    const char *fields[N_FIELDS];
};

/* N_FIELDS for a key that we have no use for. */
enum catalog_field catalog_field_named(const char *key);
/* Messages have no location. */
int catalog_add_entry(struct catalog_reader *reader, const struct catalog_entry *entry);
