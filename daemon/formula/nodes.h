/* nodes.h: the compiled form of a formula. Private to formula/. */
#pragma once
#include <stdint.h>

#include "pmustatd/formula/formula.h"

enum operation {
    OP_NUMBER,
    OP_NAME,
    OP_ADD, /* this and all below have two operands */
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_FRACTION,
    OP_MIN,
    OP_MAX,
    OP_LESS,
    OP_LESS_OR_EQUAL,
    OP_GREATER,
    OP_GREATER_OR_EQUAL,
    OP_EQUAL,
    OP_NOT_EQUAL,
};

/* Nodes are in postfix order, so the right operand is the node just before, and the root is the last. */
struct node {
    enum operation operation;
    uint16_t name;          /* the index, for OP_NAME */
    uint16_t left_distance; /* how far back the left operand is */
    double number;
};

struct formula {
    const char *text;
    const struct node *nodes;
    size_t n_nodes;
    const struct formula_name *names;
    size_t n_names;
};

static inline const struct node *node_left(const struct node *node)
{
    return node - node->left_distance;
}

static inline const struct node *node_right(const struct node *node)
{
    return node - 1;
}
