#include "report.h"

#include <string.h>

static const struct metric_family running_family = {
    "pmu_group_running_seconds_total",
    "Time for which a group's events were counted. Its rate is the coverage.", .type = METRIC_COUNTER
};
static const struct metric_family error_family = {
    "pmu_estimate_error_ratio",
    "Relative standard error of a metric over the window, from the time in which it was not counted.",
    .type = METRIC_GAUGE
};
static const struct metric_family event_error_family = {
    "pmu_event_estimate_error_ratio",
    "Relative standard error of an event that takes turns, over the window.", .type = METRIC_GAUGE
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
    const struct resolver *resolver = report->counting->binding->resolver;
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

static int describe_groups(struct report *report, size_t scope_index)
{
    const struct scope *scope = &report->counting->binding->scopes[scope_index];
    struct labels *labels = ARENA_NEW(&report->arena, struct labels, scope->n_groups);

    report->group_labels[scope_index] = labels;
    report->core_type_labels[scope_index] = ARENA_NEW(&report->arena, struct labels, scope->n_metrics);
    if (!labels || !report->core_type_labels[scope_index])
        return -ENOMEM;
    for (size_t i = 0; i < scope->n_groups; i++) {
        const struct named_group *group = &scope->groups[i];
        const char **events = ARENA_NEW(&report->arena, const char *, group->counters.n);
        struct group_status *status = ARENA_APPEND(&report->arena, report->groups, report->snapshot.n_groups);

        if (!events || !status)
            return -ENOMEM;
        for (size_t j = 0; j < group->counters.n; j++)
            events[j] = scope->counters[group->counters.items[j]].name;
        *status =
            (struct group_status){ group->name, scope_label(scope), events, group->counters.n, false, 0 };
        labels[i] = one_label("group", group->name);
    }
    return 0;
}

/* A user's metric keeps its name, whatever ours are called. */
static bool is_users_name(const struct binding *binding, const char *name)
{
    FOREACH(scope, binding->scopes, binding->n_scopes) {
        FOREACH(metric, scope->metrics, scope->n_metrics) {
            if (metric->origin == FROM_USER && strcmp(metric->name, name) == 0)
                return true;
        }
    }
    return false;
}

static int describe_precisions(struct report *report, size_t scope_index)
{
    const struct binding *binding = report->counting->binding;
    const struct scope *scope = &binding->scopes[scope_index];
    const struct metric *flops = scope_find_metric(scope, FROM_PRESET, "flops");
    struct labels *labels = ARENA_NEW(&report->arena, struct labels, scope->n_series);

    report->precision_labels[scope_index] = labels;
    FOREACH(series, labels && flops ? flops->series : NULL, flops->n_series) {
        const char *name = arena_printf(&report->arena, "flops_%s", labels_get(&series->labels, "precision"));

        if (!name)
            return -ENOMEM;
        if (!is_users_name(binding, name))
            labels[series->index] = one_label("metric", name);
    }
    return labels ? 0 : -ENOMEM;
}

static int allocate(struct report *report)
{
    const struct binding *binding = report->counting->binding;
    struct arena *arena = &report->arena;
    size_t n_counters = 0, n_series = 0;

    FOREACH(scope, binding->scopes, binding->n_scopes) {
        n_counters += scope->n_counters;
        n_series += scope->n_series;
    }
    report->scratch =
        (struct gauge_scratch){ ARENA_NEW(arena, struct estimate, n_counters),
                                ARENA_NEW(arena, double, n_counters), ARENA_NEW(arena, double, n_counters),
                                ARENA_NEW(arena, double, n_series) };
    report->precision_labels = ARENA_NEW(arena, struct labels *, binding->n_scopes);
    report->metric_labels = ARENA_NEW(arena, struct labels, binding->n_metrics);
    report->status_labels = ARENA_NEW(arena, struct labels, binding->n_metrics);
    report->group_labels = ARENA_NEW(arena, struct labels *, binding->n_scopes);
    report->core_type_labels = ARENA_NEW(arena, struct labels *, binding->n_scopes);
    report->omission_labels = ARENA_NEW(arena, struct labels, binding->n_omissions);
    report->metrics = ARENA_NEW(arena, struct metric_status, binding->n_metrics);
    return report->scratch.rates && report->scratch.counts && report->scratch.spreads &&
                   report->scratch.errors && report->precision_labels && report->metric_labels &&
                   report->status_labels && report->group_labels && report->core_type_labels &&
                   report->omission_labels && report->metrics
               ? 0
               : -ENOMEM;
}

int report_new(struct counting *counting, struct totals *totals, struct report **ret)
{
    CLEANUP(report_freep) struct report *report = calloc(1, sizeof(*report));
    const struct binding *binding = counting->binding;

    if (!report)
        return -ENOMEM;
    report->counting = counting;
    report->energy_labels = ARENA_NEW(&report->arena, struct labels, binding->sockets->n_counters);
    if (!report->energy_labels || allocate(report) < 0 || describe_cpu(report) < 0 ||
        availability_init(&report->availability, binding, totals, &report->arena) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < binding->n_scopes; i++) {
        if (describe_groups(report, i) < 0 || describe_precisions(report, i) < 0)
            return -ENOMEM;
    }
    for (size_t i = 0; i < binding->n_metrics; i++) {
        const struct metric_state *state = &report->availability.states[i];
        report->metric_labels[i] = one_label(state->origin == FROM_EVENT ? "event" : "metric", state->name);
    }
    for (size_t i = 0; i < binding->n_omissions; i++) {
        report->omission_labels[i] = one_label("metric", binding->omissions[i].metric);
        labels_add(&report->omission_labels[i], "event", binding->omissions[i].event);
    }
    report->serves_event_errors = !is_users_name(binding, event_error_family.name + strlen("pmu_"));
    report->snapshot.cpu_info = &report->cpu_info;
    report->snapshot.n_cpus = counting->selection.n_cpus;
    report->snapshot.aggregate = counting->config->aggregate;
    report->snapshot.window_ns = counting->config->window_ns;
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
static bool place_measures(const struct place *place, size_t metric)
{
    FOREACH(row, place->rows, place->n_rows) {
        if ((*row)->metric_reasons[metric] != REASON_OK)
            return false;
    }
    return true;
}

/* A metric that is measured can lack a series: see reason_from_counters(). */
static bool place_counts(const struct place *place, const struct counter_set *counters)
{
    FOREACH(row, place->scope->type ? NULL : place->rows, place->n_rows) {
        FOREACH(counter, counters->items, counters->n) {
            if ((*row)->reasons[*counter] != REASON_OK)
                return false;
        }
    }
    return true;
}

/* A group that others keep off the counters has a coverage too: 0. */
static bool has_coverage(const struct row *row, const struct named_group *group)
{
    FOREACH(counter, group->counters.items, group->counters.n) {
        if (row->reasons[*counter] == REASON_OK || row->reasons[*counter] == REASON_NOT_SCHEDULED)
            return true;
    }
    return false;
}

static void add_errors(struct report *report, const struct place *place, const struct metric *metric,
                       double error)
{
    const struct labels *labels = &report->metric_labels[metric->index];
    const struct labels *by_series =
        report->precision_labels[place->scope - report->counting->binding->scopes];

    if (metric->origin == FROM_EVENT) {
        if (report->serves_event_errors)
            samples_add(&report->samples, &event_error_family, &place->labels, labels, error);
        return;
    }
    /* The sum of a socket's CPUs has the same labels as the socket. */
    (report->availability.states[metric->index].is_shared ? samples_raise : samples_add)(
        &report->samples, &error_family, &place->labels, labels, error);
    FOREACH(series, metric->series, metric->n_series) {
        if (by_series[series->index].n > 0)
            samples_add(&report->samples, &error_family, &place->labels, &by_series[series->index],
                        report->scratch.errors[series->index]);
    }
}

static void add_metric(struct report *report, const struct place *place, size_t index)
{
    const struct metric *metric = &place->scope->metrics[index];

    FOREACH(series, metric->series, metric->n_series) {
        if (series->family->type == METRIC_COUNTER && place_counts(place, &series->counters))
            samples_add(&report->samples, series->family, &place->labels, &series->labels,
                        place_total(place, series));
    }
    const struct gauge_result result = gauges_add(&report->samples, place, metric, report->scratch);
    report->availability.is_undefined[place->scope - report->counting->binding->scopes][index] |=
        result.is_undefined;
    add_errors(report, place, metric, result.error);
}

static void add_place(struct report *report, const struct place *place)
{
    const struct scope *scope = place->scope;
    const struct row *first = place->rows[0];
    const struct labels *group_labels = report->group_labels[scope - report->counting->binding->scopes];

    for (size_t i = 0; i < scope->n_metrics; i++) {
        if (!place_measures(place, i))
            continue;
        if (scope->tree && scope->tree->metric == i)
            bottlenecks_report(&report->counting->bottlenecks, place, &report->samples);
        else
            add_metric(report, place, i);
    }
    for (size_t i = 0; i < scope->n_groups; i++) {
        bool measured = true;

        for (size_t j = 0; j < place->n_rows && measured; j++)
            measured = has_coverage(place->rows[j], &scope->groups[i]);
        if (measured)
            samples_add(&report->samples, &running_family, &place->labels, &group_labels[i],
                        first->coverage->cells[first->columns->of_group[i]].value);
    }
}

static void measure_coverage(struct group_status *status, const struct counting *counting,
                             const struct scope *scope, const struct named_group *group)
{
    double sum = 0, n = 0;

    FOREACH(set, counting->sets, counting->n_sets) {
        if (set->row->scope != scope || !has_coverage(set->row, group))
            continue;
        sum += window_coverage(&set->row->window, &group->counters);
        FOREACH(counter, group->counters.items, group->counters.n)
            n += set->row->n_boxes[*counter] > 0;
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

static void add_scope(struct report *report, size_t index, struct group_status **next_group)
{
    const struct scope *scope = &report->counting->binding->scopes[index];

    for (size_t i = 0; i < scope->n_groups; i++)
        measure_coverage((*next_group)++, report->counting, scope, &scope->groups[i]);
    for (size_t i = 0; i < scope->n_metrics && scope_label(scope) && !scope->of_cgroups; i++) {
        struct labels *labels = &report->core_type_labels[index][i];

        if (scope->metrics[i].origin == FROM_EVENT)
            continue;
        *labels = one_label("core_type", scope_label(scope));
        labels_add(labels, "metric", scope->metrics[i].name);
        add_status(report, &core_type_available_family, labels, report->availability.of_scope[index][i]);
    }
}

static void add_states(struct report *report)
{
    size_t n_metrics = 0;

    for (size_t i = 0; i < report->availability.n_states; i++) {
        const struct metric_state *state = &report->availability.states[i];
        const bool is_event = state->origin == FROM_EVENT;

        report->status_labels[i] = report->metric_labels[i];
        add_status(report, is_event ? &event_available_family : &metric_available_family,
                   &report->status_labels[i], state->reason);
        if (!is_event)
            samples_add(&report->samples, &unavailable_family, &no_labels, &report->metric_labels[i],
                        report->availability.totals->cells[state->column].value);
        /* On the status page, the preset `system` speaks for its events, as far as they share its fate. */
        if (!is_event || (state->reason != REASON_OK &&
                          state->reason != availability_of_preset(&report->availability, "system")))
            report->metrics[n_metrics++] =
                (struct metric_status){ state->name, state->reason, state->detail };
    }
    report->snapshot.n_metrics = n_metrics;
}

static bool is_named_event(const struct report *report, const char *name)
{
    FOREACH(state, report->availability.states, report->availability.n_states) {
        if (state->origin == FROM_EVENT && strcmp(state->name, name) == 0)
            return true;
    }
    return false;
}

/* `power` is still available then, so the event has to give the reason. */
static void add_dead_energy(struct report *report, size_t index)
{
    const struct counting *counting = report->counting;
    const struct counter *counter = &counting->binding->sockets->counters[index];
    bool is_dead = false;

    for (size_t i = counting->selection.n_cpus; i < counting->n_sets && counter_must_move(counter); i++) {
        const struct row *row = counting->sets[i].row;

        is_dead |= row->scope == counting->binding->sockets && row->reasons[index] == REASON_IMPLAUSIBLE;
    }
    if (!is_dead || is_named_event(report, counter->name))
        return;
    report->energy_labels[index] = one_label("event", counter->name);
    add_status(report, &event_available_family, &report->energy_labels[index], REASON_IMPLAUSIBLE);
}

int report_make(struct report *report, const struct cgroups *cgroups, uint64_t n_rejected)
{
    struct counting *counting = report->counting;
    const struct binding *binding = counting->binding;
    struct group_status *next_group = report->groups;

    samples_clear(&report->samples);
    samples_add(&report->samples, &cpu_info_family, &no_labels, &report->cpu_info, 1);
    for (size_t i = 0; i < binding->n_scopes; i++)
        memset(report->availability.is_undefined[i], 0, binding->scopes[i].n_metrics * sizeof(bool));
    FOREACH(place, counting->places.items, counting->places.n)
        add_place(report, place);
    if (cgroups)
        cgroups_report(cgroups, &report->samples);

    availability_update(&report->availability, counting, cgroups);
    add_states(report);
    for (size_t i = 0; i < binding->sockets->n_counters; i++)
        add_dead_energy(report, i);
    for (size_t i = 0; i < binding->n_scopes; i++)
        add_scope(report, i, &next_group);
    for (size_t i = 0; i < binding->n_omissions; i++)
        samples_add(&report->samples, &omitted_family, &no_labels, &report->omission_labels[i], 1);
    samples_add(&report->samples, &rejected_family, &no_labels, &no_labels, (double)n_rejected);
    samples_publish(&report->samples, &report->snapshot);
    return report->samples.failed ? -ENOMEM : 0;
}
