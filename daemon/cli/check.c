/* check.c: `pmustatd check`. It opens no event: what fits is taken from the name table. */
#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "options.h"
#include "pmustatd/base/log.h"
#include "pmustatd/plan/plan.h"
#include "pmustatd/plan/selection.h"
#include "pmustatd/serve/escape.h"
#include "pmustatd/serve/web_config.h"
#include "target.h"

static void add_text(struct buffer *out, const char *text)
{
    escape_append(out, text, ESCAPE_TERMINAL);
}

static void add_counters(struct buffer *out, const struct scope *scope, const struct plan *plan, int turn)
{
    bool first = true;

    for (size_t i = 0; i < scope->n_counters; i++) {
        if (plan->of[i].reason != REASON_OK || plan->of[i].turn != turn)
            continue;
        if (first && turn == TURN_ALWAYS)
            buffer_add(out, "  always on\n");
        else if (first && scope->counters[i].weight == WEIGHT_ON_DEMAND)
            buffer_printf(out, "  turn %d of %zu, where the bottleneck lies that way\n", turn + 1,
                          plan->n_turns);
        else if (first)
            buffer_printf(out, "  turn %d of %zu, %.0f%% of the time\n", turn + 1, plan->n_turns,
                          100 * plan_coverage(plan, scope, i));
        first = false;
        buffer_add(out, "    ");
        add_text(out, scope->counters[i].name);
        buffer_add(out, "\n");
    }
}

static void add_groups(struct buffer *out, const struct scope *scope, const struct plan *plan)
{
    FOREACH(group, scope->groups, scope->n_groups) {
        double sum = 0;

        for (size_t i = 0; i < group->counters.n; i++)
            sum += plan_coverage(plan, scope, group->counters.items[i]);
        buffer_printf(out, "%s    %3.0f%%  ", group == scope->groups ? "  groups, by coverage\n" : "",
                      100 * sum / (double)group->counters.n);
        add_text(out, group->name);
        buffer_add(out, "\n");
    }
}

static enum reason metric_reason(const struct metric *metric, const struct plan *plan)
{
    enum reason reason = metric->reason;

    for (size_t i = 0; i < metric->counters.n; i++)
        reason = reason_worst(reason, plan->of[metric->counters.items[i]].reason);
    return reason;
}

static void add_families(struct buffer *out, const struct metric *metric)
{
    for (size_t i = 0; i < metric->n_series; i++) {
        const struct metric_family *family = metric->series[i].family;

        if (i == 0 || family != metric->series[i - 1].family)
            buffer_printf(out, " %s%s%s", family->name, family->companion ? " " : "",
                          family->companion ? family->companion->name : "");
    }
}

static void add_metrics(struct buffer *out, const struct scope *scope, const struct plan *plan)
{
    buffer_add(out, "  metrics\n");
    FOREACH(metric, scope->metrics, scope->n_metrics) {
        const enum reason reason = metric_reason(metric, plan);

        if (reason == REASON_OK && metric->origin == FROM_EVENT)
            continue;
        buffer_add(out, "    ");
        add_text(out, metric->name);
        if (reason == REASON_OK && scope_is_tree(scope, metric)) {
            buffer_add(out, ": pmu_topdown_node_ratio pmu_bottleneck_info");
        } else if (reason == REASON_OK) {
            buffer_add(out, metric->n_series > 0 ? ":" : ": pmu_events_total");
            add_families(out, metric);
        } else {
            buffer_printf(out, ": not measured (%s). ", reason_name(reason));
            add_text(out, *metric->detail ? metric->detail : reason_meaning(reason));
        }
        buffer_add(out, "\n");
    }
}

static size_t count_errors(const struct metric *metric, const struct plan *plan)
{
    const bool has_precisions = metric->origin == FROM_PRESET && strcmp(metric->name, "flops") == 0;
    size_t n_headlines = 0;

    if (metric->origin == FROM_EVENT)
        return metric->counters.n > 0 && plan->of[metric->counters.items[0]].turn != TURN_ALWAYS;
    FOREACH(series, metric->series, metric->n_series)
        n_headlines += series->family->headline;
    return (n_headlines > 0) + (has_precisions ? n_headlines : 0);
}

/* At one place, while no value is 0, which has no error. `bottleneck` serves only some of its series at a
 * time. */
static size_t count_series(const struct scope *scope, const struct plan *plan)
{
    size_t n = scope->n_groups + (scope->tree != NULL);

    FOREACH(metric, scope->metrics, scope->n_metrics) {
        if (metric_reason(metric, plan) != REASON_OK)
            continue;
        FOREACH(series, metric->series, metric->n_series)
            n += series->family->companion ? 2 : 1;
        n += count_errors(metric, plan);
    }
    return n;
}

static int add_scope(struct buffer *out, const struct config *config, const struct binding *binding,
                     const struct scope *scope, size_t *ret_n_series)
{
    CLEANUP(freep) struct plan *plan = NULL;

    if (plan_make_by_table(binding->resolver, scope, &plan) < 0)
        return -ENOMEM;
    *ret_n_series = count_series(scope, plan);
    if (scope->type)
        buffer_printf(out, "\nEach CPU of %s%s%s", scope->type->cpu_name, scope_label(scope) ? "/" : "",
                      scope_label(scope) ? scope_label(scope) : "");
    else
        buffer_add(out, scope->width == SCOPE_SOCKET ? "\nEach socket" : "\nThe host");
    buffer_printf(out, ": %zu %s, %zu series\n", scope->n_counters, scope->type ? "fds" : "events",
                  *ret_n_series);
    if (plan->n_turns > 1 && !plan->is_crowded && scope->anchored &&
        (config->adaptive || config->multiplex == MULTIPLEX_KERNEL))
        buffer_printf(out, "  up to %zu more fds while the kernel rotates\n", plan->n_turns * plan->always.n);
    if (plan->n_turns > 1 && config->multiplex != MULTIPLEX_KERNEL)
        buffer_add(out, "  shares are for turns in equal doubt; a steady one may get as little as 1%\n");
    for (int turn = TURN_ALWAYS; turn < (int)plan->n_turns; turn++)
        add_counters(out, scope, plan, turn);
    add_groups(out, scope, plan);
    add_metrics(out, scope, plan);
    return 0;
}

static void add_cgroups(struct buffer *out, const struct config_cgroups *cgroups)
{
    if (!cgroups->enabled)
        return;
    buffer_printf(out, "\nEach of up to %u cgroups: CPU time", cgroups->limit);
    FOREACH(metric, cgroups->metrics, cgroups->n_metrics)
        buffer_printf(out, ", %s", *metric);
    buffer_add(out, ", for these patterns\n");
    FOREACH(pattern, cgroups->patterns, cgroups->n_patterns) {
        buffer_add(out, "  ");
        add_text(out, pattern->text);
        buffer_add(out, "\n");
    }
}

static size_t count_places(const struct selection *selection, const struct scope *scope,
                           enum aggregate aggregate)
{
    struct cpulist ids = { 0 };

    FOREACH(source, selection->sources, selection->n_sources) {
        if (source->scope == scope)
            cpulist_add(&ids, place_id(source->cpu, source->place, scope_aggregate(scope, aggregate)) %
                                  CPULIST_MAX);
    }
    return cpulist_size(&ids);
}

/* `selection` is NULL for a CPU that is not this host's. */
static int add_plan(struct buffer *out, const struct target *target, const struct config *config,
                    const struct binding *binding, const struct selection *selection)
{
    size_t n_host_series = 0;

    FOREACH(scope, binding->scopes, binding->n_scopes) {
        size_t n_series = 0;

        if (scope->of_cgroups ||
            (scope->type ? !target_includes(target, scope->type) : scope->n_metrics == 0))
            continue;
        if (add_scope(out, config, binding, scope, &n_series) < 0)
            return -ENOMEM;
        n_host_series += selection ? n_series * count_places(selection, scope, config->aggregate) : 0;
    }
    for (size_t i = 0; i < binding->n_omissions; i++)
        buffer_printf(out, "\n%s leaves out %s, which no group counts.\n", binding->omissions[i].metric,
                      binding->omissions[i].event);
    add_cgroups(out, &config->cgroups);
    if (selection)
        buffer_printf(
            out, "\nThis host: %zu CPUs, %zu fds, and %zu series of measurements with 'aggregate: %s'.\n",
            selection->n_cpus, selection->n_fds, n_host_series, aggregate_name(config->aggregate));
    if (selection && selection->n_clocks > 0)
        buffer_printf(
            out, "On kernels whose BPF needs a clock in each group, 'cgroups' takes up to %zu more fds.\n",
            selection->n_clocks);
    buffer_add(out, "\nThe plan assumes that all counters are free. The daemon finds out by trying.\n");
    return out->failed ? -ENOMEM : 0;
}

static int check(const char *config_file, const char *web_config_file, const char *cpu, struct error *err)
{
    CLEANUP(config_freep) struct config *config = NULL;
    CLEANUP(target_release) struct target target = { .cpu = cpu };
    CLEANUP(binding_freep) struct binding *binding = NULL;
    CLEANUP(arena_release) struct arena arena = { 0 };
    CLEANUP(buffer_release) struct buffer out = { 0 };
    struct topology topology;
    struct selection selection;

    int r = config_load(config_file, &config, err);
    if (r < 0 || (web_config_file && *web_config_file && (r = web_config_check(web_config_file, err)) < 0) ||
        (r = target_open(&target, config->catalogs, err)) < 0)
        return r;
    if ((r = binding_new(config, target.resolver, &binding, err)) < 0 ||
        (!cpu && (r = topology_read(&arena, &topology, err)) < 0))
        return r;
    if (!cpu && selection_make(config, binding, &topology, &arena, &selection) < 0)
        return error_oom(err);
    add_text(&out, config->path ? config->path : "The default config");
    buffer_add(&out, " is valid.\n");
    if (add_plan(&out, &target, config, binding, cpu ? NULL : &selection) < 0)
        return error_oom(err);
    (void)fputs(out.data, stdout);
    return 0;
}

int command_check(int argc, char **argv)
{
    struct option_values config_file = { 0 }, web_config_file = { 0 }, cpu = { 0 };
    const struct option_spec specs[] = {
        { "config.file", "FILE", "the config (default: " CONFIG_DEFAULT_PATH " if it exists)", &config_file },
        { "web.config.file", "FILE", "a file of TLS settings and passwords to validate too",
          &web_config_file },
        { "cpu", "NAME", TARGET_CPU_HELP, &cpu },
    };
    const struct command_spec command = {
        .usage = "check [OPTION]...",
        .about = "Validates the config, and prints its plan: groups, coverage, metrics, fds and series.",
        .options = specs,
        .n_options = ARRAY_LEN(specs),
    };
    struct error err;
    int status = 0;

    if (options_parse(&command, argc, argv, &status) < 0)
        return status;
    if (check(config_file.last, web_config_file.last, cpu.last, &err) < 0) {
        log_error("%s", err.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
