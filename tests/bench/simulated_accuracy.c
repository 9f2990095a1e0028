/* bench_accuracy FIRST_SEED N_SEEDS [ESTIMATOR]: estimates the FLOPS of simulated workloads in four ways. It
 * prints a line of JSON for each run, with a row for each window of 10 s: the truth, the estimate and the
 * served error of double precision, and then of the sum of the precisions. The sum would flatter all four
 * alone, since what one turn misses, another sees. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bench/baseline.h"
#include "pmustatd/base/log.h"
#include "unit/support/drive.h"

#define WINDOW_NS (10 * NS_PER_SEC)

enum { N_WINDOWS = 12 }; /* after one to settle in */
enum kind {
    STEADY,
    PERIODIC,
    RANDOM,
    RAMP,
    MOSTLY_IDLE,
    LOOSE,
    CURVED,
    RARE_BURSTS,
    HIDDEN,
    HIDDEN_PERIODIC
};
enum estimator { OURS, KERNEL, PERF_STAT, FIXED, N_ESTIMATORS };

static const char *const kinds[] = { "steady",        "periodic",       "random phases", "ramp",
                                     "mostly idle",   "loose phases",   "curved phases", "rare bursts",
                                     "hidden phases", "hidden periodic" };
static const char *const estimators[] = { "ours", "kernel", "perf stat", "fixed slices" };

/* With two, two and four turns; with one of two that reads 0; and for the sum over a job in step. */
static const struct plan {
    const char *name, *cpu, *config;
    bool no_half;
    unsigned n_cpus;
} plans[] = {
    { "all groups", "sapphirerapids", "presets: [ipc, flops]\ncpus: 0\n", false, 1 },
    { "all groups", "skylakex", "presets: [ipc, flops]\ncpus: 0\n", false, 1 },
    { "all groups", "cascadelakex", "presets: [ipc, flops, topdown]\ncpus: 0\n", false, 1 },
    { "no half precision", "sapphirerapids", "presets: [ipc, flops]\ncpus: 0\n", true, 1 },
    { "16 CPUs in step", "skylakex", "presets: [ipc, flops]\naggregate: host\n", false, 16 },
};

/* Turns of 100 ms are in step with periods of 200 and 400 ms, and the kernel's with those of 16 and 48. */
static const struct workload {
    enum kind kind;
    uint64_t ms;
} workloads[] = {
    { STEADY, 0 },
    { PERIODIC, 10 },
    { PERIODIC, 16 },
    { PERIODIC, 48 },
    { PERIODIC, 100 },
    { PERIODIC, 200 },
    { PERIODIC, 400 },
    { PERIODIC, 1000 },
    { PERIODIC, 3000 },
    { PERIODIC, 10000 },
    { RANDOM, 30 },
    { RANDOM, 300 },
    { RANDOM, 3000 },
    { RAMP, 30000 },
    { MOSTLY_IDLE, 0 },
    { LOOSE, 30 },
    { LOOSE, 300 },
    { LOOSE, 3000 },
    { CURVED, 30 },
    { CURVED, 300 },
    { CURVED, 3000 },
    { RARE_BURSTS, 5 },
    { RARE_BURSTS, 50 },
    { HIDDEN, 10 },
    { HIDDEN, 100 },
    { HIDDEN, 1000 },
    { HIDDEN_PERIODIC, 4 },
    { HIDDEN_PERIODIC, 16 },
    { HIDDEN_PERIODIC, 48 },
    { HIDDEN_PERIODIC, 101 },
    { HIDDEN_PERIODIC, 200 },
    { HIDDEN_PERIODIC, 0 }, /* the seed chooses, from 4 ms to 10 s */
    { HIDDEN_PERIODIC, 1000 },
    { HIDDEN_PERIODIC, 10000 },
};

static const struct sim_workload *make_workload(struct workload workload, uint64_t seed)
{
    const uint64_t ns = workload.ms ? workload.ms * NS_PER_MSEC
                                    : (uint64_t)(4e6 * pow(2500, fmod(0.618034 * (double)seed, 1)));

    switch (workload.kind) {
    case PERIODIC:
        return sim_periodic(ns, 0.1 + 0.2 * (double)(seed % 4));
    case RANDOM:
        return sim_random_phases(ns, seed);
    case RAMP:
        return sim_ramp(ns);
    case MOSTLY_IDLE:
        return sim_mostly_idle(seed);
    case LOOSE:
        return sim_loose_phases(ns, seed);
    case CURVED:
        return sim_curved_phases(ns, seed);
    case RARE_BURSTS:
        return sim_rare_bursts(ns, seed);
    case HIDDEN_PERIODIC:
        return sim_phases((struct sim_phase[]){ { ns / 4, 1, 1, 2 }, { ns - ns / 4, 1, 1, 0.05 } }, 2);
    case HIDDEN:
        return sim_hidden_phases(ns, seed);
    default:
        return sim_steady();
    }
}

static double baseline_flops(const struct baseline *baseline, bool only_double)
{
    double sum = 0, value = 0;

    for (size_t i = 0; i < baseline->scope->n_metrics; i++) {
        const struct metric *metric = &baseline->scope->metrics[i];

        for (size_t j = 0; j < metric->n_series; j++) {
            const char *precision = labels_get(&metric->series[j].labels, "precision");

            if (precision && (!only_double || strcmp(precision, "double") == 0) &&
                series_eval(&metric->series[j], baseline->counts, 0, &value))
                sum += value;
        }
    }
    return sum;
}

static const struct measure {
    enum sim_quantity quantity;
    const char *total, *error;
} measures[] = {
    { SIM_FLOPS_DOUBLE, "pmu_flops_total precision=double", "pmu_estimate_error_ratio metric=flops_double" },
    { SIM_FLOPS, "pmu_flops_total", "pmu_estimate_error_ratio metric=flops" },
};

static void print_windows(enum estimator estimator, const struct plan *plan)
{
    char config[128];

    (void)snprintf(config, sizeof(config), "%smultiplex: %s", plan->config,
                   estimator == KERNEL ? "kernel" : "timer");
    struct monitor *monitor = estimator > KERNEL ? NULL : drive_start(config);
    struct baseline *baseline =
        monitor ? NULL
                : baseline_open(estimator == FIXED ? BASELINE_FIXED_SLICES : BASELINE_PERF_STAT, config, 0);
    double totals[ARRAY_LEN(measures)] = { 0 }, truths[ARRAY_LEN(measures)] = { 0 };

    for (int window = -1; window < N_WINDOWS; window++) {
        if (monitor)
            drive_for(monitor, WINDOW_NS);
        else
            baseline_run_window(baseline, WINDOW_NS);
        for (size_t i = 0; i < ARRAY_LEN(measures); i++) {
            const double truth = sim_truth(plan->n_cpus > 1 ? SIM_ALL_CPUS : 0, measures[i].quantity);
            const double total = monitor ? drive_value(monitor, "%s", measures[i].total)
                                         : totals[i] + baseline_flops(baseline, i == 0);
            const double error = monitor ? drive_value(monitor, "%s", measures[i].error) : 0;

            if (window >= 0)
                (void)printf("%s%.0f, %.0f, %g%s",
                             i > 0        ? ", "
                             : window > 0 ? ", ["
                                          : "[",
                             truth - truths[i], total - totals[i], isnan(error) ? 0 : error,
                             i > 0 ? "]" : "");
            truths[i] = truth;
            totals[i] = total;
        }
    }
    monitor_free(monitor);
    if (baseline)
        baseline_close(baseline);
}

static void run(enum estimator estimator, const struct plan *plan, struct workload workload, uint64_t seed)
{
    const double seconds = 10 * (N_WINDOWS + 1);

    sim_boot(&(struct sim_host){ .cpu = plan->cpu,
                                 .n_cpus = plan->n_cpus > 1 ? plan->n_cpus : 2,
                                 .smt = true,
                                 .no_half = plan->no_half,
                                 .seed = seed });
    sim_run(SIM_ALL_CPUS,
            plan->n_cpus > 1 ? sim_in_step(make_workload(workload, seed)) : make_workload(workload, seed));
    /* Where a rotation is in step with a job, its error depends on when it started. */
    sim_advance(seed * 7 % 200 * NS_PER_MSEC);
    (void)printf("{\"plan\": \"%s\", \"cpu\": \"%s\", \"kind\": \"%s\", \"ms\": %llu, \"estimator\": \"%s\", "
                 "\"windows\": [",
                 plan->name, plan->cpu, kinds[workload.kind], (unsigned long long)workload.ms,
                 estimators[estimator]);
    print_windows(estimator, plan);
    (void)printf("], \"switches_per_second\": %g, \"interrupts_per_second\": %g}\n",
                 (double)sim_costs(0).n_switches / seconds, (double)sim_costs(0).n_ipis / seconds);
}

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 4)
        return 2;
    const uint64_t first_seed = strtoull(argv[1], NULL, 10),
                   end_seed = first_seed + strtoull(argv[2], NULL, 10);
    log_setup(LOG_LEVEL_ERROR);
    for (uint64_t seed = first_seed; seed < end_seed; seed++) {
        for (size_t i = 0; i < ARRAY_LEN(plans) * ARRAY_LEN(workloads) * N_ESTIMATORS; i++) {
            const enum estimator estimator = i % N_ESTIMATORS;
            const struct plan *plan = &plans[i / N_ESTIMATORS / ARRAY_LEN(workloads)];

            /* The baselines count on one CPU. */
            if ((argc == 3 || strcmp(argv[3], estimators[estimator]) == 0) &&
                (plan->n_cpus == 1 || estimator <= KERNEL))
                run(estimator, plan, workloads[i / N_ESTIMATORS % ARRAY_LEN(workloads)], seed);
        }
    }
    return 0;
}
