#include "bounded_json.h"

enum { MALLOC_OVERHEAD = 16 };

/* Jansson's allocator takes no context. */
static size_t n_allocated;

static void *allocate_within_bounds(size_t size)
{
    n_allocated += size + MALLOC_OVERHEAD;
    return n_allocated > JSON_MAX_TREE_BYTES ? NULL : malloc(size);
}

int bounded_json_parse(const char *text, const char *path, json_t **ret, struct error *err)
{
    json_error_t error;

    n_allocated = 0;
    json_set_alloc_funcs(allocate_within_bounds, free);
    *ret = json_loads(text, 0, &error);
    json_set_alloc_funcs(malloc, free);
    if (*ret)
        return 0;
    if (n_allocated > JSON_MAX_TREE_BYTES)
        return error_at(err, -EINVAL, (struct location){ .file = path },
                        "it has too many parts: reading it takes more than the limit of %d MiB of memory",
                        JSON_MAX_TREE_BYTES >> 20);
    const struct location where = { path, error.line > 0 ? (unsigned)error.line : 0, 0 };
    return error_at(err, -EINVAL, where, "not valid JSON: %s", *error.text ? error.text : "out of memory");
}
