#include "catalog_file.h"

#include <ctype.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "bounded_json.h"
#include "catalog_entry.h"
#include "catalog_metric.h"
#include "catalog_paths.h"
#include "pmustatd/base/file.h"
#include "pmustatd/base/table.h"
#include "pmustatd/event/event.h"

enum { MAX_TITLE_LINES = 20 };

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

/* Fills in the fields that `entry` lacks. */
static int take_fields(struct catalog_reader *reader, json_t *object, struct arena *arena,
                       struct catalog_entry *entry)
{
    const char *key = NULL;
    json_t *value = NULL;

    json_object_foreach(object, key, value) {
        const enum catalog_field field = catalog_field_named(key);

        if (field == N_FIELDS || entry->fields[field] || json_is_null(value))
            continue;
        if (!json_is_string(value) && !(json_is_integer(value) && json_integer_value(value) >= 0))
            return error_set(reader->err, -EINVAL, "%s is neither a string nor a whole number", key);
        char *text = json_is_string(value) ? arena_strdup(arena, json_string_value(value))
                                           : arena_printf(arena, "0x%llx", json_integer_value(value));
        if (!text)
            return error_oom(reader->err);
        text = trim(text);
        entry->fields[field] = *text ? text : NULL;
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
    if (standard)
        return take_fields(reader, standard, arena, entry);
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

static int read_json_entry(struct catalog_reader *reader, json_t *object, const char *path)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    struct catalog_entry entry = { 0 };

    if (!json_is_object(object))
        return error_set(reader->err, -EINVAL, "it is not an object in {...}");
    int r = take_fields(reader, object, &arena, &entry);
    if (r == 0 && entry.fields[FIELD_STANDARD])
        r = take_standard_fields(reader, path, &arena, &entry);
    if (r < 0 || (r = catalog_add_entry(reader, &entry)) < 0)
        return r;

    const char *inherited = entry.fields[FIELD_STANDARD];
    char key[EVENT_NAME_MAX];
    return catalog_add_metric(
        reader, object, inherited ? json_object_get(reader->standard, upper_case(inherited, key)) : NULL);
}

static int read_json(struct catalog_reader *reader, const struct table *table)
{
    json_auto_t *root = NULL;

    int r = bounded_json_parse(table->rest, table->where.file, &root, reader->err);
    const json_t *entries = json_is_object(root) ? member_of(root, "Events") : root;
    if (!entries)
        entries = member_of(root, "Metrics");
    for (size_t i = 0; r == 0 && i < json_array_size(entries); i++) {
        if ((r = read_json_entry(reader, json_array_get(entries, i), table->where.file)) < 0)
            return error_at(reader->err, r, table->where, "entry %zu: %s", i + 1, reader->err->message);
    }
    return r;
}

static int read_row(struct catalog_reader *reader, const struct table_row *header,
                    const struct table_row *row)
{
    struct catalog_entry entry = { 0 };

    for (size_t i = header->n; i < row->n; i++) {
        if (*row->cells[i])
            return error_set(reader->err, -EINVAL, "the row has %zu cells, and the header %zu", row->n,
                             header->n);
    }
    for (size_t i = 0; i < header->n; i++) {
        const enum catalog_field field = catalog_field_named(header->cells[i]);

        if (field == N_FIELDS)
            continue;
        if (i < row->n && *row->cells[i])
            entry.fields[field] = row->cells[i];
        else if (field == FIELD_NAME || field == FIELD_CODE || (i >= row->n && field < FIELD_COUNTER))
            return error_set(reader->err, -EINVAL, "the row has no %s", header->cells[i]);
    }
    if (catalog_field_named(entry.fields[FIELD_NAME]) == FIELD_NAME)
        return 0; /* the header again, where files were joined */
    return catalog_add_entry(reader, &entry);
}

static int check_header(const struct table_row *header, enum cpu_arch arch, struct error *err)
{
    static const char *const needed[] = { "EventName", "EventCode" };
    bool seen[N_FIELDS + 1] = { false };

    for (size_t i = 0; i < ARRAY_LEN(needed); i++) {
        if (table_find(header, needed[i]) < 0)
            return error_set(err, -EINVAL, "the header has no column %s; are its cells parted by tabs?",
                             needed[i]);
    }
    if (arch == CPU_ARCH_X86 && table_find(header, "UMask") < 0)
        return error_set(err, -EINVAL, "the header has no column UMask, which an x86 CPU's events need");
    for (size_t i = 0; i < header->n; i++) {
        const enum catalog_field field = catalog_field_named(header->cells[i]);

        if (field != N_FIELDS && seen[field])
            return error_set(err, -EINVAL, "the header has the column %s twice", header->cells[i]);
        seen[field] = true;
    }
    return 0;
}

static int read_table(struct catalog_reader *reader, struct table *table)
{
    struct table_row header, row;
    char *line = table_next_line(table);
    const struct location first = table->where;
    const char *first_line = line ? line : "";

    for (int i = 0; line && !(strcasestr(line, "EventName") && strcasestr(line, "EventCode")); i++)
        line = i < MAX_TITLE_LINES ? table_next_line(table) : NULL;
    if (!line)
        return error_at(reader->err, -ENOMSG, first,
                        "'%.40s' starts neither JSON nor a table with the columns EventName and EventCode; "
                        "if this was pasted from a web page, remove the heading and the line numbers",
                        first_line);
    const char delimiter = *(strchr(line, '\t') ? "\t" : strchr(line, ';') ? ";" : ",");
    table_split(line, delimiter, &header);
    int r = check_header(&header, reader->target->identity->arch, reader->err);
    while (r == 0 && (line = table_next_line(table))) {
        table_split(line, delimiter, &row);
        r = read_row(reader, &header, &row);
    }
    return r < 0 ? error_at(reader->err, r, table->where, "%s", reader->err->message) : 0;
}

int catalog_read_text(struct catalog_reader *reader, char *text, size_t length, const char *path)
{
    struct table table;

    if (table_open(&table, text, length, path, reader->err) < 0)
        return -ENOMSG;
    const char first = table.rest[strspn(table.rest, " \t\r\n")];
    return first == '[' || first == '{' ? read_json(reader, &table) : read_table(reader, &table);
}

int catalog_read_file(struct catalog_reader *reader, const char *path)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };

    int r = file_read(path, CATALOG_MAX_BYTES, &text, reader->err);
    return r < 0 ? r : catalog_read_text(reader, text.data, text.length, path);
}
