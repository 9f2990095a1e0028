/* sorted_names.h: arrays of structs whose first member is a name, sorted by it in any letter case. */
#pragma once
#include <stddef.h>

void sorted_names_sort(void *items, size_t n, size_t size);
/* NULL if there is none. */
const void *sorted_names_find(const void *items, size_t n, size_t size, const char *name);
/* Adds those of `added`, which is sorted, whose names are new. `items` is NULL or from an earlier call, and
 * the caller frees the result. If memory runs out it returns NULL, and leaves `items` as they are. */
void *sorted_names_merge(void *items, size_t *n, const void *added, size_t n_added, size_t size);
