/* catalog_paths.h: finds the way about a tree of catalogs. Paths are in the reader's scratch arena. */
#pragma once
#include <sys/stat.h>

#include "catalog_reader.h"

#define MAPFILE "mapfile.csv"

/* `type` is S_IFREG or the like. False for NULL. */
bool path_has_type(const char *path, mode_t type);
/* In any letter case. */
bool path_ends_with(const char *path, const char *suffix);
/* NULL if memory runs out. */
const char *catalog_join(struct catalog_reader *reader, const char *directory, const char *name);
/* The directory above `path` that holds a mapfile, or NULL. */
const char *catalog_find_root(struct catalog_reader *reader, const char *path);
/* Calls `visit` for all but directories and hidden files, by name. */
int catalog_visit_files(struct catalog_reader *reader, const char *directory,
                        int (*visit)(struct catalog_reader *reader, const char *path));
