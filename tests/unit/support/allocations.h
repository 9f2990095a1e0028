/* allocations.h: watches the allocations of our own code, and makes them fail. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

size_t allocations_made(void);
/* The n-th from now, counted from 1, fails. 0 calls it off. */
void allocations_fail(size_t n);
bool allocation_failure_is_pending(void);
/* Of the whole process. Without ASan, what glibc keeps in its per-thread cache counts too. */
size_t allocated_bytes(void);
