#include "totals.h"

#include <assert.h>
#include <math.h>
#include <string.h>

void total_release(struct total *total, double share)
{
    assert(isfinite(total->pending) && share >= 0 && share <= 1);
    if (total->pending <= 0)
        return;
    const double value = total->value + share * total->pending;
    total->pending -= value - total->value;
    total->value = value;
}

void total_add(struct total *total, double amount)
{
    total->pending += amount;
    total_release(total, 1);
}

void totals_release(struct totals *totals)
{
    while (totals->tables) {
        struct totals_table *table = totals->tables;

        totals->tables = table->next;
        for (struct totals_row *row = TAILQ_FIRST(&table->rows), *next; row; row = next) {
            next = TAILQ_NEXT(row, link);
            totals_drop_row(table, row);
        }
        free(table->columns);
        free(table);
    }
}

struct totals_table *totals_table(struct totals *totals, uint64_t id)
{
    struct totals_table *table = totals->tables;

    while (table && table->id != id)
        table = table->next;
    if (table || !(table = calloc(1, sizeof(*table))))
        return table;
    table->id = id;
    table->next = totals->tables;
    TAILQ_INIT(&table->rows);
    return totals->tables = table;
}

static int widen(struct totals_table *table)
{
    const size_t capacity = table->capacity + table->capacity / 2 + 4;
    struct totals_column *columns = reallocarray(table->columns, capacity, sizeof(*columns));
    struct totals_row *row = NULL;

    if (!columns)
        return -ENOMEM;
    table->columns = columns;
    TAILQ_FOREACH(row, &table->rows, link)
    {
        struct total *cells = reallocarray(row->cells, capacity, sizeof(*cells));

        if (!cells)
            return -ENOMEM;
        memset(cells + table->capacity, 0, (capacity - table->capacity) * sizeof(*cells));
        row->cells = cells;
    }
    table->capacity = capacity;
    return 0;
}

int totals_column(struct totals_table *table, uint64_t id, size_t *ret)
{
    for (*ret = 0; *ret < table->n_columns; ++*ret) {
        if (table->columns[*ret].id == id)
            return 0;
    }
    if (table->n_columns == table->capacity && widen(table) < 0)
        return -ENOMEM;
    table->columns[table->n_columns++] = (struct totals_column){ .id = id };
    return 0;
}

void totals_define(struct totals_table *table, size_t column, uint64_t meaning)
{
    struct totals_row *row = NULL;

    if (table->columns[column].meaning == meaning)
        return;
    table->columns[column].meaning = meaning;
    TAILQ_FOREACH(row, &table->rows, link)
    row->cells[column] = (struct total){ 0 };
}

struct totals_row *totals_add_row(struct totals_table *table)
{
    CLEANUP(freep) struct totals_row *row = calloc(1, sizeof(*row));

    if (!row || !(row->cells = calloc(table->capacity + 1, sizeof(*row->cells))))
        return NULL;
    TAILQ_INSERT_TAIL(&table->rows, row, link);
    return TAKE_PTR(row);
}

void totals_drop_row(struct totals_table *table, struct totals_row *row)
{
    TAILQ_REMOVE(&table->rows, row, link);
    free(row->cells);
    free(row);
}

/* A row never moves, or one place's sum would fall and another's jump. A core goes by its lowest online CPU,
 * and keeps that number while the CPU is away. */
struct totals_row *totals_row_at(struct totals_table *table, int cpu, struct cpu_place place)
{
    struct totals_row *row = NULL, *found = NULL;

    TAILQ_FOREACH(row, &table->rows, link)
    {
        if (row->cpu == cpu && row->place.socket == place.socket && row->place.numa == place.numa &&
            row->place.core <= place.core)
            found = row;
    }
    if (!found && (found = totals_add_row(table))) {
        found->cpu = cpu;
        found->place = place;
    }
    return found;
}
