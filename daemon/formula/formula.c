/* What can be asked of a compiled formula. FORMULA_MAX_NODES bounds every recursion here. */
#include <assert.h>
#include <limits.h>
#include <math.h>

#include "nodes.h"

const char *formula_text(const struct formula *formula)
{
    return formula->text;
}

size_t formula_n_names(const struct formula *formula)
{
    return formula->n_names;
}

const struct formula_name *formula_name(const struct formula *formula, size_t index)
{
    assert(index < formula->n_names);
    return &formula->names[index];
}

static const struct node *root(const struct formula *formula)
{
    return &formula->nodes[formula->n_nodes - 1];
}

static double apply(enum operation operation, double a, double b)
{
    switch (operation) {
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_DIVIDE:
        return b == 0 ? NAN : a / b;
    case OP_FRACTION:
        return a == 0 ? 0 : apply(OP_DIVIDE, a, b);
    case OP_MIN:
        return a < b ? a : b;
    case OP_MAX:
        return a > b ? a : b;
    case OP_LESS:
        return a < b;
    case OP_LESS_OR_EQUAL:
        return a <= b;
    case OP_GREATER:
        return a > b;
    case OP_GREATER_OR_EQUAL:
        return a >= b;
    case OP_EQUAL:
        return a == b;
    case OP_NOT_EQUAL:
        return a != b;
    case OP_NUMBER:
    case OP_NAME:
        break;
    }
    return NAN;
}

/* With NULL `values`, only a part that has no names has a result. */
static double evaluate(const struct node *node, const double *values)
{
    if (node->operation == OP_NUMBER)
        return node->number;
    if (node->operation == OP_NAME)
        return values ? values[node->name] : NAN;

    /* Checked at each step, or min(), a comparison or a division would hide a part that has no result. */
    const double a = evaluate(node_left(node), values), b = evaluate(node_right(node), values);
    return isfinite(a) && isfinite(b) ? apply(node->operation, a, b) : NAN;
}

bool formula_eval(const struct formula *formula, const double *values, double *ret)
{
    const double result = evaluate(root(formula), values);

    if (!isfinite(result))
        return false;
    *ret = result == 0 ? 0 : result; /* never -0 */
    return true;
}

enum { DEGREE_NONE = INT_MIN, DEGREE_ANY = INT_MAX /* of the number 0 */ };

static int common_degree(int a, int b)
{
    if (a == DEGREE_ANY || b == DEGREE_ANY)
        return a == DEGREE_ANY ? b : a;
    return a == b ? a : DEGREE_NONE;
}

/* The d for which multiplying every count by k multiplies the result by k to the power of d. */
static int degree(const struct formula *formula, const struct node *node)
{
    if (node->operation == OP_NUMBER)
        return node->number == 0 ? DEGREE_ANY : 0;
    if (node->operation == OP_NAME) {
        const enum formula_name_kind kind = formula->names[node->name].kind;
        return kind == FORMULA_EVENT || kind == FORMULA_SECONDS;
    }

    const int a = degree(formula, node_left(node)), b = degree(formula, node_right(node));
    if (a == DEGREE_NONE || b == DEGREE_NONE)
        return DEGREE_NONE;
    switch (node->operation) {
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MIN:
    case OP_MAX:
        return common_degree(a, b);
    case OP_MULTIPLY:
        return a == DEGREE_ANY || b == DEGREE_ANY ? DEGREE_ANY : a + b;
    case OP_DIVIDE:
    case OP_FRACTION:
        if (b == DEGREE_ANY)
            return DEGREE_NONE;
        return a == DEGREE_ANY ? DEGREE_ANY : a - b;
    default:
        return common_degree(a, b) == DEGREE_NONE ? DEGREE_NONE : 0;
    }
}

bool formula_is_additive(const struct formula *formula)
{
    const int found = degree(formula, root(formula));

    return found == 1 || found == DEGREE_ANY;
}

static bool is_weight(const struct node *node)
{
    const double value = evaluate(node, NULL);

    return isfinite(value) && value > 0;
}

static bool is_weighted_sum(const struct formula *formula, const struct node *node)
{
    switch (node->operation) {
    case OP_NAME:
        return formula->names[node->name].kind == FORMULA_EVENT;
    case OP_ADD:
        return is_weighted_sum(formula, node_left(node)) && is_weighted_sum(formula, node_right(node));
    case OP_MULTIPLY:
        if (is_weight(node_right(node)))
            return is_weighted_sum(formula, node_left(node));
        return is_weight(node_left(node)) && is_weighted_sum(formula, node_right(node));
    case OP_DIVIDE:
        return is_weight(node_right(node)) && is_weighted_sum(formula, node_left(node));
    default:
        return false;
    }
}

bool formula_is_weighted_sum(const struct formula *formula)
{
    return is_weighted_sum(formula, root(formula));
}
