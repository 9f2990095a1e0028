/* builder.h: puts a formula together, sharing equal parts and working out constant ones.
 * Private to formula/. */
#pragma once
#include "nodes.h"

enum { BUILDER_SLOTS = 2 * FORMULA_MAX_NODES };

/* Large, and mostly never touched: builder_start() sets what has to be set. */
struct builder {
    struct error *err;
    struct location where; /* for messages */
    size_t n_nodes, n_names, n_parts;
    uint16_t slots[BUILDER_SLOTS]; /* a hash table of 1 + a node's index */
    struct node nodes[FORMULA_MAX_NODES];
    struct formula_name names[FORMULA_MAX_NAMES];
};

void builder_start(struct builder *builder, struct error *err);

/* Each returns the index of a node, or a negative errno. A negative operand is returned as it is. */
int builder_number(struct builder *builder, double number);
/* The name's text has to last until builder_finish(). */
int builder_name(struct builder *builder, struct formula_name name);
int builder_operation(struct builder *builder, enum operation operation, int a, int b);
int builder_choice(struct builder *builder, int if_true, int if_false, int condition);
/* Adds the nodes of `formula`. `name_nodes` has a node for each of its names, or is NULL to keep them. */
int builder_import(struct builder *builder, const struct formula *formula, const int *name_nodes);

/* Copies into the arena what `root` needs, and `text`. */
int builder_finish(struct builder *builder, int root, const char *text, struct arena *arena,
                   const struct formula **ret);
