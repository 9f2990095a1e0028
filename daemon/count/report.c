#include "pmustatd/count/report.h"

#include <string.h>

#include "pmustatd/base/units.h"

static const struct metric_family running_family = {
    "pmu_group_running_seconds_total",
    "Time for which a group's events were counted. Its rate is the coverage.", .type = METRIC_COUNTER
};
static const struct metric_family metric_available_family = {
    "pmu_metric_available", "1 if the metric is measured. If not, the reason says why.", .type = METRIC_GAUGE
};
static const struct metric_family unavailable_family = {
    "pmu_metric_unavailable_seconds_total",
    "Time for which the metric was not measured. A rate across it is too low.", .type = METRIC_COUNTER
};
static const struct metric_family event_available_family = {
    "pmu_event_available", "1 if the event is counted. If not, the reason says why.", .type = METRIC_GAUGE
};
static const struct metric_family core_type_available_family = {
    "pmu_core_type_metric_available", "1 if the metric is measured on this type of core.",
    .type = METRIC_GAUGE
};
static const struct metric_family omitted_family = {
    "pmu_metric_omitted_event_info", "An event that the metric would include if it were counted.",
    .type = METRIC_GAUGE
};
static const struct metric_family rejected_family = {
    "pmu_rejected_readings_total", "Readings that were withheld because they cannot be true.",
    .type = METRIC_COUNTER
};
static const struct metric_family cpu_info_family = { "pmu_cpu_info", "The host's CPU.",
                                                      .type = METRIC_GAUGE };

static struct labels one_label(const char *name, const char *value)
{
    return (struct labels){ { { name, value } }, 1 };
}

static int describe_cpu(struct report *report)
{
    const struct resolver *resolver = report->engine->binding->resolver;
    const struct machine *machine = resolver_machine(resolver);
    const char *name = resolver_core_type(resolver, 0)->cpu_name;

    for (size_t i = 1; name && i < resolver_n_core_types(resolver); i++) {
        const char *other = resolver_core_type(resolver, i)->cpu_name;
        if (!strstr(name, other))
            name = arena_printf(&report->arena, "%s+%s", name, other);
    }
    labels_add(&report->cpu_info, "vendor", machine->identity.vendor);
    labels_add(&report->cpu_info, "microarchitecture", name);
    labels_add(&report->cpu_info, "model_name", machine->identity.model_name);
    labels_add(&report->cpu_info, "smt", machine->smt_on ? "on" : "off");
    return name ? 0 : -ENOMEM;
}

static int describe_groups(struct report *report, size_t domain_index)
{
    const struct domain *domain = &report->engine->binding->domains[domain_index];
    struct labels *labels = ARENA_NEW(&report->arena, struct labels, domain->n_groups);

    report->group_labels[domain_index] = labels;
    report->core_type_labels[domain_index] = ARENA_NEW(&report->arena, struct labels, domain->n_topics);
    if (!labels || !report->core_type_labels[domain_index])
        return -ENOMEM;
    for (size_t i = 0; i < domain->n_groups; i++) {
        const struct named_group *group = &domain->groups[i];
        const char **events = ARENA_NEW(&report->arena, const char *, group->counters.n);
        struct group_status *status = ARENA_APPEND(&report->arena, report->groups, report->snapshot.n_groups);

        if (!events || !status)
            return -ENOMEM;
        for (size_t j = 0; j < group->counters.n; j++)
            events[j] = domain->counters[group->counters.items[j]].name;
        *status =
            (struct group_status){ group->name, domain_label(domain), events, group->counters.n, false, 0 };
        labels[i] = one_label("group", group->name);
    }
    return 0;
}

static int allocate(struct report *report)
{
    const struct binding *binding = report->engine->binding;
    struct arena *arena = &report->arena;
    size_t n_counters = 0;

    for (size_t i = 0; i < binding->n_domains; i++)
        n_counters += binding->domains[i].n_counters;
    report->scratch = (struct gauge_scratch){ ARENA_NEW(arena, struct estimate, n_counters),
                                              ARENA_NEW(arena, double, n_counters) };
    report->metric_labels = ARENA_NEW(arena, struct labels, binding->n_subjects);
    report->status_labels = ARENA_NEW(arena, struct labels, binding->n_subjects);
    report->group_labels = ARENA_NEW(arena, struct labels *, binding->n_domains);
    report->core_type_labels = ARENA_NEW(arena, struct labels *, binding->n_domains);
    report->omission_labels = ARENA_NEW(arena, struct labels, binding->n_omissions);
    report->metrics = ARENA_NEW(arena, struct metric_status, binding->n_subjects + CGROUPS_MAX_STATUSES);
    return report->scratch.rates && report->scratch.counts && report->metric_labels &&
                   report->status_labels && report->group_labels && report->core_type_labels &&
                   report->omission_labels && report->metrics
               ? 0
               : -ENOMEM;
}

int report_new(const struct engine *engine, struct report **ret)
{
    CLEANUP(report_freep) struct report *report = calloc(1, sizeof(*report));
    const struct binding *binding = engine->binding;

    if (!report)
        return -ENOMEM;
    report->engine = engine;
    if (allocate(report) < 0 || describe_cpu(report) < 0 ||
        availability_init(&report->availability, binding, &report->arena) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < binding->n_domains; i++) {
        if (describe_groups(report, i) < 0)
            return -ENOMEM;
    }
    for (size_t i = 0; i < binding->n_subjects; i++) {
        const struct subject *subject = &report->availability.subjects[i];
        report->metric_labels[i] =
            one_label(subject->kind == TOPIC_EVENT ? "event" : "metric", subject->name);
    }
    for (size_t i = 0; i < binding->n_omissions; i++) {
        report->omission_labels[i] = one_label("metric", binding->omissions[i].metric);
        labels_add(&report->omission_labels[i], "event", binding->omissions[i].event);
    }
    report->snapshot.cpu_info = &report->cpu_info;
    report->snapshot.n_cpus = engine->selection.n_cpus;
    report->snapshot.aggregate = engine->config->aggregate;
    report->snapshot.window_ns = engine->config->window_ns;
    report->snapshot.metrics = report->metrics;
    report->snapshot.groups = report->groups;
    *ret = TAKE_PTR(report);
    return 0;
}

void report_free(struct report *report)
{
    if (!report)
        return;
    samples_release(&report->samples);
    arena_release(&report->arena);
    free(report);
}

/* A sum that lacks one of its CPUs is a wrong number. */
static bool row_measures(const struct row *row, size_t topic)
{
    for (size_t i = 0; i < row->n_sites; i++) {
        if (row->sites[i]->topic_reasons[topic] != REASON_OK)
            return false;
    }
    return row->n_sites > 0;
}

/* A group that others keep off the counters has a coverage too: 0. */
static bool site_has_coverage(const struct site *site, const struct named_group *group)
{
    for (size_t i = 0; i < group->counters.n; i++) {
        const enum reason reason = site->reasons[group->counters.items[i]];
        if (reason == REASON_OK || reason == REASON_NOT_SCHEDULED)
            return true;
    }
    return false;
}

static void add_row(struct report *report, const struct row *row)
{
    const struct domain *domain = row->domain;
    const struct labels *group_labels = report->group_labels[domain - report->engine->binding->domains];

    for (size_t i = 0; i < domain->n_topics; i++) {
        const struct topic *topic = &domain->topics[i];

        if (!row_measures(row, i))
            continue;
        FOREACH(series, topic->series, topic->n_series) {
            if (series->family->type == METRIC_COUNTER)
                samples_add(&report->samples, series->family, &row->place, &series->labels,
                            total_shown(&row->series[series->index]));
        }
        gauges_add(&report->samples, row, i, &report->metric_labels[topic->subject], report->scratch);
    }
    for (size_t i = 0; i < domain->n_groups; i++) {
        bool measured = row->n_sites > 0;

        for (size_t j = 0; j < row->n_sites && measured; j++)
            measured = site_has_coverage(row->sites[j], &domain->groups[i]);
        if (measured)
            samples_add(&report->samples, &running_family, &row->place, &group_labels[i],
                        row->running[i].value);
    }
}

static void measure_coverage(struct group_status *status, const struct engine *engine,
                             const struct domain *domain, const struct named_group *group)
{
    double sum = 0, n = 0;

    FOREACH(site, engine->sites, engine->n_sites) {
        if (site->post->domain == domain && site_has_coverage(site, group)) {
            sum += window_coverage(&site->window, &group->counters);
            n++;
        }
    }
    status->measured = n > 0;
    status->coverage = n > 0 ? sum / n : 0;
}

static void add_status(struct report *report, const struct metric_family *family, struct labels *labels,
                       enum reason reason)
{
    labels_add(labels, "reason", reason_name(reason));
    samples_add(&report->samples, family, &no_labels, labels, reason == REASON_OK);
}

static void add_domain(struct report *report, size_t index, struct group_status **next_group)
{
    const struct domain *domain = &report->engine->binding->domains[index];

    for (size_t i = 0; i < domain->n_groups; i++)
        measure_coverage((*next_group)++, report->engine, domain, &domain->groups[i]);
    for (size_t i = 0; i < domain->n_topics && domain_label(domain); i++) {
        struct labels *labels = &report->core_type_labels[index][i];

        if (domain->topics[i].kind == TOPIC_EVENT)
            continue;
        *labels = one_label("core_type", domain_label(domain));
        labels_add(labels, "metric", domain->topics[i].name);
        add_status(report, &core_type_available_family, labels, report->availability.of_domain[index][i]);
    }
}

static void add_subjects(struct report *report)
{
    size_t n_metrics = 0;

    for (size_t i = 0; i < report->availability.n_subjects; i++) {
        const struct subject *subject = &report->availability.subjects[i];
        const bool is_event = subject->kind == TOPIC_EVENT;

        report->status_labels[i] = report->metric_labels[i];
        add_status(report, is_event ? &event_available_family : &metric_available_family,
                   &report->status_labels[i], subject->reason);
        if (!is_event)
            samples_add(&report->samples, &unavailable_family, &no_labels, &report->metric_labels[i],
                        ns_to_seconds(subject->unavailable_ns));
        /* On the status page, the preset `system` speaks for its events, as far as they share its fate. */
        if (!is_event || (subject->reason != REASON_OK &&
                          subject->reason != availability_of_preset(&report->availability, "system")))
            report->metrics[n_metrics++] =
                (struct metric_status){ subject->name, subject->reason, subject->detail };
    }
    report->snapshot.n_metrics = n_metrics;
}

static void add_cgroups(struct report *report)
{
    const struct engine *engine = report->engine;
    struct metric_status *statuses = &report->metrics[report->snapshot.n_metrics];
    const size_t n =
        cgroups_report(engine->cgroups, engine->sites, engine->n_sites, statuses, &report->samples);

    report->snapshot.n_metrics += n;
    for (size_t i = 0; i < n; i++) {
        report->cgroups_labels[i] = one_label("metric", statuses[i].name);
        add_status(report, &metric_available_family, &report->cgroups_labels[i], statuses[i].reason);
    }
}

int report_make(struct report *report, uint64_t n_rejected)
{
    const struct engine *engine = report->engine;
    struct group_status *next_group = report->groups;

    samples_clear(&report->samples);
    samples_add(&report->samples, &cpu_info_family, &no_labels, &report->cpu_info, 1);
    add_subjects(report);
    for (size_t i = 0; i < engine->binding->n_domains; i++)
        add_domain(report, i, &next_group);
    for (size_t i = 0; i < engine->binding->n_omissions; i++)
        samples_add(&report->samples, &omitted_family, &no_labels, &report->omission_labels[i], 1);
    samples_add(&report->samples, &rejected_family, &no_labels, &no_labels, (double)n_rejected);
    for (size_t i = 0; i < engine->ledger.n_rows; i++)
        add_row(report, &engine->ledger.rows[i]);
    if (engine->cgroups)
        add_cgroups(report);
    samples_publish(&report->samples, &report->snapshot);
    return report->samples.failed ? -ENOMEM : 0;
}
