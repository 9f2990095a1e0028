#include "builder.h"

#include <assert.h>
#include <math.h>
#include <string.h>

void builder_start(struct builder *builder, struct error *err)
{
    memset(builder, 0, offsetof(struct builder, nodes));
    builder->err = err;
}

static size_t first_slot(const struct node *node)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t words[2];

    static_assert(sizeof(words) == sizeof(*node), "a node has no padding");
    memcpy(words, node, sizeof(words));
    const uint64_t mixed = words[0] * golden_ratio ^ words[1];
    return (size_t)((mixed ^ mixed >> 32) * golden_ratio >> 40) % BUILDER_SLOTS;
}

static int add_node(struct builder *builder, struct node node)
{
    size_t slot = first_slot(&node);

    if (++builder->n_parts > FORMULA_MAX_PARTS)
        return error_at(builder->err, -E2BIG, builder->where,
                        "the formula has more than the limit of %d numbers, names and operators",
                        FORMULA_MAX_PARTS);
    for (; builder->slots[slot]; slot = (slot + 1) % BUILDER_SLOTS) {
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): equal bits are meant, so that NAN is shared
        if (memcmp(&builder->nodes[builder->slots[slot] - 1], &node, sizeof(node)) == 0)
            return builder->slots[slot] - 1;
    }
    if (builder->n_nodes == FORMULA_MAX_NODES)
        return error_at(builder->err, -E2BIG, builder->where,
                        "the formula has more than the limit of %d different parts, with its definitions'",
                        FORMULA_MAX_NODES);
    builder->nodes[builder->n_nodes++] = node;
    builder->slots[slot] = (uint16_t)builder->n_nodes;
    return (int)builder->n_nodes - 1;
}

int builder_number(struct builder *builder, double number)
{
    return add_node(builder, (struct node){ OP_NUMBER, .number = number });
}

int builder_name(struct builder *builder, struct formula_name name)
{
    struct formula_name *names = builder->names;
    size_t i = 0;

    while (i < builder->n_names && (names[i].kind != name.kind || strcmp(names[i].text, name.text) != 0))
        i++;
    if (i == FORMULA_MAX_NAMES)
        return error_at(builder->err, -E2BIG, builder->where,
                        "the formula has more than the limit of %d different names", FORMULA_MAX_NAMES);
    if (i == builder->n_names)
        names[builder->n_names++] = name;
    names[i].optional &= name.optional;
    return add_node(builder, (struct node){ OP_NAME, .operands = { (uint16_t)i } });
}

int builder_operation(struct builder *builder, enum operation operation, int a, int b)
{
    if (a < 0 || b < 0)
        return a < 0 ? a : b;

    const struct node *left = &builder->nodes[a], *right = &builder->nodes[b];
    if (left->operation == OP_NUMBER && right->operation == OP_NUMBER)
        return builder_number(builder, operation_apply(operation, left->number, right->number));
    return add_node(builder, (struct node){ (uint16_t)operation, .operands = { (uint16_t)a, (uint16_t)b } });
}

int builder_choice(struct builder *builder, int if_true, int if_false, int condition)
{
    if (if_true < 0 || if_false < 0 || condition < 0)
        return if_true < 0 ? if_true : condition < 0 ? condition : if_false;

    const struct node *test = &builder->nodes[condition];
    if (test->operation == OP_NUMBER)
        return !isfinite(test->number) ? condition : test->number != 0 ? if_true : if_false;
    return add_node(builder, (struct node){ OP_CHOOSE, .operands = { (uint16_t)if_true, (uint16_t)if_false,
                                                                     (uint16_t)condition } });
}

int builder_import(struct builder *builder, const struct formula *formula, const int *name_nodes)
{
    uint16_t moved[FORMULA_MAX_NODES] = { 0 };
    int last = 0;

    for (size_t i = 0; i < formula->n_nodes && last >= 0; i++) {
        const struct node *node = &formula->nodes[i];
        const uint16_t *operands = node->operands;

        if (node->operation == OP_NUMBER)
            last = builder_number(builder, node->number);
        else if (node->operation == OP_NAME)
            last = name_nodes ? name_nodes[operands[0]] : builder_name(builder, formula->names[operands[0]]);
        else if (node->operation == OP_CHOOSE)
            last = builder_choice(builder, moved[operands[0]], moved[operands[1]], moved[operands[2]]);
        else
            last = builder_operation(builder, node->operation, moved[operands[0]], moved[operands[1]]);
        moved[i] = (uint16_t)last;
    }
    return last;
}

/* Marks with 1 the nodes that `root` needs, and counts them. */
static void mark_needed(const struct builder *builder, size_t root, uint16_t *marks, struct formula *sizes)
{
    marks[root] = 1;
    for (size_t i = root + 1; i-- > 0;) {
        const struct node *node = &builder->nodes[i];

        for (size_t j = 0; marks[i] && j < node_n_operands(node); j++)
            marks[node->operands[j]] = 1;
        sizes->n_nodes += marks[i];
        sizes->n_names += marks[i] && node->operation == OP_NAME;
    }
}

int builder_finish(struct builder *builder, int root, const char *text, struct arena *arena,
                   const struct formula **ret)
{
    uint16_t moved[FORMULA_MAX_NODES] = { 0 }; /* a mark at first, and then the new index */
    struct formula sizes = { 0 };

    if (root < 0)
        return root;
    mark_needed(builder, (size_t)root, moved, &sizes);

    struct formula *formula = ARENA_NEW(arena, struct formula, 1);
    struct node *nodes = ARENA_NEW(arena, struct node, sizes.n_nodes);
    struct formula_name *names = ARENA_NEW(arena, struct formula_name, sizes.n_names);
    if (!formula || !nodes || !names || !(formula->text = arena_strdup(arena, text)))
        return error_oom(builder->err);
    for (size_t i = 0; i <= (size_t)root; i++) {
        struct node node = builder->nodes[i];

        if (!moved[i])
            continue;
        for (size_t j = 0; j < node_n_operands(&node); j++)
            node.operands[j] = moved[node.operands[j]];
        if (node.operation == OP_NAME) {
            struct formula_name *name = &names[formula->n_names];

            *name = builder->names[node.operands[0]];
            if (!(name->text = arena_strdup(arena, name->text)))
                return error_oom(builder->err);
            node.operands[0] = (uint16_t)formula->n_names++;
        }
        moved[i] = (uint16_t)formula->n_nodes;
        nodes[formula->n_nodes++] = node;
    }
    formula->nodes = nodes;
    formula->names = names;
    *ret = formula;
    return 0;
}
