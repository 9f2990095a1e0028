#include "pmustatd/base/table.h"

#include <ctype.h>
#include <string.h>

int table_open(struct table *table, char *text, size_t length, const char *path, struct error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";

    *table = (struct table){ text, { .file = path } };
    if (strlen(text) < length)
        return error_at(err, -EINVAL, table->where,
                        "it holds NUL bytes, as UTF-16 does; save it as UTF-8 text");
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        table->rest += strlen(byte_order_mark);
    return 0;
}

char *table_next_line(struct table *table)
{
    while (*table->rest) {
        char *line = table->rest, *end = line + strcspn(line, "\r\n");

        table->rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        table->where.line++;
        if (line[strspn(line, " \t,;\"\x1a")] != '\0' && line[strspn(line, " \"")] != '#')
            return line;
    }
    return NULL;
}

char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

/* The end of a cell that is quoted as a whole, or NULL. Vendors' own files have quotes that are just text. */
static char *end_of_quoted(char *cell, char delimiter)
{
    char *quote = *cell == '"' ? strchr(cell + 1, '"') : NULL;

    while (quote && quote[1] == '"')
        quote = strchr(quote + 2, '"');
    char *end = quote ? quote + 1 + strspn(quote + 1, " ") : NULL;
    return end && (*end == delimiter || *end == '\0') ? end : NULL;
}

static void unquote(char *cell)
{
    char *to = cell;

    for (const char *from = cell + 1; *from != '"' || *++from == '"'; from++)
        *to++ = *from;
    *to = '\0';
}

void table_split(char *line, char delimiter, struct table_row *ret)
{
    ret->n = 0;
    for (char *next = line; next;) {
        char *cell = next + strspn(next, " ");
        char *quoted_end = end_of_quoted(cell, delimiter);
        char *end = quoted_end ? quoted_end : strchrnul(cell, delimiter);

        next = *end && ret->n + 1 < TABLE_MAX_CELLS ? end + 1 : NULL;
        if (next)
            *end = '\0';
        if (quoted_end)
            unquote(cell);
        ret->cells[ret->n++] = trim(cell);
    }
}

int table_find(const struct table_row *row, const char *name)
{
    for (size_t i = 0; i < row->n; i++) {
        if (strcasecmp(row->cells[i], name) == 0)
            return (int)i;
    }
    return -1;
}
