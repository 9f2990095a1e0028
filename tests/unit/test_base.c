#include <string.h>

#include "pmustatd/base/arena.h"
#include "pmustatd/base/cpulist.h"
#include "pmustatd/base/file.h"
#include "pmustatd/base/rate_limit.h"
#include "pmustatd/base/suggest.h"
#include "unit/support/suite.h"

static const struct {
    const char *why, *text;
    int result;
    const char *formatted;
} lists[] = {
    { "a gap left by an offline CPU", "0-2,4\n", 0, "0-2,4" },
    { "no CPU is isolated", "\n", 0, "" },
    { "overlaps count once", "0-3,2-5", 0, "0-5" },
    { "spaces as people type them", " 0 - 1, 63-65 ", 0, "0-1,63-65" },
    { "the last CPU", "8191", 0, "8191" },
    { "one past it", "0-8192", -ERANGE, NULL },
    { "a range must ascend", "3-1", -EINVAL, NULL },
    { "some kernels' empty nohz_full", "(null)", -EINVAL, NULL },
    { "a missing comma", "1 2", -EINVAL, NULL },
    { "taskset's stride", "1-11:5,20", 0, "1,6,11,20" },
    { "the kernel's stride", "0-9:2/4", 0, "0-1,4-5,8-9" },
    { "a stride of 0", "0-9:0", -EINVAL, NULL },
    { "more than all of each stride", "0-9:5/4", -EINVAL, NULL },
    { "a stride without a range", "4:2", -EINVAL, NULL },
    { "an open range", "1-", -EINVAL, NULL },
};

START_TEST(parses_cpu_lists)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };
    struct cpulist list;

    int r = cpulist_parse(lists[_i].text, &list);
    ck_assert_msg(r == lists[_i].result, "%s: returned %d", lists[_i].why, r);
    if (r == 0) {
        cpulist_format(&list, &text);
        ck_assert_str_eq(buffer_text(&text), lists[_i].formatted);
    }
}
END_TEST

START_TEST(suggests_the_nearest_first)
{
    const char *const keys[] = { "listen", "slices", "window", "slice", "cpus" };
    struct suggestions swapped = { .word = "SLCIE" }, unlike = { .word = "frequency" };

    for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
        suggestions_offer(&swapped, keys[i]);
        suggestions_offer(&unlike, keys[i]);
    }
    ck_assert_uint_eq(swapped.n, 2);
    ck_assert_str_eq(swapped.nearest[0], "slice");
    ck_assert_uint_eq(unlike.n, 0);
}
END_TEST

START_TEST(arrays_keep_their_items_as_they_grow)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    size_t *squares = NULL, n = 0;

    for (size_t i = 0; i < 5000; i++) {
        size_t *added = ARENA_APPEND(&arena, squares, n);
        ck_assert(added && *added == 0);
        *added = i * i;
    }
    for (size_t i = 0; i < n; i++)
        ck_assert_uint_eq(squares[i], i * i);
}
END_TEST

START_TEST(errors_can_wrap_themselves)
{
    struct error err;
    struct location where = { "a.yaml", 14, 11 };

    (void)error_set(&err, -EINVAL, "'%s' is unknown", "x");
    (void)error_at(&err, -EINVAL, where, "in group g: %s", err.message);
    ck_assert_str_eq(err.message, "a.yaml:14:11: in group g: 'x' is unknown");
}
END_TEST

START_TEST(an_endless_file_is_refused)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };
    struct error err;

    ck_assert_int_eq(file_read("/dev/zero", 1 << 20, &text, &err), -EFBIG);
    ck_assert_str_eq(err.message, "/dev/zero: larger than the limit of 1 MiB");
}
END_TEST

START_TEST(a_rate_limit_allows_its_burst_and_then_one_for_each_interval)
{
    static const struct {
        uint64_t now_ns;
        bool allowed;
    } calls[] = { { 50, true },  { 50, true },   { 50, false },  { 59, false },  { 60, true },
                  { 69, false }, { 1000, true }, { 1000, true }, { 1000, false } };
    struct rate_limit limit = { .interval_ns = 10, .burst = 2 };

    FOREACH(call, calls, ARRAY_LEN(calls))
        ck_assert_msg(rate_limit_take(&limit, call->now_ns) == call->allowed, "call %td", call - calls);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_rate_limit_allows_its_burst_and_then_one_for_each_interval);
    tcase_add_loop_test(tests, parses_cpu_lists, 0, ARRAY_LEN(lists));
    tcase_add_test(tests, suggests_the_nearest_first);
    tcase_add_test(tests, arrays_keep_their_items_as_they_grow);
    tcase_add_test(tests, errors_can_wrap_themselves);
    tcase_add_test(tests, an_endless_file_is_refused);
}
