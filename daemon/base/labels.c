#include "pmustatd/base/labels.h"

#include <assert.h>
#include <string.h>

void labels_add(struct labels *labels, const char *name, const char *value)
{
    assert(labels->n < LABELS_MAX);
    labels->items[labels->n++] = (struct label){ name, value };
}

const char *labels_get(const struct labels *labels, const char *name)
{
    for (size_t i = 0; i < labels->n; i++) {
        if (strcmp(labels->items[i].name, name) == 0)
            return labels->items[i].value;
    }
    return NULL;
}

bool labels_equal(const struct labels *a, const struct labels *b)
{
    if (a->n != b->n)
        return false;
    for (size_t i = 0; i < a->n; i++) {
        const char *value = labels_get(b, a->items[i].name);
        if (!value || strcmp(value, a->items[i].value) != 0)
            return false;
    }
    return true;
}
