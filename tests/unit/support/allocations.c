#include "unit/support/allocations.h"

#include <malloc.h>

void *__real_malloc(size_t size);
void *__real_calloc(size_t n, size_t size);
void *__real_realloc(void *old, size_t size);
void *__real_reallocarray(void *old, size_t n, size_t size);
size_t __sanitizer_get_current_allocated_bytes(void);

static size_t n_made, n_to_failure;

static bool may_allocate(void)
{
    n_made++;
    return n_to_failure == 0 || --n_to_failure > 0;
}

void *__wrap_malloc(size_t size)
{
    return may_allocate() ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t n, size_t size)
{
    return may_allocate() ? __real_calloc(n, size) : NULL;
}

void *__wrap_realloc(void *old, size_t size)
{
    return may_allocate() ? __real_realloc(old, size) : NULL;
}

void *__wrap_reallocarray(void *old, size_t n, size_t size)
{
    return may_allocate() ? __real_reallocarray(old, n, size) : NULL;
}

size_t allocations_made(void)
{
    return n_made;
}

void allocations_fail(size_t n)
{
    n_to_failure = n;
}

bool allocation_failure_is_pending(void)
{
    return n_to_failure > 0;
}

size_t allocated_bytes(void)
{
#ifdef PMUSTATD_SANITIZE
    return __sanitizer_get_current_allocated_bytes();
#else
    const struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
#endif
}
