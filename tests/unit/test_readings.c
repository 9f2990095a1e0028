/* Our formulas, fed with the counts of real hardware in readings.txt, give what the vendors' tools printed.
 */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "pmustatd/base/file.h"
#include "pmustatd/base/table.h"
#include "pmustatd/config/config.h"
#include "pmustatd/config/likwid_file.h"
#include "pmustatd/config/topdown_tree.h"
#include "pmustatd/event/cpus.h"
#include "unit/support/suite.h"

enum { MAX_COUNTS = 32, MAX_FILE_BYTES = 65536 };

struct reading {
    struct arena arena;
    const char *name;
    struct machine *machine;
    struct resolver *resolver;
    const struct core_type *type;
    double smt_on, seconds;
    struct event_attr events[MAX_COUNTS];
    double counts[MAX_COUNTS];
    size_t n_counts;
};

static void reading_release(struct reading *reading)
{
    resolver_free(reading->resolver);
    machine_free(reading->machine);
    arena_release(&reading->arena);
    *reading = (struct reading){ 0 };
}

static void start_reading(struct reading *reading, const char *name, const char *cpu, const char *smt)
{
    struct error err;

    reading_release(reading);
    *reading = (struct reading){ .name = name, .smt_on = strtod(smt, NULL), .seconds = NAN };
    ck_assert_int_eq(
        cpu_describe(arena_strndup(&reading->arena, cpu, strcspn(cpu, "/")), &reading->machine, &err), 0);
    ck_assert_int_eq(resolver_new(reading->machine, (struct catalog_list){ 0 }, &reading->resolver, &err), 0);
    for (size_t i = 0; i < resolver_n_core_types(reading->resolver); i++) {
        if (cpu_pattern_matches(cpu, resolver_core_type(reading->resolver, i)))
            reading->type = resolver_core_type(reading->resolver, i);
    }
}

static void add_count(struct reading *reading, const char *spec, double count)
{
    struct event event;
    struct error err;

    if (strcmp(spec, "duration_time") == 0) {
        reading->seconds = count;
        return;
    }
    ck_assert_msg(event_resolve(reading->resolver, reading->type, spec, &event, &err) == 0, "%s",
                  err.message);
    ck_assert_uint_lt(reading->n_counts, MAX_COUNTS);
    reading->events[reading->n_counts] = event.attr;
    reading->counts[reading->n_counts++] = count;
}

/* By code and not by name, as the daemon would count it. NAN if the reading lacks it. */
static double count_of(const struct reading *reading, const struct config_rules *rules, const char *spec)
{
    struct event event;
    struct error err;

    for (size_t i = 0; rules && i < rules->n_groups; i++) {
        FOREACH(named, rules->groups[i].events, rules->groups[i].n_events) {
            if (named->name && strcmp(named->name, spec) == 0)
                spec = named->spec.text;
        }
    }
    if (event_resolve(reading->resolver, reading->type, spec, &event, &err) < 0)
        return NAN;
    for (size_t i = 0; i < reading->n_counts; i++) {
        if (reading->events[i].type == event.attr.type &&
            memcmp(reading->events[i].config, event.attr.config, sizeof(event.attr.config)) == 0)
            return reading->counts[i];
    }
    return NAN;
}

static double evaluate(const struct reading *reading, const struct config_rules *rules,
                       const struct formula *formula)
{
    double values[FORMULA_MAX_NAMES], result = 0;

    for (size_t i = 0; i < formula_n_names(formula); i++) {
        const struct formula_name *name = formula_name(formula, i);

        values[i] = name->kind == FORMULA_EVENT       ? count_of(reading, rules, name->text)
                    : name->kind == FORMULA_SECONDS   ? reading->seconds
                    : name->kind == FORMULA_SMT_ON    ? reading->smt_on
                    : name->kind == FORMULA_HAS_EVENT ? 1
                    : name->kind == FORMULA_CPU_REVISION || name->kind == FORMULA_HAS_PMEM ? 0
                                                                                           : (double)NAN;
    }
    return formula_eval(formula, values, &result) ? result : (double)NAN;
}

static bool applies(const struct reading *reading, const struct config_scope *scope)
{
    bool matches = scope->n_match == 0;

    FOREACH(pattern, scope->match, scope->n_match)
        matches |= cpu_pattern_matches(pattern->text, reading->type);
    return matches && (!scope->when || evaluate(reading, NULL, scope->when) != 0);
}

/* The series of `family` whose first label is `label`, or which has none. */
static double of_rules(const struct reading *reading, const struct config_rules *rules, const char *family,
                       const char *label)
{
    FOREACH(metric, rules->metrics, rules->n_metrics) {
        if (strcmp(metric->name.text, family) == 0 && applies(reading, &metric->scope) &&
            (!label || strcmp(metric->labels.items[0].value, label) == 0))
            return evaluate(reading, rules, metric->formula);
    }
    return NAN;
}

/* By the config's own metrics, or else by the first variant of a preset whose events the reading has. */
static double of_config(const struct reading *reading, const char *yaml, const char *family,
                        const char *label)
{
    CLEANUP(config_freep) struct config *config = NULL;
    struct error err;

    ck_assert_msg(config_parse(yaml, strlen(yaml), "config", &config, &err) == 0, "%s", err.message);
    double value = of_rules(reading, &config->rules, family, label);
    FOREACH(preset, config->presets, config->n_presets) {
        for (size_t i = 0; i < preset->n_variants && isnan(value); i++)
            value = of_rules(reading, &preset->variants[i], family, label);
    }
    return value;
}

static double by_tree(struct reading *reading, const char *figure)
{
    struct topdown_tree tree;
    struct error err;

    ck_assert_int_eq(topdown_tree_load(&reading->arena, reading->type, &tree, &err), 0);
    FOREACH(node, tree.nodes, tree.n_nodes) {
        if (strcmp(node->name, figure) == 0)
            return evaluate(reading, NULL, node->formula);
    }
    return NAN;
}

static double by_topdown_presets(const struct reading *reading, const char *figure)
{
    static const char *const amd_names[][2] = {
        { "bad_speculation_mispredicts", "branch_mispredicts" },
        { "bad_speculation_pipeline_restarts", "machine_clears" },
        { "backend_bound_cpu", "core_bound" },
        { "backend_bound_memory", "memory_bound" },
        { "frontend_bound_bandwidth", "fetch_bandwidth" },
        { "frontend_bound_latency", "fetch_latency" },
    };

    for (size_t i = 0; i < ARRAY_LEN(amd_names); i++)
        figure = strcmp(figure, amd_names[i][0]) == 0 ? amd_names[i][1] : figure;
    const double level1 = of_config(reading, "", "topdown_slots_total", figure);
    return (isnan(level1) ? of_config(reading, "", "topdown_level2_slots_total", figure) : level1) /
           of_config(reading, "", "slots_total", NULL);
}

static const char intel_group[] =
    "EVENTSET\nFIXC0 INSTR_RETIRED_ANY\nFIXC1 CPU_CLK_UNHALTED_CORE\nPMC0 "
    "FP_ARITH_INST_RETIRED_SCALAR_DOUBLE\n"
    "PMC1 FP_ARITH_INST_RETIRED_128B_PACKED_DOUBLE\nPMC2 FP_ARITH_INST_RETIRED_256B_PACKED_DOUBLE\n"
    "PMC3 FP_ARITH_INST_RETIRED_512B_PACKED_DOUBLE\n"
    "METRICS\nCPI FIXC1/FIXC0\nDP (PMC0+2*PMC1+4*PMC2+8*PMC3)/time/1E6\nPacked (PMC1+PMC2+PMC3)/time/1E6\n";
static const char amd_group[] = "EVENTSET\nPMC0 RETIRED_SSE_AVX_FLOPS_ALL\nPMC2 CPU_CLOCKS_UNHALTED\n"
                                "PMC3 RETIRED_INSTRUCTIONS\nMETRICS\nCPI PMC2/PMC3\nDP PMC0/time/1E6\n";

/* The figures that are no share of the slots, by a preset, an example, a formula or an imported group. */
static double by_other_means(struct reading *reading, const char *figure)
{
    static const struct {
        const char *figure, *family, *label;
    } means[] = {
        { "branch_mpki", "branch_misses_per_kilo_instruction", NULL },
        { "branch_misprediction_ratio", "branch_miss_ratio", NULL },
        { "l2_tlb_miss_ratio", "tlb", NULL },
        { "COMPLETION_STALL_CPI", "stall_cycles_per_instruction", "completion" },
        { "ISSUE_STALL_CPI", "stall_cycles_per_instruction", "issue" },
        { "DISPATCH_STALL_CPI", "stall_cycles_per_instruction", "dispatch" },
        { "EXECUTION_STALL_CPI", "stall_cycles_per_instruction", "execution" },
        { "FLOPS_DP/CPI", "likwid_g_cpi", NULL },
        { "FLOPS_DP/DP_[MFLOP/s]", "likwid_g_dp", NULL },
        { "FLOPS_DP/Packed_[MUOPS/s]", "likwid_g_packed", NULL },
    };
    CLEANUP(buffer_release) struct buffer yaml = { 0 };
    struct error err;

    if (strchr(figure, '/')) {
        char *group =
            arena_strdup(&reading->arena, strstr(reading->type->cpu_name, "amd") ? amd_group : intel_group);
        const struct likwid_import import = { .path = "G", reading->resolver, reading->type };
        ck_assert_int_eq(likwid_file_convert(group, strlen(group), &import, &yaml, &err), 0);
    } else {
        ck_assert_int_eq(
            file_read(SOURCE_DIRECTORY "/conf/examples/power-cpi-stack.yaml", MAX_FILE_BYTES, &yaml, &err),
            0);
        buffer_add(&yaml, "  - {name: tlb, expr: L2D_TLB_REFILL / L2D_TLB}\n");
    }
    FOREACH(mean, means, ARRAY_LEN(means)) {
        if (strcmp(figure, mean->figure) == 0)
            return of_config(reading, yaml.data, mean->family, mean->label);
    }
    return NAN;
}

static double by_flops_preset(const struct reading *reading, const char *figure)
{
    const char *precision = strstr(reading->type->cpu_name, "amd") ? "mixed" : "double";

    return strstr(figure, "MFLOP") ? of_config(reading, "", "flops_total", precision) / reading->seconds / 1e6
                                   : (double)NAN;
}

/* Returns whether `value` is there. It may be off by half of the last digit that was printed. */
static bool check(const struct reading *reading, const char *figure, const char *printed, double value,
                  double allowance)
{
    const double expected = strtod(printed, NULL),
                 half_digit = 0.5 * pow(0.1, (double)strlen(strchr(printed, '.') + 1));

    /* LIKWID printed the counts and the time rounded too. */
    allowance += half_digit + (strchr(figure, '/') ? 3e-5 * expected : 0);
    ck_assert_msg(!(fabs(value - expected) > allowance), "%s: %s is %g, not %s", reading->name, figure, value,
                  printed);
    return !isnan(value);
}

struct tally {
    unsigned n_figures, n_by_tree, n_by_preset;
};

static void check_figure(struct reading *reading, const char *figure, const char *printed,
                         struct tally *tally)
{
    ck_assert_ptr_nonnull(reading->type);
    figure += strncmp(figure, "tma_", strlen("tma_")) == 0 ? strlen("tma_") : 0;
    /* On Zen the presets take bad speculation as the rest, to save a counter. */
    const bool is_rest = strstr(reading->type->cpu_name, "amd") && strstr(figure, "bad_speculation");

    const bool tree = check(reading, figure, printed, by_tree(reading, figure), 0);
    const bool topdown =
        check(reading, figure, printed, by_topdown_presets(reading, figure), is_rest ? 0.0015 : 0);
    const bool flops = check(reading, figure, printed, by_flops_preset(reading, figure), 0);
    const bool other = check(reading, figure, printed, by_other_means(reading, figure), 0);
    ck_assert_msg(tree || other, "%s: nothing gives %s", reading->name, figure);
    tally->n_figures++;
    tally->n_by_tree += tree;
    tally->n_by_preset += topdown || flops;
}

START_TEST(every_figure_is_reproduced)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };
    CLEANUP(reading_release) struct reading reading = { 0 };
    const struct formula *formula = NULL;
    struct tally tally = { 0 };
    struct table table;
    struct table_row row;
    struct error err;

    ck_assert_int_eq(file_read(SOURCE_DIRECTORY "/tests/unit/readings.txt", MAX_FILE_BYTES, &text, &err), 0);
    ck_assert_int_eq(table_open(&table, text.data, text.length, "readings.txt", &err), 0);
    for (char *line; (line = table_next_line(&table));) {
        char **word = row.cells;

        table_split(line, ' ', &row);
        if (strcmp(word[0], "case") == 0) {
            start_reading(&reading, word[1], word[2], word[3]);
        } else if (strcmp(word[0], "count") == 0) {
            add_count(&reading, word[1], strtod(word[2], NULL));
        } else if (strcmp(word[0], "derive") == 0) {
            ck_assert_int_eq(formula_parse(&reading.arena, word[2], table.where, NULL, 0, &formula, &err), 0);
            add_count(&reading, word[1], evaluate(&reading, NULL, formula));
        } else {
            check_figure(&reading, word[1], word[2], &tally);
        }
    }
    ck_assert_uint_eq(tally.n_figures, 90);
    ck_assert_uint_eq(tally.n_by_tree, 78);
    ck_assert_uint_eq(tally.n_by_preset, 51);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_figure_is_reproduced);
}
