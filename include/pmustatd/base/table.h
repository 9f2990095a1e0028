/* table.h: lines and cells of a text file, as editors and spreadsheets save them. Works in place. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "pmustatd/base/error.h"

enum { TABLE_MAX_CELLS = 1024 };

struct table {
    char *rest;
    struct location where; /* of the last line */
    char delimiter;        /* from a spreadsheet's first line "sep=;", or 0 */
};

struct table_row {
    char *cells[TABLE_MAX_CELLS]; /* without quotes and surrounding space; the last takes all that is left */
    size_t n;
};

/* Skips a byte order mark, and refuses UTF-16 and binary data. `text` ends with a NUL after `length`. */
int table_open(struct table *table, char *text, size_t length, const char *path, struct error *err);
/* The next line that is neither empty nor a # comment, or NULL. A row of empty cells is empty too, and one
 * that starts with a spreadsheet's error is no comment. */
char *table_next_line(struct table *table);
void table_split(char *line, char delimiter, struct table_row *ret);
/* The index of the cell that reads `name` in any letter case, or -1. */
int table_find(const struct table_row *row, const char *name);

/* Refuses a cell that a spreadsheet left as #REF! or the like. The message has no location. */
int table_check_cell(const char *cell, struct error *err);

/* Cuts white space from both ends, no-break spaces included. */
char *trim(char *text);
