#include "sorted_names.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const char *name_at(const void *items, size_t index, size_t size)
{
    return *(const char *const *)((const char *)items + index * size);
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(name_at(a, 0, 0), name_at(b, 0, 0));
}

void sorted_names_sort(void *items, size_t n, size_t size)
{
    if (n > 0)
        qsort(items, n, size, compare_names);
}

const void *sorted_names_find(const void *items, size_t n, size_t size, const char *name)
{
    return n > 0 ? bsearch(&name, items, n, size, compare_names) : NULL;
}

static bool is_new(const void *items, size_t n, const void *added, size_t index, size_t size)
{
    const char *name = name_at(added, index, size);

    return (index == 0 || strcasecmp(name, name_at(added, index - 1, size)) != 0) &&
           !sorted_names_find(items, n, size, name);
}

static size_t count_before(const void *items, size_t n, size_t size, const char *name)
{
    size_t low = 0;

    while (low < n) {
        const size_t middle = low + (n - low) / 2;

        if (strcasecmp(name_at(items, middle, size), name) < 0)
            low = middle + 1;
        else
            n = middle;
    }
    return low;
}

/* In place and from the end, so that many catalogs cost no more than their sum. */
void *sorted_names_merge(void *items, size_t *n, const void *added, size_t n_added, size_t size)
{
    size_t n_old = *n, n_new = 0;

    for (size_t i = 0; i < n_added; i++)
        n_new += is_new(items, n_old, added, i, size);
    char *merged = reallocarray(items, n_old + n_new + 1, size);
    if (!merged)
        return NULL;
    *n += n_new;
    for (size_t i = n_added; i-- > 0;) {
        if (!is_new(merged, n_old, added, i, size))
            continue;

        const size_t place = count_before(merged, n_old, size, name_at(added, i, size));
        memmove(merged + (place + n_new) * size, merged + place * size, (n_old - place) * size);
        n_new--;
        memcpy(merged + (place + n_new) * size, (const char *)added + i * size, size);
        n_old = place;
    }
    return merged;
}
