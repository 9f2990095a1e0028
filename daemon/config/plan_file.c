#include "pmustatd/config/plan_file.h"

#include <jansson.h>
#include <string.h>

#include "pmustatd/base/log.h"
#include "pmustatd/base/table.h"
#include "pmustatd/config/config.h"
#include "pmustatd/event/spec.h"

enum { MAX_GROUPS = 256, ALWAYS = -1 };
enum column { COLUMN_INDEX, COLUMN_EVENT, COLUMN_NAME, COLUMN_GROUPS, N_COLUMNS };

struct plan_event {
    const char *text;
    const char *spec, *name; /* quoted for YAML */
    unsigned line;
    bool always, in_group[MAX_GROUPS];
};

struct plan_file {
    struct arena arena;
    int columns[N_COLUMNS];
    size_t n_columns; /* with those of a header that we have no use for */
    char delimiter;   /* of the header or the line sep=, if there is one */
    struct plan_event *events;
    size_t n_events;
    bool has_mode;
    uint64_t mode;
};

static void plan_release(struct plan_file *plan)
{
    arena_release(&plan->arena);
}

/* A JSON string is a YAML one. */
static int quote(struct plan_file *plan, const char *text, const char **ret, struct error *err)
{
    json_t *string = json_string(text);
    CLEANUP(freep) char *quoted = json_dumps(string, JSON_ENCODE_ANY);

    json_decref(string);
    if (!string)
        return error_set(err, -EINVAL, "the line is not UTF-8; save the file as UTF-8");
    *ret = quoted ? arena_strdup(&plan->arena, quoted) : NULL;
    return *ret ? 0 : error_oom(err);
}

/* A spreadsheet fills each row up to the length of the longest. */
static void drop_padding(struct table_row *row)
{
    while (row->n > 1 && !*row->cells[row->n - 1])
        row->n--;
}

static int read_groups(char *text, struct plan_event *event, struct error *err)
{
    struct table_row groups;

    table_split(text, ',', &groups);
    drop_padding(&groups);
    for (size_t i = 0; i < groups.n; i++) {
        uint64_t group = 0;

        if (parse_number(groups.cells[i], &group) < 0 || group >= MAX_GROUPS)
            return error_set(err, -EINVAL, "'%.40s' is not a group; write numbers below %d, such as 0,1,2",
                             groups.cells[i], MAX_GROUPS);
        event->in_group[group] = true;
    }
    return 0;
}

/* The same event may be listed once for each of its groups. */
static int add_event(struct plan_file *plan, const struct plan_event *event, struct error *err)
{
    FOREACH(other, plan->events, plan->n_events) {
        if (strcmp(other->name, event->name) != 0)
            continue;
        if (strcmp(other->spec, event->spec) != 0)
            return error_set(err, -EINVAL, "line %u gives the name %.100s to another event", other->line,
                             event->name);
        for (size_t i = 0; i < MAX_GROUPS; i++)
            other->in_group[i] |= event->in_group[i];
        return 0;
    }
    if (plan->n_events == CONFIG_MAX_EVENTS)
        return error_set(err, -EINVAL, "there are more events than the limit of %d", CONFIG_MAX_EVENTS);
    struct plan_event *added = ARENA_APPEND(&plan->arena, plan->events, plan->n_events);
    if (!added)
        return error_oom(err);
    *added = *event;
    return 0;
}

static int read_event(struct plan_file *plan, struct table_row *row, unsigned line, struct error *err)
{
    struct plan_event event = { .line = line };
    struct spec spec;
    uint64_t index = 0;

    bool is_whole = row->n <= plan->n_columns;
    for (size_t i = 0; i < N_COLUMNS; i++)
        is_whole &= (size_t)plan->columns[i] < row->n;
    if (!is_whole || parse_number(row->cells[plan->columns[COLUMN_INDEX]], &index) < 0)
        return error_set(err, -EINVAL,
                         "a line must read index;event;name;groups, as in 0;cycles;CYCLES;0,1. "
                         "For another order, start the file with a line of those four words");
    const char *text = row->cells[plan->columns[COLUMN_EVENT]],
               *name = row->cells[plan->columns[COLUMN_NAME]];
    if (spec_parse(text, NULL, &spec, err) < 0)
        return error_set(err, -EINVAL, "'%.200s': %s", text, err->message);
    if (strchr(name, '/') && !spec.has_slashes)
        return error_set(err, -EINVAL,
                         "the name '%.100s' looks like an event; the event comes before its name", name);
    event.text = text;
    event.always = spec.always;
    if (!*name)
        name = spec.label ? spec.label : text;

    int r = read_groups(row->cells[plan->columns[COLUMN_GROUPS]], &event, err);
    if (r < 0 || (r = quote(plan, text, &event.spec, err)) < 0 ||
        (r = quote(plan, name, &event.name, err)) < 0)
        return r;
    return add_event(plan, &event, err);
}

static bool read_header(struct plan_file *plan, const struct table_row *row, char delimiter)
{
    static const char *const titles[N_COLUMNS] = { "index", "event", "name", "groups" };
    int columns[N_COLUMNS];

    for (size_t i = 0; i < N_COLUMNS; i++) {
        if ((columns[i] = table_find(row, titles[i])) < 0)
            return false;
    }
    memcpy(plan->columns, columns, sizeof(columns));
    plan->n_columns = row->n;
    plan->delimiter = delimiter;
    return true;
}

/* The first delimiter that stands outside quotes. Commas come last, since events and groups hold them. */
static char find_delimiter(const char *line)
{
    for (const char *delimiter = ";\t"; *delimiter; delimiter++) {
        bool quoted = false;

        for (const char *c = line; *c; c++) {
            quoted ^= *c == '"';
            if (!quoted && *c == *delimiter)
                return *delimiter;
        }
    }
    return ',';
}

static int read_line(struct plan_file *plan, char *line, unsigned number, struct error *err)
{
    char delimiter =
        (char)(plan->delimiter && strchr(line, plan->delimiter) ? plan->delimiter : find_delimiter(line));
    struct table_row row;

    table_split(line, delimiter, &row);
    drop_padding(&row);
    /* A spreadsheet that took the whole line for one cell has put it in quotes. */
    if (row.n == 1 && strchr(row.cells[0], ';')) {
        delimiter = 0;
        table_split(row.cells[0], ';', &row);
        drop_padding(&row);
    }
    for (size_t i = 0; i < row.n; i++) {
        if (table_check_cell(row.cells[i], err) < 0)
            return -EINVAL;
    }
    char *equals = strchr(row.cells[0], '=');
    if (row.n > 1 || !equals || strncasecmp(row.cells[0], "mode", strlen("mode")) != 0)
        return read_header(plan, &row, delimiter) ? 0 : read_event(plan, &row, number, err);
    plan->has_mode = true;
    if (parse_number(trim(equals + 1), &plan->mode) < 0)
        return error_set(err, -EINVAL,
                         "'%.40s' is not understood; only a number can follow mode=", row.cells[0]);
    return 0;
}

static void write_group(const struct plan_file *plan, int group, struct buffer *out)
{
    bool first = true;

    FOREACH(event, plan->events, plan->n_events) {
        if (group == ALWAYS ? !event->always : event->always || !event->in_group[group])
            continue;
        if (first && group == ALWAYS)
            buffer_add(
                out, "  # The plan pins these with D. Here they are always on, and yield to other programs.\n"
                     "  - name: always\n    always: true\n    events:\n");
        else if (first)
            buffer_printf(out, "  - name: group%d\n    events:\n", group);
        first = false;
        buffer_printf(out, "      - name: %s\n        event: %s\n", event->name, event->spec);
    }
}

/* Only a warning, since the plan may be for another CPU, or for a catalog's names. */
static void warn_of_bad_events(const struct plan_file *plan, const char *path,
                               const struct resolver *resolver)
{
    struct event resolved;
    struct error err;

    FOREACH(event, plan->events, plan->n_events) {
        if (event_resolve(resolver, resolver_core_type(resolver, 0), event->text, &resolved, &err) == -EINVAL)
            log_warn("%s:%u: this host would refuse %s", path, event->line, err.message);
    }
}

int plan_file_convert(char *text, size_t length, const char *path, const struct resolver *resolver,
                      struct buffer *out, struct error *err)
{
    CLEANUP(plan_release) struct plan_file plan = { .columns = { 0, 1, 2, 3 }, .n_columns = N_COLUMNS };
    CLEANUP(config_freep) struct config *config = NULL;
    struct table table;

    int r = table_open(&table, text, length, path, err);
    if (r < 0)
        return r;
    plan.delimiter = table.delimiter;
    for (char *line; (line = table_next_line(&table));) {
        if ((r = read_line(&plan, line, table.where.line, err)) < 0)
            return error_at(err, r, table.where, "%s", err->message);
    }
    if (plan.n_events == 0)
        return error_set(err, -EINVAL, "%s: it holds no line of the form index;event;name;groups", path);
    if (resolver)
        warn_of_bad_events(&plan, path, resolver);

    buffer_add(out,
               "# Made by `pmustatd import`. See what it gives with `pmustatd check --config.file FILE`.\n");
    if (plan.has_mode)
        buffer_printf(out, "# The plan's mode=%llu has no known meaning, and has no effect here.\n",
                      (unsigned long long)plan.mode);
    buffer_add(out, "\n# FLOPS, IPC and top-down are served anyway, wherever the groups count their events.\n"
                    "presets: []\n\ngroups:\n");
    for (int group = ALWAYS; group < MAX_GROUPS; group++)
        write_group(&plan, group, out);
    if (out->failed)
        return error_oom(err);
    r = config_parse(out->data, out->length, "its config", &config, err);
    return r < 0 ? error_set(err, r, "%s: %s", path, err->message) : 0;
}
