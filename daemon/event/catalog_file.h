/* catalog_file.h: the entries of one file, in JSON or as a table. */
#pragma once
#include "catalog_reader.h"

/* Each returns -ENOMSG, with a message, for a file that is in neither format. */
int catalog_read_file(struct catalog_reader *reader, const char *path);
int catalog_read_text(struct catalog_reader *reader, char *text, size_t length, const char *path);
