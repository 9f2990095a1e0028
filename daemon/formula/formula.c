/* What can be asked of a compiled formula. Each answer takes one pass over its nodes. */
#include <assert.h>
#include <limits.h>
#include <math.h>

#include "nodes.h"
#include "pmustatd/base/hash.h"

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

static double apply_to_numbers(enum operation operation, double a, double b)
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
    case OP_REMAINDER:
        return trunc(b) == 0 ? NAN : fmod(trunc(a), trunc(b));
    case OP_FRACTION:
        return a == 0 ? 0 : apply_to_numbers(OP_DIVIDE, a, b);
    case OP_D_RATIO:
        return b == 0 ? 0 : a / b;
    case OP_SHARE:
        return b == 0 ? 0 : fmax(0, fmin(1, a / b));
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
    case OP_AND:
        return a != 0 && b != 0;
    case OP_OR:
        return a != 0 || b != 0;
    case OP_XOR:
        return (a != 0) != (b != 0);
    case OP_NUMBER:
    case OP_NAME:
    case OP_CHOOSE:
        break;
    }
    return NAN;
}

double operation_apply(enum operation operation, double a, double b)
{
    /* Checked at each step, or min(), a comparison or a division would hide a part that has no result. */
    return isfinite(a) && isfinite(b) ? apply_to_numbers(operation, a, b) : NAN;
}

bool formula_eval(const struct formula *formula, const double *values, double *ret)
{
    double results[FORMULA_MAX_NODES], result = NAN;

    for (size_t i = 0; i < formula->n_nodes; i++) {
        const struct node *node = &formula->nodes[i];
        const uint16_t *operands = node->operands;

        // NOLINTBEGIN(clang-analyzer-core.*): operands come first, so their results are there
        if (node->operation == OP_NUMBER)
            result = node->number;
        else if (node->operation == OP_NAME)
            result = values[operands[0]];
        else if (node->operation == OP_CHOOSE)
            result = isfinite(results[operands[2]]) ? results[operands[results[operands[2]] == 0]] : NAN;
        else
            result = operation_apply(node->operation, results[operands[0]], results[operands[1]]);
        // NOLINTEND(clang-analyzer-core.*)
        results[i] = result;
    }
    if (!isfinite(result))
        return false;
    *ret = result == 0 ? 0 : result; /* never -0 */
    return true;
}

/* Sums and products are worked out modulo 2^64, which is exact and keeps their laws. The rest is hashed. */
static uint64_t node_id(const struct node *node, const uint64_t *name_ids, const uint64_t *ids)
{
    if (node->operation == OP_NAME)
        return name_ids[node->operands[0]];
    if (node->operation == OP_NUMBER)
        return fabs(node->number) <= INT32_MAX && node->number == trunc(node->number)
                   ? (uint64_t)(int64_t)node->number
                   : hash_bytes(0, &node->number, sizeof(node->number)) | 1;

    const uint64_t a = ids[node->operands[0]], b = ids[node->operands[1]];
    const uint64_t seed =
        hash_number(node->operation == OP_CHOOSE ? ids[node->operands[2]] : 0, node->operation);
    switch (node->operation) {
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_MIN:
    case OP_MAX:
        return (hash_number(seed, a) + hash_number(seed, b)) | 1;
    default:
        return hash_number(hash_number(seed, a), b) | 1;
    }
}

uint64_t formula_id(const struct formula *formula, const uint64_t *name_ids)
{
    uint64_t ids[FORMULA_MAX_NODES] = { 0 }, last = 0;

    for (size_t i = 0; i < formula->n_nodes; i++)
        last = ids[i] = node_id(&formula->nodes[i], name_ids, ids);
    return last;
}

enum { DEGREE_NONE = INT_MIN, DEGREE_ANY = INT_MAX /* of the number 0 */, MAX_DEGREE = FORMULA_MAX_PARTS };

static int common_degree(int a, int b)
{
    if (a == DEGREE_ANY || b == DEGREE_ANY)
        return a == DEGREE_ANY ? b : a;
    return a == b ? a : DEGREE_NONE;
}

/* Squaring a definition again and again would overflow. */
static int bounded(int degree)
{
    return abs(degree) > MAX_DEGREE ? DEGREE_NONE : degree;
}

/* The d for which multiplying every count by k multiplies the result by k to the power of d. */
static int degree(const struct formula *formula, const struct node *node, const int *degrees)
{
    if (node->operation == OP_NUMBER)
        return node->number == 0 ? DEGREE_ANY : 0;
    if (node->operation == OP_NAME) {
        const enum formula_name_kind kind = formula->names[node->operands[0]].kind;
        return kind == FORMULA_EVENT || kind == FORMULA_SECONDS;
    }

    const int a = degrees[node->operands[0]], b = degrees[node->operands[1]];
    if (a == DEGREE_NONE || b == DEGREE_NONE)
        return DEGREE_NONE;
    switch (node->operation) {
    case OP_CHOOSE:
        return degrees[node->operands[2]] == DEGREE_NONE ? DEGREE_NONE : common_degree(a, b);
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MIN:
    case OP_MAX:
        return common_degree(a, b);
    case OP_MULTIPLY:
        return a == DEGREE_ANY || b == DEGREE_ANY ? DEGREE_ANY : bounded(a + b);
    case OP_DIVIDE:
    case OP_FRACTION:
    case OP_D_RATIO:
        if (b == DEGREE_ANY)
            return DEGREE_NONE;
        return a == DEGREE_ANY ? DEGREE_ANY : bounded(a - b);
    case OP_SHARE:
        return a == b && a != DEGREE_ANY ? 0 : DEGREE_NONE;
    case OP_REMAINDER:
        return a == 0 && b == 0 ? 0 : DEGREE_NONE;
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return 0;
    default:
        return common_degree(a, b) == DEGREE_NONE ? DEGREE_NONE : 0;
    }
}

bool formula_is_additive(const struct formula *formula)
{
    int degrees[FORMULA_MAX_NODES] = { 0 }, last = DEGREE_NONE;

    for (size_t i = 0; i < formula->n_nodes; i++)
        last = degrees[i] = degree(formula, &formula->nodes[i], degrees);
    return last == 1 || last == DEGREE_ANY;
}

static bool is_weight(const struct node *node)
{
    return node->operation == OP_NUMBER && isfinite(node->number) && node->number > 0;
}

static bool is_weighted_sum(const struct formula *formula, const struct node *node, const bool *sums)
{
    const size_t a = node->operands[0], b = node->operands[1];

    switch (node->operation) {
    case OP_NAME:
        return formula->names[a].kind == FORMULA_EVENT;
    case OP_ADD:
        return sums[a] && sums[b];
    case OP_MULTIPLY:
        return (sums[a] && is_weight(&formula->nodes[b])) || (is_weight(&formula->nodes[a]) && sums[b]);
    case OP_DIVIDE:
        return sums[a] && is_weight(&formula->nodes[b]);
    default:
        return false;
    }
}

bool formula_is_weighted_sum(const struct formula *formula)
{
    bool sums[FORMULA_MAX_NODES] = { false }, last = false;

    for (size_t i = 0; i < formula->n_nodes; i++)
        last = sums[i] = is_weighted_sum(formula, &formula->nodes[i], sums);
    return last;
}
