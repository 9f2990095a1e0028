/* What presets and users' configs have in common. */
#include <search.h>
#include <string.h>

#include "reader.h"

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void leave_to_arena(void *text)
{
    (void)text;
}

static void forget_texts(void **texts)
{
    tdestroy(*texts, leave_to_arena);
}

/* Formulas ask for events too, so the limit on the groups' events is not enough to bound a plan. */
static int check_formula_events(struct reader *reader, const struct config_rules *rules)
{
    CLEANUP(forget_texts) void *seen = NULL;
    size_t n_seen = 0;

    for (size_t i = 0; i < rules->n_metrics; i++) {
        for (size_t j = 0; j < formula_n_names(rules->metrics[i].formula); j++) {
            const struct formula_name *name = formula_name(rules->metrics[i].formula, j);

            if (name->kind != FORMULA_EVENT || tfind(name->text, &seen, compare_texts))
                continue;
            if (++n_seen > CONFIG_MAX_EVENTS)
                return error_at(reader->err, -E2BIG, name->where,
                                "the formulas name more than the limit of %d different events",
                                CONFIG_MAX_EVENTS);
            if (!tsearch(name->text, &seen, compare_texts))
                return error_oom(reader->err);
        }
    }
    return 0;
}

int read_rules(struct reader *reader, const struct tree_node *root, struct config_rules *rules)
{
    const struct tree_node *definitions = tree_get(root, "define"), *groups = tree_get(root, "groups"),
                           *metrics = tree_get(root, "metrics");

    int r = groups ? keep_given_names(reader, groups, definitions) : 0;
    if (r < 0 || (definitions && (r = read_definitions(reader, definitions)) < 0) ||
        (r = read_scope(reader, root, &reader->file_scope)) < 0 ||
        (groups && (r = read_groups(reader, groups, rules)) < 0) ||
        (metrics && (r = read_metrics(reader, metrics, rules)) < 0))
        return r;
    return check_formula_events(reader, rules);
}
