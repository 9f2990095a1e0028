#include "sorted_names.h"

#include <stdint.h>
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

/* Searches from the end in growing steps, since the place is seldom far from it. */
static size_t count_before(const void *items, size_t n, size_t size, const char *name)
{
    size_t low = 0;

    for (size_t step = 1; step <= n && low == 0; step *= 2) {
        if (strcasecmp(name_at(items, n - step, size), name) < 0)
            low = n - step + 1;
        else
            n -= step;
    }
    while (low < n) {
        const size_t middle = low + (n - low) / 2;

        if (strcasecmp(name_at(items, middle, size), name) < 0)
            low = middle + 1;
        else
            n = middle;
    }
    return low;
}

/* Where added[index] goes among the first `n` items, or SIZE_MAX if its name is taken. */
static size_t place_for(const void *items, size_t n, const void *added, size_t index, size_t size)
{
    const char *name = name_at(added, index, size);

    if (index > 0 && strcasecmp(name, name_at(added, index - 1, size)) == 0)
        return SIZE_MAX;
    const size_t place = count_before(items, n, size, name);
    return place < n && strcasecmp(name_at(items, place, size), name) == 0 ? SIZE_MAX : place;
}

/* In place and from the end, so that many catalogs cost no more than their sum. */
void *sorted_names_merge(void *items, size_t *n, const void *added, size_t n_added, size_t size)
{
    size_t n_old = *n, n_new = 0;
    size_t *places = calloc(n_added + 1, sizeof(*places));

    if (!places)
        return NULL;
    for (size_t i = n_added, end = n_old; i-- > 0;) {
        if ((places[i] = place_for(items, end, added, i, size)) == SIZE_MAX)
            continue;
        end = places[i];
        n_new++;
    }
    char *merged = reallocarray(items, n_old + n_new + 1, size);
    if (merged)
        *n += n_new;
    for (size_t i = n_added; merged && i-- > 0;) {
        const size_t place = places[i];

        if (place == SIZE_MAX)
            continue;
        memmove(merged + (place + n_new) * size, merged + place * size, (n_old - place) * size);
        n_new--;
        memcpy(merged + (place + n_new) * size, (const char *)added + i * size, size);
        n_old = place;
    }
    free(places);
    return merged;
}
