#include "places.h"

#include <assert.h>
#include <math.h>

static int id_of(const struct totals_row *totals, enum aggregate aggregate)
{
    return place_id(totals->cpu, totals->place, aggregate);
}

/* The order within a place is fixed, so that rounding cannot make its sum fall. */
static int compare_totals(const void *a, const void *b, void *aggregate)
{
    const struct totals_row *x = *(struct totals_row *const *)a, *y = *(struct totals_row *const *)b;
    const int order = id_of(x, *(enum aggregate *)aggregate) - id_of(y, *(enum aggregate *)aggregate);

    return order ? order : x->cpu != y->cpu ? x->cpu - y->cpu : x->place.core - y->place.core;
}

static int compare_rows(const void *a, const void *b, void *aggregate)
{
    return compare_totals(&(*(struct row *const *)a)->totals, &(*(struct row *const *)b)->totals, aggregate);
}

static int describe(struct place *place, int id, enum aggregate aggregate, struct arena *arena)
{
    const char *number = arena_printf(arena, "%d", id);
    struct totals_row *coverage =
        totals_row_at(place->rows[0]->columns->coverage_table, id, (struct cpu_place){ 0 });

    if (aggregate != AGGREGATE_HOST)
        labels_add(&place->labels, aggregate_name(aggregate), number);
    if (scope_label(place->scope))
        labels_add(&place->labels, "core_type", scope_label(place->scope));
    FOREACH(row, place->rows, place->n_rows) {
        (*row)->coverage = coverage;
        (*row)->coverage_share = 1 / (double)place->n_rows;
    }
    return number && coverage ? 0 : -ENOMEM;
}

int places_add(struct places *places, struct row **rows, size_t n_rows, enum aggregate aggregate,
               struct arena *arena)
{
    struct totals_row **totals = NULL, *each = NULL;
    size_t n_totals = 0;

    if (n_rows == 0)
        return 0;
    TAILQ_FOREACH(each, &rows[0]->columns->table->rows, link)
    {
        if (!ARENA_APPEND(arena, totals, n_totals))
            return -ENOMEM;
        totals[n_totals - 1] = each;
    }
    assert(totals); /* each row has its own */
    aggregate = scope_aggregate(rows[0]->scope, aggregate);
    qsort_r(rows, n_rows, sizeof(*rows), compare_rows, &aggregate);
    qsort_r(totals, n_totals, sizeof(*totals), compare_totals, &aggregate);

    for (size_t row = 0, total = 0; row < n_rows;) {
        const int id = id_of(rows[row]->totals, aggregate);
        struct place *place = ARENA_APPEND(arena, places->items, places->n);

        if (!place)
            return -ENOMEM;
        while (total < n_totals && id_of(totals[total], aggregate) != id)
            total++;
        *place = (struct place){ rows[row]->scope, .rows = &rows[row], .totals = &totals[total] };
        for (; row < n_rows && id_of(rows[row]->totals, aggregate) == id; row++)
            place->n_rows++;
        for (; total < n_totals && id_of(totals[total], aggregate) == id; total++)
            place->n_totals++;
        if (describe(place, id, aggregate, arena) < 0)
            return -ENOMEM;
    }
    return 0;
}

double place_total(const struct place *place, const struct series *series)
{
    const size_t column = place->rows[0]->columns->of_series[series->index];
    double sum = 0;

    FOREACH(totals, place->totals, place->n_totals)
        sum += (*totals)->cells[column].value;
    return sum >= 1e9 ? floor(sum) : sum;
}
