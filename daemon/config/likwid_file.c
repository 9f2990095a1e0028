#include "pmustatd/config/likwid_file.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>

#include "likwid_event.h"
#include "likwid_formula.h"
#include "pmustatd/base/log.h"
#include "pmustatd/config/config.h"

enum { MAX_NAME_PART_BYTES = 100 };

/* What becomes of a counter of the group. */
struct counter_use {
    const char *problem;   /* why it cannot be counted, or NULL */
    size_t first;          /* of the counters that have this event on every box; itself if they do not */
    bool has_all_boxes;    /* there are such counters */
    const char *own_name;  /* in the config, once it has been written there */
    const char *sums_name; /* likewise for the sum of the boxes, at `first` */
};

struct conversion {
    struct arena arena;
    struct likwid_target target;
    struct likwid_group group;
    const char *name;
    struct counter_use *uses;
    json_t *names; /* of the events and metrics that have been written */
    struct buffer events, metrics, notes;
    bool uses_clock;
    struct error *err;
};

static void conversion_release(struct conversion *conversion)
{
    arena_release(&conversion->arena);
    json_decref(conversion->names);
    buffer_release(&conversion->events);
    buffer_release(&conversion->metrics);
    buffer_release(&conversion->notes);
}

bool likwid_file_recognise(const char *text)
{
    for (const char *line = text; *line; line += strcspn(line, "\r\n")) {
        line += strspn(line, " \t\r\n\xef\xbb\xbf");
        if (strncasecmp(line, "EVENTSET", strlen("EVENTSET")) == 0 ||
            strncmp(line, "SHORT ", strlen("SHORT ")) == 0)
            return true;
    }
    return false;
}

/* A JSON string is a YAML one. */
static int write_text(struct buffer *out, const char *text, struct error *err)
{
    json_auto_t *string = json_string(text);
    CLEANUP(freep) char *quoted = json_dumps(string, JSON_ENCODE_ANY);

    if (!quoted)
        return error_set(err, -EINVAL, "its text is not UTF-8; save the file as UTF-8");
    buffer_add(out, quoted);
    return 0;
}

/* "DP [MFLOP/s]" gives dp_mflop_per_s. */
static const char *identifier_of(struct arena *arena, const char *text, size_t length)
{
    CLEANUP(buffer_release) struct buffer name = { 0 };
    bool gap = false;

    for (const char *c = text; c < text + length && name.length < MAX_NAME_PART_BYTES; c++) {
        const char letter[] = { (char)tolower((unsigned char)*c), '\0' };
        const char *word = *c == '/' ? "per" : *c == '%' ? "percent" : NULL;

        if (word || isalnum((unsigned char)*c))
            buffer_printf(&name, "%s%s", (gap || word) && name.length > 0 ? "_" : "", word ? word : letter);
        gap = !isalnum((unsigned char)*c);
    }
    return name.failed ? NULL : arena_strdup(arena, name.length > 0 ? name.data : "unnamed");
}

/* Returns 1 if the name is new. */
static int take_name(struct conversion *conversion, const char *name)
{
    if (name && json_object_get(conversion->names, name))
        return 0;
    return name && json_object_set_new(conversion->names, name, json_true()) == 0
               ? 1
               : error_oom(conversion->err);
}

static void leave_out(struct conversion *conversion, struct location where, const char *what,
                      const char *reason)
{
    log_warn("%s:%u: %s is left out: %s", where.file, where.line, what, reason);
    buffer_printf(&conversion->notes, "# Line %u is left out: %s.\n", where.line, reason);
}

/* Puts the counter's event in the group, for its own box or for the sum of all. */
static int write_event(struct conversion *conversion, size_t index, bool all_boxes)
{
    const struct likwid_counter *counter = &conversion->group.counters[index];
    struct counter_use *use = &conversion->uses[index];
    const char **slot = all_boxes ? &use->sums_name : &use->own_name, *spec = NULL;
    const int box = all_boxes ? -1 : counter->box;
    struct likwid_unit unit;

    if (*slot)
        return 0;
    int r = likwid_event_spell(&conversion->target, counter, box, &conversion->arena, &spec, conversion->err);
    if (r < 0)
        return error_at(conversion->err, r, counter->where, "%s", conversion->err->message);

    /* Units share names, and a formula's names cannot start with a digit. */
    const bool has_unit = likwid_words_unit(&conversion->target.words, counter->unit, &unit) ||
                          isdigit((unsigned char)*counter->event);
    char *name = box >= 0 ? arena_printf(&conversion->arena, "%s%d_%s%s", counter->unit, box, counter->event,
                                         counter->options)
                          : arena_printf(&conversion->arena, "%s%s%s%s", has_unit ? counter->unit : "",
                                         has_unit ? "_" : "", counter->event, counter->options);
    for (char *c = name; c && *c; c++)
        *c = (char)(isalnum((unsigned char)*c) ? *c : '_');
    if ((r = take_name(conversion, name)) < 0)
        return r;
    if (r == 1)
        buffer_printf(&conversion->events, "      - name: \"%s\"\n        event: \"%s\"\n", name, spec);

    /* LIKWID reads a field of PERF_METRICS as a fraction, and Linux as slots. */
    *slot = strcmp(counter->unit, "TMA") != 0 ? name
                                              : arena_printf(&conversion->arena, "(%s / slots%s)", name,
                                                             strstr(counter->options, "KERNEL") ? "" : ":u");
    return *slot ? 0 : error_oom(conversion->err);
}

static bool are_alike(const struct likwid_counter *a, const struct likwid_counter *b)
{
    return a->box >= 0 && b->box >= 0 && strcmp(a->unit, b->unit) == 0 && strcmp(a->event, b->event) == 0 &&
           strcmp(a->options, b->options) == 0;
}

/* A group lists as many boxes as the largest model has, and LIKWID takes the missing ones for 0. */
static bool are_all_boxes(const struct conversion *conversion, size_t index, size_t n_boxes)
{
    struct likwid_unit unit;

    return likwid_words_unit(&conversion->target.words, conversion->group.counters[index].unit, &unit) &&
           unit.n_boxes > 0 && n_boxes >= unit.n_boxes;
}

static void find_boxes(struct conversion *conversion, size_t index)
{
    const struct likwid_counter *counters = conversion->group.counters;
    struct counter_use *use = &conversion->uses[index];
    bool seen[LIKWID_MAX_LINES] = { false };
    size_t first = index, n = 0;

    for (size_t i = 0; i < conversion->group.n_counters; i++) {
        if (!are_alike(&counters[index], &counters[i]))
            continue;
        if (seen[counters[i].box]) {
            n = 0; /* a box with the event twice would count twice in a sum */
            break;
        }
        seen[counters[i].box] = true;
        first = n++ == 0 ? i : first;
    }
    use->has_all_boxes = are_all_boxes(conversion, index, n);
    use->first = use->has_all_boxes ? first : index;
}

static int write_events(struct conversion *conversion)
{
    for (size_t i = 0; i < conversion->group.n_counters; i++) {
        const struct likwid_counter *counter = &conversion->group.counters[i];
        struct counter_use *use = &conversion->uses[i];
        const char *spec = NULL;

        find_boxes(conversion, i);
        if (strcmp(counter->event, "MERGE") == 0) {
            use->problem = "Linux takes the MERGE counter by itself";
            continue;
        }
        int r = use->first == i ? likwid_event_spell(&conversion->target, counter, -1, &conversion->arena,
                                                     &spec, conversion->err)
                                : 0;
        if (use->first < i) {
            use->problem = conversion->uses[use->first].problem;
        } else if (r == -ENOTSUP) {
            if (!(use->problem = arena_strdup(&conversion->arena, conversion->err->message)))
                return error_oom(conversion->err);
            leave_out(conversion, counter->where, counter->event, use->problem);
        } else if ((r = write_event(conversion, i, use->has_all_boxes)) < 0) {
            return r;
        }
    }
    return 0;
}

/* Returns 1 if the formula only adds up all the boxes that have the event of the counter `first`. */
static int sums_all_boxes(struct conversion *conversion, const struct likwid_formula *formula, size_t first)
{
    bool chosen[LIKWID_MAX_LINES];
    size_t n = 0;

    for (size_t i = 0; i < conversion->group.n_counters; i++) {
        chosen[i] = formula->uses[i] && conversion->uses[i].first == first;
        n += chosen[i];
    }
    return are_all_boxes(conversion, first, n) ? likwid_formula_sums(formula, chosen, conversion->err) : 0;
}

/* In such a formula, one box stands for their sum, and the rest for 0. */
static int name_counters(struct conversion *conversion, const struct likwid_formula *formula,
                         const char **names)
{
    bool summed[LIKWID_MAX_LINES] = { false };

    for (size_t i = 0; i < conversion->group.n_counters; i++) {
        const size_t first = conversion->uses[i].first;

        if (!formula->uses[i] || summed[first])
            continue;
        int r = sums_all_boxes(conversion, formula, first);
        summed[first] = r == 1;
        if (r < 0 || (r == 0 && (r = write_event(conversion, i, false)) < 0))
            return r;
        names[i] = summed[first] ? conversion->uses[first].sums_name : conversion->uses[i].own_name;
    }
    return 0;
}

/* Returns NULL if the metric can be had, and "" for one that counts nothing, such as the run time. */
static const char *problem_of(struct conversion *conversion, const struct likwid_formula *formula)
{
    bool counts = false;
    struct event tsc;

    for (size_t i = 0; i < conversion->group.n_counters; i++) {
        if (formula->uses[i] && conversion->uses[i].problem)
            return conversion->uses[i].problem;
        counts |= formula->uses[i];
    }
    if (formula->problem)
        return formula->problem;
    if (formula->uses_clock && event_resolve(conversion->target.resolver, conversion->target.type, "msr/tsc/",
                                             &tsc, conversion->err) < 0)
        return "inverseClock needs an x86 CPU's time-stamp counter";
    return counts ? NULL : "";
}

static const char *name_metric(struct conversion *conversion, const char *title, bool is_counter)
{
    const char *words = identifier_of(&conversion->arena, title, strlen(title));
    const char *base =
        words ? arena_printf(&conversion->arena, "likwid_%s_%s", conversion->name, words) : NULL;
    const char *name = base;

    if (base && !is_counter && strcmp(strrchr(base, '_'), "_total") == 0)
        name = arena_printf(&conversion->arena, "%s_value", base);
    int r = take_name(conversion, name);
    for (unsigned n = 2; r == 0; n++)
        r = take_name(conversion, name = arena_printf(&conversion->arena, "%s_%u", base, n));
    return r < 0 ? NULL : name;
}

static int write_metric(struct conversion *conversion, const struct likwid_metric *metric)
{
    CLEANUP(arena_release) struct arena scratch = { 0 };
    const char *names[LIKWID_MAX_LINES] = { NULL };
    struct buffer *out = &conversion->metrics;
    struct likwid_formula formula;

    int r = likwid_formula_read(metric->formula, &conversion->group, &scratch, &formula, conversion->err);
    if (r < 0)
        return r;
    const char *problem = problem_of(conversion, &formula);
    if (problem && *problem)
        leave_out(conversion, metric->where, metric->title, problem);
    if (problem || (r = name_counters(conversion, &formula, names)) < 0)
        return r;

    const char *name = name_metric(conversion, metric->title, formula.is_additive);
    if (!name)
        return -ENOMEM;
    conversion->uses_clock |= formula.uses_clock;
    buffer_printf(out, "  - name: %s\n%s    expr: \"", name,
                  formula.is_additive ? "    type: counter\n" : "");
    likwid_formula_write(&formula, names, out);
    buffer_add(out, "\"\n    help: ");
    r = write_text(out, metric->title, conversion->err);
    buffer_add(out, "\n");
    return r;
}

static int write_config(struct conversion *conversion, const struct likwid_import *import, struct buffer *out)
{
    const struct core_type *type = import->type;

    buffer_add(
        out,
        "# Made by `pmustatd import` from a LIKWID group. See what it gives with\n"
        "# `pmustatd check --config.file FILE`. As in LIKWID, the cores count user mode only: that is the\n"
        "# modifier u.\n");
    buffer_add(out, buffer_text(&conversion->notes));
    buffer_printf(out, "\npresets: []\nmatch: [%s%s%s]\n%s", type->cpu_name, type->label ? "/" : "",
                  type->label ? type->label : "",
                  conversion->group.needs_smt_off ? "when: smt_on == 0\n" : "");
    for (size_t i = 0; i < import->catalogs.n; i++) {
        buffer_add(out, i == 0 ? "catalogs:\n  - " : "  - ");
        if (write_text(out, import->catalogs.paths[i], conversion->err) < 0)
            return error_set(conversion->err, -EINVAL, "the path of a catalog is not UTF-8");
        buffer_add(out, "\n");
    }
    if (conversion->uses_clock)
        buffer_add(out, "\ndefine:\n  inverseClock: cpu-clock / 1e9 / \"msr/tsc/\"\n");
    buffer_printf(out, "\ngroups:\n  - name: likwid_%s\n    events:\n%s", conversion->name,
                  buffer_text(&conversion->events));
    if (conversion->metrics.length > 0)
        buffer_printf(out, "\nmetrics:\n%s", conversion->metrics.data);
    return out->failed || conversion->events.failed || conversion->metrics.failed ? error_oom(conversion->err)
                                                                                  : 0;
}

int likwid_file_convert(char *text, size_t length, const struct likwid_import *import, struct buffer *out,
                        struct error *err)
{
    CLEANUP(conversion_release)
    struct conversion conversion = { .target = { .resolver = import->resolver, .type = import->type },
                                     .names = json_object(),
                                     .err = err };
    CLEANUP(config_freep) struct config *config = NULL;
    const char *file_name = basename(import->path), *dot = strrchr(file_name, '.');
    struct table table;

    int r = table_open(&table, text, length, import->path, err);
    if (r < 0 || (r = likwid_group_read(&table, &conversion.arena, &conversion.group, err)) < 0 ||
        (r = likwid_words_load(&conversion.arena, import->type->cpu_name, &conversion.target.words, err)) < 0)
        return r;
    conversion.name =
        identifier_of(&conversion.arena, file_name, dot ? (size_t)(dot - file_name) : strlen(file_name));
    conversion.uses = ARENA_NEW(&conversion.arena, struct counter_use, conversion.group.n_counters);
    if (!conversion.names || !conversion.name || !conversion.uses)
        return error_oom(err);

    if ((r = write_events(&conversion)) < 0)
        return r;
    FOREACH(metric, conversion.group.metrics, conversion.group.n_metrics) {
        if ((r = write_metric(&conversion, metric)) < 0)
            return error_at(err, r, metric->where, "%s", err->message);
    }
    if (conversion.events.length == 0)
        return error_set(err, -EINVAL, "%s: none of its events can be counted", import->path);
    if ((r = write_config(&conversion, import, out)) < 0)
        return r;
    r = config_parse(out->data, out->length, "its config", &config, err);
    return r < 0 ? error_set(err, r, "%s: %s", import->path, err->message) : 0;
}
