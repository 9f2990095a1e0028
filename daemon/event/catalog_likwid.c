#include "catalog_likwid.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "catalog_entry.h"
#include "pmustatd/event/likwid_words.h"
#include "pmustatd/event/spec.h"

enum { MAX_WORDS = 4, MAX_UNITS_BYTES = 4096, MAX_DEFAULTS = 8, RESPONSE_BITS = 64 };

struct event_file {
    struct catalog_reader *reader;
    struct likwid_words words;
    json_t *seen; /* of a name that is there twice, LIKWID takes the first */

    /* The last EVENT_ line. */
    const char *code, *units;
    /* The last DEFAULT_OPTIONS_ line, which holds for each later name that contains its own. */
    const char *defaults_name;
    struct term defaults[MAX_DEFAULTS];
    size_t n_defaults;
};

static char *after(char *word, const char *prefix)
{
    return strncasecmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : NULL;
}

bool catalog_is_likwid(const char *text)
{
    const char *umask = strstr(text, "UMASK_");

    return umask && memmem(text, (size_t)(umask - text), "EVENT_", strlen("EVENT_")) &&
           !strcasestr(text, "EventCode");
}

static int read_defaults(struct event_file *file, const char *name, char *list)
{
    file->defaults_name = name;
    file->n_defaults = 0;
    for (char *rest = NULL, *option = strtok_r(list, ",", &rest); option;
         option = strtok_r(NULL, ",", &rest)) {
        char *key = after(option, "EVENT_OPTION_"), *equals = strchr(option, '=');

        if (file->n_defaults == MAX_DEFAULTS)
            return error_set(file->reader->err, -EINVAL, "there are more options than the limit of %d",
                             MAX_DEFAULTS);
        if (equals)
            *equals = '\0';
        file->defaults[file->n_defaults++] = (struct term){ key ? key : option, equals ? equals + 1 : "1" };
    }
    return 0;
}

/* `unit` is NULL for the core. */
static enum catalog_field field_of_option(const char *option, const struct likwid_unit *unit)
{
    if (strcmp(option, "THRESHOLD") == 0)
        return FIELD_COUNTER_MASK;
    if (strcmp(option, "EDGE") == 0)
        return FIELD_EDGE;
    if (strcmp(option, "INVERT") == 0)
        return FIELD_INVERT;
    if (!unit)
        return strcmp(option, "ANYTHREAD") == 0 ? FIELD_ANY_THREAD : N_FIELDS;
    if (strcmp(option, "MATCH0") == 0 && unit->wide_umask)
        return FIELD_UMASK_EXT;
    return strcmp(option, "MASK0") == 0 && strcmp(unit->pmu, "amd_umc") == 0 ? FIELD_RDWR_MASK : N_FIELDS;
}

/* After the umask of an offcore event come the numbers of a request bit and a response bit, or 0xFF for none.
 */
static bool read_response(const char *code, char *const *bits, uint64_t *ret)
{
    uint64_t event = 0, request = 0, response = 0;

    if (parse_number(code, &event) < 0 || !bits[1] || parse_number(bits[0], &request) < 0 ||
        parse_number(bits[1], &response) < 0)
        return false;
    *ret = request < RESPONSE_BITS && response < RESPONSE_BITS
               ? UINT64_C(1) << request | UINT64_C(1) << response
               : 0;
    return event == 0xb7 || event == 0xbb || event == 0x2a || event == 0x2b;
}

/* `values` are the words after the name. */
static int add_to_unit(struct event_file *file, const char *unit_name, const char *name, char *const *values)
{
    const bool is_core = strcasecmp(unit_name, "PMC") == 0;
    struct catalog_entry entry = { .fields = { [FIELD_CODE] = file->code, [FIELD_UMASK] = values[0] } };
    char full_name[EVENT_NAME_MAX + 1], response_text[sizeof("0xffffffffffffffff")];
    struct likwid_unit unit = { 0 };
    uint64_t response = 0;

    if (!is_core && !likwid_words_unit(&file->words, unit_name, &unit))
        return 0;
    (void)snprintf(full_name, sizeof(full_name), "%s%s%s", is_core ? "" : unit_name, is_core ? "" : ".",
                   name);
    if (json_object_get(file->seen, full_name))
        return 0;
    if (json_object_set_new_nocheck(file->seen, full_name, json_true()) < 0)
        return error_oom(file->reader->err);

    if (values[1] && !(is_core && read_response(file->code, values + 1, &response)))
        return 0;
    for (size_t i = 0; i < file->n_defaults && strstr(name, file->defaults_name); i++) {
        const enum catalog_field field = field_of_option(file->defaults[i].key, is_core ? NULL : &unit);

        if (field == N_FIELDS)
            return 0;
        entry.fields[field] = file->defaults[i].value;
    }
    (void)snprintf(response_text, sizeof(response_text), "%#" PRIx64, response);
    entry.fields[FIELD_MSR_VALUE] = response_text;
    entry.fields[FIELD_NAME] = full_name;
    if (!is_core) {
        const char *short_name =
            strncmp(unit.pmu, "uncore_", strlen("uncore_")) == 0 ? strchr(unit.pmu, '_') : NULL;
        entry.fields[FIELD_UNIT] = short_name ? short_name + 1 : unit.pmu;
    } else if (file->reader->target->identity->arch != CPU_ARCH_X86) {
        entry.fields[FIELD_UMASK] = NULL;
    }
    return catalog_add_entry(file->reader, &entry);
}

static int add_event(struct event_file *file, const char *name, char *const *values)
{
    int r = 0;

    if (!file->code)
        return error_set(file->reader->err, -EINVAL, "UMASK_%.100s comes before any EVENT_ line", name);
    if (json_object_size(file->seen) > 2 * (size_t)CATALOG_MAX_EVENTS)
        return error_set(file->reader->err, -EINVAL, "there are more events than the limit of %d",
                         CATALOG_MAX_EVENTS);

    /* Such as MBOX|HBM, or CBOX0C0|CBOX1C0. */
    char last[16] = "";
    for (const char *counter = file->units; r == 0 && *counter; counter += strspn(counter, "|")) {
        char unit[sizeof(last)];

        (void)snprintf(unit, sizeof(unit), "%.*s", (int)likwid_unit_length(counter), counter);
        /* A box's fixed and free-running counters have codes of the kernel's own. */
        const size_t length = strcspn(counter, "|");
        if (strcmp(unit, last) != 0 && !memmem(counter, length, "FIX", strlen("FIX")))
            r = add_to_unit(file, unit, name, values);
        memcpy(last, unit, sizeof(last));
        counter += length;
    }
    return r;
}

static int read_line(struct event_file *file, char *line)
{
    char *words[MAX_WORDS + 1] = { NULL }, *rest = NULL, *name = NULL, none[] = "";

    line[strcspn(line, "#")] = '\0';
    for (size_t i = 0; i < MAX_WORDS; i++)
        words[i] = strtok_r(i == 0 ? line : NULL, " \t", &rest);
    if (!words[0] || after(words[0], "OPTIONS_"))
        return 0;
    if ((name = after(words[0], "DEFAULT_OPTIONS_")))
        return read_defaults(file, name, words[1] ? words[1] : none);
    if ((name = after(words[0], "UMASK_")))
        return words[1] ? add_event(file, name, words + 1) : 0; /* LIKWID skips a bare name too */
    if (!after(words[0], "EVENT_") || !words[1])
        return error_set(file->reader->err, -EINVAL,
                         "'%.40s' starts neither `EVENT_NAME CODE COUNTERS` nor `UMASK_NAME UMASK`",
                         words[0]);
    file->code = words[1];
    file->units = words[2] ? words[2] : "";
    if (strlen(file->units) > MAX_UNITS_BYTES)
        return error_set(file->reader->err, -EINVAL,
                         "the list of counters is longer than the limit of %d bytes", MAX_UNITS_BYTES);
    return 0;
}

int catalog_read_likwid(struct catalog_reader *reader, struct table *table)
{
    const struct cpu_file *cpu = cpu_file_by_identity(reader->target->identity);
    json_auto_t *seen = json_object();
    struct event_file file = { .reader = reader, .seen = seen };

    if (reader->target->identity->arch == CPU_ARCH_POWER)
        return error_at(reader->err, -EINVAL, table->where,
                        "LIKWID's codes are not read for POWER; its names there are built in");
    if (!seen)
        return error_oom(reader->err);
    int r = likwid_words_load(&reader->scratch, cpu ? cpu->name : "", &file.words, reader->err);
    for (char *line; r == 0 && (line = table_next_line(table));) {
        if ((r = read_line(&file, line)) < 0)
            return error_at(reader->err, r, table->where, "%s", reader->err->message);
    }
    return r;
}
