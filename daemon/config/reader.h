/* reader.h: the state of reading one file, and the parts that read it. Private to config/. */
#pragma once
#include "pmustatd/base/yaml_tree.h"
#include "pmustatd/config/config.h"

enum {
    MAX_DEFINITIONS = 256,
    MAX_LIST_ENTRIES = 64, /* of listen, catalogs, match and presets */
    MAX_NAME_BYTES = 255,
    MAX_TEXT_BYTES = 4096, /* of a help text, a path or a pattern */
};

struct reader {
    struct config *config;
    struct arena *arena; /* the config's: the tree does not outlive the reader */
    bool is_preset;
    struct config_scope file_scope;
    struct formula_definition definitions[MAX_DEFINITIONS + 1];
    size_t n_definitions, n_given_names; /* the latter come first: see keep_given_names() */
    struct error *err;
};

/* values.c */

/* Unlike tree_get(), this also gives a key that has nothing after it, so that it can be refused. */
const struct tree_node *find_value(const struct tree_node *map, const char *key);
int require_value(struct reader *reader, const struct tree_node *map, const char *what, const char *key,
                  const struct tree_node **ret);
/* Copies a scalar that is not blank, without the white space around it. */
int read_text(struct reader *reader, const struct tree_node *node, const char *what, size_t max_bytes,
              struct config_text *ret);
/* Takes one scalar as a list of one, which points into *node. */
int read_list(struct reader *reader, const struct tree_node *const *node, const char *what,
              size_t max_entries, struct tree_node *ret);
/* A list of texts, which must not be empty. */
int read_texts(struct reader *reader, const struct tree_node *node, const char *what, size_t max_entries,
               struct config_text **ret, size_t *ret_n);
int read_duration(struct reader *reader, const struct tree_node *node, const char *what, uint64_t min_ns,
                  uint64_t max_ns, const char *range, uint64_t *ret);
/* Letters, digits and _, with no digit first. */
bool is_identifier(const char *text);

/* formulas.c */

int read_formula(struct reader *reader, const struct tree_node *node, const char *what,
                 const struct formula **ret);
int read_definitions(struct reader *reader, const struct tree_node *node);
/* An event that a group calls duration_time goes before perf's meaning of the word. */
int keep_given_names(struct reader *reader, const struct tree_node *groups,
                     const struct tree_node *definitions);

/* conditions.c */

/* Reads `match` and `when` from `map`. Each defaults to the file's. */
int read_scope(struct reader *reader, const struct tree_node *map, struct config_scope *ret);
/* Whether some CPU is sure to be in both. Different conditions are taken to exclude each other. */
bool scopes_overlap(const struct config_scope *a, const struct config_scope *b);

/* groups.c, metrics.c, rules.c */

int read_groups(struct reader *reader, const struct tree_node *node, struct config_rules *rules);
int read_metrics(struct reader *reader, const struct tree_node *node, struct config_rules *rules);
/* Reads the keys that presets share with users' configs. */
int read_rules(struct reader *reader, const struct tree_node *root, struct config_rules *rules);

/* families.c */

/* What of ours has taken `name`, for a message, or NULL if a user's metric may have it. */
const char *name_owner(const struct config *config, const char *name);

/* presets.c */

/* Loads every preset. `node` is the key `presets`, or NULL for the default choice. */
int read_presets(struct reader *reader, const struct tree_node *node);

/* cgroup_settings.c, settings.c */

int read_cgroups(struct reader *reader, const struct tree_node *node);
/* Call it once the user's metrics are read. */
int read_cgroup_metrics(struct reader *reader, const struct tree_node *root);
bool config_cgroups_have(const struct config_cgroups *cgroups, const char *name);
int read_settings(struct reader *reader, const struct tree_node *root);
