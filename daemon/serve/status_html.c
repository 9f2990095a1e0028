/* status_html.c: the status page for a browser. It has no script, and loads nothing. */
#include <math.h>

#include "pmustatd/serve/escape.h"
#include "status.h"
#include "status_cgroups.h"
#include "status_paths.h"

/* Beyond so many rows, they are set in narrow columns, without the figures of top-down. */
enum { MAX_WIDE_ROWS = 16, ROWS_PER_COLUMN = 32 };

/* The colours are Okabe and Ito's, which colour-blind readers can tell apart. */
static const char head[] =
    "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'; "
    "img-src data:\">\n"
    "<meta http-equiv=refresh content=5><meta name=viewport content=\"width=device-width\">\n"
    "<title>pmustatd</title><link rel=icon href=\"data:,\">\n<style>\n"
    ":root{color-scheme:light dark;font:14px/1.45 system-ui,sans-serif}\n"
    "body{margin:1.2em 2em}h1{margin:0;font-size:1.5em}h2{margin:1.2em 0 .3em;font-size:1.1em}p{margin:.3em "
    "0}\n"
    "h1 small,th,.note{font-weight:400;opacity:.75}h1 small{font-size:1rem}\n"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.15em 1em .15em 0;text-align:left;vertical-align:baseline}\n"
    ".list td{border-top:1px solid #8884;overflow-wrap:anywhere;min-width:7em}.list .bar{width:5em}\n"
    ".n{text-align:right;white-space:nowrap;padding-right:.5em}.warn{border-left:4px solid "
    "#d55e00;padding-left:.6em}\n"
    ".bar{display:inline-flex;width:8em;height:.85em;background:#8882;overflow:hidden}.stack{width:20em}\n"
    ".bar i{background:#7a8794}.key i{display:inline-block;width:.8em;height:.8em;margin:0 .3em 0 .9em}\n"
    "i.R{background:#009e73}i.S{background:#d55e00}i.F{background:#e69f00}i.B{background:#0072b2}"
    "i.T{background:#cc79a7}\n"
    ".rows{display:flex;flex-wrap:wrap;gap:1em;align-items:flex-start}.rows td{white-space:nowrap}\n"
    ".narrow{font-size:12px}.narrow td,.narrow th{padding:0 .4em 0 0}.narrow .bar{width:2.5em}"
    ".narrow .stack{width:8em}\n"
    "</style>\n<h1>pmustatd <small>" PMUSTATD_VERSION " &middot; <a href=metrics>metrics</a></small></h1>\n";

static void add_bar(struct buffer *out, double share)
{
    buffer_printf(out, "<span class=bar><i style=\"width:%.1f%%\"></i></span>", share > 0 ? 100 * share : 0);
}

static void add_unavailable(const struct snapshot *snapshot, struct buffer *out)
{
    const char *heading = "<h2>Not measured</h2>\n<table class=list id=unavailable>"
                          "<tr><th>metric<th>reason<th>why<th>fix\n";

    FOREACH(metric, snapshot->metrics, snapshot->n_metrics) {
        if (metric->reason == REASON_OK)
            continue;
        buffer_printf(out, "%s<tr><td>", heading);
        heading = "";
        escape_append(out, metric->name, ESCAPE_HTML);
        buffer_printf(out, "<td><code>%s</code><td>%s <span class=note>", reason_name(metric->reason),
                      reason_meaning(metric->reason));
        escape_append(out, metric->detail, ESCAPE_HTML);
        buffer_add(out, "</span><td>");
        escape_append(out, reason_fix(metric->reason), ESCAPE_HTML);
        buffer_add(out, "\n");
    }
    if (!*heading)
        buffer_add(out, "</table>\n");
}

static void add_plan(const struct snapshot *snapshot, struct buffer *out)
{
    if (snapshot->n_groups == 0)
        return;
    buffer_add(out, "<h2>Plan</h2>\n<table class=list id=plan><tr><th>group<th>coverage<th>events\n");
    FOREACH(group, snapshot->groups, snapshot->n_groups) {
        buffer_add(out, "<tr><td>");
        escape_append(out, group->name, ESCAPE_HTML);
        if (group->core_type)
            buffer_printf(out, " (%s)", group->core_type);
        buffer_add(out, "<td style=\"white-space:nowrap\">");
        if (group->measured) {
            add_bar(out, group->coverage);
            buffer_printf(out, " %.0f%%", 100 * group->coverage);
        } else {
            buffer_add(out, "-");
        }
        buffer_add(out, "<td class=note>");
        for (size_t i = 0; i < group->n_events; i++) {
            buffer_add(out, i > 0 ? ", " : "");
            escape_append(out, group->events[i], ESCAPE_HTML);
        }
        buffer_add(out, "\n");
    }
    buffer_add(out, "</table>\n");
}

static void add_shares(const struct status_rows *rows, const struct status_row *row, struct buffer *out)
{
    buffer_add(out, "<td><span class=\"bar stack\">");
    for (size_t i = 0; i < N_CATEGORIES; i++) {
        if (!isnan(row->shares[i]))
            buffer_printf(out, "<i class=%c style=\"width:%.1f%%\" title=\"%s %.0f%%\"></i>",
                          status_categories[i].letter, 100 * row->shares[i], status_categories[i].title,
                          100 * row->shares[i]);
    }
    buffer_add(out, "</span>");
    for (size_t i = 0; i < N_CATEGORIES && rows->n <= MAX_WIDE_ROWS; i++) {
        if (!isnan(row->shares[i]))
            buffer_printf(out, "<td class=n>%.0f%%", 100 * row->shares[i]);
        else if (rows->has_share[i])
            buffer_add(out, "<td class=n>-");
    }
}

static void add_row(const struct status_rows *rows, const struct status_row *row, struct buffer *out)
{
    char text[STATUS_TEXT_SIZE];

    buffer_printf(out, "<tr><td>%s<td class=n>", status_row_name(row, text));
    if (isnan(row->ipc))
        buffer_add(out, "-<td>");
    else
        buffer_printf(out, "%.2f<td>", row->ipc);
    add_bar(out, row->ipc / fmax(4, rows->max_ipc));
    if (rows->has_flops) {
        buffer_printf(out, "<td class=n>%s<td>", status_si(row->flops, text));
        add_bar(out, row->flops / fmax(1e9, rows->max_flops));
    }
    if (rows->has_topdown)
        add_shares(rows, row, out);
    buffer_add(out, "\n");
}

static void add_table(const struct snapshot *snapshot, const struct status_rows *rows, size_t first,
                      struct buffer *out)
{
    buffer_printf(out, "<table><tr><th>%s<th class=n>IPC<th>%s%s", aggregate_name(snapshot->aggregate),
                  rows->has_flops ? "<th class=n>FLOPS<th>" : "", rows->has_topdown ? "<th>top-down" : "");
    for (size_t i = 0; i < N_CATEGORIES && rows->n <= MAX_WIDE_ROWS; i++) {
        if (rows->has_share[i])
            buffer_printf(out, "<th class=n>%s", status_categories[i].title);
    }
    for (size_t i = first; i < rows->n && i < first + ROWS_PER_COLUMN; i++)
        add_row(rows, &rows->rows[i], out);
    buffer_add(out, "</table>\n");
}

static void add_rows(const struct snapshot *snapshot, const struct status_rows *rows, struct buffer *out)
{
    buffer_add(out, "<h2>Now</h2>\n<p class=key>");
    buffer_add(out, rows->has_topdown ? "Pipeline slots:" : "");
    for (size_t i = 0; i < N_CATEGORIES; i++) {
        if (rows->has_share[i])
            buffer_printf(out, "<i class=%c></i>%s", status_categories[i].letter, status_categories[i].title);
    }
    buffer_printf(out, "</p>\n<div class=\"rows%s\" id=rows>\n", rows->n > MAX_WIDE_ROWS ? " narrow" : "");
    for (size_t first = 0; first < rows->n; first += ROWS_PER_COLUMN)
        add_table(snapshot, rows, first, out);
    buffer_add(out, "</div>\n<p class=note>" STATUS_DASH "</p>\n");
}

void status_render_html(const struct snapshot *snapshot, bool last_reload_successful, struct buffer *out)
{
    CLEANUP(status_rows_release) struct status_rows rows = { 0 };
    char text[STATUS_TEXT_SIZE];

    out->failed |= status_rows_make(snapshot, &rows) < 0;
    buffer_add(out, head);
    buffer_add(out, "<p>");
    escape_append(out, status_cpu_summary(snapshot, text), ESCAPE_HTML);
    buffer_add(out, last_reload_successful ? "</p>\n" : "</p>\n<p class=warn>" STATUS_RELOAD_FAILED "</p>\n");
    add_unavailable(snapshot, out);
    if (rows.n > 0)
        add_rows(snapshot, &rows, out);
    else
        buffer_add(out, "<h2>Now</h2>\n<p>" STATUS_NO_ROWS "</p>\n");
    status_paths_add_html(snapshot, out);
    status_add_cgroups(snapshot, true, out);
    add_plan(snapshot, out);
    buffer_add(out, "</html>\n");
}
