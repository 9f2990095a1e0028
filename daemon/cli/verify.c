#include <fnmatch.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "options.h"
#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"
#include "pmustatd/host/machine.h"
#include "verify_report.h"

#define DEFAULT_SECONDS 0.6
#define MIN_SECONDS 0.05
#define MAX_SECONDS 60.0

struct request {
    struct verify_loop loops[VERIFY_MAX_LOOPS];
    size_t n_loops;
    struct cpulist cpus; /* empty: one of each core type */
    uint64_t duration_ns;
    bool as_json;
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

static int verify_cpu(const struct request *request, int cpu, struct verify_report *report, struct error *err)
{
    FOREACH(loop, request->loops, request->n_loops) {
        struct verify_result result;

        int r = verify_measure(loop, cpu, request->duration_ns, &result, err);
        if (r < 0)
            return r;
        verify_report_add(report, cpu, loop, &result);
        json_decref(result.counts);
        if (result.reason == REASON_NO_PMU || result.reason == REASON_NOT_PERMITTED)
            break; /* every other loop would say the same */
    }
    return 0;
}

/* Returns the exit status, or a negative errno. */
static int verify(const struct request *request, struct error *err)
{
    CLEANUP(machine_freep) struct machine *machine = NULL;
    CLEANUP(verify_report_release) struct verify_report report = { 0 };

    if (request->n_loops == 0)
        return error_set(err, -EOPNOTSUPP, "there are loops for x86-64, arm64 and ppc64el only");
    int r = machine_discover(&machine, err);
    if (r < 0)
        return r;
    if (verify_report_start(&report, machine, request->as_json) < 0)
        return error_oom(err);

    struct cpulist cpus = cpulist_size(&request->cpus) > 0 ? request->cpus : one_cpu_of_each_type(machine);
    CPULIST_FOREACH(cpu, &cpus) {
        r = verify_cpu(request, cpu, &report, err);
        if (r < 0)
            return r;
    }
    return report.out_of_memory ? error_oom(err) : verify_report_finish(&report);
}

static void list_loops(const struct request *request)
{
    (void)printf("%-18s %12s %6s  %s\n", "loop", "instructions", "flops", "top-down");
    FOREACH(loop, request->loops, request->n_loops) {
        if (loop->category)
            (void)printf("%-18s %12s %6s  %s, %.0f%% or more\n", loop->name, "-", "-", loop->category,
                         100 * loop->least_share);
        else
            (void)printf("%-18s %12u %6u  -\n", loop->name, loop->instructions, loop->flops);
    }
}

int command_verify(int argc, char **argv)
{
    struct option_values json = { 0 }, list = { 0 }, on_cpus = { 0 }, seconds = { 0 };
    const struct option_spec options[] = {
        { "json", NULL, "write a report with the raw counts, and nothing that names the host", &json },
        { "list", NULL, "show the loops and the counts of one iteration; run nothing", &list },
        { "on-cpus", "LIST", "run on each of these CPUs (default: one of each core type)", &on_cpus },
        { "seconds", "S", "measure each loop for this long (default: 0.6)", &seconds },
    };
    const struct command_spec command = {
        .usage = "verify [OPTION]... [LOOP]...",
        .about =
            "Runs loops of known instructions, FLOPs or bottleneck, and compares what the daemon would "
            "serve.\n"
            "LOOP is a name or a pattern such as 'double-*'. Exits 1 if a count misses by more than 2%,\n"
            "or a bottleneck does not show.\n"
            "Beside a running daemon, use: pmustatd pause -- pmustatd verify",
        .options = options,
        .n_options = ARRAY_LEN(options),
        .max_operands = -1,
    };
    struct request request = { 0 };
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
    request.as_json = json.last != NULL;
    status = verify(&request, &err);
    if (status < 0)
        log_error("%s", err.message);
    return status < 0 ? EXIT_FAILURE : status;
}
