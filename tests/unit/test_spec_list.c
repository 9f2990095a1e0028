#include <linux/perf_event.h>

#include "pmustatd/base/buffer.h"
#include "pmustatd/event/spec_list.h"
#include "unit/support/judge.h"

static const struct {
    const char *spec, *expanded;
} patterns[] = {
    { "sched:sched_*", "sched:sched_switch sched:sched_wakeup " },
    { "*:*_[hw]a*:k", "irq:irq_handler_entry:k sched:sched_wakeup:k " },
    { "sched:nothing*", "sched:nothing* " },
    { "uncore_imc_*/cas_count_read/", "uncore_imc_*/cas_count_read/ " },
    { "cycles:u", "cycles:u " },
};

START_TEST(a_pattern_gives_the_tracepoints_that_match)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    CLEANUP(buffer_release) struct buffer text = { 0 };
    struct spec_list list;
    struct error err;

    ck_assert_int_eq(spec_list_expand(patterns[_i].spec, &arena, &list, &err), 0);
    for (size_t i = 0; i < list.n; i++)
        buffer_printf(&text, "%s ", list.specs[i]);
    ck_assert_str_eq(buffer_text(&text), patterns[_i].expanded);
}
END_TEST

START_TEST(a_pattern_for_too_many_is_refused)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    struct spec_list list;
    struct error err;

    sim_boot(&(struct sim_host){ 0 });
    for (int i = 0; i < 257; i++)
        sim_set_file(arena_printf(&arena, "/sys/kernel/tracing/events/syscalls/sys_%d/id", i), "1");
    ck_assert_int_eq(spec_list_expand("syscalls:*", &arena, &list, &err), -E2BIG);
}
END_TEST

START_TEST(each_match_gets_a_series)
{
    sim_boot(&(struct sim_host){ 0 });
    START_MONITOR(monitor, "{presets: [], groups: [{name: g, events: 'sched:sched_*,irq:nothing*'}]}");
    drive_for(monitor, SECONDS(10));

    const struct event_attr wakeups = { .type = PERF_TYPE_TRACEPOINT, .config = { 301 } };
    ck_assert_uint_eq(drive_count(monitor, "pmu_events_total cpu=0"), 2);
    assert_near(drive_value(monitor, "pmu_events_total cpu=0 event=sched:sched_wakeup"),
                sim_event_truth(0, &wakeups), 0.001);
    ck_assert_uint_eq(drive_count(monitor, "pmu_event_available event=irq:nothing* reason=unsupported_event"),
                      1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_match_gets_a_series);
    tcase_add_loop_test(tests, a_pattern_gives_the_tracepoints_that_match, 0, ARRAY_LEN(patterns));
    tcase_add_test(tests, a_pattern_for_too_many_is_refused);
}
