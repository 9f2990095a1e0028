/* arena.h: many allocations with one lifetime. A zeroed struct is an empty arena. */
#pragma once
#include <stddef.h>

#include "pmustatd/base/cleanup.h"

struct arena {
    struct arena_block *blocks;
};

/* All return NULL only when memory runs out. Arrays are zeroed, and `n` may be 0. */
void *arena_array(struct arena *arena, size_t n, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

/* Returns an array that holds the `n` items and has room for one more, which is zeroed.
 * `items` is NULL or comes from this function, which derives the capacity from `n`. */
void *arena_grow(struct arena *arena, void *items, size_t n, size_t size);

/* Frees everything and leaves the arena empty. Usable as CLEANUP(arena_release). */
void arena_release(struct arena *arena);

#define ARENA_NEW(arena, type, n) ((type *)arena_array(arena, n, sizeof(type)))

/* Adds a zeroed item to the array `items` of length `n`, and yields its address or NULL. */
#define ARENA_APPEND(arena, items, n)                                                                        \
    __extension__({                                                                                          \
        __typeof__(items) grown_ = arena_grow(arena, items, n, sizeof(__typeof__(*(items))));                \
        if (grown_)                                                                                          \
            (items) = grown_;                                                                                \
        grown_ ? &grown_[(n)++] : NULL;                                                                      \
    })
