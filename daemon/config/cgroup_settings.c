/* The key `cgroups`. */
#include <string.h>

#include "pmustatd/base/suggest.h"
#include "reader.h"

#define CGROUP_ROOT "/sys/fs/cgroup/"

enum { MAX_INCLUDED = 256, MAX_CGROUPS = 65536 };

/* People paste paths from systemd-cgls, /proc/self/cgroup and the shell. */
static int make_relative_to_cgroup_root(struct reader *reader, struct config_text *pattern)
{
    const char *start = pattern->text;

    if (strncmp(start, CGROUP_ROOT, strlen(CGROUP_ROOT)) == 0)
        start += strlen(CGROUP_ROOT);
    start += strspn(start, "/");

    size_t length = strlen(start);
    while (length > 0 && start[length - 1] == '/')
        length--;
    if (length == 0)
        return error_at(reader->err, -EINVAL, pattern->where,
                        "'%.100s' is the whole host; name cgroups below it, like \"system.slice/*.service\"",
                        pattern->text);
    if (strstr(start, "**") || memmem(start, length, "//", 2) || strncmp(start, "./", 2) == 0)
        return error_at(
            reader->err, -EINVAL, pattern->where,
            "'%.100s' has **, // or ./ in it; write a plain path, in which each * matches one level",
            pattern->text);
    pattern->text = arena_strndup(reader->arena, start, length);
    return pattern->text ? 0 : error_oom(reader->err);
}

/* Adds the patterns, which end with NULL, unless that label has been added. */
static int add_patterns(struct reader *reader, struct label label, const char *const *texts)
{
    struct config_cgroups *cgroups = &reader->config->cgroups;
    struct labels *labels = ARENA_NEW(reader->arena, struct labels, 1);

    if (!labels)
        return error_oom(reader->err);
    labels_add(labels, label.name, label.value);
    FOREACH(known, cgroups->patterns, cgroups->n_patterns) {
        if (labels_equal(known->labels, labels))
            return 0;
    }
    for (; *texts; texts++) {
        if (!ARENA_APPEND(reader->arena, cgroups->patterns, cgroups->n_patterns))
            return error_oom(reader->err);
        cgroups->patterns[cgroups->n_patterns - 1] = (struct config_pattern){ *texts, labels };
    }
    return 0;
}

static int add_included(struct reader *reader, const char *text)
{
    return add_patterns(reader, (struct label){ "pattern", text }, (const char *[]){ text, NULL });
}

static int read_include(struct reader *reader, const struct tree_node *node)
{
    struct config_text *patterns = NULL;
    size_t n = 0;

    int r = read_texts(reader, node, "'include'", MAX_INCLUDED, &patterns, &n);
    for (size_t i = 0; r == 0 && i < n; i++) {
        if ((r = make_relative_to_cgroup_root(reader, &patterns[i])) == 0)
            r = add_included(reader, patterns[i].text);
    }
    return r;
}

static int read_kinds(struct reader *reader, const struct tree_node *node)
{
    const char *names[N_KINDS] = { NULL };
    struct tree_node list;

    for (enum cgroup_kind kind = KIND_SYSTEMD; kind < N_KINDS; kind++)
        names[kind - KIND_SYSTEMD] = cgroup_kind_name(kind);
    if (node->kind == TREE_NULL)
        return error_at(reader->err, -EINVAL, node->where,
                        "'kinds' is empty; choose from systemd, slurm and kubernetes, or remove it");
    int r = read_list(reader, &node, "'kinds'", MAX_LIST_ENTRIES, &list);
    for (size_t i = 0; r == 0 && i < list.n; i++) {
        unsigned index = 0;

        if ((r = tree_to_choice(list.items[i], "'kinds'", names, &index, reader->err)) == 0)
            r = add_patterns(reader, (struct label){ "kind", names[index] },
                             cgroup_kind_patterns(KIND_SYSTEMD + index));
    }
    return r;
}

/* Those of core events. */
static const char *const preset_names[] = { "ipc", "flops", "topdown", "topdown2", "cache", "branch", NULL };

static int add_metric(struct reader *reader, const char *name)
{
    struct config_cgroups *cgroups = &reader->config->cgroups;

    if (config_cgroups_have(cgroups, name))
        return 0;
    if (!ARENA_APPEND(reader->arena, cgroups->metrics, cgroups->n_metrics))
        return error_oom(reader->err);
    cgroups->metrics[cgroups->n_metrics - 1] = name;
    return 0;
}

bool config_cgroups_have(const struct config_cgroups *cgroups, const char *name)
{
    FOREACH(metric, cgroups->metrics, cgroups->n_metrics) {
        if (strcmp(*metric, name) == 0)
            return true;
    }
    return false;
}

static int read_cgroup_presets(struct reader *reader, const struct tree_node *node)
{
    struct tree_node list;

    if (node->kind == TREE_NULL)
        return error_at(reader->err, -EINVAL, node->where,
                        "'presets' is empty; write [] for CPU seconds alone, or remove it for the defaults");
    int r = read_list(reader, &node, "the cgroups' 'presets'", MAX_LIST_ENTRIES, &list);
    for (size_t i = 0; r == 0 && i < list.n; i++) {
        unsigned index = 0;

        if ((r = tree_to_choice(list.items[i], "the cgroups' 'presets'", preset_names, &index,
                                reader->err)) == 0)
            r = add_metric(reader, preset_names[index]);
    }
    return r;
}

int read_cgroups(struct reader *reader, const struct tree_node *node)
{
    static const char *const keys[] = { "kinds", "include", "presets", "metrics", "limit", NULL };
    const struct tree_node *kinds = find_value(node, "kinds"), *include = find_value(node, "include"),
                           *presets = find_value(node, "presets"), *limit = find_value(node, "limit");
    struct config_cgroups *cgroups = &reader->config->cgroups;

    int r = tree_check_keys(node, "'cgroups'", keys, reader->err);
    if (r < 0)
        return r;
    if (node->kind == TREE_NULL)
        return error_at(reader->err, -EINVAL, node->where,
                        "'cgroups' is empty; write {} for the defaults, or remove it to count no cgroups");
    *cgroups = (struct config_cgroups){ .enabled = true, .limit = 1000 };
    if ((kinds && (r = read_kinds(reader, kinds)) < 0) ||
        (include && (r = read_include(reader, include)) < 0) ||
        (cgroups->n_patterns == 0 && (r = add_included(reader, "system.slice/*.service")) < 0) ||
        (presets && (r = read_cgroup_presets(reader, presets)) < 0))
        return r;
    /* A job's summary and the dashboards of jobs and pods have top-down. */
    for (size_t i = 0; !presets && i < (kinds ? 3 : 2) && r == 0; i++)
        r = add_metric(reader, preset_names[i]);
    return limit && r == 0 ? tree_to_unsigned(limit, "'limit'", 1, MAX_CGROUPS, &cgroups->limit, reader->err)
                           : r;
}

/* pmu_cgroup_NAME is served in any case. */
static bool is_taken(const char *name)
{
    static const char *const names[] = { "info",
                                         "cpu_seconds_total",
                                         "lifetime_seconds_total",
                                         "allocated_cpus",
                                         "allocated_cpu_seconds_total",
                                         "unallocated_seconds_total",
                                         "unallocated_cpu_seconds_total",
                                         "returns_total",
                                         "throttled_seconds_total",
                                         "uncounted_cpu_seconds_total",
                                         "lost_cpu_seconds_total",
                                         "flops_by_precision_total",
                                         "vector_flops_total",
                                         "overflowed",
                                         "partial",
                                         "matches" };

    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        if (names_collide(name, names[i]))
            return true;
    }
    return false;
}

static int add_users_metric(struct reader *reader, struct config_text wanted)
{
    const struct config_rules *rules = &reader->config->rules;
    struct suggestions suggestions = { .word = wanted.text };

    FOREACH(metric, rules->metrics, rules->n_metrics) {
        const char *name = metric->name.text;

        suggestions_offer(&suggestions, name);
        if (strcmp(name, wanted.text) != 0 && strcmp(metric->family->name, wanted.text) != 0)
            continue;
        if (is_taken(name))
            return error_at(reader->err, -EINVAL, wanted.where,
                            "pmu_cgroup_%s is one of our own families; give the metric another name", name);
        return add_metric(reader, name);
    }
    if (suggestions.n > 0)
        return error_at(reader->err, -EINVAL, wanted.where,
                        "'%s' is none of your 'metrics'; did you mean '%s'?", wanted.text,
                        suggestions.nearest[0]);
    return error_at(
        reader->err, -EINVAL, wanted.where,
        "'%s' is none of your 'metrics'; define it there, or name a preset in the cgroups' 'presets'",
        wanted.text);
}

int read_cgroup_metrics(struct reader *reader, const struct tree_node *root)
{
    const struct tree_node *cgroups = find_value(root, "cgroups");
    const struct tree_node *node = cgroups ? find_value(cgroups, "metrics") : NULL;
    struct tree_node list = { .n = 0 };

    int r = node ? read_list(reader, &node, "the cgroups' 'metrics'", CONFIG_MAX_CGROUP_METRICS, &list) : 0;
    for (size_t i = 0; i < list.n && r == 0; i++) {
        struct config_text name;

        if ((r = read_text(reader, list.items[i], "a metric's name", MAX_NAME_BYTES, &name)) == 0)
            r = add_users_metric(reader, name);
    }
    return r;
}
