#include "cgroups.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "cgroup_report.h"
#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"
#include "pmustatd/host/kernel_cgroup.h"

/* Cgroups that may run within a second. Descendants and unmatched ones take room too. */
enum { MIN_CAPACITY = 2048 };
/* The cgroups' estimates can exceed the host's. The excess must not turn up after a job has ended. */
#define UNPAID_LIFE_NS 3e9
/* A cgroup that has run on a CPU that yields may well again, and a series with such holes would read too low.
 */
#define YIELDED_LIFE_NS (60 * NS_PER_SEC)

static const struct metric_family lost_family = {
    "pmu_cgroup_lost_cpu_seconds_total",
    "CPU time that no cgroup was charged for, because too many ran at once.", .type = METRIC_COUNTER
};

struct cgroups {
    struct counting *counting; /* NULL, or one whose config may lack the key */
    int root_fd;
    struct cgroup_bpf *bpf;
    enum reason reason; /* why there is none */
    struct error detail;
    bool collection_failed, keeps_watching;

    struct cgroup_table table;
    double credit[CGROUP_MAX_COLUMNS]; /* what the CPUs have counted, and no cgroup has been given */
    uint64_t lost_ns, collected_ns, paid_ns;
};

struct cgroups *cgroups_new(void)
{
    struct cgroups *cgroups = calloc(1, sizeof(*cgroups));

    if (cgroups)
        cgroups->root_fd = -1;
    return cgroups;
}

static void detach(struct cgroups *cgroups)
{
    kernel_cgroup_bpf_close(TAKE_PTR(cgroups->bpf));
    if (cgroups->root_fd >= 0)
        kernel_cgroup_close_root(cgroups->root_fd);
    cgroups->root_fd = -1;
}

void cgroups_free(struct cgroups *cgroups)
{
    if (!cgroups)
        return;
    detach(cgroups);
    cgroup_table_release(&cgroups->table);
    free(cgroups);
}

static size_t capacity_for(const struct config *config)
{
    return 2 * config->cgroups.limit > MIN_CAPACITY ? 2 * config->cgroups.limit : MIN_CAPACITY;
}

static void attach(struct cgroups *cgroups)
{
    const struct counting *counting = cgroups->counting;

    detach(cgroups);
    cgroups->detail.message[0] = '\0';
    int r = cgroups->root_fd = kernel_cgroup_open_root();
    if (r >= 0)
        r = kernel_cgroup_bpf_open(cgroups->root_fd, capacity_for(counting->config),
                                   2 * counting->binding->n_core_types, &cgroups->bpf, &cgroups->detail);
    cgroups->reason = r < 0 ? reason_from_bpf_error(r) : REASON_OK;
}

static struct columns *columns_of(const struct counting *counting, size_t core_type)
{
    return &counting->columns[&counting->binding->cgroups[core_type] - counting->binding->scopes];
}

static bool fit_the_same_maps(const struct counting *a, const struct counting *b)
{
    return a->binding->cgroups && b->binding->cgroups && capacity_for(a->config) == capacity_for(b->config) &&
           a->binding->n_core_types == b->binding->n_core_types;
}

static bool count_the_same(const struct scope *a, const struct scope *b)
{
    bool same = a->n_counters == b->n_counters && a->n_metrics == b->n_metrics;

    for (size_t i = 0; same && i < a->n_counters; i++)
        same = a->counters[i].id == b->counters[i].id;
    return same;
}

void cgroups_before_change(struct cgroups *cgroups, const struct counting *counting)
{
    struct counting *old = cgroups->counting;

    cgroups->keeps_watching = old && fit_the_same_maps(old, counting);
    for (size_t i = 0; cgroups->keeps_watching && i < counting->binding->n_core_types; i++)
        cgroups->keeps_watching = count_the_same(&old->binding->cgroups[i], &counting->binding->cgroups[i]);
    if (!old || cgroups->keeps_watching)
        return;
    FOREACH(set, old->sets, old->n_sets)
        cgroups_unwatch(cgroups, set);
    cgroups_collect(cgroups);
    cgroup_table_forget_counts(&cgroups->table);
    if (!fit_the_same_maps(old, counting))
        detach(cgroups);
}

void cgroups_after_change(struct cgroups *cgroups, struct counting *counting)
{
    /* Those that are still watched have not been taken over. */
    for (size_t i = 0; cgroups->counting && i < cgroups->counting->n_sets; i++)
        cgroups_unwatch(cgroups, &cgroups->counting->sets[i]);
    cgroups->counting = counting;
    if (!counting->binding->cgroups)
        return;
    cgroup_table_conform(&cgroups->table, &counting->config->cgroups, columns_of(counting, 0),
                         counting->binding->n_core_types);
    if (!cgroups->bpf)
        attach(cgroups);
}

static void add_to_watch(struct cgroup_watch *watch, struct group *group, const struct scope *scope)
{
    const size_t first = watch->n_events;

    if (!group_is_core(group) || group->withheld == REASON_YIELDED || watch->n_groups == CGROUP_MAX_GROUPS)
        return;
    FOREACH(member, group->members, group->n_members) {
        for (uint32_t i = 0; i < scope->n_counters && watch->n_events < CGROUP_MAX_FDS; i++) {
            if (scope->counters[i].from_counter == member->counter)
                watch->events[watch->n_events++] = (struct cgroup_watch_event){ member->fd, i };
        }
    }
    if (watch->n_events == first)
        return;
    watch->groups[watch->n_groups++] =
        (struct cgroup_watch_group){ watch->n_events - first, group->kind == GROUP_TURN };
    group->read_by_bpf = true;
}

static size_t core_type_of(const struct cgroups *cgroups, const struct group_set *set)
{
    return (size_t)(set->source->scope - cgroups->counting->binding->scopes);
}

void cgroups_watch(struct cgroups *cgroups, struct group_set *set)
{
    if (!cgroups || !cgroups->bpf || set->source->cpu < 0 || set->read_by_bpf)
        return;
    const struct scope *scope = &cgroups->counting->binding->cgroups[core_type_of(cgroups, set)];
    struct cgroup_watch watch = { (uint32_t)core_type_of(cgroups, set), .n_tallied = scope->n_counters };

    /* A CPU that has yielded passes for a type of its own, which tells what cgroups ran there. */
    if (set->room != ROOM_NONE)
        watch.core_type += (uint32_t)cgroups->counting->binding->n_core_types;
    assert(scope->n_counters <= CGROUP_MAX_EVENTS);
    assert(!scope->anchored ||
           (scope->instructions == CGROUP_INSTRUCTIONS && scope->cycles == CGROUP_CYCLES));
    FOREACH_GROUP(group, set)
    add_to_watch(&watch, group, scope);
    const int r = kernel_cgroup_watch(cgroups->bpf, set->source->cpu, &watch);
    set->read_by_bpf = r >= 0;
    log_debug("%s: BPF is to read %zu events in %zu groups: %s", set->source->name, watch.n_events,
              watch.n_groups, strerror(-r));
}

void cgroups_unwatch(struct cgroups *cgroups, struct group_set *set)
{
    if (cgroups && set->read_by_bpf)
        kernel_cgroup_unwatch(cgroups->bpf, set->source->cpu);
    set->read_by_bpf = false;
}

void cgroups_flush(struct cgroups *cgroups, const struct group_set *set)
{
    if (cgroups && set->read_by_bpf &&
        cgroups->counting->binding->cgroups[core_type_of(cgroups, set)].n_counters > CGROUP_N_ANCHORS)
        kernel_cgroup_flush(cgroups->bpf, set->source->cpu);
}

/* A series appears once nothing of it is waiting for an estimate, and then stays. */
static void show_what_is_known(struct cgroup_entry *entry)
{
    uint64_t known = 0, waiting = 0;

    FOREACH(counts, entry->by_core_type, entry->n_core_types) {
        const struct row *row = *counts ? (*counts)->row : NULL;

        FOREACH(metric, row ? row->scope->metrics : NULL, row->scope->n_metrics) {
            uint64_t *set = cgroup_counts_are_waiting(*counts, &metric->counters) ? &waiting : &known;

            FOREACH(series, metric->series, metric->n_series)
                *set |= UINT64_C(1) << row->columns->of_series[series->index];
        }
    }
    entry->shown |= known & ~waiting;
}

static void take_record(const struct cgroup_record *record, void *context)
{
    struct cgroups *cgroups = context;
    struct cgroup_entry *entry = NULL;

    int r = cgroup_table_enter(&cgroups->table, record->path, cgroups->collected_ns, cgroups->collected_ns,
                               &entry);
    if (r == 0 && !entry)
        return;
    struct cgroup_counts *counts =
        r == 0 ? cgroup_table_counts(&cgroups->table, entry, record->core_type % cgroups->table.n_core_types)
               : NULL;
    if (!counts) {
        cgroups->lost_ns += record->tally->ns;
        return;
    }
    if (record->core_type < cgroups->table.n_core_types) {
        cgroup_counts_add(counts, record->tally);
    } else {
        entry->yielded |= cgroup_counts_add_beside_job(counts, record->tally);
        entry->yielded_ns = cgroups->collected_ns;
    }
    show_what_is_known(entry);
}

static bool any_has_yielded(const struct counting *counting)
{
    FOREACH(set, counting->sets, counting->selection.n_cpus) {
        if (set->room != ROOM_NONE)
            return true;
    }
    return false;
}

void cgroups_collect(struct cgroups *cgroups)
{
    uint64_t lost_ns = 0;

    if (!cgroups->bpf)
        return;
    cgroups->collected_ns = kernel_now_ns();
    cgroup_table_scan(&cgroups->table, cgroups->root_fd, cgroups->collected_ns);
    cgroups->collection_failed = kernel_cgroup_collect(cgroups->bpf, take_record, cgroups, &lost_ns) < 0;
    cgroups->lost_ns += lost_ns;
    const bool is_yielding = any_has_yielded(cgroups->counting);
    FOREACH(entry, cgroups->table.entries, cgroups->table.n_entries) {
        if (!is_yielding || cgroups->collected_ns - (*entry)->yielded_ns > YIELDED_LIFE_NS)
            (*entry)->yielded = 0;
    }
    cgroup_table_look(&cgroups->table, cgroups->root_fd);
    cgroup_table_prune(&cgroups->table);
}

/* `kept` is the share of what cannot be paid that is still owed afterwards. */
static void pay_column(struct cgroups *cgroups, size_t column, double kept)
{
    const struct cgroup_table *table = &cgroups->table;
    double unpaid = 0;

    FOREACH(entry, table->entries, table->n_entries)
        unpaid += (*entry)->totals ? fmax(0, (*entry)->totals->cells[column].pending) : 0;
    const double share = unpaid > cgroups->credit[column] ? cgroups->credit[column] / unpaid : 1;
    cgroups->credit[column] = fmax(0, cgroups->credit[column] - unpaid);
    FOREACH(entry, table->entries, table->n_entries) {
        struct total *total = (*entry)->totals ? &(*entry)->totals->cells[column] : NULL;

        if (!total)
            continue;
        total_release(total, share);
        total->pending *= share < 1 ? kept : 1;
    }
}

static bool is_estimated(const struct series *series)
{
    FOREACH(counter, series->counters.items, series->counters.n) {
        if (*counter >= CGROUP_N_ANCHORS)
            return true;
    }
    return false;
}

/* Returns the columns that it has added to, as bits, and adds those of estimates to *estimated. */
static uint64_t take_credit(struct cgroups *cgroups, struct row *row, uint64_t *estimated)
{
    double *counts = row->columns->counts, amount = 0;
    uint64_t columns = 0;

    for (size_t i = 0; i < row->scope->n_counters; i++) {
        counts[i] = row->amounts[i].count;
        row->amounts[i].count = 0;
    }
    FOREACH(metric, row->scope->metrics, row->scope->n_metrics) {
        FOREACH(series, metric->series, metric->n_series) {
            const size_t column = row->columns->of_series[series->index];

            assert(column < CGROUP_MAX_COLUMNS);
            if (series->counters.n == 0)
                cgroups->credit[column] = INFINITY;
            else if (series_eval(series, counts, 0, &amount))
                cgroups->credit[column] += amount;
            columns |= UINT64_C(1) << column;
            *estimated |= (uint64_t)is_estimated(series) << column;
        }
    }
    return columns;
}

void cgroups_pay(struct cgroups *cgroups)
{
    const double kept = exp(-(double)(cgroups->collected_ns - cgroups->paid_ns) / UNPAID_LIFE_NS);
    const struct counting *counting = cgroups->counting;
    uint64_t columns = 0, estimated = 0;

    cgroups->paid_ns = cgroups->collected_ns;
    for (size_t i = 0; cgroups->bpf && i < counting->binding->n_core_types; i++)
        columns |= take_credit(cgroups, counting->for_cgroups[i], &estimated);
    for (size_t column = 0; column < CGROUP_MAX_COLUMNS; column++) {
        if (columns >> column & 1)
            pay_column(cgroups, column, estimated >> column & 1 ? kept : 1);
    }
}

/* A sum that lacks one of its CPUs is a wrong number. */
enum reason cgroups_reason(const struct cgroups *cgroups, size_t metric)
{
    const struct counting *counting = cgroups->counting;
    enum reason reason = cgroups->collection_failed ? REASON_OPEN_FAILED : REASON_OK;

    if (!cgroups->bpf)
        return cgroups->reason;
    FOREACH(set, counting->sets, counting->selection.n_cpus) {
        const struct metric *from =
            counting->binding->cgroups[core_type_of(cgroups, set)].metrics[metric].from;
        const struct row *row = set->row;

        if (row->withheld != REASON_OK)
            reason = reason_worst(reason, row->withheld);
        else if (!set->read_by_bpf)
            reason =
                reason_worst(reason, set->outdated && !set->error ? REASON_STARTING : REASON_OPEN_FAILED);
        else if (from)
            reason = reason_worst(reason, row->metric_reasons[from - row->scope->metrics]);
    }
    return counting->selection.n_cpus > 0 ? reason : REASON_NO_CPUS;
}

const char *cgroups_detail(const struct cgroups *cgroups)
{
    return cgroups->detail.message;
}

static void add_series(const struct cgroup_table *table, const struct series *series, size_t column,
                       struct samples *samples)
{
    FOREACH(entry, table->entries, table->n_entries) {
        if (!(*entry)->totals ||
            ((*entry)->by_core_type && !(((*entry)->shown & ~(*entry)->yielded) >> column & 1)))
            continue;
        const double value = (*entry)->totals->cells[column].value;
        samples_add(samples, series->family, &no_labels, &(*entry)->labels,
                    series->counters.n ? floor(value) : value);
    }
}

/* What was yielded is missed only by the cgroups that ran there. */
static bool is_served(const struct cgroups *cgroups, size_t metric)
{
    const enum reason reason = cgroups_reason(cgroups, metric);

    return reason == REASON_OK || reason == REASON_YIELDED;
}

void cgroups_report(const struct cgroups *cgroups, struct samples *samples)
{
    const struct counting *counting = cgroups->counting;

    if (!is_served(cgroups, 0))
        return;
    /* A metric that is ok has the same series on every core type that is counted. */
    const struct columns *columns = columns_of(counting, core_type_of(cgroups, counting->sets));
    for (size_t i = 0; i < columns->scope->n_metrics; i++) {
        const struct metric *metric = &columns->scope->metrics[i];

        FOREACH(series, is_served(cgroups, i) ? metric->series : NULL, metric->n_series)
            add_series(&cgroups->table, series, columns->of_series[series->index], samples);
    }
    FOREACH(entry, cgroups->table.entries, cgroups->table.n_entries) {
        if ((*entry)->totals)
            cgroup_report_facts(*entry, samples);
    }
    cgroup_report_table(&cgroups->table, samples);
    samples_add(samples, &lost_family, &no_labels, &no_labels, ns_to_seconds(cgroups->lost_ns));
}
