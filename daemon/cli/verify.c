#include <fnmatch.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "commands.h"
#include "options.h"
#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"
#include "pmustatd/host/machine.h"
#include "verify_measure.h"

#define TOLERANCE 0.02
#define NOTABLE_LOST_SHARE 0.01
#define DEFAULT_SECONDS 0.6
#define MIN_SECONDS 0.05
#define MAX_SECONDS 60.0

struct request {
    struct verify_loop loops[VERIFY_MAX_LOOPS];
    size_t n_loops;
    struct cpulist cpus; /* empty: one of each core type */
    uint64_t duration_ns;
};

struct tally {
    unsigned n_passed, n_missed, n_skipped, n_blocked;
    enum reason obstacle; /* why the last of the blocked or skipped loops was not measured */
    bool disturbed;       /* a loop that missed had shared its CPU */
};

static struct cpulist allowed_cpus(void)
{
    cpu_set_t set[CPULIST_MAX / CPU_SETSIZE] = { 0 };
    struct cpulist allowed = { 0 };

    (void)sched_getaffinity(0, sizeof(set), set);
    for (int cpu = 0; cpu < CPULIST_MAX; cpu++)
        if (CPU_ISSET_S((size_t)cpu, sizeof(set), set))
            cpulist_add(&allowed, cpu);
    return allowed;
}

/* The scheduler started us on a CPU that had little to do. Failing that, interrupts favour low numbers. */
static struct cpulist one_cpu_of_each_type(const struct machine *machine)
{
    struct cpulist allowed = allowed_cpus(), chosen = { 0 };
    int current = sched_getcpu();

    for (size_t i = 0; i < machine->n_pmus; i++) {
        int best = -1;

        CPULIST_FOREACH(cpu, &allowed)
            if (cpulist_has(&machine->pmus[i].cpus, cpu) && (best < 0 || best != current))
                best = cpu;
        if (machine->pmus[i].kind == PMU_CORE && best >= 0)
            cpulist_add(&chosen, best);
    }
    if (cpulist_size(&chosen) == 0)
        cpulist_add(&chosen, current >= 0 ? current : 0);
    return chosen;
}

static int select_loops(char **patterns, int n_patterns, struct request *request, struct error *err)
{
    struct verify_loop all[VERIFY_MAX_LOOPS];
    bool selected[VERIFY_MAX_LOOPS] = { false };
    size_t n_all = verify_loops(all);

    for (int p = 0; p < n_patterns; p++) {
        bool found = false;

        for (size_t i = 0; i < n_all; i++)
            if (fnmatch(patterns[p], all[i].name, FNM_CASEFOLD) == 0)
                selected[i] = found = true;
        if (!found)
            return error_set(err, -EINVAL, "this CPU has no loop '%s'; --list shows the loops", patterns[p]);
    }
    for (size_t i = 0; i < n_all; i++)
        if (selected[i] || n_patterns == 0)
            request->loops[request->n_loops++] = all[i];
    return 0;
}

static int parse_seconds(const char *text, uint64_t *ret_ns, struct error *err)
{
    char *end = NULL;
    double seconds = text ? strtod(text, &end) : DEFAULT_SECONDS;

    if ((end && *end) || !(seconds >= MIN_SECONDS && seconds <= MAX_SECONDS))
        return error_set(err, -EINVAL, "--seconds takes a number from %g to %g, not '%s'", MIN_SECONDS,
                         MAX_SECONDS, text);
    *ret_ns = (uint64_t)(seconds * (double)NS_PER_SEC);
    return 0;
}

static int parse_cpus(const char *text, struct cpulist *ret, struct error *err)
{
    if (text && (cpulist_parse(text, ret) < 0 || cpulist_size(ret) == 0))
        return error_set(err, -EINVAL, "--on-cpus takes a list of CPUs such as 0-3,8, not '%s'", text);
    return 0;
}

static void print_host(const struct machine *machine)
{
    const struct cpu_identity *identity = &machine->identity;
    struct utsname system = { 0 };

    (void)uname(&system);
    (void)printf("pmustatd %s on Linux %s, %s\n%s", PMUSTATD_VERSION, system.release, system.machine,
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
    (void)printf("\nCPU %d, %s", cpu, microarchitecture);
    for (size_t i = 0; i < machine->n_pmus; i++) {
        const struct pmu *pmu = &machine->pmus[i];

        if (pmu->kind != PMU_CORE || !cpulist_has(&pmu->cpus, cpu))
            continue;
        (void)printf(", PMU %s", pmu->name);
        if (pmu->identity.arch == CPU_ARCH_ARM64)
            (void)printf(", MIDR 0x%08x", pmu->identity.midr);
    }
    (void)printf("\n%-18s %15s %15s %9s  %s\n", "loop", "expected", "measured", "error", "result");
}

static void report_unmeasured(const char *name, const struct verify_result *result, struct tally *tally)
{
    /* A CPU without FLOP events is no fault: the daemon serves no FLOPS there, so none can be wrong. */
    bool skipped = result->reason == REASON_UNSUPPORTED_CPU || result->reason == REASON_UNSUPPORTED_EVENT;

    (void)printf("%-18s %15s %15s %9s  %s: %s", name, "-", "-", "-", skipped ? "skipped" : "NOT MEASURED",
                 reason_name(result->reason));
    if (!skipped && *result->detail)
        (void)printf(" (%s)", result->detail);
    if (!skipped || tally->n_blocked == 0)
        tally->obstacle = result->reason;
    if (skipped)
        tally->n_skipped++;
    else
        tally->n_blocked++;
}

static void report_measured(const char *name, const struct verify_result *result, struct tally *tally)
{
    double error = result->measured / result->expected - 1;
    bool misfiled = result->misfiled > TOLERANCE * result->expected;
    bool missed = fabs(error) > TOLERANCE || misfiled;

    (void)printf("%-18s %15.0f %15.0f %+8.2f%%  %s", name, result->expected, result->measured, 100 * error,
                 missed ? "MISS" : "ok");
    if (misfiled)
        (void)printf(", %.0f under other precisions", result->misfiled);
    if (missed && result->lost_share > NOTABLE_LOST_SHARE) {
        (void)printf(", other tasks had %.0f%% of the CPU", 100 * result->lost_share);
        tally->disturbed = true;
    }
    if (missed)
        tally->n_missed++;
    else
        tally->n_passed++;
}

static int verify_cpu(const struct machine *machine, const struct request *request, int cpu,
                      struct tally *tally, struct error *err)
{
    for (size_t i = 0; i < request->n_loops; i++) {
        struct verify_result result;

        int r = verify_measure(&request->loops[i], cpu, request->duration_ns, &result, err);
        if (r < 0)
            return r;
        if (i == 0)
            print_heading(machine, cpu, result.microarchitecture);
        (result.reason == REASON_OK ? report_measured : report_unmeasured)(request->loops[i].name, &result,
                                                                           tally);
        (void)putchar('\n');
        (void)fflush(stdout);
        if (result.reason == REASON_NO_PMU || result.reason == REASON_NOT_PERMITTED)
            break; /* every other loop would say the same */
    }
    return 0;
}

static int conclude(const struct tally *tally)
{
    unsigned n_measured = tally->n_passed + tally->n_missed;

    (void)putchar('\n');
    if (tally->n_blocked > 0 || tally->n_skipped > 0)
        (void)printf("%s: %s\n%s\n", reason_name(tally->obstacle), reason_meaning(tally->obstacle),
                     reason_fix(tally->obstacle));
    if (tally->disturbed)
        (void)puts("The counters see all that runs on a CPU. Try again on an idle one, with --on-cpus.");

    if (n_measured == 0)
        (void)printf("FAILED: nothing could be checked%s.\n",
                     tally->obstacle == REASON_NO_PMU ? ", because this host has no PMU" : "");
    else if (tally->n_missed > 0)
        (void)printf("FAILED: %u of %u missed by more than %g%%.\n", tally->n_missed, n_measured,
                     100 * TOLERANCE);
    else if (tally->n_blocked > 0)
        (void)printf("FAILED: %u could not be measured.\n", tally->n_blocked);
    else
        (void)printf("PASSED: %u within %g%%, %u skipped.\n", n_measured, 100 * TOLERANCE, tally->n_skipped);
    return n_measured > 0 && tally->n_missed == 0 && tally->n_blocked == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int verify(const struct request *request, struct tally *tally, struct error *err)
{
    CLEANUP(machine_freep) struct machine *machine = NULL;

    if (request->n_loops == 0)
        return error_set(err, -EOPNOTSUPP, "there are loops for x86-64, arm64 and ppc64el only");
    int r = machine_discover(&machine, err);
    if (r < 0)
        return r;

    print_host(machine);
    struct cpulist cpus = cpulist_size(&request->cpus) > 0 ? request->cpus : one_cpu_of_each_type(machine);
    CPULIST_FOREACH(cpu, &cpus) {
        r = verify_cpu(machine, request, cpu, tally, err);
        if (r < 0)
            return r;
    }
    return 0;
}

static void list_loops(const struct request *request)
{
    (void)printf("%-18s %12s %6s\n", "loop", "instructions", "flops");
    for (size_t i = 0; i < request->n_loops; i++)
        (void)printf("%-18s %12u %6u\n", request->loops[i].name, request->loops[i].instructions,
                     request->loops[i].flops);
}

int command_verify(int argc, char **argv)
{
    struct option_values list = { 0 }, on_cpus = { 0 }, seconds = { 0 };
    const struct option_spec options[] = {
        { "list", NULL, "show the loops and the counts of one iteration; run nothing", &list },
        { "on-cpus", "LIST", "run on each of these CPUs (default: one of each core type)", &on_cpus },
        { "seconds", "S", "measure each loop for this long (default: 0.6)", &seconds },
    };
    const struct command_spec command = {
        .usage = "verify [OPTION]... [LOOP]...",
        .about =
            "Runs loops of known instruction and FLOP counts, and compares what the daemon would serve.\n"
            "LOOP is a name or a pattern such as 'double-*'. Exits 1 on a miss of more than 2%.\n"
            "Beside a running daemon, use: pmustatd pause -- pmustatd verify",
        .options = options,
        .n_options = ARRAY_LEN(options),
        .max_operands = -1,
    };
    struct request request = { 0 };
    struct tally tally = { 0 };
    struct error err;
    int status;

    int first = options_parse(&command, argc, argv, &status);
    if (first < 0)
        return status;
    if (select_loops(argv + first, argc - first, &request, &err) < 0 ||
        parse_seconds(seconds.last, &request.duration_ns, &err) < 0 ||
        parse_cpus(on_cpus.last, &request.cpus, &err) < 0) {
        log_error("%s", err.message);
        return EXIT_USAGE;
    }
    if (list.last) {
        list_loops(&request);
        return EXIT_SUCCESS;
    }

    /* The table has all that the engine would log, and would be torn apart by it. */
    log_setup(LOG_LEVEL_ERROR);
    if (verify(&request, &tally, &err) < 0) {
        log_error("%s", err.message);
        return EXIT_FAILURE;
    }
    return conclude(&tally);
}
