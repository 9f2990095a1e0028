/* status_text.c: the status page for a terminal. */
#include <math.h>
#include <string.h>

#include "pmustatd/serve/escape.h"
#include "status.h"
#include "status_cgroups.h"
#include "status_paths.h"

enum { BAR_WIDTH = 20 };

/* In characters, not bytes. */
static int width_of(const char *text)
{
    int width = 0;

    for (; *text; text++)
        width += ((unsigned char)*text & 0xc0) != 0x80;
    return width;
}

static int group_name(const struct group_status *group, struct buffer *name)
{
    escape_append(name, group->name, ESCAPE_TERMINAL);
    if (group->core_type)
        buffer_printf(name, " (%s)", group->core_type);
    return width_of(buffer_text(name));
}

static void add_plan(const struct snapshot *snapshot, struct buffer *out)
{
    int width = width_of("group");

    for (size_t i = 0; i < snapshot->n_groups; i++) {
        CLEANUP(buffer_release) struct buffer name = { 0 };
        const int own = group_name(&snapshot->groups[i], &name);
        width = own > width ? own : width;
    }
    if (snapshot->n_groups > 0)
        buffer_printf(out, "\n%-*s  coverage  events\n", width, "group");
    FOREACH(group, snapshot->groups, snapshot->n_groups) {
        CLEANUP(buffer_release) struct buffer name = { 0 };
        const int padding = width - group_name(group, &name);

        buffer_printf(out, "%s%*s  ", buffer_text(&name), padding, "");
        if (group->measured)
            buffer_printf(out, "%7.0f%%  %6zu\n", 100 * group->coverage, group->n_events);
        else
            buffer_printf(out, "%8s  %6zu\n", "-", group->n_events);
    }
}

static void add_unavailable(const struct snapshot *snapshot, struct buffer *out)
{
    const char *heading = "\nNot measured\n";

    FOREACH(metric, snapshot->metrics, snapshot->n_metrics) {
        if (metric->reason == REASON_OK)
            continue;
        buffer_printf(out, "%s  ", heading);
        heading = "";
        escape_append(out, metric->name, ESCAPE_TERMINAL);
        buffer_printf(out, ": %s%s", reason_name(metric->reason), *metric->detail ? ": " : "");
        escape_append(out, metric->detail, ESCAPE_TERMINAL);
        buffer_printf(out, "\n    %s %s\n", reason_meaning(metric->reason), reason_fix(metric->reason));
    }
}

static void add_shares(const struct status_rows *rows, const struct status_row *row, struct buffer *out)
{
    char bar[BAR_WIDTH];
    size_t length = 0;
    double sum = 0;

    for (size_t i = 0; i < N_CATEGORIES; i++) {
        const int width = width_of(status_categories[i].title);

        if (rows->has_share[i] && isnan(row->shares[i])) {
            buffer_printf(out, "  %*s", width, "-");
        } else if (rows->has_share[i]) {
            buffer_printf(out, "  %*.0f%%", width - 1, 100 * row->shares[i]);
            for (sum += row->shares[i]; length < BAR_WIDTH && (double)length < round(sum * BAR_WIDTH);
                 length++)
                bar[length] = status_categories[i].letter;
        }
    }
    if (length > 0)
        buffer_printf(out, "  %.*s", (int)length, bar);
}

static void add_rows(const struct snapshot *snapshot, const struct status_rows *rows, struct buffer *out)
{
    char text[STATUS_TEXT_SIZE];
    int width = width_of(aggregate_name(snapshot->aggregate));

    for (size_t i = 0; i < rows->n; i++) {
        const int own = width_of(status_row_name(&rows->rows[i], text));
        width = own > width ? own : width;
    }
    buffer_printf(out, "\n%-*s    IPC%s", width, aggregate_name(snapshot->aggregate),
                  rows->has_flops ? "    FLOPS" : "");
    for (size_t i = 0; i < N_CATEGORIES; i++) {
        if (rows->has_share[i])
            buffer_printf(out, "  %s", status_categories[i].title);
    }
    FOREACH(row, rows->rows, rows->n) {
        buffer_printf(out, "\n%-*s  ", width, status_row_name(row, text));
        if (isnan(row->ipc))
            buffer_printf(out, "%5s", "-");
        else
            buffer_printf(out, "%5.2f", row->ipc);
        if (rows->has_flops)
            buffer_printf(out, "  %7s", status_si(row->flops, text));
        add_shares(rows, row, out);
    }
    buffer_add(out, "\n" STATUS_DASH "\n");
}

void status_render_text(const struct snapshot *snapshot, bool last_reload_successful, struct buffer *out)
{
    CLEANUP(status_rows_release) struct status_rows rows = { 0 };
    char text[STATUS_TEXT_SIZE];

    out->failed |= status_rows_make(snapshot, &rows) < 0;
    buffer_add(out, "pmustatd " PMUSTATD_VERSION "\n");
    escape_append(out, status_cpu_summary(snapshot, text), ESCAPE_TERMINAL);
    buffer_add(out, last_reload_successful ? "\n" : "\n" STATUS_RELOAD_FAILED "\n");
    add_unavailable(snapshot, out);
    status_add_cgroups(snapshot, false, out);
    add_plan(snapshot, out);
    if (rows.n > 0)
        add_rows(snapshot, &rows, out);
    else
        buffer_add(out, "\n" STATUS_NO_ROWS "\n");
    status_paths_add_text(snapshot, out);
}
