#include "drill_down.h"

#include <math.h>

/* What keeps near ties from flapping: a sibling has to be larger by both, and a threshold is missed by the
 * first. */
#define RELATIVE_MARGIN 0.1
#define ABSOLUTE_MARGIN 0.01

/* If children stay unknown for this many steps, their parent is as much as can be said. */
enum { MAX_WAITS = 8 };

struct tree_view {
    const struct topdown_tree *tree;
    const struct node_reading *readings;
};

static double value_of(struct tree_view view, const struct topdown_node *node)
{
    return view.readings[node - view.tree->nodes].value;
}

static bool is_over(struct tree_view view, const struct topdown_node *node, double share_of_threshold)
{
    const double value = value_of(view, node);

    if (isinf(node->threshold))
        return value > 0;
    return value > share_of_threshold * node->threshold ||
           (!isnan(value) && node->or_child && is_over(view, node->or_child, share_of_threshold));
}

static bool awaits_child(struct tree_view view, const struct topdown_node *parent)
{
    for (size_t i = 0; i < view.tree->n_nodes; i++) {
        if (view.tree->nodes[i].parent == parent && view.readings[i].awaited)
            return true;
    }
    return false;
}

static const struct topdown_node *choose_child(struct tree_view view, const struct topdown_node *parent,
                                               const struct topdown_node *incumbent)
{
    const struct topdown_node *best = NULL;

    FOREACH(node, view.tree->nodes, view.tree->n_nodes) {
        if (node->parent == parent && is_over(view, node, 1) &&
            (!best || value_of(view, node) > value_of(view, best)))
            best = node;
    }
    if (!incumbent || !is_over(view, incumbent, 1 - RELATIVE_MARGIN))
        return best;

    const double held = value_of(view, incumbent);
    return best && value_of(view, best) > held + fmax(RELATIVE_MARGIN * held, ABSOLUTE_MARGIN) ? best
                                                                                               : incumbent;
}

/* The node of the path whose parent is `parent`, or NULL where the path ends. */
static const struct topdown_node *next_on_path(const struct drill_down *state,
                                               const struct topdown_node *parent)
{
    const struct topdown_node *node = state->end;

    while (node && node->parent != parent)
        node = node->parent;
    return node;
}

bool drill_down_needs(const struct drill_down *state, const struct topdown_node *node)
{
    return node->level <= 2 || node->parent == state->end || next_on_path(state, node->parent);
}

void drill_down_step(struct drill_down *state, const struct topdown_tree *tree,
                     const struct node_reading *readings)
{
    const struct tree_view view = { tree, readings };
    const struct drill_down before = *state;

    state->has_proposal = false;
    state->n_waits = 0;
    for (const struct topdown_node *parent = NULL;;) {
        const struct topdown_node *incumbent = next_on_path(state, parent);

        if (awaits_child(view, parent)) {
            state->n_waits = parent == before.end ? before.n_waits + 1 : 1;
            state->end = parent;
            state->settled = parent && state->n_waits > MAX_WAITS;
            return;
        }

        const struct topdown_node *choice = choose_child(view, parent, incumbent);
        if (choice != incumbent && (incumbent || state->settled)) {
            const struct topdown_node *new_end = choice ? choice : parent;

            if (!before.has_proposal || before.proposal != new_end) {
                state->proposal = new_end;
                state->has_proposal = true;
                return;
            }
        }
        if (choice != incumbent || !choice) {
            state->end = choice ? choice : parent;
            state->settled = !choice;
        }
        if (!choice)
            return;
        parent = choice;
    }
}
