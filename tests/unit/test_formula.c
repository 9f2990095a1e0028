#include <math.h>
#include <string.h>

#include "pmustatd/formula/formula.h"
#include "unit/support/suite.h"

/* The names are 2, 3, 4 and so on, in order of first use. NAN stands for no result. */
static const struct {
    const char *text;
    double result;
    bool additive;
} formulas[] = {
    { "a + b * 10", 32, true },
    { "(a + b) * 10", 50, true },
    { "a - b - c", -5, true },
    { "a / b / c * 6", 1, false },
    { "-a * -b", 6, false },
    { "a * b / c", 1.5, true },
    { "a + 1", 3, false },
    { "a + a * 1e3", 2002, true },
    { "page-faults - A.B-C.D", -5, true },
    { "\"cpu/event=1,umask=2/\" / cycles:u * 3", 2, false },
    { "min(a, b, c) + max(a, b, c)", 6, true },
    { "(a < b) + (a >= b) * 2 + (a != b) * 4", 5, false },
    { "fraction(a - a, a - a)", 0, false },
    { "a / (b - b)", NAN, false },
    { "max(0, a / (b - b))", NAN, false },
    { "a * 1e308", NAN, true },
};

START_TEST(evaluates)
{
    static const double values[] = { 2, 3, 4 };
    CLEANUP(arena_release) struct arena arena = { 0 };
    const struct formula *formula = NULL;
    struct error err = { "" };
    double result = NAN;

    ck_assert_msg(formula_parse(&arena, formulas[_i].text, (struct location){ 0 }, NULL, 0, &formula, &err) ==
                      0,
                  "%s", err.message);
    ck_assert_int_eq(formula_eval(formula, values, &result), !isnan(formulas[_i].result));
    if (!isnan(formulas[_i].result))
        ck_assert_double_eq_tol(result, formulas[_i].result, 1e-12);
    ck_assert_int_eq(formula_is_additive(formula), formulas[_i].additive);
}
END_TEST

static const struct {
    const char *text, *message;
} mistakes[] = {
    { "a +", "f:1:4: " },         { "a b", "f:1:3: " },       { "(a", "f:1:3: " },
    { "2a", "f:1:1: " },          { "sqrt(a)", "min, max" },  { "a < b < c", "(a < b)" },
    { "cpu/event=1/", "quotes" }, { "\"a", "closing quote" }, { "a \xc3\x97 b", "ASCII" },
};

START_TEST(explains_mistakes)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    const struct formula *formula = NULL;
    struct error err = { "" };

    ck_assert_int_eq(
        formula_parse(&arena, mistakes[_i].text, (struct location){ "f", 1, 1 }, NULL, 0, &formula, &err),
        -EINVAL);
    ck_assert_msg(strstr(err.message, mistakes[_i].message), "%s", err.message);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, evaluates, 0, ARRAY_LEN(formulas));
    tcase_add_loop_test(tests, explains_mistakes, 0, ARRAY_LEN(mistakes));
}
