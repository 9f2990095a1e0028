#include "pmustatd/count/summary.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "pmustatd/base/log.h"
#include "pmustatd/count/lookup.h"

static const char *const keys[N_FIGURES] = {
    "partial",
    "run_seconds",
    "cpu_seconds",
    "allocation_seconds",
    "allocated_cpus",
    "allocation_used_ratio",
    "throttled_seconds",
    "uncounted_cpu_seconds",
    "instructions",
    "ipc",
    "flops",
    "flops_error_ratio",
    "flops_vector_ratio",
    [FIGURE_FIRST_PRECISION] = "flops_double",
    "flops_single",
    "flops_half",
    "flops_mixed",
    [FIGURE_TOPDOWN_ERROR] = "topdown_error_ratio",
    "topdown_retiring",
    "topdown_bad_speculation",
    "topdown_frontend_bound",
    "topdown_backend_bound",
    "topdown_smt_contention",
};

const char *summary_key(enum summary_figure figure)
{
    return keys[figure];
}

const char *summary_part(enum summary_figure figure)
{
    return strchr(keys[figure], '_') + 1;
}

struct summary_source {
    const struct snapshot *snapshot;
    const char *cgroup;
};

/* `label` may be NULL. */
static double value_of(struct summary_source source, const char *family, const char *label, const char *value)
{
    const struct sample *sample =
        lookup_sample(source.snapshot, family,
                      (struct labels){ { { "cgroup", source.cgroup }, { label, value } }, label ? 2 : 1 });

    return sample ? sample->value : (double)NAN;
}

/* Call it once the run time and the CPU time are there. */
static void add_allocation(double *figures, struct summary_source source)
{
    const double allocated = value_of(source, "pmu_cgroup_allocated_cpu_seconds_total", NULL, NULL);
    /* These are absent for a cgroup that has always had one, and fmax() makes that 0. */
    const double seconds_without =
        fmax(0, value_of(source, "pmu_cgroup_unallocated_seconds_total", NULL, NULL));
    const double used_without =
        fmax(0, value_of(source, "pmu_cgroup_unallocated_cpu_seconds_total", NULL, NULL));
    const double used = figures[FIGURE_CPU_SECONDS] - used_without;

    figures[FIGURE_ALLOCATION_SECONDS] =
        allocated > 0 ? figures[FIGURE_RUN_SECONDS] - seconds_without : (double)NAN;
    figures[FIGURE_ALLOCATED_CPUS] = allocated / figures[FIGURE_ALLOCATION_SECONDS];
    figures[FIGURE_ALLOCATION_USED] = (used < 0 ? 0 : used) / allocated;
}

static void add_times(double *figures, struct summary_source source)
{
    figures[FIGURE_PARTIAL] = value_of(source, "pmu_cgroup_partial", NULL, NULL);
    figures[FIGURE_RUN_SECONDS] = value_of(source, "pmu_cgroup_lifetime_seconds_total", NULL, NULL);
    figures[FIGURE_CPU_SECONDS] = value_of(source, "pmu_cgroup_cpu_seconds_total", NULL, NULL);
    figures[FIGURE_THROTTLED_SECONDS] = value_of(source, "pmu_cgroup_throttled_seconds_total", NULL, NULL);
    figures[FIGURE_UNCOUNTED_SECONDS] =
        value_of(source, "pmu_cgroup_uncounted_cpu_seconds_total", NULL, NULL);
}

static void add_counts(double *figures, struct summary_source source)
{
    double slots = 0;

    figures[FIGURE_INSTRUCTIONS] = value_of(source, "pmu_cgroup_instructions_total", NULL, NULL);
    figures[FIGURE_IPC] =
        figures[FIGURE_INSTRUCTIONS] / value_of(source, "pmu_cgroup_cycles_total", NULL, NULL);
    figures[FIGURE_FLOPS] = value_of(source, "pmu_cgroup_flops_total", NULL, NULL);
    figures[FIGURE_FLOPS_ERROR] = value_of(source, "pmu_cgroup_estimate_error_ratio", "metric", "flops");
    figures[FIGURE_VECTOR_SHARE] =
        value_of(source, "pmu_cgroup_vector_flops_total", NULL, NULL) / figures[FIGURE_FLOPS];
    for (enum summary_figure i = FIGURE_FIRST_PRECISION; i < FIGURE_TOPDOWN_ERROR; i++)
        figures[i] = value_of(source, "pmu_cgroup_flops_by_precision_total", "precision", summary_part(i));
    figures[FIGURE_TOPDOWN_ERROR] = value_of(source, "pmu_cgroup_estimate_error_ratio", "metric", "topdown");
    for (enum summary_figure i = FIGURE_FIRST_CATEGORY; i < N_FIGURES; i++) {
        figures[i] = value_of(source, "pmu_cgroup_topdown_slots_total", "category", summary_part(i));
        slots += fmax(0, figures[i]);
    }
    for (enum summary_figure i = FIGURE_FIRST_CATEGORY; i < N_FIGURES; i++)
        figures[i] /= slots;
}

struct summary summary_make(const struct snapshot *snapshot, const char *cgroup)
{
    const struct summary_source source = { snapshot, cgroup };
    struct summary summary = { .names = { { { "cgroup", cgroup } }, 1 } };
    const struct sample *info = lookup_sample(snapshot, "pmu_cgroup_info", summary.names);

    FOREACH(label, info ? info->labels->items : NULL, info->labels->n) {
        if (!labels_get(&summary.names, label->name) && summary.names.n < LABELS_MAX)
            labels_add(&summary.names, label->name, label->value);
    }
    add_times(summary.figures, source);
    add_allocation(summary.figures, source);
    add_counts(summary.figures, source);
    for (size_t i = 0; i < N_FIGURES; i++)
        summary.figures[i] = isfinite(summary.figures[i]) ? summary.figures[i] : (double)NAN;
    return summary;
}

static void start_field(struct buffer *fields, const char *key)
{
    buffer_add(fields, "PMU_");
    for (; *key; key++)
        buffer_printf(fields, "%c", toupper((unsigned char)*key));
}

void summary_log(const struct summary *summary)
{
    CLEANUP(buffer_release) struct buffer fields = { 0 };
    CLEANUP(buffer_release) struct buffer message = { 0 };

    buffer_add(&fields, "MESSAGE_ID=6f1c9d0e52b74a3c8e47d1a9b03f75c2\n");
    buffer_add(&message, "a job has ended:");
    /* Neither a cgroup nor a user has a line break in its name. */
    for (size_t i = 0; i < summary->names.n; i++) {
        const struct label *label = &summary->names.items[i];

        start_field(&fields, label->name);
        buffer_printf(&fields, "=%.*s\n", (int)strcspn(label->value, "\n"), label->value);
        buffer_printf(&message, " %s=%s", label->name, label->value);
    }
    for (size_t i = 0; i < N_FIGURES; i++) {
        if (isnan(summary->figures[i]))
            continue;
        start_field(&fields, keys[i]);
        buffer_printf(&fields, "=%.15g\n", summary->figures[i]);
        buffer_printf(&message, " %s=%.4g", keys[i], summary->figures[i]);
    }
    if (!fields.failed && !message.failed)
        log_record(buffer_text(&message), buffer_text(&fields));
}
