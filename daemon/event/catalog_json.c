#include "catalog_json.h"

#include <ctype.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "bounded_json.h"
#include "catalog_entry.h"
#include "catalog_metric.h"
#include "catalog_paths.h"
#include "pmustatd/base/file.h"
#include "pmustatd/event/event.h"

static json_t *member_of(json_t *object, const char *name)
{
    const char *key = NULL;
    json_t *value = NULL;

    json_object_foreach(object, key, value) {
        if (strcasecmp(key, name) == 0)
            return value;
    }
    return NULL;
}

static const char *upper_case(const char *name, char key[static EVENT_NAME_MAX])
{
    (void)snprintf(key, EVENT_NAME_MAX, "%s", name);
    for (char *c = key; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return key;
}

static int add_standard_file(struct catalog_reader *reader, const char *path)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };
    json_auto_t *entries = NULL;
    char key[EVENT_NAME_MAX];
    struct table table;

    if (!path_ends_with(path, ".json"))
        return 0;
    int r = file_read(path, CATALOG_MAX_BYTES, &text, reader->err);
    if (r < 0 || table_open(&table, text.data, text.length, path, reader->err) < 0 ||
        table.rest[strspn(table.rest, " \t\r\n")] != '[' ||
        (r = bounded_json_parse(table.rest, path, &entries, reader->err)) < 0)
        return r;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i), *event = member_of(entry, "EventName");
        const char *name = json_string_value(event ? event : member_of(entry, "MetricName"));

        if (name && json_object_set_nocheck(reader->standard, upper_case(name, key), entry) < 0)
            return error_oom(reader->err);
    }
    return 0;
}

/* Whether an object anywhere in `value` has a key for one of these fields. */
static bool holds_field(json_t *value, enum catalog_field first, enum catalog_field last)
{
    const char *key = NULL;
    json_t *inner = NULL;

    for (size_t i = 0; i < json_array_size(value); i++) {
        if (holds_field(json_array_get(value, i), first, last))
            return true;
    }
    json_object_foreach(value, key, inner) {
        const enum catalog_field field = catalog_field_named(key);

        if ((field >= first && field <= last) || holds_field(inner, first, last))
            return true;
    }
    return false;
}

static int take_fields(struct catalog_reader *reader, json_t *object, struct arena *arena,
                       struct catalog_entry *entry)
{
    const char *key = NULL;
    json_t *value = NULL;

    json_object_foreach(object, key, value) {
        const enum catalog_field field = catalog_field_named(key);
        const bool is_number = json_is_integer(value) && json_integer_value(value) >= 0;
        char *text = NULL;

        if (json_is_string(value))
            text = arena_strdup(arena, json_string_value(value));
        else if (is_number)
            text = arena_printf(arena, field == N_FIELDS ? "%lld" : "0x%llx", json_integer_value(value));
        else if (json_is_boolean(value))
            text = arena_strdup(arena, json_is_true(value) ? "1" : "0");
        else if (field == N_FIELDS && holds_field(value, FIELD_UMASK, FIELD_MSR_VALUE))
            return error_set(reader->err, -EINVAL,
                             "'%.60s' holds a part of the code; put that beside EventCode", key);
        else if (field == N_FIELDS || field == FIELD_BRIEF || field == FIELD_PUBLIC || json_is_null(value))
            continue;
        else
            return error_set(reader->err, -EINVAL, "%s is neither a string nor a whole number", key);
        int r = text ? catalog_entry_set(entry, key, trim(text), reader->err) : error_oom(reader->err);
        if (r < 0)
            return r;
    }
    return 0;
}

/* Linux's Arm files only name the events that the architecture defines. Their codes are at the top of the
 * tree, and for a file that was taken out of it, in the built-in table. */
static int take_standard_fields(struct catalog_reader *reader, const char *path, struct arena *arena,
                                struct catalog_entry *entry)
{
    const char *name = entry->fields[FIELD_STANDARD];
    char key[EVENT_NAME_MAX];
    struct event_definition known;

    if (!reader->standard) {
        const char *root = catalog_find_root(reader, path);

        if (!(reader->standard = json_object()))
            return error_oom(reader->err);
        int r = root ? catalog_visit_files(reader, root, add_standard_file) : 0;
        if (r < 0)
            return r;
    }
    json_t *standard = json_object_get(reader->standard, upper_case(name, key));
    if (standard) {
        struct catalog_entry inherited = { 0 };

        int r = take_fields(reader, standard, arena, &inherited);
        for (size_t i = 0; i < N_FIELDS; i++)
            entry->fields[i] = entry->fields[i] ? entry->fields[i] : inherited.fields[i];
        return r;
    }
    if (!name_section_lookup(reader->target->section, name, &known))
        return error_set(reader->err, -EINVAL,
                         "the ArchStdEvent %.100s is not defined; give the whole tree, with its mapfile.csv",
                         name);
    if (!entry->fields[FIELD_NAME])
        entry->fields[FIELD_NAME] = name;
    if (!entry->fields[FIELD_CODE])
        entry->fields[FIELD_CODE] = arena_printf(arena, "0x%llx", (unsigned long long)known.config);
    return 0;
}

/* `name` is the key under which the entry stands, or NULL. */
static int read_entry(struct catalog_reader *reader, json_t *object, const char *name, const char *path)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    struct catalog_entry entry = { .fields[FIELD_NAME] = name };

    if (!json_is_object(object))
        return error_set(reader->err, -EINVAL, "it is not an object in {...}");
    int r = take_fields(reader, object, &arena, &entry);
    if (r == 0 && entry.fields[FIELD_STANDARD])
        r = take_standard_fields(reader, path, &arena, &entry);
    /* Arm lists some codes that it has given no name. */
    if (r < 0 || (!entry.fields[FIELD_NAME] && json_object_get(object, "code")) ||
        (r = catalog_add_entry(reader, &entry)) < 0)
        return r;

    const char *inherited = entry.fields[FIELD_STANDARD];
    char key[EVENT_NAME_MAX];
    return catalog_add_metric(
        reader, object, inherited ? json_object_get(reader->standard, upper_case(inherited, key)) : NULL);
}

static uint32_t hex_member(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? (uint32_t)strtoul(text, NULL, 16) : 0;
}

/* Arm's two kinds of file say whose they are. The implementer and the part number, or 0. */
static uint32_t arm_core_of(const json_t *root)
{
    const json_t *product = json_object_get(root, "product_configuration");

    return product ? hex_member(product, "implementer") << 12 | hex_member(product, "part_num")
                   : hex_member(root, "cpuid");
}

static bool is_arm_core(const struct cpu_identity *identity, uint32_t core)
{
    const struct cpu_identity named = { CPU_ARCH_ARM64,
                                        .midr = core >> 12 << 24 | 0xf0000 | (core & 0xfff) << 4 };
    const struct cpu_file *file = cpu_file_by_identity(&named);

    return identity->arch == CPU_ARCH_ARM64 && (file ? file == cpu_file_by_identity(identity)
                                                     : ((identity->midr ^ named.midr) & 0xff00fff0) == 0);
}

static bool is_one_entry(json_t *root)
{
    const char *key = NULL;
    json_t *value = NULL;

    json_object_foreach(root, key, value) {
        if (catalog_field_named(key) == FIELD_CODE || catalog_field_named(key) == FIELD_STANDARD)
            return true;
    }
    return false;
}

static int read_entries(struct catalog_reader *reader, json_t *entries, struct location where)
{
    const char *name = NULL;
    json_t *entry = NULL;
    int r = 0;

    for (size_t i = 0; i < json_array_size(entries); i++) {
        if ((r = read_entry(reader, json_array_get(entries, i), NULL, where.file)) < 0)
            return error_at(reader->err, r, where, "entry %zu: %s", i + 1, reader->err->message);
    }
    json_object_foreach(entries, name, entry) {
        if (is_one_entry(entry) && (r = read_entry(reader, entry, name, where.file)) < 0)
            return error_at(reader->err, r, where, "entry %.100s: %s", name, reader->err->message);
    }
    return 0;
}

int catalog_read_json(struct catalog_reader *reader, const struct table *table)
{
    json_auto_t *root = NULL;

    int r = bounded_json_parse(table->rest, table->where.file, &root, reader->err);
    if (r < 0)
        return r;
    json_t *entries = json_is_object(root) ? member_of(root, "Events") : root;
    if (!entries)
        entries = member_of(root, "Metrics");
    if (arm_core_of(root) && !is_arm_core(reader->target->identity, arm_core_of(root))) {
        reader->n_foreign_files++;
        return 0;
    }
    reader->mapped |= arm_core_of(root) != 0;
    if (json_is_array(entries) || json_is_object(entries))
        return read_entries(reader, entries, table->where);
    if (is_one_entry(root))
        r = read_entry(reader, root, NULL, table->where.file);
    else if (holds_field(root, FIELD_CODE, FIELD_UMASK))
        r = error_set(reader->err, -EINVAL, "its events must be a list, at the top or under \"Events\"");
    return r < 0 ? error_at(reader->err, r, table->where, "%s", reader->err->message) : 0;
}
