#include "verify_report.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <sys/utsname.h>

#define TOLERANCE 0.02
#define NOTABLE_LOST_SHARE 0.01

enum outcome { OUTCOME_OK, OUTCOME_MISS, OUTCOME_SKIPPED, OUTCOME_BLOCKED };

static bool is_misfiled(const struct verify_result *result)
{
    return result->misfiled > TOLERANCE * result->expected;
}

static enum outcome judge(const struct verify_loop *loop, const struct verify_result *result)
{
    /* A CPU without the events is no fault: the daemon serves no such metric there, so none can be wrong. */
    if (result->reason == REASON_UNSUPPORTED_CPU || result->reason == REASON_UNSUPPORTED_EVENT)
        return OUTCOME_SKIPPED;
    if (result->reason != REASON_OK)
        return OUTCOME_BLOCKED;
    if (loop->category)
        return result->measured < result->expected ? OUTCOME_MISS : OUTCOME_OK;
    return fabs(result->measured / result->expected - 1) > TOLERANCE || is_misfiled(result) ? OUTCOME_MISS
                                                                                            : OUTCOME_OK;
}

static const struct pmu *core_pmu_of(const struct machine *machine, int cpu)
{
    FOREACH(pmu, machine->pmus, machine->n_pmus) {
        if (pmu->kind == PMU_CORE && cpulist_has(&pmu->cpus, cpu))
            return pmu;
    }
    return NULL;
}

static void print_host(const struct machine *machine, const struct utsname *system)
{
    const struct cpu_identity *identity = &machine->identity;

    (void)printf("pmustatd %s on Linux %s, %s\n%s", PMUSTATD_VERSION, system->release, system->machine,
                 identity->vendor);
    if (identity->arch == CPU_ARCH_X86)
        (void)printf(", family 0x%x, model 0x%x, stepping %u", identity->family, identity->model,
                     identity->stepping);
    if (identity->arch == CPU_ARCH_POWER)
        (void)printf(", PVR 0x%08x", identity->pvr);
    (void)printf("%s%s, SMT %s\n", *identity->model_name ? ", " : "", identity->model_name,
                 machine->smt_on ? "on" : "off");
}

static void print_heading(const struct machine *machine, int cpu, const char *microarchitecture)
{
    const struct pmu *pmu = core_pmu_of(machine, cpu);

    (void)printf("\nCPU %d, %s", cpu, microarchitecture);
    if (pmu)
        (void)printf(", PMU %s", pmu->name);
    if (pmu && pmu->identity.arch == CPU_ARCH_ARM64)
        (void)printf(", MIDR 0x%08x", pmu->identity.midr);
    (void)printf("\n%-18s %15s %15s %9s  %s\n", "loop", "expected", "measured", "error", "result");
}

static void print_row(const struct verify_loop *loop, const struct verify_result *result,
                      enum outcome outcome)
{
    static const char *const words[] = { "ok", "MISS", "skipped", "NOT MEASURED" };

    (void)printf("%-18s ", loop->name);
    if (result->reason != REASON_OK)
        (void)printf("%15s %15s %9s  %s: %s", "-", "-", "-", words[outcome], reason_name(result->reason));
    else if (loop->category)
        (void)printf("%13.0f%%+ %14.0f%% %9s  %s, %s", 100 * result->expected, 100 * result->measured, "-",
                     words[outcome], loop->category);
    else
        (void)printf("%15.0f %15.0f %+8.2f%%  %s", result->expected, result->measured,
                     100 * (result->measured / result->expected - 1), words[outcome]);

    if (outcome == OUTCOME_BLOCKED && *result->detail)
        (void)printf(" (%s)", result->detail);
    if (outcome == OUTCOME_MISS && is_misfiled(result))
        (void)printf(", %.0f under other precisions", result->misfiled);
    if (outcome == OUTCOME_MISS && result->lost_share > NOTABLE_LOST_SHARE)
        (void)printf(", other tasks had %.0f%% of the CPU", 100 * result->lost_share);
    (void)putchar('\n');
    (void)fflush(stdout);
}

/* Of `system`, `nodename` names the host, and `version` can name the one that built the kernel. */
static json_t *describe_host(const struct machine *machine, const struct utsname *system)
{
    const struct cpu_identity *identity = &machine->identity;
    const bool x86 = identity->arch == CPU_ARCH_X86;

    return json_pack(
        "{s:s, s:{s:s, s:s}, s:{s:s, s:s, s:o*, s:o*, s:o*, s:o*, s:b}, s:[]}", "pmustatd", PMUSTATD_VERSION,
        "kernel", "release", system->release, "machine", system->machine, "cpu", "vendor", identity->vendor,
        "model_name", identity->model_name, "family", x86 ? json_integer(identity->family) : NULL, "model",
        x86 ? json_integer(identity->model) : NULL, "stepping", x86 ? json_integer(identity->stepping) : NULL,
        "pvr", identity->pvr ? json_integer(identity->pvr) : NULL, "smt", machine->smt_on, "loops");
}

static json_t *describe_result(const struct machine *machine, int cpu, const struct verify_loop *loop,
                               const struct verify_result *result, enum outcome outcome)
{
    static const char *const words[] = { "ok", "miss", "skipped", "not_measured" };
    const struct pmu *pmu = core_pmu_of(machine, cpu);

    json_t *row = json_pack("{s:s, s:i, s:s, s:s*, s:o*, s:s, s:s}", "loop", loop->name, "cpu", cpu,
                            "microarchitecture", result->microarchitecture, "pmu", pmu ? pmu->name : NULL,
                            "midr", pmu && pmu->identity.midr ? json_integer(pmu->identity.midr) : NULL,
                            "result", words[outcome], "reason", reason_name(result->reason));
    json_t *rest = result->reason != REASON_OK
                       ? json_pack("{s:s}", "detail", result->detail)
                       : json_pack("{s:s*, s:s*, s:f, s:f, s:f, s:f}", "precision", loop->precision,
                                   "category", loop->category, "expected", result->expected, "measured",
                                   result->measured, "other_precisions", result->misfiled,
                                   "other_tasks_ratio", fmax(0, result->lost_share));
    if (json_object_update_new(row, rest) == 0 && json_object_set(row, "counts", result->counts) == 0)
        return row;
    json_decref(row);
    return NULL;
}

int verify_report_start(struct verify_report *report, const struct machine *machine, bool as_json)
{
    struct utsname system = { 0 };

    (void)uname(&system);
    *report = (struct verify_report){ .machine = machine, .cpu = -1 };
    if (as_json)
        report->json = describe_host(machine, &system);
    else
        print_host(machine, &system);
    return as_json && !report->json ? -ENOMEM : 0;
}

void verify_report_add(struct verify_report *report, int cpu, const struct verify_loop *loop,
                       const struct verify_result *result)
{
    const enum outcome outcome = judge(loop, result);

    if (outcome == OUTCOME_BLOCKED || (outcome == OUTCOME_SKIPPED && report->n_blocked == 0))
        report->obstacle = result->reason;
    report->n_passed += outcome == OUTCOME_OK;
    report->n_missed += outcome == OUTCOME_MISS;
    report->n_skipped += outcome == OUTCOME_SKIPPED;
    report->n_blocked += outcome == OUTCOME_BLOCKED;
    report->disturbed |= outcome == OUTCOME_MISS && result->lost_share > NOTABLE_LOST_SHARE;

    if (report->json) {
        json_t *row = describe_result(report->machine, cpu, loop, result, outcome);

        report->out_of_memory |= json_array_append_new(json_object_get(report->json, "loops"), row) < 0;
        return;
    }
    if (cpu != report->cpu)
        print_heading(report->machine, cpu, result->microarchitecture);
    report->cpu = cpu;
    print_row(loop, result, outcome);
}

static void print_conclusion(const struct verify_report *report)
{
    const unsigned n_measured = report->n_passed + report->n_missed;

    (void)putchar('\n');
    if (report->n_blocked > 0 || report->n_skipped > 0)
        (void)printf("%s: %s\n%s\n", reason_name(report->obstacle), reason_meaning(report->obstacle),
                     reason_fix(report->obstacle));
    if (report->disturbed)
        (void)puts("The counters see all that runs on a CPU. Try again on an idle one, with --on-cpus.");

    if (n_measured == 0)
        (void)printf("FAILED: nothing could be checked%s.\n",
                     report->obstacle == REASON_NO_PMU ? ", because this host has no PMU" : "");
    else if (report->n_missed > 0)
        (void)printf("FAILED: %u of %u missed.\n", report->n_missed, n_measured);
    else if (report->n_blocked > 0)
        (void)printf("FAILED: %u could not be measured.\n", report->n_blocked);
    else
        (void)printf("PASSED: %u as expected, %u skipped.\n", n_measured, report->n_skipped);
}

int verify_report_finish(struct verify_report *report)
{
    const bool passed = report->n_passed > 0 && report->n_missed == 0 && report->n_blocked == 0;

    if (!report->json)
        print_conclusion(report);
    else if (json_object_set_new(report->json, "passed", json_boolean(passed)) < 0 ||
             json_dumpf(report->json, stdout, JSON_INDENT(2)) < 0 || putchar('\n') == EOF)
        return EXIT_FAILURE;
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

void verify_report_release(struct verify_report *report)
{
    json_decref(TAKE_PTR(report->json));
}
