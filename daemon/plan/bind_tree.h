/* bind_tree.h: the presets topdown_tree and bottleneck. Both do nothing unless one of them is asked for. */
#pragma once
#include "binder.h"

/* The nodes that are counted all the time. */
int bind_tree(struct binder *binder);
/* The rest. It comes last, so that nothing else takes their events for counted. */
int bind_tree_on_demand(struct binder *binder);
