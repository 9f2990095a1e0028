/* why.c: `pmustatd why`. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "fetched.h"
#include "options.h"
#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"
#include "pmustatd/count/monitor.h"
#include "pmustatd/serve/pages.h"
#include "pmustatd/service/control_client.h"
#include "why_output.h"

enum { DEFAULT_SECONDS = 10, MIN_SECONDS = 2, MAX_SECONDS = 3600 };

struct why_request {
    const char *socket;
    const struct cpulist *cpus; /* NULL for all */
    uint64_t duration_ns;
};

/* Returns 1 if the daemon has the answer, and 0 if there is none or it has not. */
static int ask_daemon(const struct why_request *request, struct fetched *metrics, struct why_places *places,
                      struct error *err)
{
    const int r = fetched_read(metrics, request->socket, err);

    if (r < 0)
        return r == -ESRCH ? 0 : r;
    if (why_places_read(places, &metrics->snapshot, request->cpus) < 0)
        return error_oom(err);
    if (!places->reason) {
        log_info("the daemon's `presets` lack bottleneck, so it has no answer");
        return 0;
    }
    if (request->cpus && !places->are_cpus) {
        log_info(
            "the daemon's `cpus` leave these CPUs out, or its `aggregate` adds them up, so it has no answer");
        return 0;
    }
    /* Whoever has paused the daemon wants the counters, so we do not take them in its place. */
    if (places->n == 0 && strcmp(places->reason, "ok") != 0)
        return error_set(err, -ENODATA,
                         "the daemon does not measure the bottleneck (%s); `pmustatd doctor` says more",
                         places->reason);
    return 1;
}

static int refuse_if_unmeasured(const struct snapshot *snapshot, struct error *err)
{
    FOREACH(metric, snapshot->metrics, snapshot->n_metrics) {
        if (strcmp(metric->name, "bottleneck") == 0 && metric->reason != REASON_OK)
            return error_set(err, -ENODATA, "the bottleneck cannot be measured (%s)%s%s. %s",
                             reason_name(metric->reason), *metric->detail ? ": " : "", metric->detail,
                             reason_fix(metric->reason));
    }
    return 0;
}

static int start_monitor(const struct why_request *request, struct monitor **ret, struct error *err)
{
    CLEANUP(buffer_release) struct buffer yaml = { 0 };
    struct config *config = NULL;

    buffer_add(&yaml, "presets: [bottleneck]\n");
    if (request->cpus) {
        buffer_add(&yaml, "cpus: ");
        cpulist_format(request->cpus, &yaml);
    }
    int r = yaml.failed ? error_oom(err) : config_parse(yaml.data, yaml.length, NULL, &config, err);
    return r < 0 ? r : monitor_new(config, ret, err);
}

static int count_here(const struct why_request *request, struct fetched *metrics, struct why_places *places,
                      struct error *err)
{
    CLEANUP(monitor_freep) struct monitor *monitor = NULL;

    int r = start_monitor(request, &monitor, err);
    if (r < 0)
        return r;
    monitor_wait(monitor, request->duration_ns);
    const struct snapshot *snapshot = monitor_snapshot(monitor);
    if (!snapshot)
        return error_oom(err);
    /* On a hybrid, one type of core may have an answer though the other has none. */
    bool counts = false;
    FOREACH(group, snapshot->groups, snapshot->n_groups)
        counts |= group->measured;
    if (!counts && (r = refuse_if_unmeasured(snapshot, err)) < 0)
        return r;

    log_info("counting for %g s", ns_to_seconds(request->duration_ns));
    for (uint64_t now_ns = kernel_now_ns(), end_ns = now_ns + request->duration_ns; now_ns < end_ns;
         now_ns = kernel_now_ns()) {
        if (now_ns < monitor_deadline_ns(monitor))
            kernel_sleep_ns(monitor_deadline_ns(monitor) - now_ns);
        monitor_tick(monitor);
    }
    if (!(snapshot = monitor_snapshot(monitor)))
        return error_oom(err);
    /* By way of the text, which outlives the monitor. */
    page_render(PAGE_PROMETHEUS, snapshot, &(struct daemon_facts){ 0 }, &metrics->text);
    if (metrics->text.failed || fetched_parse(metrics) < 0 ||
        why_places_read(places, &metrics->snapshot, NULL) < 0)
        return error_oom(err);
    return places->n == 0 ? refuse_if_unmeasured(snapshot, err) : 0;
}

static int answer(const struct why_request *request, bool as_json, struct error *err)
{
    CLEANUP(fetched_release) struct fetched metrics = { 0 };
    CLEANUP(buffer_release) struct buffer out = { 0 };
    CLEANUP(why_places_release) struct why_places places = { 0 };

    int r = ask_daemon(request, &metrics, &places, err);
    if (r == 0) {
        why_places_release(&places);
        fetched_release(&metrics);
        r = count_here(request, &metrics, &places, err);
    }
    if (r < 0)
        return r;
    if (as_json)
        why_write_json(&places, &out);
    else
        why_write_text(&places, &out);
    if (out.failed)
        return error_oom(err);
    (void)fputs(buffer_text(&out), stdout);
    return 0;
}

int command_why(int argc, char **argv)
{
    struct option_values cpu_list = { 0 }, duration = { 0 }, json = { 0 }, socket = { 0 };
    const struct option_spec specs[] = {
        { "cpu-list", "LIST", "only these CPUs, such as 0-3,8", &cpu_list },
        { "duration", "TIME", "how long to count where no daemon does (default: 10s)", &duration },
        { "json", NULL, "print each place's nodes as JSON", &json },
        { "control.socket", "PATH", "the daemon's socket (default: " CONTROL_DEFAULT_PATH ")", &socket },
    };
    const struct command_spec command = {
        .usage = "why [OPTION]...",
        .about = "Prints the top-down tree of the busy CPUs, down to their bottleneck, and what to try.\n"
                 "It asks the daemon, or counts by itself if no daemon serves the preset bottleneck.",
        .options = specs,
        .n_options = ARRAY_LEN(specs),
    };
    struct cpulist cpus;
    struct error err;
    int status = 0;

    if (options_parse(&command, argc, argv, &status) < 0)
        return status;
    log_setup(LOG_LEVEL_INFO);
    if (cpu_list.last && (cpulist_parse(cpu_list.last, &cpus) < 0 || cpulist_size(&cpus) == 0)) {
        log_error("--cpu-list '%.100s' is not a list of CPUs; write it like 0-3,8", cpu_list.last);
        return EXIT_USAGE;
    }
    const double ns = duration.last ? parse_duration(duration.last) : DEFAULT_SECONDS * 1e9;
    if (!(ns >= MIN_SECONDS * 1e9 && ns <= MAX_SECONDS * 1e9)) {
        log_error("--duration '%.100s' is not a time from 2s to 1h; write it with its unit, like 10s",
                  duration.last);
        return EXIT_USAGE;
    }
    if (answer(&(struct why_request){ socket.last, cpu_list.last ? &cpus : NULL, (uint64_t)ns }, json.last,
               &err) < 0) {
        log_error("%s", err.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
