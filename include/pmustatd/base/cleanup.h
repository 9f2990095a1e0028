/* cleanup.h: scope-bound ownership, and the few macros that every module uses. */
#pragma once
#include <stdlib.h>
#include <unistd.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
/* Points `item` at each of `n` items. An empty array may be NULL, to which C does not let one add even 0. */
#define FOREACH(item, items, n) /* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */               \
    for (__typeof__(&*(items)) item = (items); (item) && (item) < (items) + (n); (item)++)
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define CLEANUP(function) __attribute__((cleanup(function)))

/* Defines FUNCTIONp, for use as CLEANUP(FUNCTIONp). */
#define DEFINE_CLEANUP(type, function)                                                                       \
    __attribute__((unused)) static inline void function##p(type *pointer) /* NOLINT */                       \
    {                                                                                                        \
        if (*pointer)                                                                                        \
            function(*pointer);                                                                              \
    }                                                                                                        \
    struct force_semicolon

/* Moves ownership out of a CLEANUP variable. */
#define TAKE_PTR(pointer)                                                                                    \
    __extension__({                                                                                          \
        __typeof__(pointer) taken_ = (pointer);                                                              \
        (pointer) = NULL;                                                                                    \
        taken_;                                                                                              \
    })

/* Likewise for an fd. */
static inline int take_fd(int *fd)
{
    const int taken = *fd;

    *fd = -1;
    return taken;
}

static inline void freep(void *pointer)
{
    free(*(void **)pointer);
}

static inline void closep(const int *fd)
{
    if (*fd >= 0)
        (void)close(*fd);
}
