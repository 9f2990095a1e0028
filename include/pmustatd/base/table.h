/* table.h: lines and cells of a text file, as editors and spreadsheets save them. Works in place. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "pmustatd/base/error.h"

enum { TABLE_MAX_CELLS = 128 };

struct table {
    char *rest;
    struct location where; /* of the last line */
};

struct table_row {
    char *cells[TABLE_MAX_CELLS]; /* without quotes and surrounding space; the last takes all that is left */
    size_t n;
};

/* Skips a byte order mark, and refuses UTF-16 and binary data. `text` ends with a NUL after `length`. */
int table_open(struct table *table, char *text, size_t length, const char *path, struct error *err);
/* The next line that is neither empty nor a # comment, or NULL. A row of empty cells is empty too. */
char *table_next_line(struct table *table);
void table_split(char *line, char delimiter, struct table_row *ret);
/* The index of the cell that reads `name` in any letter case, or -1. */
int table_find(const struct table_row *row, const char *name);

/* Cuts white space from both ends. */
char *trim(char *text);
