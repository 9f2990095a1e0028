#include "likwid_formula.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "pmustatd/formula/formula.h"

#define NO_COUNTER SIZE_MAX

struct likwid_token {
    const char *text;
    size_t counter;
};

static size_t find_counter(const struct likwid_group *group, const char *word)
{
    const size_t length = strcspn(word, ":");

    for (size_t i = 0; i < group->n_counters; i++) {
        const struct likwid_counter *counter = &group->counters[i];

        if (strlen(counter->name) == length && strncasecmp(counter->name, word, length) == 0 &&
            (!word[length] || strcasecmp(counter->options, word + length) == 0))
            return i;
    }
    return NO_COUNTER;
}

static int read_word(const char *word, struct likwid_formula *formula, struct likwid_token *token,
                     struct error *err)
{
    static const char *const renamed[][2] = {
        { "time", "seconds" }, { "inverseClock", "inverseClock" }, { "min", "min" }, { "max", "max" }
    };

    for (size_t i = 0; i < ARRAY_LEN(renamed); i++) {
        if (strcasecmp(word, renamed[i][0]) == 0) {
            token->text = renamed[i][1];
            formula->uses_clock |= strcmp(token->text, "inverseClock") == 0;
            return 0;
        }
    }
    if ((token->counter = find_counter(formula->group, word)) != NO_COUNTER) {
        formula->uses[token->counter] = true;
        return 0;
    }
    if (strcasecmp(word, "num_sockets") == 0 || strcasecmp(word, "num_numadomains") == 0)
        formula->problem = "it extrapolates by the number of sockets or NUMA nodes";
    else if (strncasecmp(word, "FIXC", strlen("FIXC")) == 0) /* some of LIKWID's own groups do this */
        formula->problem = "it names a fixed counter that EVENTSET lacks";
    else
        return error_set(err, -EINVAL, "'%.100s' is not a counter of EVENTSET, nor time or inverseClock",
                         word);
    token->text = "1";
    return 0;
}

static int read_token(const char **text, struct arena *arena, struct likwid_formula *formula,
                      struct error *err)
{
    struct likwid_token *token = ARENA_APPEND(arena, formula->tokens, formula->n_tokens);
    const char *start = *text, *end = start + 1;
    const bool is_word = isalpha((unsigned char)*start);
    char *after_number = NULL;

    if (!token)
        return error_oom(err);
    token->counter = NO_COUNTER;
    if (isdigit((unsigned char)*start) || (*start == '.' && isdigit((unsigned char)*end))) {
        token->text = arena_printf(arena, "%.15g", strtod(start, &after_number));
        end = after_number;
    } else if (is_word || strchr("+-*/(),", *start)) {
        while (is_word && (isalnum((unsigned char)*end) || (*end && strchr("_:=", *end))))
            end++;
        token->text = arena_strndup(arena, start, (size_t)(end - start));
    } else {
        return error_set(err, -EINVAL, "the formula is not understood from '%.20s' on", start);
    }
    *text = end;
    if (!token->text)
        return error_oom(err);
    return is_word ? read_word(token->text, formula, token, err) : 0;
}

static bool token_is(const struct likwid_formula *formula, size_t index, const char *operators)
{
    return index < formula->n_tokens && formula->tokens[index].counter == NO_COUNTER &&
           strchr(operators, *formula->tokens[index].text);
}

static bool is_zero(const struct likwid_formula *formula, size_t index, const char *const *names)
{
    return index < formula->n_tokens && formula->tokens[index].counter != NO_COUNTER &&
           !names[formula->tokens[index].counter];
}

void likwid_formula_write(const struct likwid_formula *formula, const char *const *names, struct buffer *out)
{
    for (size_t i = 0; i < formula->n_tokens; i++) {
        const struct likwid_token *token = &formula->tokens[i];

        /* Leaves out each `+ 0` that is a term of a sum. */
        if (i > 0 && token_is(formula, i, "+") && !token_is(formula, i - 1, "+-*/(,") &&
            is_zero(formula, i + 1, names) && !token_is(formula, i + 2, "*/")) {
            i++;
            continue;
        }
        if (i > 0 && !token_is(formula, i - 1, "(") && !token_is(formula, i, "),"))
            buffer_add(out, " ");
        buffer_add(out, token->counter == NO_COUNTER ? token->text
                        : names[token->counter]      ? names[token->counter]
                                                     : "0");
    }
}

/* Only for its shape, with cN for counter N. */
static int compile(const struct likwid_formula *formula, struct arena *arena, const struct formula **ret,
                   struct error *err)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };
    const char **names = ARENA_NEW(arena, const char *, formula->group->n_counters);
    struct formula_definition clock = { .name = "inverseClock" };

    for (size_t i = 0; names && i < formula->group->n_counters; i++) {
        const bool is_fraction = strcmp(formula->group->counters[i].unit, "TMA") == 0;

        if (formula->uses[i] &&
            !(names[i] = arena_printf(arena, "(c%zu%s)", i, is_fraction ? " / seconds" : "")))
            return error_oom(err);
    }
    if (names)
        likwid_formula_write(formula, names, &text);
    if (!names || text.failed)
        return error_oom(err);
    const int r = formula_parse(arena, "0.5", (struct location){ 0 }, NULL, 0, &clock.formula, err);
    return r < 0
               ? r
               : formula_parse_folded(arena, buffer_text(&text), (struct location){ 0 }, &clock, 1, ret, err);
}

int likwid_formula_read(const char *text, const struct likwid_group *group, struct arena *arena,
                        struct likwid_formula *ret, struct error *err)
{
    CLEANUP(arena_release) struct arena scratch = { 0 };
    struct likwid_formula formula = { .group = group, .uses = ARENA_NEW(arena, bool, group->n_counters) };
    const struct formula *compiled = NULL;

    int r = formula.uses ? 0 : error_oom(err);
    while (r == 0 && *text) {
        r = formula.n_tokens < FORMULA_MAX_NODES
                ? read_token(&text, arena, &formula, err)
                : error_set(err, -EINVAL, "the formula has more parts than the limit of %d",
                            FORMULA_MAX_NODES);
    }
    if (r < 0 || (r = compile(&formula, &scratch, &compiled, err)) < 0)
        return r;
    formula.is_additive = formula_is_additive(compiled);
    *ret = formula;
    return 0;
}

/* Tries it: the formula must give the same for unrelated counts, and with the chosen ones' sum on the first.
 */
int likwid_formula_sums(const struct likwid_formula *formula, const bool *chosen, struct error *err)
{
    CLEANUP(arena_release) struct arena scratch = { 0 };
    double apart[FORMULA_MAX_NAMES], together[FORMULA_MAX_NAMES], *sum = NULL, results[2] = { 0 };
    const struct formula *compiled = NULL;

    const int r = compile(formula, &scratch, &compiled, err);
    if (r < 0)
        return r;
    for (size_t i = 0; i < formula_n_names(compiled); i++) {
        const struct formula_name *name = formula_name(compiled, i);

        apart[i] = together[i] = sqrt((double)i + 2);
        if (name->kind != FORMULA_EVENT || !chosen[strtoul(name->text + 1, NULL, 10)])
            continue;
        if (sum) {
            *sum += together[i];
            together[i] = 0;
        } else {
            sum = &together[i];
        }
    }
    return formula_eval(compiled, apart, &results[0]) && formula_eval(compiled, together, &results[1]) &&
           fabs(results[0] - results[1]) <= 1e-12 * fabs(results[0]);
}
