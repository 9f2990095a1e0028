/* `match` and `when`: the CPUs that an entry applies to. */
#include <string.h>
#include <sys/param.h>

#include "pmustatd/event/cpus.h"
#include "reader.h"

static int read_match(struct reader *reader, const struct tree_node *node, struct config_scope *scope)
{
    struct config_text *match = NULL;

    int r = read_texts(reader, node, "'match'", MAX_LIST_ENTRIES, &match, &scope->n_match);
    if (r < 0)
        return r;
    for (size_t i = 0; i < scope->n_match; i++) {
        if ((r = cpu_pattern_check(match[i].text, reader->err)) < 0)
            return error_at(reader->err, r, match[i].where, "%s", reader->err->message);
    }
    scope->match = match;
    return 0;
}

static int read_when(struct reader *reader, const struct tree_node *node, struct config_scope *scope)
{
    int r = read_formula(reader, node, "'when'", &scope->when);
    if (r < 0)
        return r;

    for (size_t i = 0; i < formula_n_names(scope->when); i++) {
        const struct formula_name *name = formula_name(scope->when, i);

        if (name->kind != FORMULA_SMT_ON && name->kind != FORMULA_CPU_REVISION)
            return error_at(reader->err, -EINVAL, name->where,
                            "unknown name '%.100s' in 'when'; use smt_on or cpu_revision, like smt_on == 0",
                            name->text);
    }
    return 0;
}

int read_scope(struct reader *reader, const struct tree_node *map, struct config_scope *ret)
{
    const struct tree_node *match = find_value(map, "match"), *when = find_value(map, "when");
    struct config_scope scope = reader->file_scope;

    int r = match ? read_match(reader, match, &scope) : 0;
    if (r < 0 || (when && (r = read_when(reader, when, &scope)) < 0))
        return r;
    *ret = scope;
    return 0;
}

/* NAME covers NAME/PMU. */
static bool patterns_overlap(const char *a, const char *b)
{
    const size_t length = MIN(strlen(a), strlen(b));
    const char *rest = a[length] ? a + length : b + length;

    return strncasecmp(a, b, length) == 0 && (*rest == '\0' || *rest == '/');
}

bool scopes_overlap(const struct config_scope *a, const struct config_scope *b)
{
    if (a->when && b->when && strcmp(formula_text(a->when), formula_text(b->when)) != 0)
        return false;
    for (size_t i = 0; i < a->n_match; i++) {
        for (size_t j = 0; j < b->n_match; j++) {
            if (patterns_overlap(a->match[i].text, b->match[j].text))
                return true;
        }
    }
    return a->n_match == 0 || b->n_match == 0;
}
