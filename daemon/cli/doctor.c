/* doctor.c: `pmustatd doctor`. It finds out by trying, and changes nothing. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "doctor_daemon.h"
#include "doctor_hardware.h"
#include "doctor_neighbours.h"
#include "doctor_permission.h"
#include "fetched.h"
#include "options.h"
#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"
#include "pmustatd/count/monitor.h"
#include "pmustatd/host/topology.h"
#include "pmustatd/service/control_client.h"
#include "pmustatd/service/privileges.h"

#define PATIENCE_NS (10 * NS_PER_SEC)

static void check_isolated_cpus(struct doctor *doctor)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };
    struct cpulist isolated, counted;

    (void)topology_isolated(&isolated);
    counted = isolated;
    cpulist_intersect(&counted, &doctor->cpus);
    cpulist_format(cpulist_size(&counted) > 0 ? &counted : &isolated, &text);

    if (cpulist_size(&isolated) == 0) {
        doctor_report(doctor, VERDICT_OK, "isolated CPUs", "none");
    } else if (cpulist_size(&counted) == 0) {
        doctor_report(doctor, VERDICT_NOTE, "isolated CPUs", "%s: left alone, and so not measured",
                      buffer_text(&text));
        doctor_fix("if they may be interrupted a few times a second, set `cpus: all`");
    } else {
        doctor_report(doctor, VERDICT_NOTE, "isolated CPUs", "%s: counted, and so interrupted at each tick",
                      buffer_text(&text));
        doctor_fix("to leave them alone, set `cpus: auto`");
    }
}

static int count_entry(const char *name, void *n_entries)
{
    (void)name;
    ++*(size_t *)n_entries;
    return 0;
}

static size_t count_open_fds(void)
{
    size_t n = 0;

    (void)kernel_list_directory("/proc/self/fd", count_entry, &n);
    return n;
}

static void check_fd_limit(struct doctor *doctor, const struct snapshot *snapshot, size_t n_fds)
{
    const uint64_t limit = kernel_raise_fd_limit();

    for (size_t i = 0; i < snapshot->n_metrics; i++) {
        if (snapshot->metrics[i].reason != REASON_FD_LIMIT)
            continue;
        doctor_report(doctor, VERDICT_PROBLEM, "fd limit", "the hard limit of %" PRIu64 " is too low", limit);
        doctor_fix("raise LimitNOFILE= or `ulimit -Hn`; `pmustatd check` prints the number needed");
        return;
    }
    doctor_report(doctor, VERDICT_OK, "fd limit", "the hard limit is %" PRIu64 ", and the counters take %zu",
                  limit, n_fds);
}

static void report_metric(struct doctor *doctor, const struct metric_status *metric)
{
    const enum reason reason = metric->reason;
    /* The cause of these has a finding of its own. */
    bool explained = reason == REASON_NO_PMU || reason == REASON_FD_LIMIT ||
                     (reason == REASON_NOT_PERMITTED && !doctor->may_count);
    bool by_nature = reason == REASON_UNSUPPORTED_CPU || reason == REASON_UNSUPPORTED_EVENT ||
                     reason == REASON_RESERVED || reason == REASON_YIELDED;

    if (reason == REASON_OK) {
        doctor_report(doctor, VERDICT_OK, "metric", "%s is measured", metric->name);
        return;
    }
    doctor_report(doctor, explained || by_nature ? VERDICT_NOTE : VERDICT_PROBLEM, "metric",
                  "%s is absent (%s)%s%s", metric->name, reason_name(reason), *metric->detail ? ": " : "",
                  metric->detail);
    if (reason == REASON_NOT_PERMITTED && strcmp(metric->name, "cgroups") == 0)
        doctor_fix("grant CAP_BPF and the call bpf(), as pmustatd.service does");
    else if (!explained)
        doctor_fix("%s", reason_fix(reason));
}

/* Counts as the daemon would, until every metric has a value or a reason. Takes over `config`. */
static int check_metrics(struct doctor *doctor, struct config *config, struct error *err)
{
    CLEANUP(monitor_freep) struct monitor *monitor = NULL;
    const size_t n_other_fds = count_open_fds();

    int r = monitor_new(config, &monitor, err);
    if (r < 0)
        return r;
    monitor_wait(monitor, PATIENCE_NS);

    const struct snapshot *snapshot = monitor_snapshot(monitor);
    if (!snapshot)
        return error_oom(err);
    check_fd_limit(doctor, snapshot, count_open_fds() - n_other_fds);
    for (size_t i = 0; i < snapshot->n_metrics; i++) {
        report_metric(doctor, &snapshot->metrics[i]);
        /* Only its parts follow, which are absent for the same reason. */
        if (strcmp(snapshot->metrics[i].name, "cgroups") == 0 && snapshot->metrics[i].reason != REASON_OK)
            break;
    }
    doctor_check_patterns(doctor, snapshot);
    return 0;
}

static int examine_host(struct doctor *doctor, const char *config_file, const char *socket, struct error *err)
{
    CLEANUP(fetched_release) struct fetched daemon = { 0 };
    CLEANUP(config_freep) struct config *config = NULL;
    CLEANUP(machine_freep) struct machine *machine = NULL;
    CLEANUP(resolver_freep) struct resolver *resolver = NULL;

    int r = config_load(config_file, &config, err);
    if (r >= 0)
        r = machine_discover(&machine, err);
    if (r >= 0)
        r = resolver_new(machine, (struct catalog_list){ 0 }, &resolver, err);
    if (r < 0)
        return r;
    doctor->resolver = resolver;
    doctor->cpus = privileges_trial_cpus(config);
    if (cpulist_size(&doctor->cpus) == 0)
        return error_set(err, -ENODEV, "none of the config's `cpus` is online; set `cpus: auto`");
    (void)kernel_raise_fd_limit();

    doctor_report(doctor, VERDICT_OK, "config", "%s", config->path ? config->path : "the defaults");
    struct error unreached;
    const int reached = fetched_read(&daemon, socket, &unreached);
    if (reached < 0 && (reached != -ESRCH || socket))
        doctor_report(doctor, socket ? VERDICT_PROBLEM : VERDICT_NOTE, "daemon", "%s", unreached.message);
    /* Our own privileges are then of no account. */
    const bool is_for_daemon = reached == 0 && !config_file;
    doctor->is_lenient = is_for_daemon;
    doctor_check_permission(doctor);
    doctor->is_lenient = false;
    doctor_check_hardware(doctor);
    doctor_check_neighbours(doctor, config);
    check_isolated_cpus(doctor);
    if (reached == 0)
        doctor_check_daemon(doctor, &daemon.snapshot);
    return doctor->fatal_to_try || is_for_daemon ? 0 : check_metrics(doctor, TAKE_PTR(config), err);
}

int command_doctor(int argc, char **argv)
{
    struct option_values config_file = { 0 }, socket = { 0 };
    const struct option_spec specs[] = {
        { "config.file", "FILE", "the config (default: " CONFIG_DEFAULT_PATH " if it exists)", &config_file },
        { "control.socket", "PATH", "the daemon's socket (default: " CONTROL_DEFAULT_PATH ")", &socket },
    };
    const struct command_spec command = {
        .usage = "doctor [OPTION]...",
        .about =
            "Says what this host can measure, what stands in the way, and the fix.\n"
            "If a daemon runs, it says what that measures. Otherwise, and for a --config.file, it tries for\n"
            "itself with its own privileges and limits, so run it as the daemon is run.",
        .options = specs,
        .n_options = ARRAY_LEN(specs),
    };
    struct doctor doctor = { 0 };
    struct error err;
    int status = 0;

    if (options_parse(&command, argc, argv, &status) < 0)
        return status;

    log_setup(LOG_LEVEL_NONE); /* the monitor's log would repeat the findings */
    int r = examine_host(&doctor, config_file.last, socket.last, &err);
    log_setup(LOG_LEVEL_INFO);
    if (r < 0) {
        (void)fflush(stdout);
        log_error("%s", err.message);
        return EXIT_FAILURE;
    }
    if (doctor.n_problems == 0)
        (void)puts("\nNo problems.");
    else
        (void)printf("\n%zu problem%s.\n", doctor.n_problems, doctor.n_problems == 1 ? "" : "s");
    return doctor.n_problems == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
