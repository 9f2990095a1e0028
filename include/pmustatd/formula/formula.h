/* formula.h: arithmetic on named values, compiled once. No I/O. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "pmustatd/base/arena.h"
#include "pmustatd/base/error.h"

enum {
    FORMULA_MAX_NAMES = 256,
    FORMULA_MAX_NAME_BYTES = 1024,
    FORMULA_MAX_DEPTH = 128,   /* of parentheses, calls, signs and conditions */
    FORMULA_MAX_NODES = 2048,  /* different parts: one that is repeated is stored and computed once */
    FORMULA_MAX_PARTS = 32768, /* numbers, names and operators as written, and those of each definition */
};

struct formula;

/* A named part that formulas can use. Its names become theirs. */
struct formula_definition {
    const char *name;
    const struct formula *formula;
};

enum formula_name_kind {
    FORMULA_EVENT,   /* an event's spec, or the name that a group gave it */
    FORMULA_SECONDS, /* `seconds`, `duration_time`: the time that the counts cover */
    FORMULA_LATENCY, /* perf's EVENT:R, a retirement latency, which only samples can give */

    /* The size of the place whose counts were added up. */
    FORMULA_NUM_CPUS,
    FORMULA_NUM_CORES,
    FORMULA_NUM_DIES,
    FORMULA_NUM_PACKAGES,

    /* Facts of the machine. */
    FORMULA_SMT_ON,       /* 1 or 0 */
    FORMULA_CPU_REVISION, /* the x86 stepping, or 16 * N + M for Arm's rNpM */
    FORMULA_HAS_PMEM,
    FORMULA_SLOTS,        /* the width of an Arm core */
    FORMULA_HAS_EVENT,    /* has_event(text) */
    FORMULA_SOURCE_COUNT, /* source_count(text): the boxes of one socket that count the event */
    FORMULA_CPUID_IS,     /* strcmp_cpuid_str(text) */
};

struct formula_name {
    const char *text; /* an event is spelt as on perf's command line, with / for @ and no escapes */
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
/* The same for a vendor's text, in which a bare hyphen is always a minus. */
int formula_parse_vendors(struct arena *arena, const char *text, const struct formula **ret,
                          struct error *err);

/* Zeroed, it leaves the name as it is. */
struct formula_replacement {
    const struct formula *formula;
    bool is_number;
    double number;
};
/* Returns 0, or a negative errno with a message, which ends the substitution. */
typedef int (*formula_replacer)(const struct formula_name *name, void *context,
                                struct formula_replacement *ret, struct error *err);
/* Replaces names, and works out what is then constant. A condition that is constant drops the other branch
 * and its names. The arena owns *ret, which points into none of the formulas that it was made from. */
int formula_substitute(struct arena *arena, const struct formula *formula, formula_replacer replace,
                       void *context, const struct formula **ret, struct error *err);

/* As it was written. Empty for a result of formula_substitute(). */
const char *formula_text(const struct formula *formula);
/* Whether `word` is kept for a meaning of our own, and which; otherwise FORMULA_EVENT. */
enum formula_name_kind formula_word_kind(const char *word);

/* The distinct names, in order of first use. */
size_t formula_n_names(const struct formula *formula);
const struct formula_name *formula_name(const struct formula *formula, size_t index);

/* `values` holds one value for each name; NAN stands for one that is not known. Returns false, and never a
 * NaN or an infinity, where there is no result, as after a division by zero. Allocates nothing. */
bool formula_eval(const struct formula *formula, const double *values, double *ret);

bool formula_equal(const struct formula *a, const struct formula *b);

/* Stands for what it computes, given an id for each name. The order and grouping of sums and products do not
 * matter. Formulas that differ in any result have different ids, but for chance. */
uint64_t formula_id(const struct formula *formula, const uint64_t *name_ids);

/* Whether doubling every count and `seconds` doubles the result, so that it can be added up over time. */
bool formula_is_additive(const struct formula *formula);
/* Whether it only adds counts with positive weights, so that they need not be counted at the same time. */
bool formula_is_weighted_sum(const struct formula *formula);
