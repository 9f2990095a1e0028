#include "event/catalog_file.h"
#include "event/resolver.h"
#include "fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(freep) char *text = input_text(data, size);
    CLEANUP(arena_release) struct arena arena = { 0 };
    const struct core *core = input_resolver(size)->cores;
    const struct catalog_target target = { core->identity, core->facts.section, core->pmu->name,
                                           .defers_doubt = size % 2 };
    struct error err = { "" };
    CLEANUP(catalog_reader_release)
    struct catalog_reader reader = { .target = &target, .arena = &arena, .err = &err };

    if (catalog_read_text(&reader, text, size, "/nonexistent/c") < 0)
        assert(strstr(err.message, "/nonexistent/c"));
    for (size_t i = 0; i < reader.n_events; i++)
        assert(*reader.events[i].name && !strpbrk(reader.events[i].name, "\t\n"));
    return 0;
}
