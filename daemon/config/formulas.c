/* Formulas in a config, and `define`, which names their parts. */
#include <string.h>

#include "reader.h"

static int parse_node(struct reader *reader, struct arena *arena, const struct tree_node *node,
                      size_t n_definitions, const struct formula **ret)
{
    struct location where = node->where;

    where.column += node->verbatim && node->quoted;
    return (node->verbatim ? formula_parse : formula_parse_folded)(
        arena, node->text, where, reader->definitions, n_definitions, ret, reader->err);
}

int read_formula(struct reader *reader, const struct tree_node *node, const char *what,
                 const struct formula **ret)
{
    int r = tree_expect(node, what, TREE_SCALAR, reader->err);

    return r < 0 ? r : parse_node(reader, reader->arena, node, reader->n_definitions, ret);
}

enum progress { UNSEEN, STARTED, DONE };

static int check_definition(struct reader *reader, struct tree_pair pair)
{
    const char *name = pair.key->text;

    if (!is_identifier(name) || strlen(name) > MAX_NAME_BYTES)
        return error_at(
            reader->err, -EINVAL, pair.key->where,
            "'%.100s' cannot name a definition; use up to %d letters, digits and _, with no digit first",
            name, MAX_NAME_BYTES);
    if (formula_word_kind(name) != FORMULA_EVENT)
        return error_at(reader->err, -EINVAL, pair.key->where,
                        "'%s' already has a meaning in formulas; choose another name", name);
    return tree_expect(pair.value, "a definition", TREE_SCALAR, reader->err);
}

/* Compiles a definition after those that it uses. The file's order cannot matter: PyYAML sorts keys.
 * Within a definition, its own name means the event of that name. */
static int define(struct reader *reader, const struct tree_node *map, size_t index, enum progress *progress)
{
    CLEANUP(arena_release) struct arena scratch = { 0 };
    const struct tree_pair pair = map->pairs[index];
    const struct formula *formula = NULL;

    progress[index] = STARTED;
    int r = check_definition(reader, pair);
    if (r < 0 || (r = parse_node(reader, &scratch, pair.value, 0, &formula)) < 0)
        return r;
    for (size_t i = 0; i < formula_n_names(formula); i++) {
        const struct formula_name *used = formula_name(formula, i);

        for (size_t j = 0; j < map->n; j++) {
            if (j == index || progress[j] == DONE || strcmp(map->pairs[j].key->text, used->text) != 0)
                continue;
            if (progress[j] == STARTED)
                return error_at(reader->err, -ELOOP, used->where,
                                "'%s' and '%s' are defined by each other; write one of them out",
                                pair.key->text, used->text);
            if ((r = define(reader, map, j, progress)) < 0)
                return r;
        }
    }

    if ((r = read_formula(reader, pair.value, "a definition", &formula)) < 0)
        return r;
    reader->definitions[reader->n_definitions++] = (struct formula_definition){ pair.key->text, formula };
    progress[index] = DONE;
    return 0;
}

int read_definitions(struct reader *reader, const struct tree_node *node)
{
    enum progress progress[MAX_DEFINITIONS] = { UNSEEN };

    int r = tree_expect(node, "'define'", TREE_MAP, reader->err);
    if (r < 0)
        return r;
    if (node->n > MAX_DEFINITIONS)
        return error_at(reader->err, -E2BIG, node->where, "'define' has more than the limit of %d entries",
                        MAX_DEFINITIONS);
    for (size_t i = 0; i < node->n && r == 0; i++)
        r = progress[i] == UNSEEN ? define(reader, node, i, progress) : 0;
    return r;
}

static bool gives_name(const struct tree_node *node, const char *word)
{
    const struct tree_node *name =
        node->kind == TREE_MAP && tree_get(node, "event") ? tree_get(node, "name") : NULL;
    const char *term = strstr(node->text, "name=");

    for (size_t i = 0; i < node->n; i++) {
        if (gives_name(node->kind == TREE_MAP ? node->pairs[i].value : node->items[i], word))
            return true;
    }
    return (name && strcmp(name->text, word) == 0) || (term && strstr(term, word));
}

int keep_given_names(struct reader *reader, const struct tree_node *groups,
                     const struct tree_node *definitions)
{
    struct formula_definition *definition = &reader->definitions[reader->n_definitions];

    if (!gives_name(groups, "duration_time") || (definitions && tree_get(definitions, "duration_time")))
        return 0;
    reader->n_given_names = ++reader->n_definitions;
    definition->name = "duration_time";
    return formula_parse(reader->arena, "'duration_time'", groups->where, NULL, 0, &definition->formula,
                         reader->err);
}
