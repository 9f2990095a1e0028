/* catalog_fields.h: the keys of a catalog's entries and the titles of its columns, as people type them. */
#pragma once
#include <stdbool.h>

#include "pmustatd/base/error.h"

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
    /* Only uncore events have these. */
    FIELD_EXT_SEL,
    FIELD_CONFIG_CODE,
    FIELD_PORT_MASK,
    FIELD_FC_MASK,
    FIELD_FILTER,
    FIELD_FILTER_VALUE,
    FIELD_RDWR_MASK,
    FIELD_ALL_CORES,
    FIELD_ALL_SLICES,
    FIELD_SLICE_ID,
    FIELD_THREAD_MASK,
    FIELD_COUNTER_TYPE,
    FIELD_COMPATIBLE,
    N_FIELDS,
};

/* A field that is absent or empty is NULL. No text is copied. */
struct catalog_entry {
    const char *fields[N_FIELDS];
    bool by_synonym[N_FIELDS];
    const char *doubtful_key, *doubtful_value; /* a field that we do not know, and that may change the code */
    const char *uncore_key; /* one that changes the code of an uncore event, and has no place in another */
};

/* The vendors' own key. */
const char *catalog_field_key(enum catalog_field field);
/* N_FIELDS for a key that we have no use for. Only letters and digits matter, in any case. */
enum catalog_field catalog_field_named(const char *key);
/* Whether `key` is the vendors' own for its field, and not a synonym such as CMask. */
bool catalog_key_is_vendors(const char *key);

/* Fails, without a location, if the entry has another value for the field or a spreadsheet broke this one. */
int catalog_entry_set(struct catalog_entry *entry, const char *key, const char *value, struct error *err);
