#include "cgroup_report.h"

#include <math.h>
#include <string.h>

#include "cgroup_gauges.h"
#include "pmustatd/base/units.h"

static const struct metric_family overflowed_family = {
    "pmu_cgroup_overflowed", "Cgroups past the limit, which share the series /overflow.", .type = METRIC_GAUGE
};
static const struct metric_family matches_family = {
    "pmu_cgroup_matches", "Existing cgroups that a pattern of 'include', or one of the 'kinds', matches.",
    .type = METRIC_GAUGE
};
static const struct metric_family info_family = { "pmu_cgroup_info",
                                                  "The service, Slurm job or pod that the cgroup stands for.",
                                                  .type = METRIC_GAUGE };
static const struct metric_family lifetime_family = {
    "pmu_cgroup_lifetime_seconds_total", "Time for which the cgroup has existed, since it was first counted.",
    .type = METRIC_COUNTER
};
static const struct metric_family partial_family = {
    "pmu_cgroup_partial",
    "1 if the cgroup has existed while it was not counted, or may run on CPUs that are not.",
    .type = METRIC_GAUGE
};
static const struct metric_family allocated_family = {
    "pmu_cgroup_allocated_cpus", "The smaller of the cgroup's own cpuset and its CPU limit.",
    .type = METRIC_GAUGE
};
static const struct metric_family allocated_seconds_family = {
    "pmu_cgroup_allocated_cpu_seconds_total",
    "CPU time that the cgroup could have had of its allocated CPUs.", .type = METRIC_COUNTER
};
static const struct metric_family unallocated_family = {
    "pmu_cgroup_unallocated_seconds_total", "Time for which a cgroup that has had an allocation had none.",
    .type = METRIC_COUNTER
};
static const struct metric_family unallocated_cpu_family = {
    "pmu_cgroup_unallocated_cpu_seconds_total",
    "CPU time that a cgroup that has had an allocation used while it had none.", .type = METRIC_COUNTER
};
static const struct metric_family returns_family = {
    "pmu_cgroup_returns_total",
    "Times that the cgroup's series were left out, and came back with their old totals.",
    .type = METRIC_COUNTER
};
static const struct metric_family throttled_family = {
    "pmu_cgroup_throttled_seconds_total",
    "Time for which its CPU limit held the cgroup back, summed over CPUs.", .type = METRIC_COUNTER
};
static const struct metric_family uncounted_family = {
    "pmu_cgroup_uncounted_cpu_seconds_total",
    "Time for which the cgroup ran on a CPU that did not count all its events. Its counts leave that out.",
    .type = METRIC_COUNTER
};
static const struct metric_family flops_family = {
    "pmu_cgroup_flops_total", "The cgroup's floating-point operations, in all precisions.",
    .type = METRIC_COUNTER
};

void cgroup_report_table(const struct cgroup_table *table, struct samples *samples)
{
    const struct config_cgroups *config = table->config;
    size_t n_matches = 0;

    /* The patterns of a kind follow one another. */
    for (size_t i = 0; i < config->n_patterns; i++) {
        const struct labels *labels = config->patterns[i].labels;

        n_matches += table->n_matches[i];
        if (i + 1 < config->n_patterns && config->patterns[i + 1].labels == labels)
            continue;
        samples_add(samples, &matches_family, &no_labels, labels, (double)n_matches);
        n_matches = 0;
    }
    samples_add(samples, &overflowed_family, &no_labels, &no_labels, (double)table->n_overflowed);
}

static void add_allocation(const struct cgroup_entry *entry, struct samples *samples)
{
    const struct labels *place = &entry->labels;

    if (entry->limits.allocated_cpus > 0 && !entry->gone_ns)
        samples_add(samples, &allocated_family, place, &no_labels, entry->limits.allocated_cpus);
    samples_add(samples, &allocated_seconds_family, place, &no_labels, entry->allocated_cpu_seconds);
    if (entry->unallocated.lifetime_ns == 0)
        return;
    samples_add(samples, &unallocated_family, place, &no_labels,
                ns_to_seconds(entry->unallocated.lifetime_ns));
    samples_add(samples, &unallocated_cpu_family, place, &no_labels,
                ns_to_seconds(entry->unallocated.cpu_ns));
}

static void add_facts(const struct cgroup_entry *entry, struct samples *samples)
{
    const struct labels *place = &entry->labels;

    if (cgroup_entry_is_overflow(entry))
        return;
    if (entry->names.kind != KIND_NONE)
        samples_add(samples, &info_family, place, &entry->names.labels, 1);
    samples_add(samples, &lifetime_family, place, &no_labels, ns_to_seconds(cgroup_entry_lifetime_ns(entry)));
    if (entry->was_missed || entry->limits.may_run_unseen)
        samples_add(samples, &partial_family, place, &no_labels, 1);
    if (entry->n_returns > 0)
        samples_add(samples, &returns_family, place, &no_labels, entry->n_returns);
    if (entry->limits.allocated_cpus > 0 || entry->allocated_cpu_seconds > 0)
        add_allocation(entry, samples);
    if (entry->limits.has_throttled_time)
        samples_add(samples, &throttled_family, place, &no_labels,
                    (double)entry->limits.throttled_usec / 1e6);
}

static void add_totals(const struct cgroup_entry *entry, const struct columns *columns,
                       const struct metric *metric, struct samples *samples)
{
    const bool is_flops = metric->from && metric->origin == FROM_PRESET &&
                          strcmp(metric->name, CGROUP_METRIC_PREFIX "flops") == 0;
    double sum = 0;

    FOREACH(series, metric->series, metric->n_series) {
        if (series->family->type != METRIC_COUNTER)
            continue;
        double value = entry->totals->cells[columns->of_series[series->index]].value;
        if (metric->origin == FROM_PRESET && metric->from)
            value = floor(value);
        /* The vector operations come last, and are a part of those before. */
        if (is_flops && (size_t)(series - metric->series) == metric->from->n_series)
            value = fmin(value, sum);
        else
            sum += value;
        samples_add(samples, series->family, &entry->labels, &series->labels, value);
    }
    if (is_flops)
        samples_add(samples, &flops_family, &entry->labels, &no_labels, sum);
}

void cgroup_report_entry(const struct cgroup_table *table, const struct cgroup_entry *entry,
                         const struct scope *scope, uint64_t metrics, struct samples *samples)
{
    const size_t core_type = (size_t)(scope - table->columns->scope);

    add_facts(entry, samples);
    if (entry->limits.runs_unseen)
        return;
    if (scope->n_counters > 0)
        samples_add(samples, &uncounted_family, &entry->labels, &no_labels,
                    ns_to_seconds(entry->uncounted_ns));
    metrics &= ~entry->lent;
    /* The totals of one that has ended are read as those of its whole life. */
    if (entry->gone_ns && entry->uncounted_ns > entry->cpu_ns / 20)
        metrics &= ~entry->ever_uncounted;
    for (size_t i = 0; i < scope->n_metrics; i++) {
        if (!(metrics >> i & 1) || cgroup_entry_is_waiting(entry, i, !entry->has_guesses_served))
            continue;
        add_totals(entry, &table->columns[core_type], &scope->metrics[i], samples);
        if (i > 0)
            cgroup_gauges_add(table, entry, core_type, i, samples);
    }
}
