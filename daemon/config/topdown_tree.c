#include "pmustatd/config/topdown_tree.h"

#include <math.h>
#include <string.h>

#include "pmustatd/event/cpus.h"
#include "preset_files.h"
#include "reader.h"

/* Parses only as far as the end of the line `match: [...]`. Returns 1, 0 or a negative errno. */
static int is_for_core(const struct preset_file *file, const struct core_type *type, struct error *err)
{
    CLEANUP(arena_release) struct arena scratch = { 0 };
    const char *text = (const char *)file->text;
    const char *line = memmem(text, file->length, "\nmatch: [", strlen("\nmatch: ["));
    const char *end = line ? memchr(line, ']', file->length - (size_t)(line - text)) : NULL;
    const struct tree_node *head = NULL;

    if (!end)
        return error_set(err, -EINVAL, "%s has no line like match: [CPU]", file->path);
    int r = tree_parse(&scratch, text, (size_t)(end + 1 - text), file->path, &head, err);
    const struct tree_node *match = r < 0 ? NULL : tree_get(head, "match");
    for (size_t i = 0; match && i < match->n && r == 0; i++)
        r = cpu_pattern_matches(match->items[i]->text, type);
    return r;
}

/* Formulas refer to nodes as they do to the entries of `define`. */
static int define_parts_and_nodes(struct reader *reader, const struct tree_node *parts,
                                  const struct tree_node *entries)
{
    static const char *const keys[] = { "node", "parent", "threshold", "or_child", "expr", NULL };
    const size_t n_parts = parts ? parts->n : 0;
    struct tree_pair *pairs = ARENA_NEW(reader->arena, struct tree_pair, n_parts + entries->n);
    struct tree_node all = { TREE_MAP, entries->where, "", .pairs = pairs };

    if (!pairs)
        return error_oom(reader->err);
    for (; all.n < n_parts; all.n++)
        pairs[all.n] = parts->pairs[all.n];
    for (size_t i = 0; i < entries->n; i++) {
        const struct tree_node *entry = entries->items[i];
        struct tree_pair *pair = &pairs[all.n];

        int r = tree_check_keys(entry, "a node", keys, reader->err);
        if (r < 0 || (r = require_value(reader, entry, "this node", "node", &pair->key)) < 0 ||
            (r = require_value(reader, entry, "this node", "expr", &pair->value)) < 0)
            return r;
        all.n += is_identifier(pair->key->text); /* nothing refers to 4k_aliasing */
    }
    return read_definitions(reader, &all);
}

/* The parent has to be the node before, or one of its ancestors. */
static int link_node(struct reader *reader, const struct tree_node *entry, struct topdown_node *nodes,
                     size_t index)
{
    const struct tree_node *name = tree_get(entry, "parent");
    const struct topdown_node *parent = name && index > 0 ? &nodes[index - 1] : NULL;
    struct topdown_node *node = &nodes[index];

    while (parent && strcmp(parent->name, name->text) != 0)
        parent = parent->parent;
    if (name && (!parent || parent->level == TOPDOWN_MAX_LEVELS))
        return error_at(reader->err, -EINVAL, name->where,
                        "'%s' has to follow its parent, and be at most %d levels deep", node->name,
                        TOPDOWN_MAX_LEVELS);
    node->parent = parent;
    node->level = parent ? parent->level + 1 : 1;
    node->path = parent ? arena_printf(reader->arena, "%s/%s", parent->path, node->name) : node->name;
    return node->path ? 0 : error_oom(reader->err);
}

static int read_node(struct reader *reader, const struct tree_node *entry, struct topdown_node *nodes,
                     size_t index)
{
    const struct tree_node *threshold = tree_get(entry, "threshold");
    struct topdown_node *node = &nodes[index];
    struct config_text name;

    node->threshold = threshold ? strtod(threshold->text, NULL) : -INFINITY;
    int r = read_text(reader, tree_get(entry, "node"), "a node's name", MAX_NAME_BYTES, &name);
    if (r < 0)
        return r;
    node->name = name.text;
    if ((r = link_node(reader, entry, nodes, index)) < 0)
        return r;
    return read_formula(reader, tree_get(entry, "expr"), "'expr'", &node->formula);
}

/* The reader starts in a scratch arena, for the definitions, of which each formula takes what it needs. */
static int read_tree(struct reader *reader, struct arena *lasting, const struct preset_file *file,
                     struct topdown_tree *ret)
{
    static const char *const keys[] = { "match", "define", "tree", NULL };
    const struct tree_node *root = NULL, *entries = NULL;

    int r = tree_parse(reader->arena, (const char *)file->text, file->length, file->path, &root, reader->err);
    if (r < 0 || (r = tree_check_keys(root, "a tree", keys, reader->err)) < 0 ||
        (r = require_value(reader, root, "this file", "tree", &entries)) < 0 ||
        (r = tree_expect(entries, "'tree'", TREE_LIST, reader->err)) < 0 ||
        (r = define_parts_and_nodes(reader, tree_get(root, "define"), entries)) < 0)
        return r;
    if (entries->n > TOPDOWN_MAX_NODES)
        return error_at(reader->err, -E2BIG, entries->where, "'tree' has more than the limit of %d nodes",
                        TOPDOWN_MAX_NODES);

    reader->arena = lasting;
    struct topdown_node *nodes = ARENA_NEW(lasting, struct topdown_node, entries->n);
    if (!nodes)
        return error_oom(reader->err);
    for (size_t i = 0; i < entries->n; i++) {
        if ((r = read_node(reader, entries->items[i], nodes, i)) < 0)
            return r;

        const size_t parent = nodes[i].parent ? (size_t)(nodes[i].parent - nodes) : i;
        const struct tree_node *or_child = tree_get(entries->items[parent], "or_child");
        if (or_child && strcmp(or_child->text, nodes[i].name) == 0)
            nodes[parent].or_child = &nodes[i];
    }
    *ret = (struct topdown_tree){ nodes, entries->n };
    return 0;
}

int topdown_tree_load(struct arena *arena, const struct core_type *type, struct topdown_tree *ret,
                      struct error *err)
{
    CLEANUP(arena_release) struct arena scratch = { 0 };
    struct reader reader = { .arena = &scratch, .is_preset = true, .err = err };

    FOREACH(file, preset_files, n_preset_files) {
        int r = strcmp(file->preset, "topdown_tree") == 0 ? is_for_core(file, type, err) : 0;

        if (r != 0)
            return r < 0 ? r : read_tree(&reader, arena, file, ret);
    }
    *ret = (struct topdown_tree){ 0 };
    return 0;
}
