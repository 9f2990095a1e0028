/* name_table.h: the built-in event names. It holds no pointers, so it costs nothing until read. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "pmustatd/base/cleanup.h"

/* The events of one kind of core. */
struct name_section {
    char name[32]; /* its directory in Linux's pmu-events; on a hybrid, with a slash and the PMU */
    uint32_t offset, length;
};

struct event_definition {
    const char *name;
    uint64_t config, config1;
    uint32_t counters;       /* a mask of the general counters that can count it; 0 if not stated */
    const char *description; /* from a vendor catalog; otherwise NULL */
    const char *problem;     /* why a catalog's code cannot be trusted; otherwise NULL */
};

/* Each returns NULL if there is none. */
const struct name_section *name_section_at(size_t index);
const struct name_section *name_section_find(const char *name);

/* The name after `name`, or the first for NULL; NULL at the end. A NULL section is empty. */
const char *name_section_next(const struct name_section *section, const char *name);
/* `name` is a result of name_section_next(). */
struct event_definition name_section_decode(const char *name);
bool name_section_lookup(const struct name_section *section, const char *name, struct event_definition *ret);
/* The same two for a section of another table's text, whose lines have this table's format. */
const char *name_lines_next(const char *text, const struct name_section *section, const char *name);
bool name_lines_lookup(const char *text, const struct name_section *section, const char *name,
                       struct event_definition *ret);

/* If `event` has the very code that a `fix` of corrections.txt replaced, replaces it likewise. */
bool name_section_correct(const struct name_section *section, struct event_definition *event);

#define NAME_SECTION_FOREACH(name, section)                                                                  \
    for (const char *name = name_section_next(section, NULL); name; /* NOLINT */                             \
         (name) = name_section_next(section, name))
