/* catalog_reader.h: the steps of catalog_load(), from a path down to one entry. */
#pragma once
#include "pmustatd/event/catalog.h"

struct catalog_reader {
    const struct catalog_target *target;
    struct arena *arena, scratch;
    struct error *err;
    struct named_event *events; /* unsorted, in `scratch`; their texts are in `arena` */
    size_t n_events;
    size_t n_entries;        /* of core events, another core type's included */
    bool mapped;             /* a mapfile chose the files */
    struct json_t *standard; /* what ArchStdEvent refers to, by name in upper case; read when first needed */
};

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

/* catalog.c */
void catalog_reader_release(struct catalog_reader *reader);

/* catalog_tree.c */
int catalog_read_path(struct catalog_reader *reader, const char *path);
/* The directory above `path` that holds a mapfile, or NULL. */
const char *catalog_find_root(struct catalog_reader *reader, const char *path);
/* Calls `visit` for each regular file, by name. */
int catalog_visit_files(struct catalog_reader *reader, const char *directory,
                        int (*visit)(struct catalog_reader *reader, const char *path));

/* catalog_file.c. Each returns -ENOMSG, with a message, for a file that is in neither format. */
int catalog_read_file(struct catalog_reader *reader, const char *path);
int catalog_read_text(struct catalog_reader *reader, char *text, size_t length, const char *path);

/* catalog_entry.c */
/* N_FIELDS for a key that we have no use for. */
enum catalog_field catalog_field_named(const char *key);
/* Messages have no location. */
int catalog_add_entry(struct catalog_reader *reader, const struct catalog_entry *entry);
