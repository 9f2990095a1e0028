/* publisher.h: the pages that clients get. A fresh page reads the counters when it is asked for. The public
 * ones are renewed by our own clock alone, so that those who get them can neither cause a read nor time one.
 */
#pragma once
#include "pmustatd/base/units.h"
#include "pmustatd/serve/pages.h"
#include "shared_text.h"

#define PUBLIC_INTERVAL_NS (10 * NS_PER_SEC)

struct publisher_source {
    void *context;
    /* NULL if memory runs out. A new snapshot stands for *ret_lifetime_ns. */
    const struct snapshot *(*snapshot)(void *context, uint64_t *ret_lifetime_ns);
    struct daemon_facts (*facts)(void *context);
};

/* Set `source`, and zero the rest. */
struct publisher {
    struct publisher_source source;
    /* Of the latest snapshot. */
    uint64_t generation, timestamp_ms, expires_ns;
    size_t last_length[N_PAGES];
    struct shared_text *public_pages[N_PAGES];
    uint64_t renewal_due_ns;
};

void publisher_release(struct publisher *publisher);

/* Every snapshot must be taken through the publisher, which dates it. */
const struct snapshot *publisher_snapshot(struct publisher *publisher);
/* Call it at `renewal_due_ns`. */
void publisher_renew(struct publisher *publisher);
/* Gives the caller a reference, or NULL if memory runs out. */
struct shared_text *publisher_page(struct publisher *publisher, enum page page, bool fresh,
                                   uint64_t *ret_expires_ns);
