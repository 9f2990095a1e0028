/* topdown_tree.h: a vendor's top-down tree, from conf/presets/topdown_tree. The files are large and each
 * host needs one at most, so unlike the other presets they are not part of every config. */
#pragma once
#include "pmustatd/event/event.h"
#include "pmustatd/formula/formula.h"

enum { TOPDOWN_MAX_NODES = 192, TOPDOWN_MAX_LEVELS = 8 };

struct topdown_node {
    const char *name;
    const char *path;                  /* backend_bound/memory_bound */
    const struct topdown_node *parent; /* NULL at level 1 */
    unsigned level;
    double threshold;                    /* above it, the node is worth a look; -INFINITY if there is none */
    const struct topdown_node *or_child; /* or NULL. It is worth a look whenever this child is, too. */
    const struct formula *formula;
};

struct topdown_tree {
    const struct topdown_node *nodes; /* each before its children, which follow it at once */
    size_t n_nodes;                   /* 0 if the vendor publishes no tree for the core */
};

/* The arena owns what *ret points to. */
int topdown_tree_load(struct arena *arena, const struct core_type *type, struct topdown_tree *ret,
                      struct error *err);
