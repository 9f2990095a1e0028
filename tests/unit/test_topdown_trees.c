/* The built-in trees, each on its own CPU; and the presets that use them, on the simulated host. */
#include <string.h>

#include "config/preset_files.h"
#include "pmustatd/config/topdown_tree.h"
#include "pmustatd/event/cpus.h"
#include "unit/support/judge.h"

/* An event that is misspelt, or is another CPU's, would silently cost a node. */
static void check_events(const struct resolver *resolver, const struct core_type *type,
                         const struct topdown_node *node)
{
    for (size_t i = 0; i < formula_n_names(node->formula); i++) {
        const struct formula_name *name = formula_name(node->formula, i);
        struct event event;
        struct error err;

        if (name->kind == FORMULA_EVENT && event_resolve(resolver, type, name->text, &event, &err) < 0)
            ck_abort_msg("%s, %s: %s", type->cpu_name, node->name, err.message);
    }
}

START_TEST(every_tree_is_found_and_names_events_of_its_cpu)
{
    size_t n_files = 0, n_found = 0;
    const char *found[128] = { NULL };

    FOREACH(file, preset_files, n_preset_files)
        n_files += strcmp(file->preset, "topdown_tree") == 0;
    for (const char *cpu = cpu_name_after(NULL); cpu; cpu = cpu_name_after(cpu)) {
        CLEANUP(machine_freep) struct machine *machine = NULL;
        CLEANUP(resolver_freep) struct resolver *resolver = NULL;
        struct error err = { "" };

        ck_assert_int_eq(cpu_describe(cpu, &machine, &err), 0);
        ck_assert_int_eq(resolver_new(machine, (struct catalog_list){ 0 }, &resolver, &err), 0);
        for (size_t i = 0; i < resolver_n_core_types(resolver); i++) {
            CLEANUP(arena_release) struct arena arena = { 0 };
            const struct core_type *type = resolver_core_type(resolver, i);
            struct topdown_tree tree;
            size_t j = 0;

            ck_assert_msg(topdown_tree_load(&arena, type, &tree, &err) == 0, "%s", err.message);
            FOREACH(node, tree.nodes, tree.n_nodes)
                check_events(resolver, type, node);
            if (tree.n_nodes == 0)
                continue;
            const char *file = formula_name(tree.nodes->formula, 0)->where.file;
            while (j < n_found && found[j] != file)
                j++;
            found[j] = file;
            n_found += j == n_found;
        }
    }
    ck_assert_uint_eq(n_found, n_files);
}
END_TEST

static const char *const cpus[] = { "haswell",       "skylakex",   "icelakex", "sapphirerapids",
                                    "graniterapids", "alderlake",  "amdzen5",  "sierraforest",
                                    "neoverse-n2",   "neoverse-v2" };

/* The simulation has a model of level 1 that owes nothing to the vendors' files. */
START_TEST(level_1_is_true_with_and_without_smt_and_in_a_guest)
{
    static const char *const level1[] = { "retiring", "bad_speculation", "frontend_bound", "backend_bound" };

    sim_boot(&(struct sim_host){ cpus[_i / 3], .smt = _i % 3 > 0, .guest = _i % 3 == 2 });
    CLEANUP(monitor_freep) struct monitor *monitor = drive_start("presets: [bottleneck]");
    drive_for(monitor, 12 * NS_PER_SEC);
    for (int cpu = 0; cpu < 4; cpu += 3) {
        for (size_t i = 0; i < ARRAY_LEN(level1); i++) {
            const double truth =
                sim_truth(cpu, (enum sim_quantity)(SIM_RETIRING + i)) / sim_truth(cpu, SIM_SLOTS);
            const double value =
                drive_value(monitor, "pmu_topdown_node_ratio cpu=%d node=%s", cpu, level1[i]);

            ck_assert_msg(fabs(value - truth) < 0.01, "%s: %s is %g, not %g", cpus[_i / 3], level1[i], value,
                          truth);
        }
        ck_assert_uint_eq(drive_count(monitor, "pmu_bottleneck_info cpu=%d", cpu), 1);
    }
}
END_TEST

START_TEST(an_idle_cpu_has_nothing_and_one_that_wakes_is_found)
{
    sim_boot(&(struct sim_host){ 0 });
    sim_run(1, sim_idle());
    CLEANUP(monitor_freep) struct monitor *monitor = drive_start("presets: [ipc, flops, bottleneck]");
    drive_for(monitor, 15 * NS_PER_SEC);
    ck_assert_str_eq(drive_reason(monitor, "bottleneck"), "ok");
    ck_assert_uint_eq(drive_count(monitor, "pmu_bottleneck_info"), 3);
    ck_assert_uint_eq(drive_count(monitor, "pmu_topdown_node_ratio cpu=1"), 0);

    const uint64_t n_opens = sim_costs(SIM_ALL_CPUS).n_opens;
    sim_run(1, sim_steady());
    sim_run(2, sim_idle());
    drive_for(monitor, 15 * NS_PER_SEC);
    ck_assert_uint_eq(drive_count(monitor, "pmu_bottleneck_info cpu=1"), 1);
    ck_assert_uint_eq(drive_count(monitor, "pmu_bottleneck_info cpu=2"), 0);
    ck_assert_uint_eq(drive_count(monitor, "pmu_topdown_node_ratio cpu=2"), 0);
    ck_assert_uint_eq(sim_costs(SIM_ALL_CPUS).n_opens, n_opens);
    ck_assert_double_eq_tol(drive_value(monitor, "pmu_metric_unavailable_seconds_total metric=flops"), 0, 1);
}
END_TEST

/* Most of the tree's groups are off, so FLOPS keep much more time than beside the whole tree. */
START_TEST(only_the_path_takes_time)
{
    double running[2];

    for (int i = 0; i < 2; i++) {
        sim_boot(&(struct sim_host){ "skylakex", .n_cpus = 1 });
        CLEANUP(monitor_freep)
        struct monitor *monitor =
            drive_start(i ? "presets: [flops, topdown_tree]" : "presets: [flops, bottleneck]");
        const uint64_t n_before = sim_costs(0).n_opens;
        drive_for(monitor, 30 * NS_PER_SEC);
        running[i] = drive_value(monitor, "pmu_group_running_seconds_total group=flops");
        ck_assert_uint_eq(sim_costs(0).n_opens, n_before);
        ck_assert(i ? drive_count(monitor, "pmu_topdown_node_ratio") > 80
                    : drive_count(monitor, "pmu_topdown_node_ratio") < 40);
    }
    ck_assert_double_gt(running[0], 1.2 * running[1]);
}
END_TEST

static const struct {
    const char *config;
    size_t n_places;
} aggregates[] = {
    { "{presets: bottleneck, aggregate: core}", 4 },
    { "{presets: bottleneck, aggregate: socket, window: 1h}", 2 },
    { "{presets: bottleneck, aggregate: host, multiplex: kernel}", 1 },
    { "{presets: [bottleneck, topdown_tree], aggregate: numa, window: 1s}", 2 },
};

START_TEST(each_place_has_a_path_though_some_of_its_cpus_are_idle)
{
    sim_boot(&(struct sim_host){ .n_cpus = 8, .n_sockets = 2, .smt = true });
    for (int cpu = 4; cpu < 8; cpu++)
        sim_run(cpu, sim_idle());
    CLEANUP(monitor_freep) struct monitor *monitor = drive_start(aggregates[_i].config);
    drive_for(monitor, 15 * NS_PER_SEC);
    ck_assert_uint_eq(drive_count(monitor, "pmu_bottleneck_info"), aggregates[_i].n_places);
    ck_assert_uint_eq(drive_count(monitor, "pmu_topdown_node_ratio node=retiring"), aggregates[_i].n_places);

    /* However long the window is, the path is that of the last seconds. */
    for (int cpu = 0; cpu < 4; cpu++)
        sim_run(cpu, sim_idle());
    drive_for(monitor, 10 * NS_PER_SEC);
    ck_assert_uint_eq(drive_count(monitor, "pmu_bottleneck_info"), 0);
}
END_TEST

START_TEST(a_reload_keeps_the_path_and_a_pause_leaves_none)
{
    struct error err;

    sim_boot(&(struct sim_host){ 0 });
    CLEANUP(monitor_freep) struct monitor *monitor = drive_start("presets: [bottleneck]");
    drive_for(monitor, 15 * NS_PER_SEC);
    ck_assert_int_eq(monitor_reload(monitor, drive_config("presets: [system, bottleneck]"), &err), 0);
    for (int i = 0; i < 5; i++) {
        drive_for(monitor, 600 * NS_PER_MSEC);
        ck_assert_uint_eq(drive_count(monitor, "pmu_bottleneck_info"), 4);
    }
    monitor_pause(monitor);
    drive_for(monitor, 60 * NS_PER_SEC);
    ck_assert_uint_eq(drive_count(monitor, "pmu_bottleneck_info"), 0);
    for (int cpu = 0; cpu < 4; cpu++)
        sim_run(cpu, sim_idle());
    monitor_resume(monitor);
    for (int i = 0; i < 10; i++) {
        drive_for(monitor, 150 * NS_PER_MSEC);
        ck_assert_uint_eq(drive_count(monitor, "pmu_bottleneck_info"), 0);
    }
}
END_TEST

static const struct {
    struct sim_host host;
    const char *reason;
} hopeless[] = {
    { { .blank_topdown = true }, "implausible" },
    { { .no_pmu = true }, "no_pmu" },
    { { .cpu = "amdzen3" }, "unsupported_cpu" },
};

START_TEST(what_cannot_be_measured_has_a_reason)
{
    sim_boot(&hopeless[_i].host);
    CLEANUP(monitor_freep) struct monitor *monitor = drive_start("presets: [bottleneck]");
    drive_for(monitor, 5 * NS_PER_SEC);
    ck_assert_str_eq(drive_reason(monitor, "bottleneck"), hopeless[_i].reason);
    ck_assert_uint_eq(
        drive_count(monitor, "pmu_topdown_node_ratio") + drive_count(monitor, "pmu_bottleneck_info"), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_tree_is_found_and_names_events_of_its_cpu);
    tcase_add_loop_test(tests, level_1_is_true_with_and_without_smt_and_in_a_guest, 0, 3 * ARRAY_LEN(cpus));
    tcase_add_test(tests, an_idle_cpu_has_nothing_and_one_that_wakes_is_found);
    tcase_add_test(tests, only_the_path_takes_time);
    tcase_add_loop_test(tests, each_place_has_a_path_though_some_of_its_cpus_are_idle, 0,
                        ARRAY_LEN(aggregates));
    tcase_add_test(tests, a_reload_keeps_the_path_and_a_pause_leaves_none);
    tcase_add_loop_test(tests, what_cannot_be_measured_has_a_reason, 0, ARRAY_LEN(hopeless));
}
