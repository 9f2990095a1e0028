#include "likwid_group.h"

#include <ctype.h>
#include <string.h>

#include "pmustatd/event/likwid_words.h"

#define BLANKS " \t"

enum { MAX_COUNTER_BYTES = 200 };

enum section { SECTION_HEAD, SECTION_EVENTS, SECTION_METRICS };

static bool is_word(const char *word, const char *punctuation)
{
    while (isalnum((unsigned char)*word) || (*word && strchr(punctuation, *word)))
        word++;
    return !*word;
}

static int read_counter(char *line, struct location where, struct arena *arena, struct likwid_group *group,
                        struct error *err)
{
    char *rest = NULL;

    line[strcspn(line, "#")] = '\0';
    for (char *c = line; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    const char *first = strtok_r(line, BLANKS, &rest), *event = strtok_r(NULL, BLANKS, &rest);
    if (!first)
        return 0;
    if (!event || strtok_r(NULL, BLANKS, &rest) || !is_word(first, ":=_") || !is_word(event, "_.") ||
        likwid_unit_length(first) == 0)
        return error_set(err, -EINVAL,
                         "a line of EVENTSET must be a counter and an event, such as `PMC0 L1D_REPLACEMENT`");
    if (strlen(first) + strlen(event) > MAX_COUNTER_BYTES)
        return error_set(err, -EINVAL, "the line is longer than the limit of %d bytes", MAX_COUNTER_BYTES);

    const size_t unit_length = likwid_unit_length(first), name_length = strcspn(first, ":");
    char *end = NULL;
    const long number = strtol(first + unit_length, &end, 10); /* M2MC0 is box 0, and not all boxes */
    const struct likwid_counter counter = {
        arena_strndup(arena, first, name_length),
        arena_strndup(arena, first, unit_length),
        isalpha((unsigned char)*end) && number < LIKWID_MAX_LINES ? (int)number : -1,
        first + name_length,
        event,
        where,
    };
    if (!counter.name || !counter.unit)
        return error_oom(err);
    FOREACH(other, group->counters, group->n_counters) {
        if (strcmp(other->name, counter.name) != 0)
            continue;
        if (strcmp(other->event, event) == 0 && strcmp(other->options, counter.options) == 0)
            return 0;
        return error_set(err, -EINVAL, "line %u gives %s another event", other->where.line, counter.name);
    }
    struct likwid_counter *added = ARENA_APPEND(arena, group->counters, group->n_counters);
    if (!added)
        return error_oom(err);
    *added = counter;
    return 0;
}

/* The formula is the last word. LIKWID would take the end of one with spaces for all of it. */
static int read_metric(char *line, struct location where, struct arena *arena, struct likwid_group *group,
                       struct error *err)
{
    char *formula = line + strlen(line);

    while (formula > line && !strchr(BLANKS, formula[-1]))
        formula--;
    if (formula == line)
        return error_set(err, -EINVAL,
                         "a line of METRICS must be a name and a formula, such as `CPI FIXC1/FIXC0`");
    formula[-1] = '\0';
    const char *title = trim(line);
    if (strchr("+-*/(", title[strlen(title) - 1]) || strchr("+*/)", *formula) ||
        (*formula == '-' && strchr("0123456789)", title[strlen(title) - 1])))
        return error_set(err, -EINVAL,
                         "only the last word, '%.100s', is the formula; write it without spaces", formula);

    struct likwid_metric *added = ARENA_APPEND(arena, group->metrics, group->n_metrics);
    if (!added)
        return error_oom(err);
    *added = (struct likwid_metric){ title, formula, where };
    return 0;
}

int likwid_group_read(struct table *table, struct arena *arena, struct likwid_group *ret, struct error *err)
{
    struct likwid_group group = { 0 };
    enum section section = SECTION_HEAD;

    for (char *line; (line = table_next_line(table)) && strcasecmp(line = trim(line), "LONG") != 0;) {
        int r = 0;

        if (!*line || *line == '#')
            continue;
        if (strcasecmp(line, "EVENTSET") == 0)
            section = SECTION_EVENTS;
        else if (strcasecmp(line, "METRICS") == 0)
            section = SECTION_METRICS;
        else if (strcasecmp(line, "REQUIRE_NOHT") == 0)
            group.needs_smt_off = true;
        else if (strcasecmp(line, "LUA") == 0)
            r = error_set(err, -EINVAL,
                          "a LUA section cannot be imported; write its functions out in the formulas");
        else if (group.n_counters == LIKWID_MAX_LINES || group.n_metrics == LIKWID_MAX_LINES)
            r = error_set(err, -EINVAL, "a section has reached the limit of %d lines", LIKWID_MAX_LINES);
        else if (section == SECTION_EVENTS)
            r = read_counter(line, table->where, arena, &group, err);
        else if (section == SECTION_METRICS)
            r = read_metric(line, table->where, arena, &group, err);
        if (r < 0)
            return error_at(err, r, table->where, "%s", err->message);
    }
    if (group.n_counters == 0)
        return error_set(err, -EINVAL, "%s: it has no events; they follow a line that reads EVENTSET",
                         table->where.file);
    *ret = group;
    return 0;
}
