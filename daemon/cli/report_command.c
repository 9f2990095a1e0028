/* report_command.c: `pmustatd report`. It shows only what the daemon would serve this user anyway. */
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "fetched.h"
#include "options.h"
#include "pmustatd/base/log.h"
#include "pmustatd/service/control_client.h"
#include "report_text.h"

#define PUBLIC_NOTE "these counts are up to 10 s old; root and the daemon's --control.group get fresh ones"

static const char *cgroup_with(const struct snapshot *snapshot, const char *family, const char *label,
                               const char *value)
{
    const struct sample *sample =
        *value ? lookup_sample(snapshot, family, (struct labels){ { { label, value } }, 1 }) : NULL;

    return sample ? lookup_label(sample, "cgroup") : NULL;
}

/* Takes a path as it is pasted from the shell or /proc/PID/cgroup, or the name of a unit. */
static const char *find_cgroup(const struct snapshot *snapshot, char *name)
{
    static const char *const prefixes[] = { "0::", "/sys/fs/cgroup/", "/" };
    const char *found = cgroup_with(snapshot, "pmu_cgroup_cpu_seconds_total", "cgroup", name);

    for (size_t i = 0; i < ARRAY_LEN(prefixes); i++)
        name += strncmp(name, prefixes[i], strlen(prefixes[i])) == 0 ? strlen(prefixes[i]) : 0;
    if (!found)
        found = cgroup_with(snapshot, "pmu_cgroup_info", "unit", name);
    /* A cgroup counts towards its nearest ancestor that is served. */
    for (char *end = name + strlen(name); !found && end; end = strrchr(name, '/')) {
        *end = '\0';
        found = cgroup_with(snapshot, "pmu_cgroup_lifetime_seconds_total", "cgroup", name);
    }
    return found;
}

static int refuse(const struct fetched *fetched, const char *job, const char *name, struct error *err)
{
    const struct sample *state = lookup_sample(&fetched->snapshot, "pmu_metric_available",
                                               (struct labels){ { { "metric", "cgroups" } }, 1 });

    if (!state)
        return error_set(err, -ENOENT,
                         "the daemon counts no cgroups; add `cgroups: {kinds: [%s]}` to its config",
                         job ? "slurm" : "systemd");
    if (state->value == 0)
        return error_set(err, -ENOENT, "the daemon cannot count cgroups (%s); `pmustatd doctor` has the fix",
                         lookup_label(state, "reason"));
    if (job && strchr(job, '_'))
        return error_set(err, -ENOENT,
                         "an array's task has a job ID of its own: `squeue -j %.40s -o %%A` gives it", job);
    return error_set(
        err, -ENOENT,
        "there is no %s '%.200s' here, and none has ended in the last five minutes; `pmustatd doctor` "
        "shows what is counted%s%s",
        job ? "job" : "cgroup", job ? job : name, job ? ", and the journal has earlier jobs" : "",
        fetched->is_fresh ? "" : ". Also, " PUBLIC_NOTE);
}

static int print_json(const struct fetched *fetched, const struct summary *summary)
{
    static const struct {
        const char *preset;
        enum summary_figure figure;
    } presets[] = { { "ipc", FIGURE_IPC }, { "flops", FIGURE_FLOPS }, { "topdown", FIGURE_FIRST_CATEGORY } };
    json_t *root = json_object(), *absent = json_object();
    int r = 0;

    for (size_t i = 0; i < summary->names.n; i++)
        r |= json_object_set_new(root, summary->names.items[i].name,
                                 json_string(summary->names.items[i].value));
    for (enum summary_figure i = 0; i < N_FIGURES; i++) {
        if (!isnan(summary->figures[i]))
            r |= json_object_set_new(root, summary_key(i), json_real(summary->figures[i]));
    }
    for (size_t i = 0; i < ARRAY_LEN(presets); i++) {
        if (isnan(summary->figures[presets[i].figure]))
            r |= json_object_set_new(absent, presets[i].preset,
                                     json_string(report_why_absent(&fetched->snapshot, presets[i].preset)));
    }
    r |= json_object_set_new(root, "absent", absent);
    r |= json_object_set_new(root, "fresh", json_boolean(fetched->is_fresh));
    if (r == 0 && json_dumpf(root, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) == 0)
        (void)puts("");
    json_decref(root);
    return r;
}

static int report(const char *socket, const char *job, const char *name, bool as_json, struct error *err)
{
    CLEANUP(fetched_release) struct fetched fetched = { 0 };
    CLEANUP(buffer_release) struct buffer text = { 0 };
    CLEANUP(freep) char *path = strdup(job ? "" : name);

    const int r = path ? fetched_read(&fetched, socket, err) : error_oom(err);
    if (r < 0)
        return r;
    const char *cgroup = job ? cgroup_with(&fetched.snapshot, "pmu_cgroup_info", "job_id", job)
                             : find_cgroup(&fetched.snapshot, path);
    if (!cgroup)
        return refuse(&fetched, job, name, err);
    const struct summary summary = summary_make(&fetched.snapshot, cgroup);
    if (as_json)
        return print_json(&fetched, &summary) < 0 ? error_oom(err) : 0;
    report_render(&fetched.snapshot, &summary, &text);
    if (text.failed)
        return error_oom(err);
    (void)printf("%s%s", buffer_text(&text), fetched.is_fresh ? "" : "\nNote: " PUBLIC_NOTE ".\n");
    return 0;
}

int command_report(int argc, char **argv)
{
    struct option_values job = { 0 }, json = { 0 }, socket = { 0 };
    const struct option_spec specs[] = {
        { "job", "ID", "a Slurm job, in place of CGROUP", &job },
        { "json", NULL, "print JSON", &json },
        { "control.socket", "PATH", "the daemon's socket (default: " CONTROL_DEFAULT_PATH ")", &socket },
    };
    const struct command_spec command = {
        .usage = "report [OPTION]... [CGROUP]",
        .about = "Prints the totals of a cgroup that is running, or has ended in the last five minutes.\n"
                 "CGROUP is its path, or the name of its systemd unit.",
        .options = specs,
        .n_options = ARRAY_LEN(specs),
        .max_operands = 1,
    };
    struct error err;
    int status = 0;

    const int first = options_parse(&command, argc, argv, &status);
    if (first < 0)
        return status;
    if ((first < argc) == (job.last != NULL)) {
        log_error("give either a cgroup or --job ID");
        return EXIT_USAGE;
    }
    if (report(socket.last, job.last, argv[first], json.last, &err) == 0)
        return EXIT_SUCCESS;
    log_error("%s", err.message);
    return EXIT_FAILURE;
}
