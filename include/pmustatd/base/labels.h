/* labels.h: the labels of a series. Values are raw text; whoever prints them escapes them. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum { LABELS_MAX = 6 };

struct label {
    const char *name, *value;
};

struct labels {
    struct label items[LABELS_MAX];
    size_t n;
};

/* The strings are not copied. */
void labels_add(struct labels *labels, const char *name, const char *value);
/* NULL if there is no such label. */
const char *labels_get(const struct labels *labels, const char *name);
/* Order does not matter. */
bool labels_equal(const struct labels *a, const struct labels *b);
