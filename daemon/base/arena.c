#include "pmustatd/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Under AddressSanitizer each allocation gets its own block, so that overruns are still caught. */
#ifdef PMUSTATD_SANITIZE
enum { BLOCK_SIZE = 0 };
#else
enum { BLOCK_SIZE = 16384 };
#endif

struct arena_block {
    struct arena_block *next;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

void *arena_array(struct arena *arena, size_t n, size_t size)
{
    const size_t alignment = alignof(max_align_t);
    size_t bytes = 0;

    if (__builtin_mul_overflow(n, size, &bytes) || bytes > SIZE_MAX / 2)
        return NULL;

    struct arena_block *block = arena->blocks;
    if (!block || block->used + bytes > block->size) {
        int is_large = bytes > BLOCK_SIZE / 4;
        size_t capacity = is_large ? bytes : BLOCK_SIZE;
        /* A large block is full at once. It goes second, so that the first keeps filling. */
        struct arena_block **link = is_large && block ? &block->next : &arena->blocks;

        block = calloc(1, sizeof(*block) + capacity);
        if (!block)
            return NULL;
        block->size = capacity;
        block->next = *link;
        *link = block;
    }
    void *result = block->bytes + block->used;
    block->used += (bytes + alignment - 1) / alignment * alignment;
    return result;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    length = strnlen(text, length);
    char *copy = arena_array(arena, length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    CLEANUP(freep) char *text = NULL;
    va_list arguments;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    return text ? arena_strdup(arena, text) : NULL;
}

void *arena_grow(struct arena *arena, void *items, size_t n, size_t size)
{
    if (n & (n - 1)) { /* capacities are powers of two, so there is room */
        memset((char *)items + n * size, 0, size);
        return items;
    }
    void *grown = arena_array(arena, n ? 2 * n : 1, size);
    return grown && n ? memcpy(grown, items, n * size) : grown;
}

void arena_release(struct arena *arena)
{
    struct arena_block *block = TAKE_PTR(arena->blocks);

    while (block) {
        struct arena_block *next = block->next;
        free(block);
        block = next;
    }
}
