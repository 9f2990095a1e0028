#include "unit/support/drive.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { QUERY_MAX = 512 };

struct matches {
    size_t n;
    double sum;
    const struct sample *last;
};

static _Noreturn void give_up(const char *message)
{
    (void)fprintf(stderr, "%s\n", message);
    abort();
}

struct config *drive_config(const char *yaml)
{
    struct config *config = NULL;
    struct error err;

    if (config_parse(yaml, strlen(yaml), "test.yaml", &config, &err) < 0)
        give_up(err.message);
    return config;
}

struct monitor *drive_start(const char *yaml)
{
    struct monitor *monitor = NULL;
    struct error err;

    if (monitor_new(drive_config(yaml), &monitor, &err) < 0)
        give_up(err.message);
    monitor_wait(monitor, NS_PER_SEC / 2); /* as the daemon does */
    return monitor;
}

void drive_reload(struct monitor *monitor, const char *yaml)
{
    struct error err;

    if (monitor_reload(monitor, drive_config(yaml), &err) < 0)
        give_up(err.message);
}

static void advance_to(uint64_t ns)
{
    if (ns > kernel_now_ns())
        sim_advance(ns - kernel_now_ns());
}

void drive_tick(struct monitor *monitor)
{
    advance_to(monitor_deadline_ns(monitor));
    monitor_tick(monitor);
}

void drive_for(struct monitor *monitor, uint64_t ns)
{
    const uint64_t end_ns = kernel_now_ns() + ns;

    while (kernel_now_ns() <= end_ns && monitor_deadline_ns(monitor) <= end_ns)
        drive_tick(monitor);
    advance_to(end_ns);
}

static const struct snapshot *scrape(struct monitor *monitor)
{
    const struct snapshot *snapshot = monitor_snapshot(monitor);

    if (!snapshot)
        give_up("no snapshot");
    return snapshot;
}

static const char *label_of(const struct sample *sample, const char *name)
{
    const char *value = labels_get(sample->place, name);

    return value ? value : labels_get(sample->labels, name);
}

static bool has_labels(const struct sample *sample, const struct labels *wanted)
{
    for (size_t i = 0; i < wanted->n; i++) {
        const char *value = label_of(sample, wanted->items[i].name);
        if (!value || strcmp(value, wanted->items[i].value) != 0)
            return false;
    }
    return true;
}

/* Cuts `query` up. */
static struct matches find(const struct snapshot *snapshot, char *query)
{
    const char *name = strsep(&query, " ");
    struct matches matches = { 0 };
    struct labels wanted = { 0 };

    while (query) {
        char *value = strsep(&query, " ");
        const char *label = strsep(&value, "=");
        if (!value)
            give_up("a label in a query is written name=value");
        labels_add(&wanted, label, value);
    }
    for (size_t i = 0; i < snapshot->n_families; i++) {
        const struct sample_family *family = &snapshot->families[i];
        if (strcmp(family->family->name, name) != 0)
            continue;
        for (size_t j = 0; j < family->n_samples; j++) {
            if (has_labels(&family->samples[j], &wanted))
                matches = (struct matches){ matches.n + 1, matches.sum + family->samples[j].value,
                                            &family->samples[j] };
        }
    }
    return matches;
}

size_t drive_count(struct monitor *monitor, const char *query, ...)
{
    char text[QUERY_MAX];
    va_list arguments;

    va_start(arguments, query);
    (void)vsnprintf(text, sizeof(text), query, arguments);
    va_end(arguments);
    return find(scrape(monitor), text).n;
}

double drive_value(struct monitor *monitor, const char *query, ...)
{
    char text[QUERY_MAX];
    va_list arguments;

    va_start(arguments, query);
    (void)vsnprintf(text, sizeof(text), query, arguments);
    va_end(arguments);
    const struct matches matches = find(scrape(monitor), text);
    return matches.n > 0 ? matches.sum : (double)NAN;
}

const char *drive_reason(struct monitor *monitor, const char *metric)
{
    char text[QUERY_MAX];

    (void)snprintf(text, sizeof(text), "pmu_metric_available metric=%s", metric);
    const struct matches matches = find(scrape(monitor), text);
    if (matches.n > 1)
        give_up("a metric has more than one pmu_metric_available series");
    return matches.last ? label_of(matches.last, "reason") : "";
}

static void append_labels(const struct labels *labels, char *name, size_t size)
{
    for (size_t i = 0; i < labels->n; i++) {
        const size_t length = strlen(name);
        (void)snprintf(name + length, size - length, " %s=%s", labels->items[i].name, labels->items[i].value);
    }
}

void drive_name(const struct sample_family *family, const struct sample *sample, char *name, size_t size)
{
    (void)snprintf(name, size, "%s", family->family->name);
    append_labels(sample->place, name, size);
    append_labels(sample->labels, name, size);
}

void drive_print(struct monitor *monitor)
{
    const struct snapshot *snapshot = scrape(monitor);
    char name[QUERY_MAX];

    for (size_t i = 0; i < snapshot->n_families; i++) {
        const struct sample_family *family = &snapshot->families[i];
        for (size_t j = 0; j < family->n_samples; j++) {
            drive_name(family, &family->samples[j], name, sizeof(name));
            (void)fprintf(stderr, "%s %.9g\n", name, family->samples[j].value);
        }
    }
}
