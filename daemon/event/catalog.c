#include "catalog.h"

#include <string.h>
#include <sys/param.h>

#include "catalog_tree.h"
#include "pmustatd/base/log.h"
#include "sorted_names.h"

/* Fewer say too little about whose catalog it is. */
enum { MIN_EVENTS_TO_RECOGNISE = 10 };

const struct event_definition *catalog_find(const struct catalog *catalog, const char *name)
{
    return sorted_names_find(catalog->events, catalog->n_events, sizeof(*catalog->events), name);
}

const struct uncore_definition *catalog_find_uncore(const struct catalog *catalog, const char *name)
{
    return sorted_names_find(catalog->uncore, catalog->n_uncore, sizeof(*catalog->uncore), name);
}

static int sort_without_repeats(struct catalog *catalog, const char *path, struct error *err)
{
    size_t n = 1;

    sorted_names_sort(catalog->events, catalog->n_events, sizeof(*catalog->events));
    for (size_t i = 1; i < catalog->n_events; i++) {
        const struct event_definition *kept = &catalog->events[n - 1], *event = &catalog->events[i];

        if (strcasecmp(kept->name, event->name) != 0)
            catalog->events[n++] = *event;
        else if (kept->config != event->config || kept->config1 != event->config1)
            return error_set(
                err, -EINVAL,
                "%s: %s is there twice, with two encodings; name one CPU's file, or a tree that has "
                "a mapfile.csv",
                path, event->name);
        else if (event->problem)
            catalog->events[n - 1] = *event;
    }
    catalog->n_events = n;
    return 0;
}

static size_t count_agreements(const struct catalog *catalog, const struct name_section *section)
{
    size_t n = 0;

    NAME_SECTION_FOREACH(name, section) {
        const struct event_definition *event = catalog_find(catalog, name);
        n += event && event->config == name_section_decode(name).config;
    }
    return n;
}

/* A file does not say which CPU it is for, and one config serves a mixed fleet. The kernel would count
 * another CPU's codes without complaint. */
static const struct name_section *find_other_owner(const struct catalog *catalog,
                                                   const struct name_section *own)
{
    const struct name_section *owner = NULL;

    if (!own || catalog->n_events < MIN_EVENTS_TO_RECOGNISE)
        return NULL;
    const size_t n_own = count_agreements(catalog, own);
    size_t n_to_beat =
        n_own + n_own / 10 > catalog->n_events / 2 ? n_own + n_own / 10 : catalog->n_events / 2;
    for (size_t i = 0; name_section_at(i) && n_to_beat < catalog->n_events; i++) {
        const size_t n = count_agreements(catalog, name_section_at(i));
        if (n > n_to_beat) {
            n_to_beat = n;
            owner = name_section_at(i);
        }
    }
    return owner;
}

/* Where a hybrid's core has no names to compare with, the likest names of any hybrid tell the type. A file
 * that is like none is taken for each type that such names have, and never for a further one. */
static bool suits_core_type(const struct catalog *catalog, const char *pmu)
{
    size_t n_own = 0, n_other = 0;
    bool has_names = false;

    for (size_t i = 0; name_section_at(i); i++) {
        const char *slash = strchr(name_section_at(i)->name, '/');

        if (!slash)
            continue;
        const size_t n = count_agreements(catalog, name_section_at(i));
        const bool is_own = strcmp(slash + 1, pmu) == 0;
        has_names |= is_own;
        if (is_own)
            n_own = MAX(n_own, n);
        else
            n_other = MAX(n_other, n);
    }
    return has_names && n_own >= n_other;
}

static bool suits_target(const struct catalog *catalog, const char *path, const struct catalog_reader *reader)
{
    const struct catalog_target *target = reader->target;
    const struct name_section *owner = find_other_owner(catalog, target->section);
    const bool is_hybrid = strncmp(target->pmu, "cpu_", strlen("cpu_")) == 0;

    if (is_hybrid && !target->section && reader->n_unlabelled > 0 && !suits_core_type(catalog, target->pmu)) {
        log_warn(
            "%s does not say that it is for %s, so it is not used there; give a tree with its mapfile.csv",
            path, target->pmu);
        return false;
    }
    if (owner)
        log_warn("%s has the events of %s, not of %s%s", path, owner->name, target->section->name,
                 target->takes_foreign ? "" : ", so it is not used there");
    return !owner || target->takes_foreign;
}

/* Generations keep the names of uncore events and change their codes. */
static bool uncore_suits_target(const char *path, const struct catalog_reader *reader)
{
    const struct name_section *section = reader->target->section;
    size_t n_shared = 0, n_same = 0;

    for (const char *name = NULL; (name = uncore_table_next(section, name));) {
        const struct uncore_definition *added =
            sorted_names_find(reader->uncore, reader->n_uncore, sizeof(*added), name);
        struct uncore_definition own;

        n_shared += added != NULL;
        n_same += added && uncore_table_lookup(section, name, &own) && strcmp(own.terms, added->terms) == 0;
    }
    if (n_shared < MIN_EVENTS_TO_RECOGNISE || n_same >= n_shared - n_shared / 10)
        return true;
    log_warn("%s has the uncore events of another CPU than %s%s", path, section->name,
             reader->target->takes_foreign ? "" : ", so it is not used there");
    return reader->target->takes_foreign;
}

/* Of a name that is there twice the first is kept, so both get the problem. */
static void sort_uncore_and_metrics(struct catalog_reader *reader)
{
    static const char twice[] = "the catalog has it twice, with two meanings";

    sorted_names_sort(reader->uncore, reader->n_uncore, sizeof(*reader->uncore));
    sorted_names_sort(reader->metrics, reader->n_metrics, sizeof(*reader->metrics));
    for (size_t i = reader->n_uncore; i-- > 1;) {
        struct uncore_definition *a = &reader->uncore[i - 1], *b = &reader->uncore[i];

        if (strcasecmp(a->name, b->name) == 0 &&
            (b->problem == twice || strcmp(a->pmu, b->pmu) != 0 || strcmp(a->terms, b->terms) != 0))
            a->problem = twice;
    }
    for (size_t i = reader->n_metrics; i-- > 1;) {
        struct vendor_metric *a = &reader->metrics[i - 1], *b = &reader->metrics[i];

        if (strcasecmp(a->name, b->name) == 0 && (b->problem == twice || strcmp(a->expr, b->expr) != 0))
            a->problem = twice;
    }
}

int catalog_extend(struct catalog *catalog, struct event_definition *events, size_t n_events,
                   struct error *err)
{
    sorted_names_sort(events, n_events, sizeof(*events));
    void *merged = sorted_names_merge(catalog->events, &catalog->n_events, events, n_events, sizeof(*events));
    if (!merged)
        return error_oom(err);
    catalog->events = merged;
    return 0;
}

static int take_uncore_and_metrics(struct catalog *catalog, const struct catalog_reader *reader)
{
    void *merged = sorted_names_merge(catalog->uncore, &catalog->n_uncore, reader->uncore, reader->n_uncore,
                                      sizeof(*catalog->uncore));
    if (!merged)
        return error_oom(reader->err);
    catalog->uncore = merged;
    merged = sorted_names_merge(catalog->metrics, &catalog->n_metrics, reader->metrics, reader->n_metrics,
                                sizeof(*catalog->metrics));
    if (!merged)
        return error_oom(reader->err);
    catalog->metrics = merged;
    return 0;
}

int catalog_load(struct catalog *catalog, const char *path, const struct catalog_target *target,
                 struct error *err)
{
    CLEANUP(catalog_reader_release)
    struct catalog_reader reader = { .target = target, .arena = &catalog->texts, .err = err };

    int r = catalog_read_path(&reader, path);
    if (r < 0)
        return r;
    if (reader.n_entries == 0 && reader.n_foreign_files > 0) {
        log_warn("%s says that it is for another CPU, so it is not used", path);
        return 0;
    }
    if (reader.n_entries + reader.n_other_entries == 0 && !reader.mapped)
        return error_set(err, -EINVAL, "%s: it holds no event and no metric", path);
    struct catalog added = { .events = reader.events, .n_events = reader.n_events };
    if (added.n_events > 0 && (r = sort_without_repeats(&added, path, err)) < 0)
        return r;
    sort_uncore_and_metrics(&reader);
    if (!reader.mapped && ((added.n_events > 0 && !suits_target(&added, path, &reader)) ||
                           (added.n_events == 0 && !uncore_suits_target(path, &reader))))
        return 0;
    r = catalog_extend(catalog, added.events, added.n_events, err);
    return r < 0 ? r : take_uncore_and_metrics(catalog, &reader);
}

void catalog_release(struct catalog *catalog)
{
    arena_release(&catalog->texts);
    free(catalog->events);
    free(catalog->uncore);
    free(catalog->metrics);
    *catalog = (struct catalog){ 0 };
}
