#include "pmustatd/base/rate_limit.h"

bool rate_limit_take(struct rate_limit *limit, uint64_t now_ns)
{
    if (limit->interval_ns == 0)
        return true;

    const uint64_t refill_ns = limit->full_ns > now_ns ? limit->full_ns - now_ns : 0;
    const uint64_t n_missing = (refill_ns + limit->interval_ns - 1) / limit->interval_ns;
    if (n_missing >= limit->burst)
        return false;
    limit->full_ns = now_ns + refill_ns + limit->interval_ns;
    return true;
}
