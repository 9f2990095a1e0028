#include "likwid_event.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "pmustatd/base/buffer.h"
#include "pmustatd/event/spec.h"

enum { RESPONSE_SHIFT = 16 };

struct search {
    const char *wanted;
    char found[EVENT_NAME_MAX];
};

/* LIKWID writes _ for each of the vendor's dots. */
static void compare_name(const char *name, const char *description, void *context)
{
    struct search *search = context;
    const char *own = name, *wanted = search->wanted;

    (void)description;
    while (*own && (toupper((unsigned char)*own) == *wanted || (*own == '.' && *wanted == '_'))) {
        own++;
        wanted++;
    }
    if (!*own && !*wanted && (!*search->found || strcasecmp(name, search->wanted) == 0))
        (void)snprintf(search->found, sizeof(search->found), "%s", name);
}

static bool is_one_of(const char *unit, const char *a, const char *b)
{
    return strcmp(unit, a) == 0 || strcmp(unit, b) == 0;
}

/* A name or terms, or a whole spelling. LIKWID's event file comes first, if it is among the catalogs. */
static const char *find_event(const struct likwid_target *target, const struct likwid_counter *counter,
                              const struct likwid_unit *unit, struct search *search)
{
    char own_name[EVENT_NAME_MAX], vendors_name[EVENT_NAME_MAX];

    (void)snprintf(own_name, sizeof(own_name), "%s%s%s", unit ? counter->unit : "", unit ? "." : "",
                   counter->event);
    (void)snprintf(vendors_name, sizeof(vendors_name), "%s%s", unit ? unit->prefix : "", counter->event);
    const char *listed = likwid_words_event(&target->words, own_name);
    if (listed && !unit && strcmp(counter->unit, "PMC") != 0)
        return listed;

    search->wanted = own_name;
    resolver_visit_names(target->resolver, target->type, compare_name, search);
    if (strcasecmp(search->found, own_name) == 0)
        return search->found;
    if (!listed && unit) {
        search->wanted = vendors_name;
        resolver_visit_names(target->resolver, target->type, compare_name, search);
    }
    return listed ? listed : *search->found ? search->found : NULL;
}

struct event_options {
    struct buffer terms;
    uint64_t response;
    bool kernel;
};

static void event_options_release(struct event_options *options)
{
    buffer_release(&options->terms);
}

static int read_option(const char *key, const char *text, bool is_uncore, struct event_options *options,
                       struct error *err)
{
    static const struct {
        const char *key, *core_term, *uncore_term;
    } plain[] = {
        { "EDGEDETECT", "edge", "edge" },    { "INVERT", "inv", "inv" },
        { "THRESHOLD", "cmask", "thresh" },  { "ANYTHREAD", "any", NULL },
        { "STATE", NULL, "filter_state" },   { "NID", NULL, "filter_nid" },
        { "IN_TRANSACTION", "in_tx", NULL },
    };
    uint64_t value = 1;

    if (text && parse_number(text, &value) < 0)
        return error_set(err, -EINVAL, "%s is '%s', which is not a number", key, text);
    FOREACH(option, plain, ARRAY_LEN(plain)) {
        const char *term = is_uncore ? option->uncore_term : option->core_term;

        if (term && strcmp(key, option->key) == 0) {
            buffer_printf(&options->terms, ",%s=%#" PRIx64, term, value);
            return 0;
        }
    }
    if (!is_uncore && strcmp(key, "KERNEL") == 0)
        options->kernel = value != 0;
    else if (!is_uncore && is_one_of(key, "MATCH0", "MATCH1"))
        options->response |= value << (strcmp(key, "MATCH1") == 0 ? RESPONSE_SHIFT : 0);
    else
        return error_set(err, -EINVAL, "the option %s is not known for this counter", key);
    return 0;
}

static int read_options(const char *text, bool is_uncore, struct event_options *options, struct error *err)
{
    CLEANUP(freep) char *copy = strdup(text);
    int r = copy ? 0 : error_oom(err);

    for (char *rest = copy, *option; r == 0 && (option = strsep(&rest, ":"));) {
        const char *key = strsep(&option, "=");

        if (*key)
            r = read_option(key, option, is_uncore, options, err);
    }
    if (options->response)
        buffer_printf(&options->terms, ",offcore_rsp=%#" PRIx64, options->response);
    return r == 0 && options->terms.failed ? error_oom(err) : r;
}

int likwid_event_spell(const struct likwid_target *target, const struct likwid_counter *counter, int box,
                       struct arena *arena, const char **ret, struct error *err)
{
    CLEANUP(event_options_release) struct event_options options = { 0 };
    struct search search = { 0 };
    struct likwid_unit unit;
    struct event resolved;

    const bool is_uncore =
        !is_one_of(counter->unit, "PMC", "FIXC") && !is_one_of(counter->unit, "TMA", "PWR");
    if (is_one_of(counter->unit, "TMP", "VTG"))
        return error_set(err, -ENOTSUP, "%s is a sensor, and not a count", counter->name);
    if (is_uncore &&
        (!likwid_words_unit(&target->words, counter->unit, &unit) || strstr(counter->name, "FIX")))
        return error_set(err, -ENOTSUP, "no PMU is known for %s on %s", counter->name, target->words.cpu);

    const char *event = find_event(target, counter, is_uncore ? &unit : NULL, &search);
    if (!event)
        return error_set(err, -EINVAL,
                         "%s has no event %s; name the group's CPU with --cpu, or give LIKWID's "
                         "perfmon_*_events.txt for it with --catalog",
                         target->words.cpu, counter->event);
    int r = read_options(counter->options, is_uncore, &options, err);
    if (r < 0)
        return r;

    const char *terms = buffer_text(&options.terms), *spec = NULL;
    if (strchr(event, '/') && *terms)
        return error_set(err, -EINVAL, "%s takes no options", counter->event);
    if (strchr(event, '/'))
        spec = event;
    else if (is_uncore && box >= 0)
        spec = arena_printf(arena, "%s_%d/%s%s/", unit.pmu, box, event, terms);
    else if (is_uncore)
        spec = arena_printf(arena, "%s/%s%s/", unit.pmu, event, terms);
    else if (*terms || strpbrk(event, ",="))
        spec = arena_printf(arena, "cpu/%s%s/%s", event, terms, options.kernel ? "" : "u");
    else
        spec = arena_printf(arena, "%s%s", event, options.kernel ? "" : ":u");
    if (!spec)
        return error_oom(err);

    /* The CPU as we describe it may lack a PMU or a box that the real one has. */
    r = event_resolve(target->resolver, target->type, spec, &resolved, err);
    if (r == -EINVAL || r == -ENOMEM || (r < 0 && !is_uncore && !strchr(event, '/')))
        return r == -ENOMEM ? r : -EINVAL;
    *ret = spec;
    return 0;
}
