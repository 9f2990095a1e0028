#include "event/name_table.h"
#include "unit/support/suite.h"

START_TEST(a_search_finds_every_name_that_a_walk_finds)
{
    size_t n_names = 0;

    for (size_t i = 0; name_section_at(i); i++) {
        const struct name_section *section = name_section_at(i);
        struct event_definition event;

        NAME_SECTION_FOREACH(name, section) {
            if (!name_section_lookup(section, name, &event) || event.name != name)
                ck_abort_msg("%s of %s was not found", name, section->name);
            n_names++;
        }
        ck_assert(!name_section_lookup(section, "", &event) && !name_section_lookup(section, "~", &event));
    }
    ck_assert_uint_gt(n_names, 20000);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_search_finds_every_name_that_a_walk_finds);
}
