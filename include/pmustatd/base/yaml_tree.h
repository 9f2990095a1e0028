/* yaml_tree.h: one YAML document as a tree with locations, read in bounded time and memory.
 * Aliases and `<<` are resolved, and duplicate keys are refused. No I/O: see file_read(). */
#pragma once
#include <stdbool.h>

#include "pmustatd/base/arena.h"
#include "pmustatd/base/error.h"

/* All but the first and the last apply to the tree with its aliases written out. */
enum {
    TREE_MAX_BYTES = 1024 * 1024,
    TREE_MAX_DEPTH = 32,
    TREE_MAX_NODES = 100000,
    TREE_MAX_TEXT_BYTES = 4 * 1024 * 1024,
    TREE_MAX_KEYS = 1024, /* in one mapping */
};

enum tree_kind { TREE_NULL, TREE_SCALAR, TREE_LIST, TREE_MAP };

struct tree_pair {
    const struct tree_node *key; /* never a list or a mapping */
    const struct tree_node *value;
};

struct tree_node {
    enum tree_kind kind;
    struct location where;
    const char *text;                     /* valid UTF-8. Never NULL: empty for a list or a mapping. */
    bool quoted;                          /* or a block, or tagged !!str */
    bool verbatim;                        /* `text` stands in the file as it is, on one line */
    bool flow;                            /* a list in [...] or a mapping in {...} */
    const struct tree_node *const *items; /* of a list */
    const struct tree_pair *pairs;        /* of a mapping */
    size_t n;                             /* items or pairs */
};

/* An empty document is a TREE_NULL. The arena owns *ret; `path` is not copied. */
int tree_parse(struct arena *arena, const char *text, size_t length, const char *path,
               const struct tree_node **ret, struct error *err);

/* NULL if `map` lacks the key, or has nothing after it. */
const struct tree_node *tree_get(const struct tree_node *map, const char *key);

/* In the functions below, `what` names the node in messages, as in "'slice'" or "a group". */

/* Checks that `node` is a mapping (or null) with no other keys than `known`, which ends with NULL. */
int tree_check_keys(const struct tree_node *node, const char *what, const char *const *known,
                    struct error *err);
/* A null passes as an empty list or mapping, but not as a scalar. */
int tree_expect(const struct tree_node *node, const char *what, enum tree_kind kind, struct error *err);
int tree_to_bool(const struct tree_node *node, const char *what, bool *ret, struct error *err);
int tree_to_unsigned(const struct tree_node *node, const char *what, unsigned min, unsigned max,
                     unsigned *ret, struct error *err);
/* The index in `choices`, which ends with NULL. Letter case is ignored. */
int tree_to_choice(const struct tree_node *node, const char *what, const char *const *choices, unsigned *ret,
                   struct error *err);
