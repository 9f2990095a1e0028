#include "publisher.h"

#include <time.h>

#include "pmustatd/host/kernel.h"

void publisher_release(struct publisher *publisher)
{
    FOREACH(page, publisher->public_pages, N_PAGES)
        *page = shared_text_unref(*page);
}

static uint64_t wall_clock_ms(void)
{
    struct timespec now = { 0 };

    (void)clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / NS_PER_MSEC;
}

const struct snapshot *publisher_snapshot(struct publisher *publisher)
{
    const uint64_t now_ns = kernel_now_ns(), now_ms = wall_clock_ms();
    uint64_t lifetime_ns = 0;
    const struct snapshot *snapshot = publisher->source.snapshot(publisher->source.context, &lifetime_ns);

    if (snapshot && (snapshot->generation != publisher->generation || publisher->timestamp_ms == 0)) {
        publisher->generation = snapshot->generation;
        publisher->timestamp_ms = now_ms;
        publisher->expires_ns = now_ns + lifetime_ns;
    }
    return snapshot;
}

static struct shared_text *render(struct publisher *publisher, enum page page,
                                  const struct snapshot *snapshot, const struct daemon_facts *facts)
{
    struct shared_text *text = snapshot ? shared_text_new() : NULL;

    if (!text)
        return NULL;
    (void)buffer_reserve(&text->buffer, publisher->last_length[page] + publisher->last_length[page] / 16);
    page_render(page, snapshot, facts, &text->buffer);
    publisher->last_length[page] = text->buffer.length;
    return text->buffer.failed ? shared_text_unref(text) : text;
}

/* A snapshot is gone by the next tick, so every form is made now. */
void publisher_renew(struct publisher *publisher)
{
    publisher->renewal_due_ns = kernel_now_ns() + PUBLIC_INTERVAL_NS;
    publisher_release(publisher);

    const struct snapshot *snapshot = publisher_snapshot(publisher);
    struct daemon_facts facts = publisher->source.facts(publisher->source.context);
    facts.timestamp_ms = publisher->timestamp_ms;
    for (enum page page = 0; page < N_PAGES; page++)
        publisher->public_pages[page] = render(publisher, page, snapshot, &facts);
}

struct shared_text *publisher_page(struct publisher *publisher, enum page page, bool fresh,
                                   uint64_t *ret_expires_ns)
{
    if (!fresh) {
        *ret_expires_ns = publisher->renewal_due_ns;
        return shared_text_ref(publisher->public_pages[page]);
    }
    const struct snapshot *snapshot = publisher_snapshot(publisher);
    const struct daemon_facts facts = publisher->source.facts(publisher->source.context);
    *ret_expires_ns = publisher->expires_ns;
    return render(publisher, page, snapshot, &facts);
}
