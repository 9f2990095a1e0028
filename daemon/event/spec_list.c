#include "pmustatd/event/spec_list.h"

#include <string.h>

#include "pmustatd/event/spec.h"
#include "pmustatd/host/tracepoints.h"

/* Each takes an fd on every CPU, and the kernel needs tens of milliseconds to close one. */
enum { MAX_MATCHES = 256 };

struct splitter {
    struct arena *arena;
    struct spec_list list;
    struct error *err;
};

/* The next comma or brace that is not in quotes or between a PMU's slashes, or the end. */
static const char *end_of_piece(const char *text)
{
    bool in_terms = false;

    for (char quote = '\0'; *text; text++) {
        if (quote)
            quote = (char)(*text == quote ? '\0' : quote);
        else if (*text == '\'' || *text == '"')
            quote = *text;
        else if (*text == '/')
            in_terms = !in_terms;
        else if (!in_terms && strchr(",{}", *text))
            break;
    }
    return text;
}

static char *copy_trimmed(struct splitter *splitter, const char *start, const char *end)
{
    char *copy = arena_strndup(splitter->arena, start, (size_t)(end - start));

    return copy ? trim(copy) : NULL;
}

/* Takes one event, with the qualifiers that follow it after commas. */
static int take_event(struct splitter *splitter, const char **text)
{
    const char *end = end_of_piece(*text);

    while (*end == ',') {
        const char *next_end = end_of_piece(end + 1), *next = copy_trimmed(splitter, end + 1, next_end);

        if (!next)
            return error_oom(splitter->err);
        if (!spec_is_qualifier(next))
            break;
        end = next_end;
    }
    const char **spec = ARENA_APPEND(splitter->arena, splitter->list.specs, splitter->list.n);
    if (!spec || !(*spec = copy_trimmed(splitter, *text, end)))
        return error_oom(splitter->err);
    *text = end;
    return **spec ? 0 : error_set(splitter->err, -EINVAL, "an event is missing; remove the extra comma");
}

/* Only the letters that change a count go to the members, since a lone e would be an edge there. */
static int take_modifiers(struct splitter *splitter, const char **text, size_t first)
{
    const char *start = *text + (**text == ':'), *end = start + strspn(start, "ukhGHDpPSWbeI");
    char letters[8] = "";

    *text = end + strspn(end, " \t\r\n");
    for (const char *letter = "ukhGHD"; *letter; letter++) {
        if (memchr(start, *letter, (size_t)(end - start)))
            letters[strlen(letters)] = *letter;
    }
    for (size_t i = first; *letters && i < splitter->list.n; i++) {
        const char **spec = &splitter->list.specs[i];

        *spec = arena_printf(splitter->arena, "%s%s%s", *spec, strchr(*spec, '/') ? "" : ":", letters);
        if (!*spec)
            return error_oom(splitter->err);
    }
    return 0;
}

static int take_group(struct splitter *splitter, const char **text)
{
    const size_t first = splitter->list.n;

    do {
        ++*text;
        int r = take_event(splitter, text);
        if (r < 0)
            return r;
    } while (**text == ',');
    if (**text != '}')
        return error_set(splitter->err, -EINVAL, "a group's closing } is missing");
    ++*text;
    return take_modifiers(splitter, text, first);
}

int spec_list_split(const char *text, struct arena *arena, struct spec_list *ret, struct error *err)
{
    struct splitter splitter = { .arena = arena, .err = err };
    const char *rest = text;
    int r = 0;

    do {
        const char *brace = end_of_piece(rest);

        /* What stands before a brace is perf's name for the group. */
        if (*brace == '{' && rest + strcspn(rest, " :/") >= brace)
            rest = brace;
        rest += strspn(rest, " \t\r\n");
        r = *rest == '{' ? take_group(&splitter, &rest) : take_event(&splitter, &rest);
        if (r == 0 && *rest && *rest != ',')
            r = error_set(err, -EINVAL, "a comma must come before '%.40s'", rest);
    } while (r == 0 && *rest++);
    if (r < 0)
        return r == -ENOMEM ? r : error_set(err, r, "'%.200s': %s", text, err->message);
    *ret = splitter.list;
    return 0;
}

struct expansion {
    struct splitter found;
    const char *modifiers;
};

static int add_match(const char *subsystem, const char *name, void *context)
{
    struct expansion *expansion = context;
    struct splitter *found = &expansion->found;

    if (found->list.n == MAX_MATCHES)
        return -E2BIG;
    const char **spec = ARENA_APPEND(found->arena, found->list.specs, found->list.n);
    if (spec)
        *spec = arena_printf(found->arena, "%s:%s%s", subsystem, name, expansion->modifiers);
    return spec && *spec ? 0 : -ENOMEM;
}

int spec_list_expand(const char *spec, struct arena *arena, struct spec_list *ret, struct error *err)
{
    struct expansion expansion = { .found.arena = arena };
    struct spec_list *list = &expansion.found.list;
    struct spec parsed;
    int r = 0;

    if (spec_is_pattern(spec) && spec_parse(spec, NULL, &parsed, err) == 0 && parsed.tail && !parsed.prefix) {
        expansion.modifiers = strchrnul(strchr(spec, ':') + 1, ':');
        r = tracepoints_visit(parsed.head, parsed.tail, add_match, &expansion);
    }
    if (r == -E2BIG)
        return error_set(err, r, "'%.200s' matches more than the limit of %d tracepoints", spec, MAX_MATCHES);
    if (r < 0 || (list->n == 0 && !ARENA_APPEND(arena, list->specs, list->n)))
        return error_oom(err);
    if (!list->specs[0])
        list->specs[0] = spec;
    *ret = *list;
    return 0;
}
