#include <math.h>
#include <string.h>

#include "pmustatd/base/buffer.h"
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
    /* perf's, with the precedence of its expr.y. */
    { "a if b > c else d", 5, true },
    { "a + b if c < d else a - b", 5, true },
    { "a if a > b else b if b > c else c", 4, true },
    { "a / (b - b) if b > c else a", 2, false },
    { "a if b / (c - c) else a", NAN, true },
    { "a if b > 1 else b", 2, false },
    { "a if 0 else b", 2, true },
    { "d_ratio(a, b - b) + d_ratio(b, a)", 1.5, false },
    { "share(a, b - b) + share(b, a) + share(a, 4 * a) + share(a - b, a)", 1.25, false },
    { "a > b | a < b & b > c", 0, false },
    { "a < b | a < b & b > c", 1, false },
    { "a < b | a < b ^ 1", 1, false },
    { "a < b ^ a < b & b > c", 1, false },
    { "a < b && a > b || a == a", 1, false },
    { "(a * 5.9) % b", 2, false },
    { "a / duration_time * seconds", 8.0 / 3, true },
    { "topdown\\-fe\\-bound - cpu@A.B\\,cmask\\=1@", -1, true },
    { "if + else", 5, true },
    { "#core_wide * 10", -10, false },
    { "#SYSTEM_TSC_FREQ", 2.0 / 3 * 1e9, false },
};

START_TEST(evaluates)
{
    static const double values[] = { 2, 3, 4, 5 };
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
    { "a +", "f:1:4: " },
    { "a b", "f:1:3: " },
    { "(a", "f:1:3: " },
    { "2a", "f:1:1: " },
    { "sqrt(a)", "min, max" },
    { "a < b < c", "(a < b) &" },
    { "cpu/event=1/", "quotes" },
    { "\"a", "closing quote" },
    { "a \xc3\x97 b", "ASCII" },
    { "a if b", "'else'" },
    { "a if", "YAML takes it for a comment" },
    { "a / 2^20", "neither a power" },
    { "#smt_onn", "such as #smt_on" },
    { "d_ratio(a, b, c)", "needs ')'" },
    { "has_event(1)", "an event" },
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

static const struct formula *compiled(struct arena *arena, const char *text,
                                      const struct formula_definition *definition)
{
    const struct formula *formula = NULL;
    struct error err = { "" };

    ck_assert_msg(formula_parse(arena, text, (struct location){ 0 }, definition, definition != NULL, &formula,
                                &err) == 0,
                  "%s", err.message);
    return formula;
}

static const struct {
    const char *text, *name;
    enum formula_name_kind kind;
} names[] = {
    { "cpu@UOPS_RETIRED.MS\\,cmask\\=1\\,edge@", "cpu/UOPS_RETIRED.MS,cmask=1,edge/", FORMULA_EVENT },
    { "cpu@RS.EMPTY\\\\,umask\\\\=1@", "cpu/RS.EMPTY,umask=1/", FORMULA_EVENT },
    { "min(cpu@RS.EMPTY,umask=1@, 1)", "cpu/RS.EMPTY,umask=1/", FORMULA_EVENT },
    { "cpu_core@INST_RETIRED.ANY@k", "cpu_core/INST_RETIRED.ANY/k", FORMULA_EVENT },
    { "cstate_core@c6\\-residency@-1", "cstate_core/c6-residency/", FORMULA_EVENT },
    { "UNC_A.B@thresh\\=1@", "UNC_A.B/thresh=1/", FORMULA_EVENT },
    { "cpu_core@A.B@R", "cpu_core/A.B/R", FORMULA_LATENCY },
    { "A.B:R", "A.B:R", FORMULA_LATENCY },
    { "has_event(cycles\\-t)", "cycles-t", FORMULA_HAS_EVENT },
    { "source_count(UNC_A.B)", "UNC_A.B", FORMULA_SOURCE_COUNT },
    { "strcmp_cpuid_str(0x410fd493)", "0x410fd493", FORMULA_CPUID_IS },
    { "#SMT_on", "#smt_on", FORMULA_SMT_ON },
    { "\"duration_time\"", "duration_time", FORMULA_EVENT },
};

START_TEST(reads_perfs_names)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    const struct formula *formula = compiled(&arena, names[_i].text, NULL);

    ck_assert_uint_eq(formula_n_names(formula), 1);
    ck_assert_str_eq(formula_name(formula, 0)->text, names[_i].name);
    ck_assert_int_eq(formula_name(formula, 0)->kind, names[_i].kind);
}
END_TEST

START_TEST(a_vendors_hyphen_is_a_minus)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    const struct formula *formula = NULL;
    struct error err;
    double result = 0;

    ck_assert_int_eq(formula_parse_vendors(&arena, "PM_A-PM_B", &formula, &err), 0);
    ck_assert(formula_eval(formula, (const double[]){ 7, 2 }, &result));
    ck_assert_double_eq(result, 5);
}
END_TEST

/* Written out, this would have 2 to the power of 61 parts. */
START_TEST(definitions_are_shared)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    struct formula_definition half = { "half", compiled(&arena, "a", NULL) };
    double result = 0;

    for (int i = 0; i < 60; i++)
        half.formula = compiled(&arena, "half + half", &half);
    ck_assert(formula_eval(half.formula, (const double[]){ 3 }, &result));
    ck_assert_double_eq(result, 0x3p60);
    ck_assert(formula_is_weighted_sum(half.formula) && formula_is_additive(half.formula));
    for (int i = 0; i < 60; i++)
        half.formula = compiled(&arena, "half * half", &half);
    ck_assert(!formula_is_additive(half.formula));
}
END_TEST

static int replace_some(const struct formula_name *name, void *context, struct formula_replacement *ret,
                        struct error *err)
{
    (void)err;
    ret->is_number = name->kind == FORMULA_SMT_ON;
    ret->formula = strcmp(name->text, "own") == 0 ? context : NULL;
    return 0;
}

START_TEST(a_constant_condition_drops_the_other_branch)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    const struct formula *formula = compiled(&arena, "b / (any / 2 if #SMT_on > 0 else own)", NULL);
    struct error err;
    double result = 0;

    ck_assert_int_eq(formula_substitute(&arena, formula, replace_some,
                                        (void *)compiled(&arena, "c + b", NULL), &formula, &err),
                     0);
    ck_assert_uint_eq(formula_n_names(formula), 2);
    ck_assert_str_eq(formula_name(formula, 1)->text, "c");
    ck_assert(formula_eval(formula, (const double[]){ 1, 3 }, &result));
    ck_assert_double_eq(result, 0.25);
}
END_TEST

static const struct {
    const char *piece, *end, *message;
    int n;
} excesses[] = {
    { "a * %d + ", "a", "2048 different parts", 1000 },
    { "a%d + ", "a", "256 different names", 256 },
    { "1 * ", "a", "32768 numbers", 20000 },
    { "a if b else ", "a", "128 levels", 129 },
    { "-", "a", "128 levels", 129 },
};

START_TEST(refuses_what_is_past_a_limit)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    CLEANUP(buffer_release) struct buffer text = { 0 };
    const struct formula *formula = NULL;
    struct error err = { "" };

    for (int i = 0; i < excesses[_i].n; i++)
        buffer_printf(&text, excesses[_i].piece, i);
    buffer_add(&text, excesses[_i].end);
    ck_assert_int_eq(formula_parse(&arena, text.data, (struct location){ 0 }, NULL, 0, &formula, &err),
                     -E2BIG);
    ck_assert_msg(strstr(err.message, excesses[_i].message), "%s", err.message);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, evaluates, 0, ARRAY_LEN(formulas));
    tcase_add_loop_test(tests, explains_mistakes, 0, ARRAY_LEN(mistakes));
    tcase_add_loop_test(tests, reads_perfs_names, 0, ARRAY_LEN(names));
    tcase_add_test(tests, a_vendors_hyphen_is_a_minus);
    tcase_add_test(tests, definitions_are_shared);
    tcase_add_test(tests, a_constant_condition_drops_the_other_branch);
    tcase_add_loop_test(tests, refuses_what_is_past_a_limit, 0, ARRAY_LEN(excesses));
}
