#include "fetched.h"

#include <string.h>

#include "pmustatd/count/samples.h"
#include "pmustatd/service/control_client.h"

/* Undoes the escapes in place, up to the closing quote. Returns what follows that. */
static char *take_value(char *text)
{
    char *out = text;

    for (; *text && *text != '"'; text++) {
        const bool is_escape = *text == '\\' && text[1];

        text += is_escape;
        *out++ = (char)(is_escape && *text == 'n' ? '\n' : *text);
    }
    text += *text == '"';
    *out = '\0';
    return text;
}

/* Ends the name in the line, and returns the value. */
static double parse_sample(char *line, struct labels *labels)
{
    char *rest = line + strcspn(line, "{ ");

    for (char *equals; (*rest == '{' || *rest == ',') && (equals = strstr(rest, "=\""));) {
        const char *name = rest + 1;

        *rest = *equals = '\0';
        rest = take_value(equals + 2);
        if (labels->n < LABELS_MAX)
            labels_add(labels, name, equals + 2);
    }
    const double value = strtod(rest + (*rest == '}'), NULL);
    *rest = '\0';
    return value;
}

int fetched_parse(struct fetched *fetched)
{
    struct arena *arena = &fetched->arena;
    struct sample_family *families = NULL;
    struct sample *samples = NULL;
    size_t n = 0;

    for (char *rest = fetched->text.data, *line; (line = strsep(&rest, "\n"));) {
        if (*line == '#' || !*line)
            continue;
        struct labels *labels = ARENA_NEW(arena, struct labels, 1);
        if (!labels)
            return -ENOMEM;
        const double value = parse_sample(line, labels);
        if (n == 0 || strcmp(families[n - 1].family->name, line) != 0) {
            struct metric_family *family = ARENA_NEW(arena, struct metric_family, 1);

            if (!family || !ARENA_APPEND(arena, families, n))
                return -ENOMEM;
            family->name = line;
            families[n - 1].family = family;
            samples = NULL;
        }
        struct sample *sample = ARENA_APPEND(arena, samples, families[n - 1].n_samples);
        if (!sample)
            return -ENOMEM;
        *sample = (struct sample){ &no_labels, labels, value };
        families[n - 1].samples = samples;
    }
    fetched->snapshot = (struct snapshot){ .families = families, .n_families = n };
    return 0;
}

int fetched_read(struct fetched *fetched, const char *socket, struct error *err)
{
    const int r = control_fetch_metrics(socket ? socket : CONTROL_DEFAULT_PATH, &fetched->text,
                                        &fetched->is_fresh, err);

    if (r < 0)
        return r;
    return fetched_parse(fetched) < 0 ? error_oom(err) : 0;
}

void fetched_release(struct fetched *fetched)
{
    arena_release(&fetched->arena);
    buffer_release(&fetched->text);
    *fetched = (struct fetched){ 0 };
}
