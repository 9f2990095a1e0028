#include "catalog_file.h"

#include <string.h>

#include "catalog_json.h"
#include "catalog_likwid.h"
#include "catalog_table.h"
#include "pmustatd/base/file.h"

int catalog_read_text(struct catalog_reader *reader, char *text, size_t length, const char *path)
{
    struct table table;

    if (table_open(&table, text, length, path, reader->err) < 0)
        return -ENOMSG;
    const char first = table.rest[strspn(table.rest, " \t\r\n")];
    if (first == '[' || first == '{')
        return catalog_read_json(reader, &table);
    return catalog_is_likwid(table.rest) ? catalog_read_likwid(reader, &table)
                                         : catalog_read_table(reader, &table);
}

int catalog_read_file(struct catalog_reader *reader, const char *path)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };

    int r = file_read(path, CATALOG_MAX_BYTES, &text, reader->err);
    return r < 0 ? r : catalog_read_text(reader, text.data, text.length, path);
}
