/* catalog_tree.h: which files of a tree are this CPU's. */
#pragma once
#include "catalog_reader.h"

/* Reads a file, a directory, or the part of a tree that its mapfile names. */
int catalog_read_path(struct catalog_reader *reader, const char *path);
