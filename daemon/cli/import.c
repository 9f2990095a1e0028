/* import.c: `pmustatd import`. */
#include <libgen.h>
#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "options.h"
#include "pmustatd/base/file.h"
#include "pmustatd/base/log.h"
#include "pmustatd/config/likwid_file.h"
#include "pmustatd/config/plan_file.h"
#include "pmustatd/event/cpus.h"
#include "pmustatd/event/likwid_words.h"
#include "target.h"

/* Of a hybrid, the type that --cpu names, or else the big cores. */
static const struct core_type *chosen_core_type(const struct target *target)
{
    const struct core_type *chosen = NULL;

    for (size_t i = 0; i < resolver_n_core_types(target->resolver); i++) {
        const struct core_type *type = resolver_core_type(target->resolver, i);

        if (target_includes(target, type) &&
            (!chosen || (type->label && strcmp(type->label, "cpu_core") == 0)))
            chosen = type;
    }
    return chosen ? chosen : resolver_core_type(target->resolver, 0);
}

/* LIKWID keeps each CPU's groups in a directory of their own. Any other group is taken to be for this host's
 * CPU, but not for its PMUs: a login node may show none. */
static int find_cpu(const char *path, struct arena *arena, const char **ret, struct error *err)
{
    CLEANUP(freep) char *whole_path = realpath(path, NULL);
    CLEANUP(target_release) struct target host = { 0 };
    struct likwid_words words;

    int r = likwid_words_load(arena, "", &words, err);
    if (r < 0 || (whole_path && (*ret = likwid_words_cpu_of(&words, basename(dirname(whole_path))))) ||
        (r = target_open(&host, (struct catalog_list){ 0 }, err)) < 0)
        return r;
    if (!(*ret = arena_strdup(arena, chosen_core_type(&host)->cpu_name)))
        return error_oom(err);
    if (cpu_pattern_check(*ret, err) < 0)
        return error_set(err, -EINVAL, "%s: name the group's CPU with --cpu, since this host's is not known",
                         path);
    return 0;
}

static int import_likwid(struct buffer *text, const char *path, struct target *target,
                         struct catalog_list catalogs, struct buffer *config, struct error *err)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    const char *whole_paths[OPTION_MAX_VALUES];

    int r = target->cpu ? 0 : find_cpu(path, &arena, &target->cpu, err);
    if (r < 0 || (r = target_open(target, catalogs, err)) < 0)
        return r;
    /* In a config, a relative path would start at the config's directory. */
    for (size_t i = 0; i < catalogs.n; i++) {
        CLEANUP(freep) char *whole_path = realpath(catalogs.paths[i], NULL);

        if (!(whole_paths[i] = arena_strdup(&arena, whole_path ? whole_path : catalogs.paths[i])))
            return error_oom(err);
    }
    const struct likwid_import import = {
        path, target->resolver, chosen_core_type(target), { .paths = whole_paths, .n = catalogs.n }
    };
    return likwid_file_convert(text->data, text->length, &import, config, err);
}

int command_import(int argc, char **argv)
{
    struct option_values cpu = { 0 }, catalogs = { 0 };
    const struct option_spec specs[] = {
        { "cpu", "NAME", TARGET_CPU_HELP, &cpu },
        { "catalog", "PATH", TARGET_CATALOG_HELP, &catalogs },
    };
    const struct command_spec command = {
        .usage = "import [OPTION]... FILE",
        .about = "Prints the config for a LIKWID group file, or for a plan of index;event;name;groups lines.",
        .options = specs,
        .n_options = ARRAY_LEN(specs),
        .min_operands = 1,
        .max_operands = 1,
    };
    CLEANUP(buffer_release) struct buffer text = { 0 };
    CLEANUP(buffer_release) struct buffer config = { 0 };
    struct error err;
    int status = 0;

    const int first = options_parse(&command, argc, argv, &status);
    if (first < 0)
        return status;
    CLEANUP(target_release) struct target target = { .cpu = cpu.last };
    const struct catalog_list list = { .paths = catalogs.all, .n = catalogs.n };
    const char *path = argv[first];

    int r = file_read(path, PLAN_FILE_MAX_BYTES, &text, &err);
    if (r == 0 && likwid_file_recognise(buffer_text(&text)))
        r = import_likwid(&text, path, &target, list, &config, &err);
    else if (r == 0 && (r = target_open(&target, list, &err)) == 0)
        r = plan_file_convert(text.data, text.length, path, target.resolver, &config, &err);
    if (r < 0) {
        log_error("%s", err.message);
        return EXIT_FAILURE;
    }
    (void)fputs(config.data, stdout);
    return EXIT_SUCCESS;
}
