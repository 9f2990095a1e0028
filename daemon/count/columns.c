#include "columns.h"

#include "pmustatd/base/hash.h"
#include "pmustatd/plan/selection.h"

void gap_extend(struct gap *gap, struct gap more)
{
    if (more.to_ns <= more.from_ns)
        return;
    if (gap->to_ns == 0 || more.from_ns < gap->from_ns)
        gap->from_ns = more.from_ns;
    if (more.to_ns > gap->to_ns)
        gap->to_ns = more.to_ns;
}

static int find_columns(struct columns *columns)
{
    const struct scope *scope = columns->scope;

    FOREACH(metric, scope->metrics, scope->n_metrics) {
        FOREACH(series, metric->series, metric->n_series) {
            if (series->family->type == METRIC_COUNTER &&
                totals_column(columns->table, series_id(series), &columns->of_series[series->index]) < 0)
                return -ENOMEM;
        }
    }
    for (size_t i = 0; i < scope->n_groups; i++) {
        if (totals_column(columns->coverage_table, hash_text(0, scope->groups[i].name),
                          &columns->of_group[i]) < 0)
            return -ENOMEM;
    }
    return 0;
}

static size_t *map_counters(const struct scope *from, const struct scope *to, struct arena *arena)
{
    size_t *map = ARENA_NEW(arena, size_t, from->n_counters);

    for (size_t i = 0; map && i < from->n_counters; i++)
        map[i] = scope_find_counter(to, from->counters[i].id);
    return map;
}

int columns_init(struct columns *columns, const struct scope *scope, enum aggregate aggregate,
                 const struct columns *old, struct totals *totals, struct arena *arena)
{
    /* A cgroup has one row for all core types. */
    const uint64_t id = scope->of_cgroups ? hash_text(0, "cgroups") : scope_id(scope);

    *columns = (struct columns){
        .scope = scope,
        .table = totals_table(totals, id),
        .of_series = ARENA_NEW(arena, size_t, scope->n_series),
        .coverage_table = totals_table(totals, hash_number(id, scope_aggregate(scope, aggregate))),
        .of_group = ARENA_NEW(arena, size_t, scope->n_groups),
        .old = old,
        .gaps = ARENA_NEW(arena, struct gap, scope->n_metrics),
        .anchors_have_counted = old && old->anchors_have_counted,
        .counts = ARENA_NEW(arena, double, scope->n_counters),
        .importances = ARENA_NEW(arena, double, scope->n_counters),
        .values = ARENA_NEW(arena, double, scope->n_series),
    };
    if (!columns->table || !columns->of_series || !columns->coverage_table || !columns->of_group ||
        !columns->gaps || !columns->counts || !columns->importances || !columns->values)
        return -ENOMEM;
    if (old && (!(columns->old_counters = map_counters(scope, old->scope, arena)) ||
                !(columns->new_counters = map_counters(old->scope, scope, arena))))
        return -ENOMEM;
    return find_columns(columns);
}

void columns_define(struct columns *columns)
{
    FOREACH(metric, columns->scope->metrics, columns->scope->n_metrics) {
        FOREACH(series, metric->series, metric->n_series) {
            if (series->family->type == METRIC_COUNTER)
                totals_define(columns->table, columns->of_series[series->index],
                              series_meaning(columns->scope, metric, series));
        }
    }
}
