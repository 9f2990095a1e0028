#include "fuzz/input.h"
#include "pmustatd/config/likwid_file.h"
#include "pmustatd/event/cpus.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct machine *machine;
    static struct resolver *resolver;
    CLEANUP(freep) char *text = input_text(data, size);
    CLEANUP(buffer_release) struct buffer config = { 0 };
    struct error err = { "" };

    if (!resolver && (cpu_describe("sapphirerapids", &machine, &err) < 0 ||
                      resolver_new(machine, (struct catalog_list){ 0 }, &resolver, &err) < 0))
        abort();
    const struct likwid_import import = { .path = "group", resolver, resolver_core_type(resolver, 0) };
    if (likwid_file_convert(text, size, &import, &config, &err) < 0)
        assert(strncmp(err.message, "group:", strlen("group:")) == 0);
    else
        assert(strstr(config.data, "event: "));
    return 0;
}
