#include "bind_tree.h"

#include <string.h>

#include "bind_formula.h"

enum { LEVELS_ALWAYS_COUNTED = 2 };

static const char *const presets[] = { "topdown_tree", "bottleneck" };

static bool is_requested(const struct config *config, const char *name)
{
    FOREACH(preset, config->presets, config->n_presets) {
        if (strcmp(preset->name, name) == 0)
            return preset->requested;
    }
    return false;
}

/* Where both are asked for, the first has the series. */
static const char *holder(const struct bound_tree *bound)
{
    return presets[!bound->counts_all];
}

static int make_entry(const struct binder *binder, const struct topdown_node *node, struct config_metric *ret,
                      const struct formula_name **ret_missing, struct error *detail)
{
    static const char *const levels[TOPDOWN_MAX_LEVELS + 1] = { "", "1", "2", "3", "4", "5", "6", "7", "8" };

    *ret = (struct config_metric){ .family = builtin_family("topdown_node_ratio") };
    *ret_missing = NULL;
    labels_add(&ret->labels, "node", node->name);
    labels_add(&ret->labels, "parent", node->parent ? node->parent->name : "");
    labels_add(&ret->labels, "level", levels[node->level]);
    int r = binder_fit_formula(binder, node->formula, (struct naming){ 0 }, &ret->formula, detail);
    return r < 0 ? r : binder_try_formula(binder, ret, (struct naming){ 0 }, ret_missing, detail);
}

static int bind_levels(struct binder *binder, const struct bound_tree *bound, unsigned first, unsigned last)
{
    FOREACH(node, bound->tree.nodes, bound->tree.n_nodes) {
        const struct formula_name *missing = NULL;
        struct config_metric entry;

        if (node->level < first || node->level > last)
            continue;
        int r = make_entry(binder, node, &entry, &missing, binder->err);
        if (r == 0)
            r = bind_formula(binder, &entry, (struct naming){ 0 }, FROM_PRESET, holder(bound));
        else if (r != -ENOMEM)
            r = missing ? binder_add_omission(binder, holder(bound), missing->text) : 0;
        if (r < 0)
            return r == -ENOMEM ? error_oom(binder->err) : r;
    }
    return 0;
}

/* Returns REASON_OK if all of level 1 can be counted. */
static enum reason examine(const struct binder *binder, const struct topdown_tree *tree, struct error *detail)
{
    const struct core_type *type = binder->cpus->type;

    if (!type->pmu)
        return error_set(detail, REASON_NO_PMU, "the kernel shows no PMU for the cores");
    if (tree->n_nodes == 0)
        return error_set(detail, REASON_UNSUPPORTED_CPU, "there is no top-down tree for the CPU '%s'",
                         type->cpu_name);
    FOREACH(node, tree->nodes, tree->n_nodes) {
        const struct formula_name *missing = NULL;
        struct config_metric entry;

        if (node->level == 1 && make_entry(binder, node, &entry, &missing, detail) < 0)
            return REASON_UNSUPPORTED_CPU;
    }
    return REASON_OK;
}

int bind_tree(struct binder *binder)
{
    struct arena *arena = &binder->binding->arena;
    struct error detail;

    if (!is_requested(binder->config, presets[0]) && !is_requested(binder->config, presets[1]))
        return 0;
    struct bound_tree *bound = ARENA_NEW(arena, struct bound_tree, 1);
    int r = bound ? topdown_tree_load(arena, binder->cpus->type, &bound->tree, binder->err)
                  : error_oom(binder->err);
    if (r < 0)
        return r;

    const enum reason reason = examine(binder, &bound->tree, &detail);
    for (size_t i = 0; i < ARRAY_LEN(presets) && reason != REASON_OK && r == 0; i++) {
        if (is_requested(binder->config, presets[i]))
            r = binder_refuse(binder, FROM_PRESET, presets[i], reason, detail.message);
    }
    if (reason != REASON_OK)
        return r;
    bound->counts_all = is_requested(binder->config, presets[0]);
    bound->path_family = builtin_family("bottleneck_info");
    binder->cpus->tree = bound;
    return bind_levels(binder, bound, 1, bound->counts_all ? TOPDOWN_MAX_LEVELS : LEVELS_ALWAYS_COUNTED);
}

static int link_series(struct binder *binder, struct bound_tree *bound, const struct metric *metric)
{
    if (!(bound->nodes = ARENA_NEW(&binder->binding->arena, struct bound_node, bound->tree.n_nodes)))
        return -ENOMEM;
    for (size_t i = 0; i < bound->tree.n_nodes; i++) {
        const struct topdown_node *node = &bound->tree.nodes[i];

        labels_add(&bound->nodes[i].path_labels, "node", node->name);
        labels_add(&bound->nodes[i].path_labels, "path", node->path);
        FOREACH(series, metric->series, metric->n_series) {
            if (strcmp(labels_get(&series->labels, "node"), node->name) == 0)
                bound->nodes[i].series = series;
        }
    }
    return 0;
}

/* The counters of the children of `parent`, which is NULL for level 1, from `first` on. */
static int counters_below(struct binder *binder, const struct topdown_node *parent, size_t first,
                          struct counter_set *ret)
{
    const struct bound_tree *bound = binder->cpus->tree;

    *ret = (struct counter_set){ 0 };
    for (size_t i = 0; i < bound->tree.n_nodes; i++) {
        const struct series *series = bound->tree.nodes[i].parent == parent ? bound->nodes[i].series : NULL;

        FOREACH(counter, series ? series->counters.items : NULL, series->counters.n) {
            if (*counter >= first && counter_set_add(&binder->binding->arena, ret, *counter) < 0)
                return -ENOMEM;
        }
    }
    return 0;
}

/* Siblings are wanted together, so they had better share a turn; those near the root most of all. */
static int hint_at_siblings(struct binder *binder, size_t first_on_demand)
{
    const struct topdown_tree *tree = &binder->cpus->tree->tree;

    for (unsigned level = LEVELS_ALWAYS_COUNTED; level < TOPDOWN_MAX_LEVELS; level++) {
        FOREACH(node, tree->nodes, tree->n_nodes) {
            struct packing_hint hint = { .kind = HINT_FORMULA };

            if (node->level == level && (counters_below(binder, node, first_on_demand, &hint.counters) < 0 ||
                                         binder_add_hint(binder, hint) < 0))
                return -ENOMEM;
        }
    }
    return 0;
}

/* A preset is available if level 1 is. Each deeper node comes and goes by itself. */
static int judge_by_level_1(struct binder *binder)
{
    FOREACH(name, presets, ARRAY_LEN(presets)) {
        if (!is_requested(binder->config, *name))
            continue;
        struct metric *metric = binder_metric(binder, binder->cpus, FROM_PRESET, *name);
        if (!metric || counters_below(binder, NULL, 0, &metric->counters) < 0)
            return -ENOMEM;
    }
    return 0;
}

int bind_tree_on_demand(struct binder *binder)
{
    struct scope *scope = binder->cpus;
    struct bound_tree *bound = scope->tree;
    const size_t first = scope->n_counters, n_hints = scope->n_hints;

    if (!bound)
        return 0;
    int r = bound->counts_all ? 0 : bind_levels(binder, bound, LEVELS_ALWAYS_COUNTED + 1, TOPDOWN_MAX_LEVELS);
    if (r < 0)
        return r;
    for (size_t i = first; i < scope->n_counters; i++) {
        if (counter_is_core(&scope->counters[i]))
            scope->counters[i].weight = WEIGHT_ON_DEMAND;
    }
    scope->n_hints = n_hints;

    const struct metric *metric = scope_find_metric(scope, FROM_PRESET, holder(bound));
    bound->metric = (size_t)(metric - scope->metrics);
    if (link_series(binder, bound, metric) < 0 || hint_at_siblings(binder, first) < 0 ||
        judge_by_level_1(binder) < 0)
        return error_oom(binder->err);
    return 0;
}
