#include "name_table.h"

#include <string.h>

#include "name_table.inc"

const struct name_section *name_section_at(size_t index)
{
    return index < ARRAY_LEN(name_sections) ? &name_sections[index] : NULL;
}

const struct name_section *name_section_find(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(name_sections); i++) {
        if (strcmp(name_sections[i].name, name) == 0)
            return &name_sections[i];
    }
    return NULL;
}

static const char *end_of_line(const char *name)
{
    return strchrnul(name + strlen(name) + 1, '\n') + 1;
}

const char *name_section_next(const struct name_section *section, const char *name)
{
    if (!section)
        return NULL;
    const char *first = name_text + section->offset;
    const char *next = name ? end_of_line(name) : first;
    return next < first + section->length ? next : NULL;
}

struct event_definition name_section_decode(const char *name)
{
    struct event_definition event = { .name = name };
    char *rest = NULL;

    event.config = strtoull(name + strlen(name) + 1, &rest, 16);
    event.config1 = strtoull(rest, &rest, 16);
    event.counters = (uint32_t)strtoul(rest, NULL, 16);
    return event;
}

bool name_section_lookup(const struct name_section *section, const char *name, struct event_definition *ret)
{
    if (!section)
        return false;
    for (const char *low = name_text + section->offset, *high = low + section->length; low < high;) {
        const char *before = memrchr(low, '\n', (size_t)(high - low) / 2), *line = before ? before + 1 : low;
        const int order = strcasecmp(name, line);

        if (order == 0) {
            *ret = name_section_decode(line);
            return true;
        }
        if (order < 0)
            high = line;
        else
            low = end_of_line(line);
    }
    return false;
}
