#include "catalog_table.h"

#include <string.h>

#include "catalog_entry.h"

enum { MAX_TITLE_LINES = 20 };

static bool has_field(const struct table_row *header, enum catalog_field field)
{
    for (size_t i = 0; i < header->n; i++) {
        if (catalog_field_named(header->cells[i]) == field)
            return true;
    }
    return false;
}

/* "Event" is the name beside a column of codes, and the code beside a column of names. */
static void settle_event_column(struct table_row *header)
{
    static char name[] = "EventName", code[] = "EventCode";
    const int index = table_find(header, "Event");

    if (index >= 0 && has_field(header, FIELD_NAME) != has_field(header, FIELD_CODE))
        header->cells[index] = has_field(header, FIELD_NAME) ? code : name;
}

static int check_header(const struct table_row *header, enum cpu_arch arch, struct error *err)
{
    const char *last = header->cells[header->n - 1];
    bool seen[N_FIELDS] = { false };

    if (header->n == TABLE_MAX_CELLS && last[strspn(last, "\t,;\" ")])
        return error_set(err, -EINVAL, "the header has more than the limit of %d columns",
                         TABLE_MAX_CELLS - 1);
    for (enum catalog_field field = FIELD_NAME; field <= FIELD_CODE; field++) {
        if (!has_field(header, field))
            return error_set(err, -EINVAL, "the header has no column %s; are its cells parted by tabs?",
                             catalog_field_key(field));
    }
    if (arch == CPU_ARCH_X86 && !has_field(header, FIELD_UMASK))
        return error_set(err, -EINVAL, "the header has no column UMask, which an x86 CPU's events need");
    for (size_t i = 0; i < header->n; i++) {
        if (table_check_cell(header->cells[i], err) < 0)
            return -EINVAL;
        if (!catalog_key_is_vendors(header->cells[i]))
            continue;
        const enum catalog_field field = catalog_field_named(header->cells[i]);
        if (seen[field])
            return error_set(err, -EINVAL, "the header has the column %s twice", header->cells[i]);
        seen[field] = true;
    }
    return 0;
}

static bool is_header_again(const struct catalog_entry *entry, const struct table_row *row)
{
    return (entry->fields[FIELD_NAME] && catalog_key_is_vendors(entry->fields[FIELD_NAME])) ||
           (entry->fields[FIELD_CODE] && !strchr("0123456789", *entry->fields[FIELD_CODE]) &&
            has_field(row, FIELD_CODE));
}

static int read_row(struct catalog_reader *reader, const struct table_row *header,
                    const struct table_row *row)
{
    struct catalog_entry entry = { 0 };

    for (size_t i = 0; i < row->n; i++) {
        if (i >= header->n && *row->cells[i])
            return error_set(reader->err, -EINVAL, "the row has %zu cells, and the header %zu", row->n,
                             header->n);
        if (i < header->n && catalog_entry_set(&entry, header->cells[i], row->cells[i], reader->err) < 0)
            return -EINVAL;
    }
    for (enum catalog_field field = FIELD_NAME; field <= FIELD_CODE; field++) {
        if (!entry.fields[field])
            return error_set(reader->err, -EINVAL, "the row has no %s%s", catalog_field_key(field),
                             row->n < header->n ? "; does a cell hold a line break?" : "");
    }
    for (size_t i = row->n; i < header->n; i++) {
        if (catalog_field_named(header->cells[i]) < FIELD_COUNTER)
            return error_set(reader->err, -EINVAL, "the row has no %s; does a cell hold a line break?",
                             header->cells[i]);
    }
    /* Files may have been joined. */
    return is_header_again(&entry, row) ? 0 : catalog_add_entry(reader, &entry);
}

int catalog_read_table(struct catalog_reader *reader, struct table *table)
{
    struct table_row header, row;
    char *line = table_next_line(table), delimiter = 0;
    const struct location first = table->where;
    const char *first_line = arena_printf(&reader->scratch, "%.40s", line ? line : "");

    if (!first_line)
        return error_oom(reader->err);
    for (int i = 0; line; line = i++ < MAX_TITLE_LINES ? table_next_line(table) : NULL) {
        const bool names_both = strcasestr(line, "EventName") && strcasestr(line, "EventCode");

        delimiter = *(table->delimiter     ? &table->delimiter
                      : strchr(line, '\t') ? "\t"
                      : strchr(line, ';')  ? ";"
                                           : ",");
        table_split(line, delimiter, &header);
        settle_event_column(&header);
        if (names_both || (has_field(&header, FIELD_NAME) && has_field(&header, FIELD_CODE)))
            break;
    }
    if (!line)
        return error_at(reader->err, -ENOMSG, first,
                        "'%s' starts neither JSON nor a table with the columns EventName and EventCode; "
                        "if this was pasted from a web page, remove the heading and the line numbers",
                        first_line);
    int r = check_header(&header, reader->target->identity->arch, reader->err);
    while (r == 0 && (line = table_next_line(table))) {
        table_split(line, delimiter, &row);
        r = read_row(reader, &header, &row);
    }
    return r < 0 ? error_at(reader->err, r, table->where, "%s", reader->err->message) : 0;
}
