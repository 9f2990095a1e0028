#include "pmustatd/plan/scope.h"

#include <math.h>
#include <string.h>

#include "pmustatd/base/hash.h"

/* Results are summed over time and places, and squared for their error. None of that may overflow. */
#define MAX_RESULT 1e100

uint64_t scope_id(const struct scope *scope)
{
    return hash_text(hash_number(hash_number(0, scope->width), scope->of_cgroups), scope_label(scope));
}

const char *scope_label(const struct scope *scope)
{
    return scope->type ? scope->type->label : NULL;
}

size_t scope_find_counter(const struct scope *scope, uint64_t id)
{
    for (size_t i = 0; i < scope->n_counters; i++) {
        if (scope->counters[i].id == id)
            return i;
    }
    return NO_COUNTER;
}

struct metric *scope_find_metric(const struct scope *scope, enum metric_origin origin, const char *name)
{
    FOREACH(metric, scope->metrics, scope->n_metrics) {
        if ((metric->origin == FROM_EVENT) == (origin == FROM_EVENT) && strcmp(metric->name, name) == 0)
            return metric;
    }
    return NULL;
}

bool counter_is_topdown_level1(const struct counter *counter)
{
    enum { FIRST_OF_LEVEL2 = 0x8400 };

    return counter->event.role == EVENT_TOPDOWN_METRIC && counter->event.attr.config[0] < FIRST_OF_LEVEL2;
}

bool counter_must_move(const struct counter *counter)
{
    enum { RAPL_GPU = 4 }; /* which can be off for good */

    return !counter->from && strcmp(counter->event.pmu->name, "power") == 0 &&
           counter->event.attr.config[0] != RAPL_GPU;
}

bool scope_is_tree(const struct scope *scope, const struct metric *metric)
{
    return scope->tree && metric->origin == FROM_PRESET &&
           (strcmp(metric->name, "topdown_tree") == 0 || strcmp(metric->name, "bottleneck") == 0);
}

bool counter_is_core(const struct counter *counter)
{
    return !counter->from && counter->event.pmu && counter->event.pmu->kind == PMU_CORE;
}

int counter_set_add(struct arena *arena, struct counter_set *set, size_t counter)
{
    for (size_t i = 0; i < set->n; i++) {
        if (set->items[i] == counter)
            return 0;
    }
    size_t *item = ARENA_APPEND(arena, set->items, set->n);
    if (!item)
        return -ENOMEM;
    *item = counter;
    return 0;
}

static double input_value(const struct input *input, const double *counts, double seconds)
{
    double value = input->kind == INPUT_SECONDS ? seconds : 0;

    for (size_t i = 0; i < input->n_addends; i++)
        value += input->addends[i].weight * counts[input->addends[i].counter];
    return value;
}

bool series_eval(const struct series *series, const double *counts, double seconds, double *ret)
{
    double values[FORMULA_MAX_NAMES];

    values[0] = 0;
    for (size_t i = 0; i < series->n_inputs; i++)
        values[i] = input_value(&series->inputs[i], counts, seconds);
    double result = values[0];
    if ((series->formula && !formula_eval(series->formula, values, &result)) || !(fabs(result) <= MAX_RESULT))
        return false;
    *ret = result;
    return true;
}

double series_response(const struct series *series, double *counts, double seconds, double value,
                       size_t counter, double more)
{
    const double count = counts[counter];
    double shifted = value;

    counts[counter] += more;
    (void)series_eval(series, counts, seconds, &shifted);
    counts[counter] = count;
    return fabs(shifted - value);
}

uint64_t series_id(const struct series *series)
{
    uint64_t id = hash_text(0, series->family->name);

    FOREACH(label, series->labels.items, series->labels.n)
        id += hash_text(hash_text(0, label->name), label->value);
    return id;
}

static uint64_t input_id(const struct scope *scope, const struct input *input)
{
    uint64_t id = input->kind == INPUT_SECONDS ? hash_text(0, "seconds") | 1 : 0;

    FOREACH(addend, input->addends, input->n_addends)
        id += hash_bytes(scope->counters[addend->counter].id, &addend->weight, sizeof(addend->weight)) | 1;
    return id;
}

uint64_t series_meaning(const struct scope *scope, const struct metric *metric, const struct series *series)
{
    uint64_t ids[FORMULA_MAX_NAMES] = { 0 };

    /* Whichever of its files a preset uses, it measures the same thing. */
    if (metric->origin == FROM_PRESET)
        return metric->exclude;
    for (size_t i = 0; i < series->n_inputs; i++)
        ids[i] = input_id(scope, &series->inputs[i]);
    return series->formula ? formula_id(series->formula, ids) : ids[0];
}
