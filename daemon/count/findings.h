/* findings.h: what trials have shown on CPUs that have the same counters free. It goes by batch_id(), and so
 * holds in every config. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "pmustatd/plan/reason.h"

/* A zeroed struct is empty. */
struct findings {
    struct finding {
        uint64_t id;
        enum reason answer;
    } * items; /* by id */
    size_t n, capacity;
};

void findings_release(struct findings *findings);
/* REASON_STARTING if that has not been tried. */
enum reason findings_get(const struct findings *findings, uint64_t id);
/* Returns 0 or -ENOMEM. */
int findings_add(struct findings *findings, uint64_t id, enum reason answer);
/* For a reload: forgets what a sysctl may have changed, and everything if many configs have piled up. */
void findings_expire(struct findings *findings);
