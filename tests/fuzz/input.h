/* input.h: what the fuzzers share. */
#pragma once
#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "pmustatd/base/log.h"
#include "pmustatd/event/cpus.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A copy with a NUL after it, which the caller owns. */
static inline char *input_text(const uint8_t *data, size_t size)
{
    char *text = calloc(1, size + 1);

    assert(text);
    log_setup(LOG_LEVEL_NONE);
    return memcpy(text, data, size);
}

/* One of a few kinds of CPU, which last for the whole run. */
static inline const struct resolver *input_resolver(size_t choice)
{
    static const char *const names[] = { "sapphirerapids", "haswell",     "alderlake",
                                         "amdzen4",        "neoverse-v2", "power10" };
    static struct resolver *resolvers[ARRAY_LEN(names)];
    struct machine *machine = NULL;
    struct error err;

    choice %= ARRAY_LEN(names);
    if (!resolvers[choice] &&
        (cpu_describe(names[choice], &machine, &err) < 0 ||
         resolver_new(machine, (struct catalog_list){ 0 }, &resolvers[choice], &err) < 0))
        abort();
    return resolvers[choice];
}
