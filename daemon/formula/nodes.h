/* nodes.h: the compiled form of a formula. Private to formula/. */
#pragma once
#include <stdint.h>

#include "pmustatd/formula/formula.h"

enum operation {
    OP_NUMBER,
    OP_NAME,
    OP_CHOOSE, /* the first operand if the third is not 0, else the second */
    OP_ADD,    /* this and all below have two operands */
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_FRACTION,
    OP_D_RATIO,
    OP_SHARE,
    OP_MIN,
    OP_MAX,
    OP_LESS,
    OP_LESS_OR_EQUAL,
    OP_GREATER,
    OP_GREATER_OR_EQUAL,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_AND,
    OP_OR,
    OP_XOR,
};

/* Operands come before the nodes that use them, and may have several users. The root is the last.
 * There is no padding, and what is not used is 0, so nodes can be compared as bytes. */
struct node {
    uint16_t operation;
    uint16_t operands[3]; /* indices of nodes; for OP_NAME, the first is the name's */
    double number;
};

struct formula {
    const char *text;
    const struct node *nodes;
    size_t n_nodes;
    const struct formula_name *names;
    size_t n_names;
};

static inline size_t node_n_operands(const struct node *node)
{
    return node->operation < OP_CHOOSE ? 0 : node->operation == OP_CHOOSE ? 3 : 2;
}

/* Of an operation with two operands. NAN stands for no result, in the operands too. */
double operation_apply(enum operation operation, double a, double b);
