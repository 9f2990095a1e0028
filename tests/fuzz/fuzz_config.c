#include "fuzz/input.h"
#include "pmustatd/plan/binding.h"
#include "pmustatd/plan/plan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(freep) char *text = input_text(data, size);
    CLEANUP(config_freep) struct config *config = NULL;
    CLEANUP(binding_freep) struct binding *binding = NULL;
    CLEANUP(freep) struct plan *plan = NULL;
    struct error err = { "" };

    if (config_parse(text, size, "c.yaml", &config, &err) < 0 ||
        binding_new(config, input_resolver(size), &binding, &err) < 0) {
        assert(strncmp(err.message, "c.yaml", strlen("c.yaml")) == 0);
        return 0;
    }
    if (plan_make_by_table(binding->resolver, binding->scopes, &plan) < 0)
        abort();
    return 0;
}
