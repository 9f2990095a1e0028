#include "doctor_daemon.h"

#include <string.h>

#include "pmustatd/count/lookup.h"

static enum reason reason_named(const char *name)
{
    for (enum reason reason = REASON_OK; reason <= REASON_PAUSED; reason++) {
        if (strcmp(reason_name(reason), name) == 0)
            return reason;
    }
    return REASON_UNDEFINED;
}

static void report_state(struct doctor *doctor, const char *metric, const char *reason_text)
{
    const enum reason reason = reason_named(reason_text);
    const bool passes = reason <= REASON_YIELDED || reason == REASON_PAUSED;

    if (reason == REASON_OK) {
        doctor_report(doctor, VERDICT_OK, "daemon", "%s is measured", metric);
        return;
    }
    doctor_report(doctor, passes || reason_is_inherent(reason) ? VERDICT_NOTE : VERDICT_PROBLEM, "daemon",
                  "%s is absent (%s)", metric, reason_text);
    if (reason != REASON_NOT_PERMITTED)
        doctor_fix("%s", reason_fix(reason));
    else if (strcmp(metric, "cgroups") == 0)
        doctor_fix("grant the daemon CAP_BPF, CAP_PERFMON and the call bpf(), as pmustatd.service does");
    else
        doctor_fix("grant the daemon what pmustatd.service does; its log names what is missing");
}

void doctor_check_daemon(struct doctor *doctor, const struct snapshot *fetched)
{
    const struct sample_family states = lookup_family(fetched, "pmu_metric_available");
    const struct sample *reload =
        lookup_sample(fetched, "pmustatd_config_last_reload_successful", (struct labels){ .n = 0 });

    if (reload && reload->value == 0) {
        doctor_report(doctor, VERDICT_PROBLEM, "daemon",
                      "its last reload failed, and it keeps an older config");
        doctor_fix("`pmustatd reload` says why");
    }
    FOREACH(state, states.samples, states.n_samples) {
        const char *metric = lookup_label(state, "metric");

        report_state(doctor, metric, lookup_label(state, "reason"));
        /* Only its parts follow, which are absent for the same reason. */
        if (strcmp(metric, "cgroups") == 0 && state->value == 0)
            break;
    }
    doctor_check_patterns(doctor, fetched);
}

void doctor_check_patterns(struct doctor *doctor, const struct snapshot *snapshot)
{
    const struct sample_family matches = lookup_family(snapshot, "pmu_cgroup_matches");

    FOREACH(match, matches.samples, matches.n_samples) {
        CLEANUP(buffer_release) struct buffer text = { 0 };

        lookup_describe_match(snapshot, match, &text);
        doctor_report(doctor, match->value > 0 ? VERDICT_OK : VERDICT_NOTE, "cgroups", "%s",
                      buffer_text(&text));
        if (match->value == 0 && *lookup_label(match, "pattern"))
            doctor_fix(
                "if it should, compare it with `systemd-cgls`, or let `kinds:` find services, jobs and pods");
    }
}
