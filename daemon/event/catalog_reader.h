/* catalog_reader.h: what the steps of catalog_load() share. They run from catalog_tree.h through
 * catalog_file.h to catalog_entry.h. */
#pragma once
#include "cpu_index.h"
#include "name_table.h"
#include "pmustatd/event/vendor_metric.h"
#include "uncore_table.h"

enum { CATALOG_MAX_BYTES = 64 * 1024 * 1024, CATALOG_MAX_EVENTS = 65536 };

/* The core that a catalog is read for. */
struct catalog_target {
    const struct cpu_identity *identity;
    const struct name_section *section; /* NULL for a CPU that is not built in */
    const char *pmu;
    bool takes_foreign; /* uses a catalog even if it is plainly another CPU's */
    bool defers_doubt;  /* gives an entry with a doubtful field a `problem`, and reads on */
};

struct catalog_reader {
    const struct catalog_target *target;
    struct arena *arena, scratch;
    struct error *err;
    struct event_definition *events;  /* unsorted, in `scratch`; their texts are in `arena` */
    struct uncore_definition *uncore; /* likewise */
    struct vendor_metric *metrics;    /* likewise */
    size_t n_events, n_uncore, n_metrics;
    size_t n_unlabelled;     /* of the events, those that name no core type */
    size_t n_entries;        /* of core events, another core type's included */
    size_t n_other_entries;  /* of uncore events and metrics */
    bool mapped;             /* a mapfile chose the files, or they name this CPU */
    size_t n_foreign_files;  /* that name another CPU, and were left out */
    struct json_t *standard; /* what ArchStdEvent refers to, by name in upper case; read when first needed */
};

void catalog_reader_release(struct catalog_reader *reader);
/* A vendor's text, cut to a length for one line, without control characters. NULL if memory runs out. */
const char *catalog_copy_line(struct arena *arena, const char *text);
