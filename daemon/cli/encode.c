/* encode.c: `pmustatd encode`. */
#include <inttypes.h>
#include <stdio.h>

#include "commands.h"
#include "options.h"
#include "pmustatd/base/log.h"
#include "pmustatd/base/terminal.h"
#include "pmustatd/event/spec_list.h"
#include "target.h"

/* For the first core type that has the event. */
static bool print_encoding(const struct target *target, const char *spec)
{
    struct error first_error = { "" }, err;
    struct event event;

    for (size_t i = 0; i < resolver_n_core_types(target->resolver); i++) {
        const struct core_type *type = resolver_core_type(target->resolver, i);

        if (!target_includes(target, type))
            continue;
        if (event_encode(target->resolver, type, spec, &event, *first_error.message ? &err : &first_error) ==
            0) {
            terminal_print(spec);
            (void)printf("\t0x%" PRIx64 "\t0x%" PRIx64 "\n", event.attr.config[0], event.attr.config[1]);
            return true;
        }
    }
    (void)fflush(stdout);
    log_error("%s", first_error.message);
    return false;
}

static bool print_list(const struct target *target, const char *text)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    struct spec_list list;
    struct error err;
    bool ok = true;

    if (spec_list_split(text, &arena, &list, &err) < 0) {
        (void)fflush(stdout);
        log_error("%s", err.message);
        return false;
    }
    for (size_t i = 0; i < list.n; i++) {
        struct spec_list matches;

        if (spec_list_expand(list.specs[i], &arena, &matches, &err) < 0) {
            log_error("%s", err.message);
            return false;
        }
        for (size_t j = 0; j < matches.n; j++)
            ok &= print_encoding(target, matches.specs[j]);
    }
    return ok;
}

int command_encode(int argc, char **argv)
{
    struct option_values cpu = { 0 }, catalogs = { 0 };
    const struct option_spec specs[] = {
        { "cpu", "NAME", TARGET_CPU_HELP, &cpu },
        { "catalog", "PATH", TARGET_CATALOG_HELP, &catalogs },
    };
    const struct command_spec command = {
        .usage = "encode [OPTION]... SPEC...",
        .about = "Prints each event's spelling, config and config1, parted by tabs. Goes on after a bad one.",
        .options = specs,
        .n_options = ARRAY_LEN(specs),
        .min_operands = 1,
        .max_operands = -1,
    };
    struct error err;
    int status = 0;

    const int first = options_parse(&command, argc, argv, &status);
    if (first < 0)
        return status;
    CLEANUP(target_release) struct target target = { .cpu = cpu.last };
    if (target_open(&target, (struct catalog_list){ catalogs.all, catalogs.n, true }, &err) < 0) {
        log_error("%s", err.message);
        return EXIT_FAILURE;
    }
    status = EXIT_SUCCESS;
    for (int i = first; i < argc; i++) {
        if (!print_list(&target, argv[i]))
            status = EXIT_FAILURE;
    }
    return status;
}
