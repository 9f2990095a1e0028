#include "fuzz/input.h"
#include "pmustatd/event/spec_list.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(freep) char *text = input_text(data, size);
    const struct resolver *resolver = input_resolver(size);
    struct error err = { "" };
    CLEANUP(arena_release) struct arena arena = { 0 };
    struct spec_list list;
    struct event event;

    if (event_resolve(resolver, resolver_core_type(resolver, 0), text, &event, &err) < 0)
        assert(*err.message);
    else
        assert(event.pmu && event.scale > 0);
    if (spec_list_split(text, &arena, &list, &err) == 0)
        assert(list.n > 0 && *list.specs[list.n - 1]);
    (void)spec_list_expand(text, &arena, &list, &err);
    return 0;
}
