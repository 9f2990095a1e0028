#include "fuzz/input.h"
#include "pmustatd/plan/layout.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(freep) char *text = input_text(data, size);
    CLEANUP(config_freep) struct config *config = NULL;
    CLEANUP(binding_freep) struct binding *binding = NULL;
    CLEANUP(arena_release) struct arena arena = { 0 };
    struct error err = { "" };
    struct layout layout;

    if (config_parse(text, size, "c.yaml", &config, &err) < 0 ||
        binding_new(config, input_resolver(size), &binding, &err) < 0) {
        assert(strncmp(err.message, "c.yaml", strlen("c.yaml")) == 0);
        return 0;
    }
    if (layout_init(&layout, binding->domains, &arena) < 0 ||
        layout_plan(&layout, binding->resolver, binding->domains, TRIAL_BY_TABLE) < 0)
        abort();
    return 0;
}
