#include "pmustatd/plan/scope.h"

#include <math.h>
#include <string.h>

#include "pmustatd/base/hash.h"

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

static bool eval_values(const struct series *series, const double *values, double *ret)
{
    if (series->formula)
        return formula_eval(series->formula, values, ret);
    *ret = values[0];
    return isfinite(*ret);
}

bool series_eval(const struct series *series, const double *counts, double seconds, double *ret)
{
    double values[FORMULA_MAX_NAMES];

    values[0] = 0;
    for (size_t i = 0; i < series->n_inputs; i++)
        values[i] = input_value(&series->inputs[i], counts, seconds);
    return eval_values(series, values, ret);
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

/* The result for made-up counts, each of which depends on its event alone. */
static float try_formula(const struct scope *scope, const struct series *series, uint64_t seed)
{
    double values[FORMULA_MAX_NAMES] = { 0 }, result = 0;

    for (size_t i = 0; i < series->n_inputs; i++) {
        const struct input *input = &series->inputs[i];

        /* Constants describe the machine, and turning SMT off is no change of the formula. */
        values[i] = input->kind == INPUT_COUNTS ? 0 : 1.5;
        FOREACH(addend, input->addends, input->n_addends)
            values[i] +=
                addend->weight * (double)(hash_number(seed, scope->counters[addend->counter].id) >> 44);
    }
    (void)eval_values(series, values, &result);
    return (float)result;
}

uint64_t series_meaning(const struct scope *scope, const struct metric *metric, const struct series *series)
{
    uint64_t meaning = 0;

    /* Whichever of its files a preset uses, it measures the same thing. */
    if (metric->origin == FROM_PRESET)
        return metric->exclude;
    FOREACH(counter, series->counters.items, series->counters.n)
        meaning += scope->counters[*counter].id;
    for (uint64_t seed = 0; seed < 4; seed++)
        meaning = hash_bytes(meaning, &(float){ try_formula(scope, series, seed) }, sizeof(float));
    return meaning;
}
