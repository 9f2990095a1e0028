/* The key `metrics`. */
#include <string.h>

#include "reader.h"

/* The rest is for the place and `core_type`. */
enum { MAX_OWN_LABELS = LABELS_MAX - 2 };

static bool ends_with_total(const char *name)
{
    const size_t length = strlen(name), suffix = strlen("_total");

    return length >= suffix && strcmp(name + length - suffix, "_total") == 0;
}

static bool is_reserved_label(const char *name)
{
    /* Ours, then those that Prometheus adds or reads as a histogram's or a summary's. */
    static const char *const reserved[] = { "cpu", "core",     "numa", "socket",  "core_type",
                                            "job", "instance", "le",   "quantile" };

    for (size_t i = 0; i < ARRAY_LEN(reserved); i++) {
        if (strcmp(name, reserved[i]) == 0)
            return true;
    }
    return strncmp(name, "__", 2) == 0;
}

static int read_labels(struct reader *reader, const struct tree_node *node, struct labels *labels)
{
    int r = tree_expect(node, "'labels'", TREE_MAP, reader->err);
    if (r < 0)
        return r;
    if (node->n > MAX_OWN_LABELS)
        return error_at(reader->err, -E2BIG, node->where, "'labels' has more than the limit of %d entries",
                        MAX_OWN_LABELS);

    for (size_t i = 0; i < node->n; i++) {
        const struct tree_node *key = node->pairs[i].key;
        struct config_text name, value;

        if (!is_identifier(key->text))
            return error_at(
                reader->err, -EINVAL, key->where,
                "'%.100s' is not a valid label name; use letters, digits and _, with no digit first",
                key->text);
        if (is_reserved_label(key->text))
            return error_at(reader->err, -EINVAL, key->where,
                            "the label '%.100s' is taken by pmustatd or Prometheus; choose another name",
                            key->text);
        if ((r = read_text(reader, key, "a label's name", MAX_NAME_BYTES, &name)) < 0 ||
            (r = read_text(reader, node->pairs[i].value, "a label's value", MAX_NAME_BYTES, &value)) < 0)
            return r;
        labels_add(labels, name.text, value.text);
    }
    return 0;
}

static int check_name(struct reader *reader, struct config_text name, enum metric_type type)
{
    if (!is_identifier(name.text))
        return error_at(reader->err, -EINVAL, name.where,
                        "'%s' is not a valid metric name; use letters, digits and _, with no digit first",
                        name.text);
    if (strncmp(name.text, "pmu_", 4) == 0)
        return error_at(reader->err, -EINVAL, name.where,
                        "'%s' would be served as pmu_%s; leave out the prefix, which is added for you",
                        name.text, name.text);

    const char *owner = name_owner(reader->config, name.text);
    if (owner)
        return error_at(reader->err, -EINVAL, name.where,
                        "the metric name '%s' is taken by the built-in %s; choose another name", name.text,
                        owner);
    if (type == METRIC_GAUGE && ends_with_total(name.text))
        return error_at(reader->err, -EINVAL, name.where,
                        "'%s' ends in _total, which is for counters; add 'type: counter', or rename it",
                        name.text);
    return 0;
}

/* Leaves the help NULL where the entry has none: another entry of the family may have it. */
static int read_family(struct reader *reader, const struct tree_node *node, struct config_text name,
                       struct metric_family *family)
{
    static const char *const types[] = { [METRIC_GAUGE] = "gauge", [METRIC_COUNTER] = "counter", NULL };
    const struct tree_node *type_node = find_value(node, "type"), *help_node = tree_get(node, "help");
    struct config_text help = { 0 };
    unsigned type = METRIC_GAUGE;

    int r = type_node ? tree_to_choice(type_node, "'type'", types, &type, reader->err) : 0;
    if (r < 0 || (r = check_name(reader, name, type)) < 0)
        return r;
    if (help_node && (help_node->kind != TREE_SCALAR || *help_node->text) &&
        (r = read_text(reader, help_node, "'help'", MAX_TEXT_BYTES, &help)) < 0)
        return r;

    const char *suffix = type == METRIC_COUNTER && !ends_with_total(name.text) ? "_total" : "";
    *family = (struct metric_family){ arena_printf(reader->arena, "pmu_%s%s", name.text, suffix), help.text,
                                      type, .headline = true };
    return family->name ? 0 : error_oom(reader->err);
}

static bool same_label_names(const struct labels *a, const struct labels *b)
{
    for (size_t i = 0; i < a->n; i++) {
        if (!labels_get(b, a->items[i].name))
            return false;
    }
    return a->n == b->n;
}

/* What keeps `metric` from being one more series of the family of `first`, or NULL. */
static const char *family_mismatch(const struct config_metric *first, const struct config_metric *metric)
{
    const struct metric_family *a = first->family, *b = metric->family;

    if (strcmp(first->name.text, metric->name.text) != 0)
        return "name";
    if (a->type != b->type)
        return "type";
    if (a->help && b->help && strcmp(a->help, b->help) != 0)
        return "help";
    return same_label_names(&first->labels, &metric->labels) ? NULL : "label names";
}

/* Gives metrics[index] the family of an earlier entry of the same name, if there is one. */
static int join_family(struct reader *reader, struct config_metric *metrics, struct metric_family *families,
                       size_t index)
{
    struct config_metric *metric = &metrics[index];
    size_t first = 0;

    while (first < index && !names_collide(metrics[first].name.text, metric->name.text))
        first++;
    for (size_t i = first; i < index; i++) {
        if (metrics[i].family == metrics[first].family && labels_equal(&metrics[i].labels, &metric->labels) &&
            scopes_overlap(&metrics[i].scope, &metric->scope))
            return error_at(
                reader->err, -EINVAL, metric->name.where,
                "the metric name '%s' is taken by '%s' on line %u; choose another name, or give the "
                "two different 'labels' or CPUs to 'match'",
                metric->name.text, metrics[i].name.text, metrics[i].name.where.line);
    }

    const char *mismatch = family_mismatch(&metrics[first], metric);
    if (mismatch)
        return error_at(
            reader->err, -EINVAL, metric->name.where,
            "the metric name '%s' is taken by '%s' on line %u; choose another name, or give the two "
            "the same %s",
            metric->name.text, metrics[first].name.text, metrics[first].name.where.line, mismatch);
    if (!families[first].help)
        families[first].help = families[index].help;
    metric->family = metrics[first].family;
    return 0;
}

static int check_formula(struct reader *reader, const struct tree_node *expr,
                         const struct config_metric *metric)
{
    bool has_event = false;

    for (size_t i = 0; i < formula_n_names(metric->formula); i++) {
        const struct formula_name *name = formula_name(metric->formula, i);
        has_event |= name->kind == FORMULA_EVENT && !name->optional;
    }
    if (!has_event)
        return error_at(reader->err, -EINVAL, expr->where,
                        "'%.100s' measures nothing; name at least one event outside optional()", expr->text);
    if (metric->family->type == METRIC_COUNTER && !formula_is_additive(metric->formula))
        return error_at(
            reader->err, -EINVAL, expr->where,
            "'%.100s' cannot be added up over time, as a counter is; write a weighted sum of events, "
            "or use 'type: gauge'",
            expr->text);
    return 0;
}

static int read_metric(struct reader *reader, const struct tree_node *node, struct config_metric *metric,
                       struct metric_family *family)
{
    static const char *const keys[] = { "name", "expr", "help", "type", "labels", "match", "when", NULL };
    const struct tree_node *name = NULL, *expr = NULL, *labels = tree_get(node, "labels");

    int r = tree_check_keys(node, "a metric", keys, reader->err);
    if (r < 0 || (r = require_value(reader, node, "this metric", "name", &name)) < 0 ||
        (r = read_text(reader, name, "a metric's 'name'", MAX_NAME_BYTES, &metric->name)) < 0)
        return r;

    metric->family = reader->is_preset ? builtin_family(metric->name.text) : family;
    if (!metric->family)
        return error_at(reader->err, -EINVAL, name->where,
                        "'%s' is not built in; add it to config/families.c", metric->name.text);
    if ((!reader->is_preset && (r = read_family(reader, node, metric->name, family)) < 0) ||
        (labels && (r = read_labels(reader, labels, &metric->labels)) < 0) ||
        (r = read_scope(reader, node, &metric->scope)) < 0 ||
        (r = require_value(reader, node, "this metric", "expr", &expr)) < 0 ||
        (r = read_formula(reader, expr, "'expr'", &metric->formula)) < 0)
        return r;
    return check_formula(reader, expr, metric);
}

int read_metrics(struct reader *reader, const struct tree_node *node, struct config_rules *rules)
{
    int r = tree_expect(node, "'metrics'", TREE_LIST, reader->err);
    if (r < 0)
        return r;
    if (node->n > CONFIG_MAX_METRICS)
        return error_at(reader->err, -E2BIG, node->where, "'metrics' has more than the limit of %d entries",
                        CONFIG_MAX_METRICS);

    struct config_metric *metrics = ARENA_NEW(reader->arena, struct config_metric, node->n);
    struct metric_family *families = ARENA_NEW(reader->arena, struct metric_family, node->n);
    if (!metrics || !families)
        return error_oom(reader->err);
    for (size_t i = 0; i < node->n; i++) {
        if ((r = read_metric(reader, node->items[i], &metrics[i], &families[i])) < 0 ||
            (r = join_family(reader, metrics, families, i)) < 0)
            return r;
    }
    for (size_t i = 0; i < node->n; i++) {
        if (!families[i].help)
            families[i].help = "Computed by a formula in pmustatd's config.";
    }
    rules->metrics = metrics;
    rules->n_metrics = node->n;
    return 0;
}
