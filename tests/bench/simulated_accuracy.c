/* bench_accuracy FIRST_SEED N_SEEDS: estimates the double-precision FLOPS of simulated workloads in four
 * ways. The sum of the precisions would flatter all four, since what one turn misses, another sees. It prints
 * a line of JSON for each run, with a row for each window of 10 s: the truth, the estimate, and the error
 * that was served. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bench/baseline.h"
#include "pmustatd/base/log.h"
#include "unit/support/drive.h"

#define WINDOW_NS (10 * NS_PER_SEC)

enum { N_WINDOWS = 12 }; /* after one to settle in */
enum kind { STEADY, PERIODIC, RANDOM, RAMP, MOSTLY_IDLE, LOOSE, HIDDEN, HIDDEN_PERIODIC };
enum estimator { OURS, KERNEL, PERF_STAT, FIXED, N_ESTIMATORS };

static const char *const kinds[] = { "steady",      "periodic",     "random phases", "ramp",
                                     "mostly idle", "loose phases", "hidden phases", "hidden periodic" };
static const char *const estimators[] = { "ours", "kernel", "perf stat", "fixed slices" };

/* With two, two and four turns. */
static const struct plan {
    const char *cpu, *config;
} plans[] = {
    { "sapphirerapids", "presets: [ipc, flops]\n" },
    { "skylakex", "presets: [ipc, flops]\n" },
    { "cascadelakex", "presets: [ipc, flops, topdown]\n" },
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
    { HIDDEN, 10 },
    { HIDDEN, 100 },
    { HIDDEN, 1000 },
    { HIDDEN_PERIODIC, 16 },
    { HIDDEN_PERIODIC, 48 },
    { HIDDEN_PERIODIC, 101 },
    { HIDDEN_PERIODIC, 200 },
};

static const struct sim_workload *make_workload(struct workload workload, uint64_t seed)
{
    const uint64_t ns = workload.ms * NS_PER_MSEC;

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
    case HIDDEN_PERIODIC:
        return sim_phases((struct sim_phase[]){ { ns / 4, 1, 1, 2 }, { ns - ns / 4, 1, 1, 0.05 } }, 2);
    case HIDDEN:
        return sim_hidden_phases(ns, seed);
    default:
        return sim_steady();
    }
}

static double baseline_flops(const struct baseline *baseline)
{
    double sum = 0, value = 0;

    for (size_t i = 0; i < baseline->scope->n_metrics; i++) {
        const struct metric *metric = &baseline->scope->metrics[i];

        for (size_t j = 0; j < metric->n_series; j++) {
            const char *precision = labels_get(&metric->series[j].labels, "precision");

            if (precision && strcmp(precision, "double") == 0 &&
                series_eval(&metric->series[j], baseline->counts, 0, &value))
                sum += value;
        }
    }
    return sum;
}

static void run(enum estimator estimator, const char *presets)
{
    char config[128];

    (void)snprintf(config, sizeof(config), "%scpus: 0\nmultiplex: %s", presets,
                   estimator == KERNEL ? "kernel" : "timer");
    struct monitor *monitor = estimator > KERNEL ? NULL : drive_start(config);
    struct baseline *baseline =
        monitor ? NULL
                : baseline_open(estimator == FIXED ? BASELINE_FIXED_SLICES : BASELINE_PERF_STAT, config, 0);
    double total = 0, truth = 0;

    for (int window = -1; window < N_WINDOWS; window++) {
        const double old_total = total, old_truth = truth;

        if (monitor)
            drive_for(monitor, WINDOW_NS);
        else
            baseline_run_window(baseline, WINDOW_NS);
        total = monitor ? drive_value(monitor, "pmu_flops_total precision=double")
                        : total + baseline_flops(baseline);
        truth = sim_truth(0, SIM_FLOPS_DOUBLE);
        const double error =
            monitor ? drive_value(monitor, "pmu_estimate_error_ratio metric=flops") : (double)NAN;
        if (window >= 0)
            (void)printf(isnan(error) ? "%s[%.0f, %.0f, null]" : "%s[%.0f, %.0f, %g]", window ? ", " : "",
                         truth - old_truth, total - old_total, error);
    }
    monitor_free(monitor);
    if (baseline)
        baseline_close(baseline);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const uint64_t first_seed = strtoull(argv[1], NULL, 10),
                   end_seed = first_seed + strtoull(argv[2], NULL, 10);
    log_setup(LOG_LEVEL_ERROR);
    for (uint64_t seed = first_seed; seed < end_seed; seed++) {
        for (size_t i = 0; i < ARRAY_LEN(plans) * ARRAY_LEN(workloads) * N_ESTIMATORS; i++) {
            const struct workload workload = workloads[i / N_ESTIMATORS % ARRAY_LEN(workloads)];
            const struct plan plan = plans[i / N_ESTIMATORS / ARRAY_LEN(workloads)];

            sim_boot(&(struct sim_host){ .cpu = plan.cpu, .n_cpus = 2, .smt = true, .seed = seed });
            sim_run(SIM_ALL_CPUS, make_workload(workload, seed));
            /* Where a rotation is in step with a job, its error depends on when it started. */
            sim_advance(seed * 7 % 200 * NS_PER_MSEC);
            (void)printf(
                "{\"cpu\": \"%s\", \"kind\": \"%s\", \"ms\": %llu, \"estimator\": \"%s\", \"windows\": [",
                plan.cpu, kinds[workload.kind], (unsigned long long)workload.ms,
                estimators[i % N_ESTIMATORS]);
            run((enum estimator)(i % N_ESTIMATORS), plan.config);
            (void)printf("], \"switches_per_second\": %g}\n",
                         (double)sim_costs(0).n_switches / (10 * (N_WINDOWS + 1)));
        }
    }
    return 0;
}
