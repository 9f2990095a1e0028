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

const char *name_lines_next(const char *text, const struct name_section *section, const char *name)
{
    if (!section)
        return NULL;
    const char *first = text + section->offset;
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

bool name_lines_lookup(const char *text, const struct name_section *section, const char *name,
                       struct event_definition *ret)
{
    if (!section)
        return false;
    for (const char *low = text + section->offset, *high = low + section->length; low < high;) {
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

const char *name_section_next(const struct name_section *section, const char *name)
{
    return name_lines_next(name_text, section, name);
}

bool name_section_lookup(const struct name_section *section, const char *name, struct event_definition *ret)
{
    return name_lines_lookup(name_text, section, name, ret);
}

bool name_section_correct(const struct name_section *section, struct event_definition *event)
{
    struct event_definition right;

    if (!name_section_lookup(section, event->name, &right))
        return false;
    const char *numbers = right.name + strlen(right.name) + 1;
    char *wrong = memchr(numbers, '!', (size_t)(end_of_line(right.name) - numbers));
    if (!wrong || strtoull(wrong + 1, &wrong, 16) != event->config ||
        strtoull(wrong, NULL, 16) != event->config1)
        return false;
    event->config = right.config;
    event->config1 = right.config1;
    return true;
}
