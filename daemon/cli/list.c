/* list.c: `pmustatd list`. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "options.h"
#include "pmustatd/base/log.h"
#include "pmustatd/base/terminal.h"
#include "pmustatd/event/cpus.h"
#include "pmustatd/event/vendor_metric.h"
#include "target.h"

struct listing {
    struct arena arena;
    const char *pattern;
    struct line {
        const char *name, *description;
    } * lines;
    size_t n_lines;
    bool failed;
};

static void listing_release(struct listing *listing)
{
    arena_release(&listing->arena);
}

static bool matches(const char *pattern, const char *text)
{
    return text && (strpbrk(pattern, "*?[") ? fnmatch(pattern, text, FNM_CASEFOLD) == 0
                                            : strcasestr(text, pattern) != NULL);
}

static void offer(const char *name, const char *description, void *context)
{
    struct listing *listing = context;

    if (!matches(listing->pattern, name) && !matches(listing->pattern, description))
        return;
    struct line *line = ARENA_APPEND(&listing->arena, listing->lines, listing->n_lines);
    if (line)
        *line = (struct line){ arena_strdup(&listing->arena, name), description };
    listing->failed |= !line || !line->name;
}

static void offer_metrics(struct listing *listing, const struct resolver *resolver,
                          const struct core_type *type)
{
    size_t n = 0;
    const struct vendor_metric *metrics = resolver_metrics(resolver, type, &n);

    FOREACH(metric, metrics, n) {
        if (!vendor_metric_matches(metric, listing->pattern) && !matches(listing->pattern, metric->name) &&
            !matches(listing->pattern, metric->description))
            continue;
        struct line *line = ARENA_APPEND(&listing->arena, listing->lines, listing->n_lines);
        if (line)
            *line = (struct line){ metric->name, arena_printf(&listing->arena, "%s\t%s\t%s", metric->unit,
                                                              metric->groups, metric->description) };
        listing->failed |= !line || !line->description;
    }
}

/* Of equal names, one with a description comes first. */
static int compare_lines(const void *a, const void *b)
{
    const struct line *first = a, *second = b;
    const int order = strcasecmp(first->name, second->name);

    return order != 0 ? order : !first->description - !second->description;
}

static int print_listing(struct listing *listing)
{
    if (listing->failed || listing->n_lines == 0) {
        log_error(listing->failed ? "out of memory listing '%s'" : "nothing matches '%s'", listing->pattern);
        return EXIT_FAILURE;
    }
    qsort(listing->lines, listing->n_lines, sizeof(*listing->lines), compare_lines);
    FOREACH(line, listing->lines, listing->n_lines) {
        if (line > listing->lines && strcasecmp(line[-1].name, line->name) == 0)
            continue;
        terminal_print(line->name);
        if (line->description) {
            (void)putchar('\t');
            terminal_print(line->description);
        }
        (void)putchar('\n');
    }
    return EXIT_SUCCESS;
}

int command_list(int argc, char **argv)
{
    struct option_values cpu = { 0 }, catalogs = { 0 }, cpus = { 0 }, metrics = { 0 };
    const struct option_spec specs[] = {
        { "cpu", "NAME", TARGET_CPU_HELP, &cpu },
        { "catalog", "PATH", TARGET_CATALOG_HELP, &catalogs },
        { "cpus", NULL, "list the names of CPUs instead", &cpus },
        { "metrics", NULL, "list the catalogs' metrics instead, with their units and groups", &metrics },
    };
    const struct command_spec command = {
        .usage = "list [OPTION]... [PATTERN]",
        .about = "Lists event names, each with a catalog's description if there is one.\n"
                 "PATTERN is a part of either, in any letter case, or a pattern with * and ?.",
        .options = specs,
        .n_options = ARRAY_LEN(specs),
        .max_operands = 1,
    };
    struct error err;
    int status = 0;

    const int first = options_parse(&command, argc, argv, &status);
    if (first < 0)
        return status;
    CLEANUP(listing_release) struct listing listing = { .pattern = first < argc ? argv[first] : "" };
    CLEANUP(target_release) struct target target = { .cpu = cpu.last };
    if (cpus.last) {
        for (const char *name = cpu_name_after(NULL); name; name = cpu_name_after(name))
            offer(name, NULL, &listing);
        return print_listing(&listing);
    }
    if (metrics.last && catalogs.n == 0) {
        log_error(
            "vendors' metrics are not built in; name a catalog, as in --catalog /usr/local/share/pmu-events");
        return EXIT_FAILURE;
    }
    if (target_open(&target, (struct catalog_list){ catalogs.all, catalogs.n, true }, &err) < 0) {
        log_error("%s", err.message);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < resolver_n_core_types(target.resolver); i++) {
        const struct core_type *type = resolver_core_type(target.resolver, i);

        if (target_includes(&target, type) && metrics.last)
            offer_metrics(&listing, target.resolver, type);
        else if (target_includes(&target, type))
            resolver_visit_names(target.resolver, type, offer, &listing);
    }
    return print_listing(&listing);
}
