/* likwid_formula.h: a formula of a LIKWID group, as one of ours. */
#pragma once
#include "likwid_group.h"
#include "pmustatd/base/buffer.h"

struct likwid_formula {
    struct likwid_token *tokens;
    size_t n_tokens;
    const struct likwid_group *group;
    bool *uses;          /* for each counter */
    bool uses_clock;     /* inverseClock */
    const char *problem; /* why it has no value here, or NULL */
    bool is_additive;    /* it is a total, and not a rate or a ratio */
};

/* The arena owns *ret. Messages have no location. */
int likwid_formula_read(const char *text, const struct likwid_group *group, struct arena *arena,
                        struct likwid_formula *ret, struct error *err);

/* Returns 1 if the result depends on the chosen counters only through their sum, 0 if not, or -ENOMEM. */
int likwid_formula_sums(const struct likwid_formula *formula, const bool *chosen, struct error *err);

/* `names` has one for each counter, or NULL for 0. inverseClock stays as it is, for the config to define. */
void likwid_formula_write(const struct likwid_formula *formula, const char *const *names, struct buffer *out);
