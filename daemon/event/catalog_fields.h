/* catalog_fields.h: an event's entry in a catalog, as text. */
#pragma once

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

/* A field that is absent or empty is NULL. */
struct catalog_entry {
    const char *fields[N_FIELDS];
};
