/* What a spelling's modifiers ask for, which no code shows. */
#include "pmustatd/event/spec.h"
#include "unit/support/judge.h"

/* In libpfm, mg monitors guests, mh the host, and g on AMD guests alone. */
static const struct {
    const char *text;
    uint32_t exclude;
    bool always;
} cases[] = {
    { "A:mg=1", EXCLUDE_HOST, false },
    { "A:mg", EXCLUDE_HOST, false },
    { "A:mg=0:mh=1", EXCLUDE_GUEST, false },
    { "A:mh=0", EXCLUDE_HOST, false },
    { "A:mg=1:mh=1", 0, false },
    { "A:g=1", EXCLUDE_HOST, false },
    { "A:g=0", 0, false },
    { "A:u=y:k=n", EXCLUDE_KERNEL | EXCLUDE_HV, false },
    { "A:pinned", 0, true },
    { "A:pinned=0:excl", 0, false },
};

START_TEST(libpfms_attributes_choose_what_is_counted)
{
    struct spec spec;
    struct error err;

    ck_assert_msg(spec_parse(cases[_i].text, NULL, &spec, &err) == 0, "%s", err.message);
    ck_assert_uint_eq(spec.exclude, cases[_i].exclude);
    ck_assert(spec.always == cases[_i].always && !spec.tail && spec.n_terms == 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, libpfms_attributes_choose_what_is_counted, 0, ARRAY_LEN(cases));
}
