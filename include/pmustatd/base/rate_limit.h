/* rate_limit.h: a token bucket that starts full. No I/O. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct rate_limit {
    uint64_t interval_ns; /* between new tokens; 0 is no limit */
    unsigned burst;       /* how many the bucket holds */
    uint64_t full_ns;     /* when it is full again */
};

/* Takes a token, if there is one. */
bool rate_limit_take(struct rate_limit *limit, uint64_t now_ns);
