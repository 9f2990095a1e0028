#include "cgroup_shares.h"

#include <math.h>

/* The cgroups' estimates can exceed the host's. The excess must not turn up long after a job has ended. */
#define UNPAID_LIFE_NS 3e9

/* The first series of a cgroups' metric stand for those of the CPUs' metric, in their order. */
static const struct series *original_of(const struct metric *metric, const struct series *series)
{
    const size_t index = (size_t)(series - metric->series);

    return metric->from && index < metric->from->n_series ? &metric->from->series[index] : NULL;
}

static double total_of_cpus(const struct columns *cpus, const struct series *series)
{
    const struct totals_row *row = NULL;
    double sum = 0;

    /* What is served is rounded down. */
    TAILQ_FOREACH(row, &cpus->table->rows, link)
    sum += floor(row->cells[cpus->of_series[series->index]].value);
    return sum;
}

/* What the host has of a column; infinite where it has no such series. *ret_first is the column's series on
 * the first core type that has it. */
static double total_of_host(const struct cgroup_table *table, const struct counting *counting, size_t index,
                            size_t column, const struct series **ret_first)
{
    double sum = 0;

    for (size_t type = table->n_core_types; type-- > 0;) {
        const struct metric *metric = &table->columns[type].scope->metrics[index];

        FOREACH(series, metric->series, metric->n_series) {
            if (series->family->type != METRIC_COUNTER ||
                table->columns[type].of_series[series->index] != column)
                continue;
            const struct series *original = original_of(metric, series);
            sum += original ? total_of_cpus(&counting->columns[type], original) : (double)INFINITY;
            *ret_first = series;
        }
    }
    return sum;
}

static struct total *payable(const struct cgroup_entry *entry, size_t metric, size_t column)
{
    if (!entry->totals || entry->totals->cells[column].pending <= 0 ||
        (entry->held_since_ns && cgroup_entry_is_waiting(entry, metric, true)))
        return NULL;
    return &entry->totals->cells[column];
}

/* `kept` is the share of what cannot be paid that is still owed afterwards. Returns what it has paid. */
static double pay_column(const struct cgroup_table *table, size_t metric, size_t column, double credit,
                         double kept)
{
    double unpaid = 0;

    FOREACH(entry, table->entries, table->n_entries)
        unpaid += payable(*entry, metric, column) ? (*entry)->totals->cells[column].pending : 0;
    const double share = unpaid > credit ? credit / unpaid : 1;
    FOREACH(entry, unpaid > 0 ? table->entries : NULL, table->n_entries) {
        struct total *total = payable(*entry, metric, column);

        if (!total)
            continue;
        total_release(total, share);
        total->pending *= share < 1 ? kept : 1;
    }
    return share * unpaid;
}

static bool is_estimated(const struct series *series)
{
    FOREACH(counter, series->counters.items, series->counters.n) {
        if (*counter >= CGROUP_N_ANCHORS)
            return true;
    }
    return false;
}

/* Then the host has less than it will soon have. */
static bool any_cpu_is_guessing(const struct counting *counting)
{
    FOREACH(set, counting->sets, counting->selection.n_cpus) {
        if (set->row->is_guessing)
            return true;
    }
    return false;
}

void cgroup_shares_pay(const struct cgroup_table *table, const struct counting *counting,
                       struct totals_row *paid, uint64_t since_last_ns)
{
    const double kept = any_cpu_is_guessing(counting) ? 1 : exp(-(double)since_last_ns / UNPAID_LIFE_NS);

    FOREACH(columns, table->columns, table->n_core_types) {
        for (size_t i = 0; i < columns->scope->n_metrics; i++) {
            const struct metric *metric = &columns->scope->metrics[i];

            FOREACH(series, metric->series, metric->n_series) {
                const size_t column = columns->of_series[series->index];
                const struct series *first = NULL;
                const double whole = series->family->type == METRIC_COUNTER
                                         ? total_of_host(table, counting, i, column, &first)
                                         : 0;

                if (series == first)
                    total_add(&paid->cells[column],
                              pay_column(table, i, column, fmax(0, whole - paid->cells[column].value),
                                         is_estimated(series) ? kept : 1));
            }
        }
    }
}
