#include "catalog_metric.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "pmustatd/base/buffer.h"

enum { MAX_ALIASES = 1024 };

/* What Intel's files call things, in perf's syntax. */
static const struct vendor_alias intel_words[] = {
    { "PERF_METRICS.RETIRING", "topdown\\-retiring" },
    { "PERF_METRICS.BAD_SPECULATION", "topdown\\-bad\\-spec" },
    { "PERF_METRICS.FRONTEND_BOUND", "topdown\\-fe\\-bound" },
    { "PERF_METRICS.BACKEND_BOUND", "topdown\\-be\\-bound" },
    { "PERF_METRICS.HEAVY_OPERATIONS", "topdown\\-heavy\\-ops" },
    { "PERF_METRICS.BRANCH_MISPREDICTS", "topdown\\-br\\-mispredict" },
    { "PERF_METRICS.FETCH_LATENCY", "topdown\\-fetch\\-lat" },
    { "PERF_METRICS.MEMORY_BOUND", "topdown\\-mem\\-bound" },
    { "TSC", "TSC" },
    { "SYSTEM_TSC_FREQ", "#system_tsc_freq" },
    { "HYPERTHREADING_ON", "#smt_on" },
    { "THREADS_PER_CORE", "1 + #smt_on" },
    { "DURATIONTIMEINSECONDS", "duration_time" },
    { "DURATIONTIMEINMILLISECONDS", "1000 * duration_time" },
    { "SOCKET_COUNT", "#num_packages" },
    { "CORES_PER_SOCKET", "#num_cores / #num_packages" },
    { "CHAS_PER_SOCKET", "source_count(UNC_CHA_CLOCKTICKS)" },
    { "system.sockets[0].cpus.count * system.socket_count", "#num_cpus" },
};

/* The modifiers of Intel's uncore events, as terms. The second filter register is the upper half of config1.
 */
static const struct {
    char modifier[10], term[12], suffix[10];
} uncore_modifiers[] = {
    { "opc=", "filter_opc", "" }, { "tid=", "filter_tid", "" }, { "filter1=", "config1", "00000000" },
    { "c", "thresh", "" },        { "e", "edge", "" },          { "i", "inv", "" },
    { "u", "umask", "" },
};

struct metric_entry {
    const json_t *own, *standard;
};

/* Keys match in any letter case, as those of events do. */
static const json_t *value_of(const json_t *object, const char *name)
{
    const char *key = NULL;
    json_t *value = NULL;

    json_object_foreach((json_t *)object, key, value) {
        if (strcasecmp(key, name) == 0)
            return value;
    }
    return NULL;
}

static const char *text_of(struct metric_entry entry, const char *key)
{
    const char *text = json_string_value(value_of(entry.own, key));

    text = text ? text : json_string_value(value_of(entry.standard, key));
    return text ? text + strspn(text, " \t") : NULL;
}

static void write_uncore_term(struct buffer *out, const char *modifier)
{
    const size_t length = strcspn(modifier, ":"), n_letters = strcspn(modifier, "=0123456789:");
    const char *equals = memchr(modifier, '=', length);
    const size_t n_key = equals ? (size_t)(equals + 1 - modifier) : n_letters;

    FOREACH(known, uncore_modifiers, ARRAY_LEN(uncore_modifiers)) {
        if (strlen(known->modifier) == n_key && strncasecmp(known->modifier, modifier, n_key) == 0) {
            buffer_printf(out, "%s=%.*s%s", known->term, (int)(length - n_key), modifier + n_key,
                          known->suffix);
            return;
        }
    }
    buffer_append(out, modifier, length);
}

static void write_intel_event(struct buffer *out, const char *name)
{
    const int length = (int)strcspn(name, ":");
    const char *modifiers = name + length;

    if (strcasecmp(modifiers, ":retire_latency") == 0) {
        buffer_printf(out, "%.*s:R", length, name);
    } else if (strcasecmp(modifiers, ":one_unit") == 0) {
        buffer_printf(out, "%.*s / source_count(%.*s) / #num_packages", length, name, length, name);
    } else if (*modifiers && strncasecmp(name, "UNC_", strlen("UNC_")) == 0) {
        buffer_printf(out, "\"%.*s/", length, name);
        for (; *modifiers; modifiers = strchrnul(modifiers + 1, ':')) {
            write_uncore_term(out, modifiers + 1);
            buffer_add(out, strchr(modifiers + 1, ':') ? "," : "/\"");
        }
    } else {
        buffer_printf(out, "\"%s\"", name);
    }
}

/* NULL if memory runs out. */
static const char *meaning_of(struct arena *arena, const char *name, bool is_event, bool is_tma)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };

    /* These formulas divide it by the time, so there it is a number of ticks. */
    if (is_tma && strcmp(name, "SYSTEM_TSC_FREQ") == 0)
        return "TSC";
    FOREACH(word, intel_words, ARRAY_LEN(intel_words)) {
        if (strcasecmp(word->name, name) == 0)
            return word->meaning;
    }
    if (is_event)
        write_intel_event(&text, name);
    else
        buffer_add(&text, name); /* a number */
    return text.failed ? NULL : arena_strdup(arena, buffer_text(&text));
}

static int read_aliases(struct catalog_reader *reader, const json_t *entry, struct vendor_metric *metric)
{
    const json_t *events = value_of(entry, "Events"), *constants = value_of(entry, "Constants");
    const size_t n_events = json_array_size(events), n = n_events + json_array_size(constants);

    if (n > MAX_ALIASES) {
        metric->problem = "it has more than the limit of 1024 events and constants";
        return 0;
    }
    struct vendor_alias *aliases = ARENA_NEW(reader->arena, struct vendor_alias, n + 1);
    if (!aliases)
        return error_oom(reader->err);
    for (size_t i = 0; i < n; i++) {
        const struct metric_entry item = { .own = i < n_events ? json_array_get(events, i)
                                                               : json_array_get(constants, i - n_events) };
        const char *alias = text_of(item, "Alias"), *name = text_of(item, "Name");

        if (!alias || !name) {
            metric->problem = "one of its events or constants lacks a Name or an Alias";
            return 0;
        }
        aliases[i] = (struct vendor_alias){ arena_strdup(reader->arena, alias),
                                            meaning_of(reader->arena, name, i < n_events, metric->is_tma) };
        if (!aliases[i].name || !aliases[i].meaning)
            return error_oom(reader->err);
    }
    aliases[n] =
        (struct vendor_alias){ "DURATIONTIMEINSECONDS", "duration_time" }; /* used without being listed */
    metric->aliases = aliases;
    metric->n_aliases = n + 1;
    return 0;
}

static void overwrite_all(char *text, const char *old, const char *new)
{
    while ((text = strstr(text, old)))
        memcpy(text, new, strlen(old)); // NOLINT(bugprone-not-null-terminated-result): inside a longer text
}

static int read_intels(struct catalog_reader *reader, struct metric_entry entry, char *expr,
                       struct vendor_metric *metric)
{
    const char *category = text_of(entry, "Category");

    overwrite_all(expr, "> =", ">= ");
    overwrite_all(expr, "< =", "<= ");
    overwrite_all(expr, "#NA", "0/0");
    if (strchr(expr, '['))
        metric->problem = "it picks single boxes out of an event's sum";
    metric->is_tma = category && strcmp(category, "TMA") == 0;
    metric->unit = text_of(entry, "UnitOfMeasure");
    return read_aliases(reader, entry.own, metric);
}

static void read_linuxs(struct metric_entry entry, struct vendor_metric *metric)
{
    const char *scale_unit = text_of(entry, "ScaleUnit");
    char *unit = NULL;

    metric->is_tma = strncmp(metric->name, "tma_", strlen("tma_")) == 0;
    if (text_of(entry, "Compat"))
        metric->problem = "it is for certain revisions of its PMU, which pmustatd does not tell apart";
    if (json_is_number(value_of(entry.own, "ScaleUnit")))
        metric->problem = "its ScaleUnit is not in quotes";
    if (!scale_unit)
        return;
    metric->scale = strtod(scale_unit, &unit);
    metric->unit = unit + strspn(unit, " ");
    if (!isnormal(metric->scale))
        metric->problem = "its ScaleUnit does not start with a factor";
}

static const char *fraction_for_percent(struct arena *arena, const char *unit, double *scale)
{
    const size_t length = *unit == '%'                                           ? 1
                          : strncasecmp(unit, "percent", strlen("percent")) == 0 ? strlen("percent")
                                                                                 : 0;
    const char *rest = unit + length;

    if (length == 0)
        return catalog_copy_line(arena, unit);
    *scale /= 100;
    if (!(rest = catalog_copy_line(arena, rest)))
        return NULL;
    return arena_printf(arena, "fraction%s%s", isalpha((unsigned char)*rest) ? " of " : "", rest);
}

int catalog_add_metric(struct catalog_reader *reader, const json_t *own, const json_t *standard)
{
    const struct metric_entry entry = { own, standard };
    const char *name = text_of(entry, "MetricName"), *unit = text_of(entry, "Unit");
    const char *linuxs = text_of(entry, "MetricExpr"), *expr = linuxs ? linuxs : text_of(entry, "Formula");
    const char *groups = text_of(entry, "MetricGroup"), *description = text_of(entry, "BriefDescription");

    if (!name || !*name || !expr)
        return 0;
    if (++reader->n_other_entries > CATALOG_MAX_EVENTS)
        return error_set(reader->err, -EINVAL,
                         "there are more uncore events and metrics than the limit of %d", CATALOG_MAX_EVENTS);
    if (unit && strncasecmp(unit, "cpu_", strlen("cpu_")) == 0 && strcasecmp(unit, reader->target->pmu) != 0)
        return 0;

    struct vendor_metric *metric = ARENA_APPEND(&reader->scratch, reader->metrics, reader->n_metrics);
    char *copy = arena_strdup(reader->arena, expr);
    if (!metric || !copy || !(metric->name = catalog_copy_line(reader->arena, name)))
        return error_oom(reader->err);
    metric->expr = copy;
    metric->scale = 1;
    if (linuxs)
        read_linuxs(entry, metric);
    else if (read_intels(reader, entry, copy, metric) < 0)
        return -ENOMEM;
    metric->unit = fraction_for_percent(reader->arena, metric->unit ? metric->unit : "", &metric->scale);
    metric->groups = catalog_copy_line(reader->arena, groups ? groups : "");
    metric->description = catalog_copy_line(reader->arena, description ? description : "");
    return metric->unit && metric->groups && metric->description ? 0 : error_oom(reader->err);
}
