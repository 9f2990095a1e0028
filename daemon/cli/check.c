/* check.c: `pmustatd check`. It opens no event: what fits is taken from the name table. */
#include <stdio.h>

#include "commands.h"
#include "options.h"
#include "pmustatd/base/log.h"
#include "pmustatd/count/engine.h"
#include "pmustatd/serve/escape.h"
#include "pmustatd/serve/web_config.h"
#include "target.h"

static void add_text(struct buffer *out, const char *text)
{
    escape_append(out, text, ESCAPE_TERMINAL);
}

static void add_counters(struct buffer *out, const struct domain *domain, const struct layout *layout,
                         int turn)
{
    bool first = true;

    for (size_t i = 0; i < domain->n_counters; i++) {
        if (layout->of[i].reason != REASON_OK || layout->of[i].turn != turn)
            continue;
        if (first && turn == TURN_ALWAYS)
            buffer_add(out, "  always on\n");
        else if (first)
            buffer_printf(out, "  turn %d of %zu, %.0f%% of the time\n", turn + 1, layout->n_turns,
                          100 * layout_coverage(layout, domain, i));
        first = false;
        buffer_add(out, "    ");
        add_text(out, domain->counters[i].name);
        buffer_add(out, "\n");
    }
}

static void add_groups(struct buffer *out, const struct domain *domain, const struct layout *layout)
{
    FOREACH(group, domain->groups, domain->n_groups) {
        double sum = 0;

        for (size_t i = 0; i < group->counters.n; i++)
            sum += layout_coverage(layout, domain, group->counters.items[i]);
        buffer_printf(out, "%s    %3.0f%%  ", group == domain->groups ? "  groups, by coverage\n" : "",
                      100 * sum / (double)group->counters.n);
        add_text(out, group->name);
        buffer_add(out, "\n");
    }
}

static enum reason topic_reason(const struct topic *topic, const struct layout *layout)
{
    enum reason reason = topic->reason;

    for (size_t i = 0; i < topic->counters.n; i++)
        reason = reason_worst(reason, layout->of[topic->counters.items[i]].reason);
    return reason;
}

static void add_families(struct buffer *out, const struct topic *topic)
{
    for (size_t i = 0; i < topic->n_series; i++) {
        const struct metric_family *family = topic->series[i].family;

        if (i == 0 || family != topic->series[i - 1].family)
            buffer_printf(out, " %s%s%s", family->name, family->companion ? " " : "",
                          family->companion ? family->companion->name : "");
    }
}

static void add_topics(struct buffer *out, const struct domain *domain, const struct layout *layout)
{
    buffer_add(out, "  metrics\n");
    FOREACH(topic, domain->topics, domain->n_topics) {
        const enum reason reason = topic_reason(topic, layout);

        if (reason == REASON_OK && topic->kind == TOPIC_EVENT)
            continue;
        buffer_add(out, "    ");
        add_text(out, topic->name);
        if (reason == REASON_OK) {
            buffer_add(out, topic->n_series > 0 ? ":" : ": pmu_events_total");
            add_families(out, topic);
        } else {
            buffer_printf(out, ": not measured (%s). ", reason_name(reason));
            add_text(out, *topic->detail ? topic->detail : reason_meaning(reason));
        }
        buffer_add(out, "\n");
    }
}

/* At one place, while it is busy. */
static size_t count_series(const struct domain *domain, const struct layout *layout)
{
    size_t n = domain->n_groups;

    FOREACH(topic, domain->topics, domain->n_topics) {
        bool has_error = false;

        for (size_t i = 0; i < topic->n_series && topic_reason(topic, layout) == REASON_OK; i++) {
            n += topic->series[i].family->companion ? 2 : 1;
            has_error |= topic->series[i].family->headline;
        }
        n += has_error;
    }
    return n;
}

static int add_domain(struct buffer *out, const struct binding *binding, const struct domain *domain,
                      size_t *ret_n_series)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    struct layout layout;

    if (layout_init(&layout, domain, &arena) < 0 ||
        (domain->type && layout_plan(&layout, binding->resolver, domain, TRIAL_BY_TABLE) < 0))
        return -ENOMEM;
    *ret_n_series = count_series(domain, &layout);
    if (domain->type)
        buffer_printf(out, "\nEach CPU of %s%s%s", domain->type->cpu_name, domain_label(domain) ? "/" : "",
                      domain_label(domain) ? domain_label(domain) : "");
    else
        buffer_add(out, "\nEach socket");
    buffer_printf(out, ": %zu %s, %zu series\n", domain->n_counters, domain->type ? "fds" : "events",
                  *ret_n_series);
    for (int turn = TURN_ALWAYS; turn < (int)layout.n_turns; turn++)
        add_counters(out, domain, &layout, turn);
    add_groups(out, domain, &layout);
    add_topics(out, domain, &layout);
    return 0;
}

static void add_cgroups(struct buffer *out, const struct config_cgroups *cgroups)
{
    if (!cgroups->enabled)
        return;
    buffer_printf(out, "\nEach of up to %u cgroups: %d more series, for these patterns\n", cgroups->limit,
                  1 + 2 * cgroups->ipc + cgroups->flops);
    FOREACH(pattern, cgroups->include, cgroups->n_include) {
        buffer_add(out, "  ");
        add_text(out, pattern->text);
        buffer_add(out, "\n");
    }
}

/* `engine` is NULL for a CPU that is not this host's. */
static int add_plan(struct buffer *out, const struct target *target, const struct config *config,
                    const struct binding *binding, const struct engine *engine)
{
    size_t n_host_series = 0;

    FOREACH(domain, binding->domains, binding->n_domains) {
        size_t n_series = 0;

        if (domain->type ? !target_includes(target, domain->type) : domain->n_topics == 0)
            continue;
        if (add_domain(out, binding, domain, &n_series) < 0)
            return -ENOMEM;
        for (size_t i = 0; engine && i < engine->ledger.n_rows; i++)
            n_host_series += engine->ledger.rows[i].domain == domain ? n_series : 0;
    }
    for (size_t i = 0; i < binding->n_omissions; i++)
        buffer_printf(out, "\n%s leaves out %s, which no group counts.\n", binding->omissions[i].metric,
                      binding->omissions[i].event);
    add_cgroups(out, &config->cgroups);
    if (engine)
        buffer_printf(
            out, "\nThis host: %zu CPUs, %zu fds, and %zu series of measurements with 'aggregate: %s'.\n",
            engine->selection.n_cpus, engine->selection.n_fds, n_host_series,
            aggregate_name(engine->config->aggregate));
    buffer_add(out, "\nThe plan assumes that all counters are free. The daemon finds out by trying.\n");
    return out->failed ? -ENOMEM : 0;
}

static int check(const char *config_file, const char *web_config_file, const char *cpu, struct error *err)
{
    CLEANUP(config_freep) struct config *config = NULL;
    CLEANUP(web_config_freep) struct web_config *web = NULL;
    CLEANUP(target_release) struct target target = { .cpu = cpu };
    CLEANUP(binding_freep) struct binding *binding = NULL;
    CLEANUP(engine_freep) struct engine *engine = NULL;
    CLEANUP(buffer_release) struct buffer out = { 0 };

    int r = config_load(config_file, &config, err);
    if (r < 0 ||
        (web_config_file && *web_config_file && (r = web_config_load(web_config_file, &web, err)) < 0) ||
        (r = target_open(&target, config->catalogs, err)) < 0)
        return r;
    r = cpu ? binding_new(config, target.resolver, &binding, err)
            : engine_new(config, target.resolver, NULL, &engine, err);
    if (!engine && !binding)
        return r;
    add_text(&out, config->path ? config->path : "The default config");
    buffer_add(&out, " is valid.\n");
    if (add_plan(&out, &target, config, engine ? engine->binding : binding, engine) < 0)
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
