#include "fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(freep) char *text = input_text(data, size);
    const struct resolver *resolver = input_resolver(size);
    struct error err = { "" };
    struct event event;

    if (event_resolve(resolver, resolver_core_type(resolver, 0), text, &event, &err) < 0)
        assert(*err.message);
    else
        assert(event.pmu && event.scale > 0);
    return 0;
}
