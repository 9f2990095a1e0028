#include "libpfm_names.h"

#include <stdio.h>
#include <string.h>

#include "pmustatd/event/spec.h"
#include "terms.h"

struct libpfm_section {
    struct name_section lines; /* named as the vendor's section */
    char prefixes[48];         /* each between spaces */
};

#include "libpfm_table.inc"

/* The flags of a unit mask stand where other sections have the usable counters. Bits 1 to 5 say which parts
 * of an offcore register the mask chooses. A mask with none of them is a plain one. */
enum { EXCLUSIVE = 1, PART_FLAGS = 0x3e };

static uint64_t bits_of_parts(uint32_t flags)
{
    static const uint64_t parts[] = { 0xff, 0xff00, 0x3fff0000, 0x40000000, UINT64_C(0xffffffff80000000) };
    uint64_t bits = 0;

    for (size_t i = 0; i < ARRAY_LEN(parts); i++)
        bits |= flags >> (i + 1) & 1 ? parts[i] : 0;
    return bits;
}

static const struct libpfm_section *find_section(const struct name_section *section)
{
    for (size_t i = 0; section && i < ARRAY_LEN(libpfm_sections); i++) {
        if (strcmp(libpfm_sections[i].lines.name, section->name) == 0)
            return &libpfm_sections[i];
    }
    return NULL;
}

const char *libpfm_next(const struct name_section *section, const char *name)
{
    const struct libpfm_section *own = find_section(section);

    return own ? name_lines_next(libpfm_text, &own->lines, name) : NULL;
}

bool libpfm_is_prefix_of(const struct name_section *section, const char *prefix)
{
    const struct libpfm_section *own = find_section(section);
    char word[sizeof(own->prefixes)];

    return own && snprintf(word, sizeof(word), " %s ", prefix) < (int)sizeof(word) &&
           strcasestr(own->prefixes, word);
}

/* A number takes the place of the unit mask. All that the event's masks share must be its select bits.
 * For an offcore event it is the value of the response register. */
static int use_numeric_mask(const struct name_section *lines, const char *event, uint64_t mask,
                            struct event_definition *ret, struct error *err)
{
    const uint64_t select_bits = UINT64_C(0xf000000ff);
    const size_t length = strlen(event);
    uint64_t select = 0;
    bool found = false;

    for (const char *name = NULL; (name = name_lines_next(libpfm_text, lines, name));) {
        if (strncasecmp(name, event, length) != 0 || name[length] != '.')
            continue;
        const struct event_definition known = name_section_decode(name);
        if (known.config1 != 0 && config_is_offcore(known.config)) {
            *ret = (struct event_definition){ .config = known.config, .config1 = mask };
            return 0;
        }
        if (known.config1 != 0 || (found && (known.config & select_bits) != select))
            return error_set(err, -EINVAL,
                             "the masks of %s differ in more than a number; give one by its name", event);
        select = known.config & select_bits;
        found = true;
    }
    if (!found)
        return -ENOENT;
    if (mask > 0xff)
        return error_set(err, -EINVAL, "the unit mask is too wide: the most is 0xff");
    *ret = (struct event_definition){ .config = select | mask << 8 };
    return 0;
}

static bool go_together(uint32_t first, uint32_t second)
{
    const bool same_part = !(first & PART_FLAGS) || !(second & PART_FLAGS) || (first & second & PART_FLAGS);

    return !same_part || !((first | second) & EXCLUSIVE);
}

/* An offcore mask's line holds the defaults for the parts that it does not choose. Those of the mask that
 * chooses the highest part fill in what none has chosen. */
static int combine_masks(const struct name_section *lines, const char *event, char *masks,
                         struct event_definition *ret, struct error *err)
{
    struct event_definition found[SPEC_MAX_TERMS], sum = { 0 }, highest = { 0 };
    char name[2 * SPEC_MAX];

    for (size_t n = 0; masks; n++) {
        (void)snprintf(name, sizeof(name), "%s.%s", event, strsep(&masks, "."));
        if (n == ARRAY_LEN(found) || !name_lines_lookup(libpfm_text, lines, name, &found[n]))
            return -ENOENT;
        for (size_t i = 0; i < n; i++) {
            if (!go_together(found[i].counters, found[n].counters))
                return error_set(err, -EINVAL, "%s and %s cannot be counted as one event; list each",
                                 found[i].name, found[n].name);
        }
        sum.config |= found[n].config;
        sum.config1 |= found[n].config1 & bits_of_parts(found[n].counters);
        sum.counters |= found[n].counters;
        if (n == 0 || (found[n].counters & PART_FLAGS) > (highest.counters & PART_FLAGS))
            highest = found[n];
    }
    *ret = (struct event_definition){ .config = sum.config,
                                      .config1 =
                                          sum.config1 | (highest.config1 & ~bits_of_parts(sum.counters)) };
    return 0;
}

int libpfm_find(const struct name_section *section, const char *name, struct event_definition *ret,
                struct error *err)
{
    const struct libpfm_section *own = find_section(section);
    char event[SPEC_MAX + 1];
    uint64_t number = 0;

    if (!own || snprintf(event, sizeof(event), "%s", name) >= (int)sizeof(event))
        return -ENOENT;
    if (name_lines_lookup(libpfm_text, &own->lines, name, ret)) {
        ret->counters = 0;
        return 0;
    }
    char *masks = strchr(event, '.');
    if (!masks)
        return -ENOENT;
    *masks++ = '\0';
    if (strncasecmp(masks, "0x", 2) == 0 && parse_number(masks, &number) == 0)
        return use_numeric_mask(&own->lines, event, number, ret, err);
    return combine_masks(&own->lines, event, masks, ret, err);
}
