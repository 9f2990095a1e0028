#include "exposition.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "number.h"
#include "pmustatd/count/samples.h"
#include "pmustatd/serve/escape.h"

enum { LINE_END_SIZE = 32 };

static const struct labels build_labels = { .items = { { "version", PMUSTATD_VERSION } }, .n = 1 };

static void add_heading(struct buffer *out, const struct metric_family *family, enum exposition_format format)
{
    static const char suffix[] = "_total";
    const size_t suffix_length = sizeof(suffix) - 1;
    const char *type = family->type == METRIC_COUNTER ? " counter\n" : " gauge\n";
    size_t length = strlen(family->name);

    /* OpenMetrics names a counter without the suffix of its samples, and has no counter that lacks it. */
    if (format == EXPOSITION_OPENMETRICS && family->type == METRIC_COUNTER) {
        if (length > suffix_length && strcmp(family->name + length - suffix_length, suffix) == 0)
            length -= suffix_length;
        else
            type = " unknown\n";
    }
    buffer_add(out, "# HELP ");
    buffer_append(out, family->name, length);
    buffer_add(out, " ");
    escape_append(out, family->help, format == EXPOSITION_OPENMETRICS ? ESCAPE_QUOTED : ESCAPE_HELP);
    buffer_add(out, "\n# TYPE ");
    buffer_append(out, family->name, length);
    buffer_add(out, type);
}

/* Leaves the last value's quote open. */
static void add_labels(struct buffer *out, const struct labels *labels, bool first)
{
    for (size_t i = 0; i < labels->n; i++) {
        const char *name = labels->items[i].name;

        if (!buffer_reserve(out, strlen(name) + strlen("\",=\"")))
            return;
        char *end = out->data + out->length;
        end = first && i == 0 ? stpcpy(end, "{") : stpcpy(end, "\",");
        out->length = (size_t)(stpcpy(stpcpy(end, name), "=\"") - out->data);
        escape_append(out, labels->items[i].value, ESCAPE_QUOTED);
    }
}

static void add_value(struct buffer *out, const struct sample *sample, const char *line_end)
{
    char text[sizeof("\"} ") + NUMBER_MAX_LENGTH + LINE_END_SIZE];
    char *value = sample->place->n + sample->labels->n > 0 ? stpcpy(text, "\"} ") : stpcpy(text, " ");

    buffer_append(out, text, (size_t)(stpcpy(value + number_format(sample->value, value), line_end) - text));
}

/* Neighbours are mostly of one place, so their lines start alike, and that part is spelt out only once. */
static void add_samples(struct buffer *out, const char *name, const struct sample *samples, size_t n,
                        const char *line_end)
{
    size_t start = 0, length = 0;

    for (size_t i = 0; i < n; i++) {
        const struct sample *sample = &samples[i];

        if (i == 0 || sample->place != samples[i - 1].place) {
            start = out->length;
            buffer_add(out, name);
            add_labels(out, sample->place, true);
            length = out->length - start;
        } else if (buffer_reserve(out, length)) { /* so that the source does not move */
            buffer_append(out, out->data + start, length);
        }
        add_labels(out, sample->labels, sample->place->n == 0);
        add_value(out, sample, line_end);
    }
}

static void add_daemon_families(struct buffer *out, bool paused, const struct daemon_facts *facts,
                                enum exposition_format format, const char *line_end)
{
    const struct process_usage *usage = &facts->usage;
    const struct {
        const char *name, *help;
        enum metric_type type;
        const struct labels *labels;
        double value;
    } series[] = {
        { "pmustatd_build_info", "The version of pmustatd.", METRIC_GAUGE, &build_labels, 1 },
        { "pmustatd_config_last_reload_successful", "0 if the last reload failed and the old config goes on.",
          METRIC_GAUGE, &no_labels, facts->last_reload_successful },
        { "pmustatd_http_process_restarts_total",
          "Times that the HTTP process died or hung, and was replaced.", METRIC_COUNTER, &no_labels,
          (double)facts->n_http_restarts },
        { "pmustatd_log_lines_dropped_total", "Lines of the log that stderr had no room for.", METRIC_COUNTER,
          &no_labels, (double)facts->n_dropped_log_lines },
        { "pmustatd_paused", "1 while the counters are lent to another program.", METRIC_GAUGE, &no_labels,
          paused },
        { "process_cpu_seconds_total", "User and system CPU time of the daemon.", METRIC_COUNTER, &no_labels,
          usage->cpu_seconds },
        { "process_max_fds", "The daemon's limit on open files.", METRIC_GAUGE, &no_labels, usage->max_fds },
        { "process_open_fds", "Files that the daemon has open, counters included.", METRIC_GAUGE, &no_labels,
          usage->open_fds },
        { "process_resident_memory_bytes", "Resident memory of the daemon.", METRIC_GAUGE, &no_labels,
          usage->resident_bytes },
        { "process_start_time_seconds", "When the daemon started, in Unix time.", METRIC_GAUGE, &no_labels,
          usage->start_time_seconds },
        { "process_virtual_memory_bytes", "Virtual memory of the daemon.", METRIC_GAUGE, &no_labels,
          usage->virtual_bytes },
    };

    for (size_t i = 0; i < ARRAY_LEN(series); i++) {
        const struct metric_family family = { .name = series[i].name,
                                              .help = series[i].help,
                                              .type = series[i].type };
        if (isnan(series[i].value))
            continue;
        add_heading(out, &family, format);
        add_samples(out, family.name, &(struct sample){ &no_labels, series[i].labels, series[i].value }, 1,
                    line_end);
    }
}

void exposition_render(const struct snapshot *snapshot, const struct daemon_facts *facts,
                       enum exposition_format format, struct buffer *out)
{
    char line_end[LINE_END_SIZE] = "\n";

    if (facts->timestamp_ms && format == EXPOSITION_OPENMETRICS)
        (void)sprintf(line_end, " %" PRIu64 ".%03" PRIu64 "\n", facts->timestamp_ms / 1000,
                      facts->timestamp_ms % 1000);
    else if (facts->timestamp_ms)
        (void)sprintf(line_end, " %" PRIu64 "\n", facts->timestamp_ms);
    for (size_t i = 0; i < snapshot->n_families; i++) {
        const struct sample_family *family = &snapshot->families[i];

        add_heading(out, family->family, format);
        add_samples(out, family->family->name, family->samples, family->n_samples, line_end);
    }
    add_daemon_families(out, snapshot->paused, facts, format, line_end);
    if (format == EXPOSITION_OPENMETRICS)
        buffer_add(out, "# EOF\n");
}
