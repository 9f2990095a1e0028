#include "report_text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "pmustatd/count/lookup.h"
#include "pmustatd/serve/escape.h"

const char *report_why_absent(const struct snapshot *snapshot, const char *preset)
{
    char name[64];

    (void)snprintf(name, sizeof(name), CGROUP_METRIC_PREFIX "%s", preset);
    const struct sample *state =
        lookup_sample(snapshot, "pmu_metric_available", (struct labels){ { { "metric", name } }, 1 });
    if (!state)
        return "not_configured";
    return state->value == 1 ? "not_counted" : lookup_label(state, "reason");
}

static void start_line(struct buffer *out, const char *title)
{
    buffer_printf(out, "\n%-19s", title);
}

static void add_count(struct buffer *out, double count)
{
    const char *prefix = " kMGTPE";

    for (; count >= 999.5 && prefix[1]; prefix++)
        count /= 1000;
    buffer_printf(out, "%.3g%s%.*s", count, *prefix == ' ' ? "" : " ", *prefix != ' ', prefix);
}

static void add_seconds(struct buffer *out, double seconds)
{
    const long long whole = llround(seconds);

    if (seconds < 600)
        buffer_printf(out, "%.2f s", seconds);
    else
        buffer_printf(out, "%lld:%02lld:%02lld", whole / 3600, whole / 60 % 60, whole % 60);
}

static void add_time(struct buffer *out, const char *title, double seconds)
{
    start_line(out, title);
    add_seconds(out, seconds);
}

static void add_times(struct buffer *out, const double *figures)
{
    if (!isnan(figures[FIGURE_PARTIAL])) {
        start_line(out, "partial");
        buffer_add(out, "it was there before it was counted, or may run on CPUs that `cpus` leaves out");
    }
    if (!isnan(figures[FIGURE_RUN_SECONDS]))
        add_time(out, "run time", figures[FIGURE_RUN_SECONDS]);
    if (!isnan(figures[FIGURE_CPU_SECONDS]))
        add_time(out, "CPU time", figures[FIGURE_CPU_SECONDS]);
    if (!isnan(figures[FIGURE_ALLOCATION_USED]))
        buffer_printf(out, ", %.0f%% of its %.4g CPU%s", 100 * figures[FIGURE_ALLOCATION_USED],
                      figures[FIGURE_ALLOCATED_CPUS],
                      fabs(figures[FIGURE_ALLOCATED_CPUS] - 1) < 1e-4 ? "" : "s");
    if (figures[FIGURE_ALLOCATION_SECONDS] < 0.999 * figures[FIGURE_RUN_SECONDS]) {
        add_time(out, "allocated for", figures[FIGURE_ALLOCATION_SECONDS]);
        buffer_add(out, " of the run time, and that share covers no more");
    }
    if (figures[FIGURE_THROTTLED_SECONDS] > 0)
        add_time(out, "throttled", figures[FIGURE_THROTTLED_SECONDS]);
    if (figures[FIGURE_UNCOUNTED_SECONDS] > figures[FIGURE_CPU_SECONDS] / 1000) {
        add_time(out, "not counted", figures[FIGURE_UNCOUNTED_SECONDS]);
        buffer_add(out, " of the CPU time, which the counts below leave out");
    }
}

static void add_absence(struct buffer *out, const struct snapshot *snapshot, const char *preset)
{
    const char *why = report_why_absent(snapshot, preset);

    if (strcmp(why, "not_configured") == 0)
        buffer_printf(out, "absent: the cgroups' `presets` lack %s", preset);
    else if (strcmp(why, "not_counted") == 0)
        buffer_add(out, "absent: it has not run on a CPU that was counting, or not throughout");
    else
        buffer_printf(out, "absent (%s)", why);
}

static void add_flops(struct buffer *out, const double *figures)
{
    add_count(out, figures[FIGURE_FLOPS]);
    if (!isnan(figures[FIGURE_FLOPS_ERROR]))
        buffer_printf(out, " +- %.1f%%", 100 * figures[FIGURE_FLOPS_ERROR]);
    if (figures[FIGURE_RUN_SECONDS] > 0) {
        buffer_add(out, "; each second ");
        add_count(out, figures[FIGURE_FLOPS] / figures[FIGURE_RUN_SECONDS]);
    }
    for (enum summary_figure i = FIGURE_FIRST_PRECISION; i < FIGURE_TOPDOWN_ERROR; i++) {
        if (isnan(figures[i]))
            continue;
        buffer_printf(out, "\n  %-17s", summary_part(i));
        add_count(out, figures[i]);
    }
    if (!isnan(figures[FIGURE_VECTOR_SHARE]))
        buffer_printf(out, "\n  %-17s%.0f%%", "in vectors", 100 * figures[FIGURE_VECTOR_SHARE]);
}

static void add_topdown(struct buffer *out, const double *figures)
{
    buffer_add(out, "share of the slots");
    if (!isnan(figures[FIGURE_TOPDOWN_ERROR]))
        buffer_printf(out, " +- %.1f%%", 100 * figures[FIGURE_TOPDOWN_ERROR]);
    for (enum summary_figure i = FIGURE_FIRST_CATEGORY; i < N_FIGURES; i++) {
        if (!isnan(figures[i]))
            buffer_printf(out, "\n  %-17s%.0f%%", summary_part(i), 100 * figures[i]);
    }
}

void report_render(const struct snapshot *snapshot, const struct summary *summary, struct buffer *out)
{
    const double *figures = summary->figures;

    for (size_t i = 0; i < summary->names.n; i++) {
        buffer_printf(out, "%s%-19s", i > 0 ? "\n" : "", summary->names.items[i].name);
        escape_append(out, summary->names.items[i].value, ESCAPE_TERMINAL);
    }
    add_times(out, figures);
    start_line(out, "IPC");
    if (isnan(figures[FIGURE_IPC]))
        add_absence(out, snapshot, "ipc");
    else
        buffer_printf(out, "%.2f", figures[FIGURE_IPC]);
    start_line(out, "FLOPs");
    if (isnan(figures[FIGURE_FLOPS]))
        add_absence(out, snapshot, "flops");
    else
        add_flops(out, figures);
    start_line(out, "top-down");
    if (isnan(figures[FIGURE_FIRST_CATEGORY]))
        add_absence(out, snapshot, "topdown");
    else
        add_topdown(out, figures);
    buffer_add(out, "\n");
}
