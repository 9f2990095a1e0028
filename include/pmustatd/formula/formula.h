/* formula.h: arithmetic on named values, compiled once. No I/O. */
#pragma once
#include <stdbool.h>

#include "pmustatd/base/arena.h"
#include "pmustatd/base/error.h"

enum {
    FORMULA_MAX_NAMES = 128,
    FORMULA_MAX_NAME_BYTES = 1024,
    FORMULA_MAX_DEPTH = 32,   /* of parentheses, calls and signs */
    FORMULA_MAX_NODES = 1024, /* numbers, names and operators, with the definitions written out */
};

struct formula;

/* A named part that formulas can use. It is expanded in place, so its names become theirs. */
struct formula_definition {
    const char *name;
    const struct formula *formula;
};

enum formula_name_kind {
    FORMULA_EVENT,        /* an event's spec, or the name that a group gave it */
    FORMULA_SECONDS,      /* `seconds`: the time that the counts cover */
    FORMULA_SMT_ON,       /* `smt_on`: 1 or 0 */
    FORMULA_CPU_REVISION, /* `cpu_revision`: the x86 stepping, or 16 * N + M for Arm's rNpM */
};

struct formula_name {
    const char *text;
    enum formula_name_kind kind;
    bool optional; /* only ever inside optional(): it is 0 where it is not counted */
    struct location where;
};

/* `where` is the place of the text's first character. The arena owns *ret. */
int formula_parse(struct arena *arena, const char *text, struct location where,
                  const struct formula_definition *definitions, size_t n_definitions,
                  const struct formula **ret, struct error *err);
/* The same for text that its file folds or escapes: `where` is given as the place of every part. */
int formula_parse_folded(struct arena *arena, const char *text, struct location where,
                         const struct formula_definition *definitions, size_t n_definitions,
                         const struct formula **ret, struct error *err);

/* As it was written. */
const char *formula_text(const struct formula *formula);
/* What `word` stands for when it is neither quoted nor defined. */
enum formula_name_kind formula_word_kind(const char *word);

/* The distinct names, in order of first use. */
size_t formula_n_names(const struct formula *formula);
const struct formula_name *formula_name(const struct formula *formula, size_t index);

/* `values` holds one value for each name. Returns false, and never a NaN or an infinity, where there is
 * no result, as after a division by zero. Allocates nothing. */
bool formula_eval(const struct formula *formula, const double *values, double *ret);

/* Whether doubling every count and `seconds` doubles the result, so that it can be added up over time. */
bool formula_is_additive(const struct formula *formula);
/* Whether it only adds counts with positive weights, so that they need not be counted at the same time. */
bool formula_is_weighted_sum(const struct formula *formula);
