/* What `why` makes of the text of /metrics. */
#include <string.h>

#include "cli/fetched.h"
#include "cli/why_advice.h"
#include "cli/why_output.h"
#include "unit/support/suite.h"

#define NODE(place, node, parent, level, value)                                                              \
    "pmu_topdown_node_ratio{" place ",node=\"" node "\",parent=\"" parent "\",level=\"" level "\"} " value   \
    "\n"
#define PATH(place, path) "pmu_bottleneck_info{" place ",node=\"x\",path=\"" path "\"} 1 1700000000000\n"
#define CPU(n) "cpu=\"" #n "\""

// clang-format off
static const char metrics[] =
    "# HELP pmu_topdown_node_ratio A {node}.\n"
    "pmu_cpu_info{model_name=\"a \\\"b\\\", c=}\"} 1\n"
    "pmu_cycles_total{cpu=\"5\"} 7\n"
    "pmu_metric_available{metric=\"bottleneck\",reason=\"ok\"} 1\n"
    NODE(CPU(0), "retiring", "", "1", "0.9")
    NODE(CPU(1), "retiring", "", "1", "-0.1") NODE(CPU(1), "backend_bound", "", "1", "0.5")
    NODE(CPU(1), "core_bound", "backend_bound", "2", "1.5")
    NODE(CPU(3), "retiring", "", "1", "0.34") NODE(CPU(3), "backend_bound", "", "1", "0.7")
    NODE(CPU(3), "core_bound", "backend_bound", "2", "0.9") NODE(CPU(3), "light_operations", "retiring", "2", "0.3")
    PATH(CPU(1), "backend_bound/core_bound") PATH(CPU(3), "backend_bound/core_bound");
// clang-format on

static struct fetched parsed_metrics(void)
{
    struct fetched fetched = { 0 };

    buffer_add(&fetched.text, metrics);
    ck_assert_int_eq(fetched_parse(&fetched), 0);
    return fetched;
}

START_TEST(cpus_with_one_path_share_a_tree_of_their_means_and_come_first)
{
    CLEANUP(fetched_release) struct fetched fetched = parsed_metrics();
    CLEANUP(why_places_release) struct why_places places = { 0 };
    CLEANUP(buffer_release) struct buffer out = { 0 };

    ck_assert_int_eq(why_places_read(&places, &fetched.snapshot, NULL), 0);
    why_write_text(&places, &out);
    ck_assert_str_eq(out.data,
                     "cpu 1,3: backend_bound/core_bound\n\n"
                     "  backend_bound                          60.0% |###############          |\n"
                     "    core_bound                          120.0% |#########################| <==\n"
                     "  retiring                               12.0% |###                      |\n\n"
                     "  The core's own units are the limit. Shorten chains of dependent instructions,\n"
                     "  and vectorise.\n\n"
                     "cpu 0: nothing stands out, or the path is still being followed\n\n"
                     "  retiring                               90.0% |#######################  |\n");
}
END_TEST

static const struct {
    const char *cpus;
    bool are_served;
    size_t n_busy;
} lists[] = { { "0-1", true, 2 }, { "5", true, 0 }, { "6", false, 0 } };

START_TEST(an_idle_cpu_is_told_from_one_that_is_not_counted)
{
    CLEANUP(fetched_release) struct fetched fetched = parsed_metrics();
    CLEANUP(why_places_release) struct why_places places = { 0 };
    struct cpulist cpus;

    ck_assert_int_eq(cpulist_parse(lists[_i].cpus, &cpus), 0);
    ck_assert_int_eq(why_places_read(&places, &fetched.snapshot, &cpus), 0);
    ck_assert_str_eq(places.reason, "ok");
    ck_assert_int_eq(places.are_cpus, lists[_i].are_served);
    ck_assert_uint_eq(places.n, lists[_i].n_busy);
}
END_TEST

START_TEST(a_node_without_advice_has_its_nearest_ancestors)
{
    ck_assert_ptr_nonnull(
        strstr(why_advice("backend_bound/memory_bound/l1_bound/dtlb_load/load_stlb_miss"), "huge pages"));
    ck_assert_ptr_nonnull(strstr(why_advice("frontend_bound/fetch_bandwidth/dsb"), "small pieces"));
    ck_assert_ptr_null(why_advice("bound/ms_"));
    ck_assert_ptr_null(why_advice(""));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, cpus_with_one_path_share_a_tree_of_their_means_and_come_first);
    tcase_add_loop_test(tests, an_idle_cpu_is_told_from_one_that_is_not_counted, 0, ARRAY_LEN(lists));
    tcase_add_test(tests, a_node_without_advice_has_its_nearest_ancestors);
}
