/* The choice of a path, on the tree of Sapphire Rapids and on Zen 4's, which has no thresholds. */
#include <math.h>
#include <string.h>

#include "count/drill_down.h"
#include "pmustatd/event/cpus.h"
#include "unit/support/suite.h"

static struct arena arena;
static struct topdown_tree tree;
static struct node_reading readings[TOPDOWN_MAX_NODES];
static struct drill_down state;

static void start(const char *cpu)
{
    CLEANUP(machine_freep) struct machine *machine = NULL;
    CLEANUP(resolver_freep) struct resolver *resolver = NULL;
    struct error err;

    ck_assert_int_eq(cpu_describe(cpu, &machine, &err), 0);
    ck_assert_int_eq(resolver_new(machine, (struct catalog_list){ 0 }, &resolver, &err), 0);
    arena_release(&arena);
    ck_assert_int_eq(topdown_tree_load(&arena, resolver_core_type(resolver, 0), &tree, &err), 0);
    memset(readings, 0, sizeof(readings));
    state = (struct drill_down){ 0 };
}

static size_t index_of(const char *name)
{
    size_t i = 0;

    while (strcmp(tree.nodes[i].name, name) != 0)
        ck_assert_uint_lt(++i, tree.n_nodes);
    return i;
}

static void set(const char *name, double value)
{
    readings[index_of(name)] = (struct node_reading){ value, false };
}

/* What is not needed is not counted. Gives "?" while there is no answer. */
static const char *step(int n_steps)
{
    for (int i = 0; i < n_steps; i++) {
        struct node_reading seen[TOPDOWN_MAX_NODES];

        for (size_t j = 0; j < tree.n_nodes; j++)
            seen[j] =
                drill_down_needs(&state, &tree.nodes[j]) ? readings[j] : (struct node_reading){ NAN, true };
        drill_down_step(&state, &tree, seen);
    }
    return !state.settled ? "?" : state.end ? state.end->name : "";
}

static void start_memory_bound(void)
{
    start("sapphirerapids");
    set("backend_bound", 0.7);
    set("memory_bound", 0.6);
    set("dram_bound", 0.4);
    set("mem_bandwidth", 0.5);
    set("mem_latency", 0.3);
    set("local_mem", 0.9); /* under a smaller sibling */
    set("fb_full", 0.9);   /* under a quiet parent */
    set("store_bound", 0.19);
}

START_TEST(takes_a_step_for_each_level_past_the_decoys)
{
    start_memory_bound();
    ck_assert_str_eq(step(3), "?");
    ck_assert_str_eq(step(1), "mem_bandwidth");
    ck_assert(drill_down_needs(&state, &tree.nodes[index_of("l1_bound")]));
    ck_assert(drill_down_needs(&state, &tree.nodes[index_of("mba_stalls")]));
    ck_assert(!drill_down_needs(&state, &tree.nodes[index_of("local_mem")]));
    ck_assert(!drill_down_needs(&state, &tree.nodes[index_of("divider")]));
}
END_TEST

START_TEST(the_largest_has_to_be_over_its_own_threshold)
{
    start_memory_bound();
    set("dram_bound", 0.15);
    ck_assert_str_eq(step(9), "mem_bandwidth");
    start("sapphirerapids");
    set("retiring", 0.6);
    ck_assert_str_eq(step(9), "");
    set("heavy_operations", 0.2);
    ck_assert_str_eq(step(9), "heavy_operations");
}
END_TEST

START_TEST(a_near_tie_does_not_flap)
{
    start_memory_bound();
    (void)step(9);
    for (int i = 0; i < 40; i++) {
        set("mem_latency", i / 4 % 2 ? 0.54 : 0.46);
        ck_assert_str_eq(step(1), "mem_bandwidth");
    }
    set("mem_latency", 0.05);
    for (int i = 0; i < 40; i++) {
        set("mem_bandwidth", i / 4 % 2 ? 0.21 : 0.19);
        ck_assert_str_eq(step(1), "mem_bandwidth");
    }
    set("mem_bandwidth", 0.17);
    ck_assert_str_eq(step(2), "dram_bound");
}
END_TEST

START_TEST(one_odd_reading_changes_nothing_and_two_do)
{
    start_memory_bound();
    (void)step(9);
    for (int i = 0; i < 10; i++) {
        set("mem_latency", i % 2 ? 0.3 : 0.9);
        ck_assert_str_eq(step(1), "mem_bandwidth");
    }
    set("mem_latency", 0.9);
    ck_assert_str_eq(step(2), "?");
    ck_assert_str_eq(step(1), "local_mem");
}
END_TEST

START_TEST(a_sibling_that_is_awaited_may_be_the_largest)
{
    start_memory_bound();
    readings[index_of("l3_bound")] = (struct node_reading){ NAN, true };
    ck_assert_str_eq(step(5), "?");
    ck_assert_str_eq(step(5), "memory_bound");
    set("l3_bound", NAN); /* it never will have a value */
    ck_assert_str_eq(step(5), "mem_bandwidth");
    readings[index_of("retiring")] = (struct node_reading){ NAN, true };
    ck_assert_str_eq(step(20), "?");
}
END_TEST

START_TEST(without_thresholds_it_takes_the_largest)
{
    start("amdzen4");
    set("frontend_bound", 0.3);
    set("backend_bound", 0.29);
    set("backend_bound_memory", 0.29);
    set("frontend_bound_latency", 0.1);
    set("frontend_bound_bandwidth", 0.2);
    ck_assert_str_eq(step(1), "frontend_bound_bandwidth");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, takes_a_step_for_each_level_past_the_decoys);
    tcase_add_test(tests, the_largest_has_to_be_over_its_own_threshold);
    tcase_add_test(tests, a_near_tie_does_not_flap);
    tcase_add_test(tests, one_odd_reading_changes_nothing_and_two_do);
    tcase_add_test(tests, a_sibling_that_is_awaited_may_be_the_largest);
    tcase_add_test(tests, without_thresholds_it_takes_the_largest);
}
