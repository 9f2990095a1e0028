#include "cgroups.h"

#include <sys/param.h>

#include "cgroup_report.h"
#include "cgroup_shares.h"
#include "cgroup_watch.h"
#include "pmustatd/base/units.h"
#include "pmustatd/count/summary.h"

/* Cgroups that may run within a second. Descendants and unmatched ones take room too. */
enum { MIN_CAPACITY = 2048 };
/* A cgroup that has run on a CPU that is lent may well again, and a series with such holes would read too
 * low. */
#define LENT_LIFE_NS (60 * NS_PER_SEC)
/* After a job has ended, for its last counts to be paid. */
#define SUMMARY_DELAY_NS (1500 * NS_PER_MSEC)
/* Those that have run for less are each other's peers. */
#define SHORT_JOB_NS (500 * NS_PER_MSEC)

static const struct metric_family lost_family = {
    "pmu_cgroup_lost_cpu_seconds_total",
    "CPU time that no cgroup was charged for, because too many ran at once or its path is too long.",
    .type = METRIC_COUNTER
};

struct cgroups {
    struct counting *counting; /* NULL, or one whose config may lack the key */
    int root_fd;
    struct cgroup_watches watches;
    enum reason reason; /* why there is no BPF */
    struct error detail;
    bool collection_failed, keeps_watching, may_need_clocks;

    struct cgroup_table table;
    struct cgroup_peers *peers; /* by core type */
    struct totals_row *paid;
    uint64_t lost_ns, paid_ns;
};

struct cgroups *cgroups_new(void)
{
    struct cgroups *cgroups = calloc(1, sizeof(*cgroups));

    if (cgroups)
        *cgroups = (struct cgroups){ .root_fd = -1, .may_need_clocks = true };
    return cgroups;
}

static void detach(struct cgroups *cgroups)
{
    kernel_cgroup_bpf_close(TAKE_PTR(cgroups->watches.bpf));
    cgroups->watches.cpus = (struct cpulist){ 0 };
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
    free(cgroups->peers);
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
    cgroups->table.window.start_ns = cgroups->table.window.middle_ns = cgroups->table.window.end_ns =
        kernel_now_ns();
    int r = cgroups->root_fd = kernel_cgroup_open_root();
    /* A cgroup has one more tally if it also runs on a CPU that is not counting. */
    if (r >= 0)
        r = kernel_cgroup_bpf_open(cgroups->root_fd, capacity_for(counting->config),
                                   counting->binding->n_core_types + 1, &cgroups->watches.bpf,
                                   &cgroups->detail);
    cgroups->reason = r < 0 ? reason_from_bpf_error(r) : REASON_OK;
    cgroups->may_need_clocks = r >= 0 && kernel_cgroup_needs_clocks(cgroups->watches.bpf);
    if (r >= 0)
        cgroup_table_start(&cgroups->table, cgroups->root_fd, kernel_now_ns());
}

bool cgroups_may_need_clocks(const struct cgroups *cgroups)
{
    return cgroups->may_need_clocks;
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
    free(TAKE_PTR(cgroups->peers));
    if (counting->binding->cgroups)
        cgroup_table_change_metrics(&cgroups->table, old->binding->cgroups, counting->binding->cgroups);
    if (!fit_the_same_maps(old, counting))
        detach(cgroups);
}

static uint32_t core_type_of(const struct cgroups *cgroups, const struct group_set *set)
{
    return (uint32_t)(set->source->scope - cgroups->counting->binding->scopes);
}

void cgroups_after_change(struct cgroups *cgroups, struct counting *counting)
{
    struct cpulist cpus = { 0 };

    /* Those that are still read have not been taken over. */
    for (size_t i = 0; cgroups->counting && i < cgroups->counting->n_sets; i++)
        cgroups_unwatch(cgroups, &cgroups->counting->sets[i]);
    cgroups->counting = counting;
    if (!counting->binding->cgroups)
        return;
    cgroup_table_conform(&cgroups->table, &counting->config->cgroups, columns_of(counting, 0),
                         counting->binding->n_core_types);
    if (!cgroups->watches.bpf)
        attach(cgroups);
    FOREACH(set, counting->sets, counting->selection.n_cpus)
        cpulist_add(&cpus, set->source->cpu);
    cgroup_watch_only(&cgroups->watches, &cpus);
    cgroups->table.left_out_cpus = counting->topology.online;
    cpulist_subtract(&cgroups->table.left_out_cpus, &cpus);
}

void cgroups_watch(struct cgroups *cgroups, struct group_set *set)
{
    if (!cgroups || !cgroups->watches.bpf || set->source->cpu < 0)
        return;
    const uint32_t type = core_type_of(cgroups, set);
    if (set_is_working(set))
        cgroup_watch_events(&cgroups->watches, set, &cgroups->counting->binding->cgroups[type], type);
    else
        cgroup_watch_time(&cgroups->watches, set, type);
}

void cgroups_unwatch(struct cgroups *cgroups, struct group_set *set)
{
    if (cgroups && set->read_by_bpf)
        cgroup_watch_time(&cgroups->watches, set, core_type_of(cgroups, set));
}

void cgroups_flush(struct cgroups *cgroups, const struct group_set *set)
{
    if (cgroups && set->read_by_bpf &&
        cgroups->counting->binding->cgroups[core_type_of(cgroups, set)].n_counters > CGROUP_N_ANCHORS)
        kernel_cgroup_flush(cgroups->watches.bpf, set->source->cpu);
}

static struct cgroup_context context_of(const struct cgroups *cgroups, const struct cgroup_record *record)
{
    struct cgroup_context context = { &cgroups->peers[record->core_type], NULL, &cgroups->table.window,
                                      (double)cgroups->counting->config->slice_ns };

    FOREACH(set, cgroups->counting->sets, cgroups->counting->selection.n_cpus) {
        if ((uint64_t)set->source->cpu == record->tally->last_cpu &&
            core_type_of(cgroups, set) == record->core_type)
            context.cpu = set;
    }
    return context;
}

/* NULL if its time goes to no series. */
static struct cgroup_entry *entry_of(struct cgroups *cgroups, const struct cgroup_record *record,
                                     bool *ret_is_lost)
{
    struct cgroup_entry *entry = NULL;
    const int r = cgroup_table_enter(&cgroups->table, record->path, record->tally->first_ns,
                                     record->tally->last_ns, &entry);

    *ret_is_lost =
        r < 0 || (entry ? !cgroup_table_counts(&cgroups->table, entry, record->core_type) : record->is_cut);
    return *ret_is_lost ? NULL : entry;
}

static void take_records(struct cgroups *cgroups, const struct cgroup_collection *all)
{
    const struct scope *scopes = cgroups->counting->binding->cgroups;
    bool is_lost = false;

    /* The short jobs of one collection all learn from each other. */
    FOREACH(record, all->records, all->n_records) {
        const struct cgroup_entry *entry = entry_of(cgroups, record, &is_lost);

        if (entry && entry->cpu_ns + record->tally->ns < SHORT_JOB_NS)
            cgroup_counts_teach(&scopes[record->core_type], record, context_of(cgroups, record));
    }
    FOREACH(record, all->records, all->n_records) {
        struct cgroup_entry *entry = entry_of(cgroups, record, &is_lost);

        cgroups->lost_ns += is_lost ? record->tally->ns : 0;
        if (!entry)
            continue;
        const uint64_t missing =
            cgroup_counts_add(entry->by_core_type[record->core_type], record, context_of(cgroups, record));
        entry->cpu_ns += record->tally->ns;
        entry->ran_ns = MAX(entry->ran_ns, record->tally->last_ns);
        entry->uncounted_ns += missing ? record->tally->ns : 0;
        entry->ever_uncounted |= missing;
        if (missing && record->uncounted & CGROUP_LENT) {
            entry->lent |= missing;
            entry->lent_at_ns = cgroups->table.window.end_ns;
        }
    }
}

static void review_withholding(struct cgroups *cgroups)
{
    bool some_are_lent = false;

    FOREACH(set, cgroups->counting->sets, cgroups->counting->selection.n_cpus)
        some_are_lent |= cgroup_watch_is_lent(set);
    FOREACH(entry, cgroups->table.entries, cgroups->table.n_entries) {
        if (!some_are_lent || cgroups->table.window.end_ns - (*entry)->lent_at_ns > LENT_LIFE_NS)
            (*entry)->lent = 0;
        cgroup_entry_hold_guesses(*entry, cgroups->table.window.end_ns);
    }
}

static void move_window(struct cgroup_window *window, uint64_t length_ns, uint64_t now_ns)
{
    if (now_ns - window->middle_ns > length_ns / 2 && window->end_ns > window->middle_ns)
        *window = (struct cgroup_window){ window->half + 1, window->middle_ns, window->end_ns, now_ns };
    window->end_ns = now_ns;
}

void cgroups_collect(struct cgroups *cgroups)
{
    struct cgroup_table *table = &cgroups->table;
    struct cgroup_collection all = { 0 };

    if (!cgroups->watches.bpf)
        return;
    if (!cgroups->peers)
        cgroups->peers = calloc(table->n_core_types, sizeof(*cgroups->peers));
    if (!cgroups->paid)
        cgroups->paid = totals_add_row(table->totals);
    /* In this order, so that nothing is still to come of a cgroup that has gone. */
    cgroup_table_scan(table, cgroups->root_fd, kernel_now_ns());
    move_window(&table->window, cgroups->counting->config->window_ns, kernel_now_ns());
    cgroups->collection_failed =
        !cgroups->peers || !cgroups->paid || kernel_cgroup_collect(cgroups->watches.bpf, &all) < 0;
    cgroups->lost_ns += all.lost_ns;
    take_records(cgroups, &all);
    review_withholding(cgroups);
    cgroup_table_look(table, cgroups->root_fd);
}

/* The reason of the metric on one CPU. */
static enum reason reason_on(const struct cgroups *cgroups, const struct group_set *set, size_t index)
{
    const struct metric *metric =
        &cgroups->counting->binding->cgroups[core_type_of(cgroups, set)].metrics[index];
    const struct row *row = set->row;
    const bool is_watched =
        metric->from ? set->read_by_bpf : cpulist_has(&cgroups->watches.cpus, set->source->cpu);

    if (metric->reason != REASON_OK)
        return metric->reason;
    if (metric->from && row->withheld != REASON_OK)
        return row->withheld;
    if (!is_watched)
        return set->outdated && !set->error ? REASON_STARTING : REASON_OPEN_FAILED;
    return metric->from ? row->metric_reasons[metric->from - row->scope->metrics] : REASON_OK;
}

enum reason cgroups_reason(const struct cgroups *cgroups, size_t metric)
{
    const struct counting *counting = cgroups->counting;
    enum reason reason = cgroups->collection_failed ? REASON_OPEN_FAILED : REASON_OK;

    if (!cgroups->watches.bpf)
        return cgroups->reason;
    FOREACH(set, counting->sets, counting->selection.n_cpus)
        reason = reason_worst(reason, reason_on(cgroups, set, metric));
    return counting->selection.n_cpus > 0 ? reason : REASON_NO_CPUS;
}

const char *cgroups_detail(const struct cgroups *cgroups, size_t metric)
{
    for (size_t i = 0; cgroups->watches.bpf && i < cgroups->counting->binding->n_core_types; i++) {
        const struct metric *own = &cgroups->counting->binding->cgroups[i].metrics[metric];

        if (own->reason != REASON_OK && own->reason == cgroups_reason(cgroups, metric))
            return own->detail;
    }
    return cgroups->detail.message;
}

/* A sum that lacks one of its CPUs is a wrong number. But a CPU that is lent, or on its way back, is missed
 * only by the cgroups that run there. */
static bool is_served(const struct cgroups *cgroups, size_t metric)
{
    bool some_count = false;

    FOREACH(set, cgroups->counting->sets, cgroups->counting->selection.n_cpus) {
        const enum reason reason = reason_on(cgroups, set, metric);

        if (reason != REASON_OK && reason != REASON_PAUSED && reason != REASON_YIELDED &&
            reason != REASON_STARTING)
            return false;
        some_count |= reason == REASON_OK;
    }
    return some_count && cgroups->watches.bpf && !cgroups->collection_failed;
}

/* Those metrics have the same series on every core type that is counted, so *ret_scope is any. */
static uint64_t served_metrics(const struct cgroups *cgroups, const struct scope **ret_scope)
{
    const struct counting *counting = cgroups->counting;
    uint64_t metrics = 0;

    if (!is_served(cgroups, 0))
        return 0;
    *ret_scope = &counting->binding->cgroups[core_type_of(cgroups, counting->sets)];
    for (size_t i = 0; i < (*ret_scope)->n_metrics; i++)
        metrics |= (uint64_t)is_served(cgroups, i) << i;
    return metrics;
}

static void summarise(const struct cgroups *cgroups, struct cgroup_entry *entry)
{
    CLEANUP(samples_release) struct samples samples = { 0 };
    struct snapshot snapshot = { 0 };
    const struct scope *scope = NULL;
    const uint64_t metrics = served_metrics(cgroups, &scope);

    if (!metrics)
        return;
    cgroup_report_entry(&cgroups->table, entry, scope, metrics, &samples);
    samples_publish(&samples, &snapshot);
    const struct summary summary = summary_make(&snapshot, entry->path);
    if ((entry->is_summarised = !samples.failed))
        summary_log(&summary);
}

void cgroups_pay(struct cgroups *cgroups)
{
    struct cgroup_table *table = &cgroups->table;

    if (!cgroups->watches.bpf || !cgroups->paid)
        return;
    cgroup_shares_pay(table, cgroups->counting, cgroups->paid, table->window.end_ns - cgroups->paid_ns);
    cgroups->paid_ns = table->window.end_ns;
    FOREACH(at, table->entries, table->n_entries) {
        struct cgroup_entry *entry = *at;

        if (entry->names.kind == KIND_SLURM && entry->totals && entry->gone_ns && !entry->is_summarised &&
            (entry->expired || cgroups->paid_ns >= entry->gone_ns + SUMMARY_DELAY_NS))
            summarise(cgroups, entry);
    }
    cgroup_table_prune(table);
}

void cgroups_report(const struct cgroups *cgroups, struct samples *samples)
{
    const struct scope *scope = NULL;
    const uint64_t metrics = served_metrics(cgroups, &scope);

    if (!metrics)
        return;
    FOREACH(entry, cgroups->table.entries, cgroups->table.n_entries) {
        if ((*entry)->totals)
            cgroup_report_entry(&cgroups->table, *entry, scope, metrics, samples);
    }
    cgroup_report_table(&cgroups->table, samples);
    samples_add(samples, &lost_family, &no_labels, &no_labels, ns_to_seconds(cgroups->lost_ns));
}
