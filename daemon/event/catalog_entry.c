#include "catalog_entry.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "catalog_uncore.h"
#include "pmustatd/base/log.h"
#include "pmustatd/base/table.h"
#include "pmustatd/event/spec.h"

enum { FIRST_FIXED_COUNTER = 32, MAX_X86_CODE = 0xfff, SECOND_OFFCORE_MSR = 0x1a7 };

static const struct {
    uint64_t max; /* 0 for text */
    bool in_hex;  /* vendors write it with 0x, so a bare 24 could mean either */
} fields[N_FIELDS] = {
    [FIELD_CODE] = { UINT64_MAX, true },
    [FIELD_UMASK] = { 0xffff, true },
    [FIELD_UMASK_EXT] = { 0xff, true },
    [FIELD_UMASK2] = { 0xff, true },
    [FIELD_EDGE] = { 1, false },
    [FIELD_ANY_THREAD] = { 1, false },
    [FIELD_INVERT] = { 1, false },
    [FIELD_COUNTER_MASK] = { 0xff, false },
    [FIELD_EQUAL] = { 1, false },
    [FIELD_MSR_INDEX] = { UINT32_MAX, true },
    [FIELD_MSR_VALUE] = { UINT64_MAX, true },
};

/* A field can list a value for each offcore register. The kernel moves the event between them. */
static int read_numbers(const struct catalog_entry *entry, uint64_t *numbers, struct error *err)
{
    for (enum catalog_field i = 0; i < N_FIELDS; i++) {
        const char *text = entry->fields[i];
        char first[64];

        if (!text || fields[i].max == 0)
            continue;
        (void)snprintf(first, sizeof(first), "%.*s", (int)strcspn(text, fields[i].in_hex ? "," : ""), text);
        /* A spreadsheet or pandas may have made 1.0 of 1. */
        char *point = strchr(first, '.');
        if (point && !point[1 + strspn(point + 1, "0")])
            *point = '\0';
        const int r = parse_number(trim(first), &numbers[i]);
        if (r == -EINVAL || (fields[i].in_hex && numbers[i] > 9 && !strpbrk(first, "xX")))
            return error_set(err, -EINVAL, "%s is '%.40s', which is not a number%s", catalog_field_key(i),
                             text, fields[i].in_hex ? " in hex, such as 0x3c" : "");
        if (r < 0 || numbers[i] > fields[i].max)
            return error_set(err, -EINVAL, "%s is %.40s, which is too wide for its field",
                             catalog_field_key(i), text);
    }
    return 0;
}

/* A mask of the general counters, which is 0 if the list is anything else. */
static uint32_t read_counters(const char *text, bool *ret_fixed)
{
    uint32_t mask = 0;

    *ret_fixed = strncasecmp(text, "Fixed", strlen("Fixed")) == 0;
    for (char *end = NULL; isdigit((unsigned char)*text); text = end + strspn(end, ", ")) {
        const unsigned long counter = strtoul(text, &end, 10);
        mask |= counter < FIRST_FIXED_COUNTER ? UINT32_C(1) << counter : 0;
    }
    return *text ? 0 : mask;
}

/* Intel lists what a fixed counter counts as event 0, or in its oldest files as 0xa. The kernel wants the
 * general counters' code, if any. The counter's number is no guide, since older files count from 1. */
static uint64_t fixed_counter_code(const char *name, uint64_t umask)
{
    static const uint64_t by_umask[] = { 0, 0x00c0, 0x003c, 0x0300, 0x0400, 0x0073, 0x019c, 0x02c2 };
    static const struct event_definition by_name[] = {
        { .name = "INST_RETIRED.ANY", 0x00c0 },      { .name = "INST_RETIRED.PREC_DIST", 0x0100 },
        { .name = "CPU_CLK_UNHALTED.CORE", 0x003c }, { .name = "CPU_CLK_UNHALTED.THREAD", 0x003c },
        { .name = "CPU_CLK_UNHALTED.REF", 0x0300 },
    };

    for (size_t i = 0; i < ARRAY_LEN(by_name); i++) {
        if (strcasecmp(name, by_name[i].name) == 0)
            return by_name[i].config;
    }
    return umask < ARRAY_LEN(by_umask) ? by_umask[umask] : 0;
}

static int encode_x86(const struct catalog_reader *reader, const struct catalog_entry *entry,
                      const uint64_t *numbers, struct event_definition *event)
{
    const uint64_t code = numbers[FIELD_CODE];
    uint64_t umask = numbers[FIELD_UMASK] | (numbers[FIELD_UMASK_EXT] | numbers[FIELD_UMASK2]) << 8;
    bool fixed = false;

    if (code > MAX_X86_CODE)
        return error_set(reader->err, -EINVAL, "EventCode is %.40s, which is too wide for its field",
                         entry->fields[FIELD_CODE]);
    if (entry->fields[FIELD_COUNTER])
        event->counters = read_counters(entry->fields[FIELD_COUNTER], &fixed);
    if (numbers[FIELD_MSR_INDEX] == SECOND_OFFCORE_MSR && code == 0xb7 && umask == 1)
        umask = 2; /* only the second register takes this value */
    event->config = (code & 0xff) | (code >> 8) << 32 | (umask & 0xff) << 8 | (umask >> 8) << 40;
    if ((fixed ||
         (code == 0 && !event->counters && cpu_vendor_of(reader->target->identity) == VENDOR_INTEL)) &&
        (code == 0 || umask == 0) && fixed_counter_code(event->name, umask))
        event->config = fixed_counter_code(event->name, umask);
    event->config |= numbers[FIELD_EDGE] << 18 | numbers[FIELD_ANY_THREAD] << 21 |
                     numbers[FIELD_INVERT] << 23 | numbers[FIELD_COUNTER_MASK] << 24 |
                     numbers[FIELD_EQUAL] << 36;
    if (numbers[FIELD_MSR_INDEX] || !entry->fields[FIELD_MSR_INDEX])
        event->config1 = numbers[FIELD_MSR_VALUE];
    return 0;
}

static int check_fields(const struct catalog_reader *reader, const struct catalog_entry *entry)
{
    if (entry->doubtful_key)
        return error_set(
            reader->err, -EINVAL,
            "the unknown field '%.60s' is %.40s, which may change the code; use a vendor's name for "
            "it, such as CounterMask, or remove it",
            entry->doubtful_key, entry->doubtful_value);
    if (entry->uncore_key)
        return error_set(reader->err, -EINVAL,
                         "it sets %.60s, which a core's event lacks; give it a Unit, or remove that",
                         entry->uncore_key);
    return 0;
}

static int encode(const struct catalog_reader *reader, const struct catalog_entry *entry,
                  struct event_definition *event)
{
    const char *const *text = entry->fields;
    uint64_t numbers[N_FIELDS] = { 0 };

    if (check_fields(reader, entry) < 0) {
        if (!reader->target->defers_doubt)
            return -EINVAL;
        if (!(event->problem = arena_strdup(reader->arena, reader->err->message)))
            return error_oom(reader->err);
    }
    /* Linux leaves out the fields that are 0. */
    if (!text[FIELD_CODE] && !text[FIELD_UMASK] && !text[FIELD_COUNTER] &&
        !fixed_counter_code(event->name, 0))
        return error_set(reader->err, -EINVAL, "it has no EventCode");
    int r = read_numbers(entry, numbers, reader->err);
    if (r < 0)
        return r;
    if (text[FIELD_UMASK] ||
        (reader->target->identity->arch == CPU_ARCH_X86 && numbers[FIELD_CODE] <= MAX_X86_CODE))
        return encode_x86(reader, entry, numbers, event);
    event->config = numbers[FIELD_CODE];
    return 0;
}

static bool is_usable_name(const char *name)
{
    const char *c = name;

    while (isgraph((unsigned char)*c))
        c++;
    return *c == '\0' && c > name && c - name < EVENT_NAME_MAX;
}

static int add_uncore_entry(struct catalog_reader *reader, const struct catalog_entry *entry,
                            const char *description)
{
    if (!entry->fields[FIELD_NAME] || !is_usable_name(entry->fields[FIELD_NAME]))
        return 0; /* such as Linux's entries that count a PMU's counters */
    if (++reader->n_other_entries > CATALOG_MAX_EVENTS)
        return error_set(reader->err, -EINVAL,
                         "there are more uncore events and metrics than the limit of %d", CATALOG_MAX_EVENTS);
    if (description && !(description = catalog_copy_line(reader->arena, description)))
        return error_oom(reader->err);
    return catalog_add_uncore(reader, entry, description);
}

int catalog_add_entry(struct catalog_reader *reader, const struct catalog_entry *entry)
{
    const char *unit = entry->fields[FIELD_UNIT], *name = entry->fields[FIELD_NAME];
    /* Descriptions are most of a catalog, and only `list` shows them. */
    const char *description = reader->target->takes_foreign
                                  ? entry->fields[entry->fields[FIELD_BRIEF] ? FIELD_BRIEF : FIELD_PUBLIC]
                                  : NULL;
    const bool is_hybrid = unit && strncasecmp(unit, "cpu_", strlen("cpu_")) == 0;
    struct event_definition event = { .name = name };

    if (unit && !is_hybrid && strcasecmp(unit, "cpu") != 0)
        return add_uncore_entry(reader, entry, description);
    if ((!name || entry->by_synonym[FIELD_NAME]) && !entry->fields[FIELD_CODE])
        return name && entry->fields[FIELD_UMASK]
                   ? error_set(reader->err, -EINVAL, "%.100s: it has no EventCode", name)
                   : 0; /* such as a metric */
    if (!name || !is_usable_name(name))
        return error_set(reader->err, -EINVAL, "its EventName is %s",
                         name ? "not one word of ASCII" : "missing");
    if (++reader->n_entries > CATALOG_MAX_EVENTS)
        return error_set(reader->err, -EINVAL, "there are more events than the limit of %d",
                         CATALOG_MAX_EVENTS);
    if (is_hybrid && strcasecmp(unit, reader->target->pmu) != 0)
        return 0;
    int r = encode(reader, entry, &event);
    if (r < 0)
        return error_set(reader->err, r, "%s: %s", name, reader->err->message);
    if (name_section_correct(reader->target->section, &event))
        log_debug("a catalog has a code for %s that is known to be wrong, so the built-in one is used", name);

    struct event_definition *added = ARENA_APPEND(&reader->scratch, reader->events, reader->n_events);
    event.name = arena_strdup(reader->arena, name);
    event.description = description ? catalog_copy_line(reader->arena, description) : NULL;
    if (!added || !event.name || (description && !event.description))
        return error_oom(reader->err);
    *added = event;
    reader->n_unlabelled += !is_hybrid;
    return 0;
}
