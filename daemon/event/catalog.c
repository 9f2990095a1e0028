#include "catalog.h"

#include <string.h>
#include <sys/param.h>

#include "catalog_tree.h"
#include "pmustatd/base/log.h"

/* Fewer say too little about whose catalog it is. */
enum { MIN_EVENTS_TO_RECOGNISE = 10 };

static int compare_with_name(const void *name, const void *event)
{
    return strcasecmp(name, ((const struct event_definition *)event)->name);
}

static int compare_events(const void *a, const void *b)
{
    return compare_with_name(((const struct event_definition *)a)->name, b);
}

const struct event_definition *catalog_find(const struct catalog *catalog, const char *name)
{
    if (catalog->n_events == 0)
        return NULL;
    return bsearch(name, catalog->events, catalog->n_events, sizeof(*catalog->events), compare_with_name);
}

static int sort_without_repeats(struct catalog *catalog, const char *path, struct error *err)
{
    size_t n = 1;

    qsort(catalog->events, catalog->n_events, sizeof(*catalog->events), compare_events);
    for (size_t i = 1; i < catalog->n_events; i++) {
        const struct event_definition *kept = &catalog->events[n - 1], *event = &catalog->events[i];

        if (compare_events(kept, event) != 0)
            catalog->events[n++] = *event;
        else if (kept->config != event->config || kept->config1 != event->config1)
            return error_set(
                err, -EINVAL,
                "%s: %s is there twice, with two encodings; name one CPU's file, or a tree that has "
                "a mapfile.csv",
                path, event->name);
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

int catalog_extend(struct catalog *catalog, const struct event_definition *events, size_t n_events,
                   struct arena *arena, struct error *err)
{
    if (n_events == 0)
        return 0;
    struct catalog merged = { ARENA_NEW(arena, struct event_definition, catalog->n_events + n_events), 0 };
    if (!merged.events)
        return error_oom(err);
    for (size_t i = 0; i < catalog->n_events; i++)
        merged.events[merged.n_events++] = catalog->events[i];
    for (size_t i = 0; i < n_events; i++) {
        if (!catalog_find(catalog, events[i].name))
            merged.events[merged.n_events++] = events[i];
    }
    qsort(merged.events, merged.n_events, sizeof(*merged.events), compare_events);
    *catalog = merged;
    return 0;
}

int catalog_load(struct catalog *catalog, const char *path, const struct catalog_target *target,
                 struct arena *arena, struct error *err)
{
    CLEANUP(catalog_reader_release)
    struct catalog_reader reader = { .target = target, .arena = arena, .err = err };

    int r = catalog_read_path(&reader, path);
    if (r < 0)
        return r;
    if (reader.n_entries == 0 && !reader.mapped)
        return error_set(err, -EINVAL,
                         "%s: it holds no event of a CPU core; uncore events and metrics are not read", path);
    struct catalog added = { reader.events, reader.n_events };
    if (added.n_events == 0 || (r = sort_without_repeats(&added, path, err)) < 0 ||
        (!reader.mapped && !suits_target(&added, path, &reader)))
        return r;
    return catalog_extend(catalog, added.events, added.n_events, arena, err);
}
