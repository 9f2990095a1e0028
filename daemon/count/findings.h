/* findings.h: what trials have shown on CPUs that have the same counters free. It goes by batch_id(), and so
 * holds in every config. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "pmustatd/plan/reason.h"

/* A zeroed struct is empty. */
struct findings {
    struct finding {
        uint64_t id;
        enum reason answer;
        bool is_of_one_event; /* and so says nothing of how many fit */
        bool is_in_doubt;
    } * items; /* by id */
    size_t n, capacity;
};

void findings_release(struct findings *findings);
/* REASON_STARTING if that has not been tried. */
enum reason findings_get(const struct findings *findings, uint64_t id);
/* Returns 0 or -ENOMEM; or 1 if it overturns a refusal. All refusals are then forgotten, since those of
 * larger groups may have had the same cause. */
int findings_add(struct findings *findings, struct finding finding);
/* For a reload: forgets what a sysctl may have changed, and everything if many configs have piled up.
 * The refusals of single events are to be tried again. */
void findings_expire(struct findings *findings);
