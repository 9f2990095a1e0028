#include "pmustatd/base/table.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0"

static void take_delimiter_line(struct table *table)
{
    char *text = table->rest + (*table->rest == '"');

    if (strncasecmp(text, "sep=", strlen("sep=")) != 0)
        return;
    text += strlen("sep=");
    if (!*text || !strchr(";,\t|", *text))
        return;
    table->delimiter = *text;
    table->rest = text + strcspn(text, "\r\n");
}

int table_open(struct table *table, char *text, size_t length, const char *path, struct error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";

    *table = (struct table){ text, { .file = path }, 0 };
    if (strlen(text) < length)
        return error_at(err, -EINVAL, table->where,
                        "it holds NUL bytes, as UTF-16 does; save it as UTF-8 text");
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        table->rest += strlen(byte_order_mark);
    take_delimiter_line(table);
    return 0;
}

/* Spreadsheets translate their errors, but keep the shape: #REF!, #BEZUG!, #NAME?, #DIV/0!. */
static bool starts_with_error(const char *text)
{
    if (*text++ != '#')
        return false;
    const size_t n_capitals = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    const bool has_mark = n_capitals > 1 && (text[n_capitals] == '!' || text[n_capitals] == '?');
    const char *end = text + n_capitals + has_mark;

    end += strspn(end, " \"");
    if (*end && !strchr("\t,;|", *end))
        return false;
    /* Alone on its line, #TODO! is a comment. */
    return strncmp(text, "N/A", 3) == 0 || strncmp(text, "REF!", 4) == 0 || (has_mark && *end);
}

int table_check_cell(const char *cell, struct error *err)
{
    char followed[32];

    if (*cell != '#' || snprintf(followed, sizeof(followed), "%s;", cell) >= (int)sizeof(followed) ||
        !starts_with_error(followed))
        return 0;
    return error_set(err, -EINVAL,
                     "a cell reads %s, which a spreadsheet left for a broken formula; put its value back",
                     cell);
}

char *table_next_line(struct table *table)
{
    while (*table->rest) {
        char *line = table->rest, *end = line + strcspn(line, "\r\n");

        table->rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        table->where.line++;
        const char *first = line + strspn(line, " \"");
        if (line[strspn(line, " \t,;\"\x1a")] != '\0' && (*first != '#' || starts_with_error(first)))
            return line;
    }
    return NULL;
}

char *trim(char *text)
{
    char *end = text + strlen(text);

    while (isspace((unsigned char)*text) || strncmp(text, NO_BREAK_SPACE, 2) == 0)
        text += isspace((unsigned char)*text) ? 1 : 2;
    while (end > text &&
           (isspace((unsigned char)end[-1]) || (end - text > 1 && strncmp(end - 2, NO_BREAK_SPACE, 2) == 0)))
        end -= isspace((unsigned char)end[-1]) ? 1 : 2;
    *end = '\0';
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
