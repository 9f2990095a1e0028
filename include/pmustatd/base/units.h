/* units.h: durations are unsigned nanoseconds throughout. */
#pragma once
#include <stdint.h>

#define NS_PER_USEC UINT64_C(1000)
#define NS_PER_MSEC UINT64_C(1000000)
#define NS_PER_SEC UINT64_C(1000000000)

static inline double ns_to_seconds(uint64_t ns)
{
    return (double)ns / 1e9;
}
