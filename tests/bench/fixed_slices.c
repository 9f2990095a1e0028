/* bench_fixed_slices CONFIG CPU N_WINDOWS: counts by fixed slices on the real kernel. For each window of 10 s
 * it prints a line for each event: the window's number, the count and the name. */
#include <stdio.h>

#include "bench/baseline.h"
#include "pmustatd/base/units.h"

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    struct baseline *baseline = baseline_open(BASELINE_FIXED_SLICES, argv[1], (int)strtol(argv[2], NULL, 10));
    for (long window = 0; window < strtol(argv[3], NULL, 10); window++) {
        baseline_run_window(baseline, 10 * NS_PER_SEC);
        for (size_t i = 0; i < baseline->scope->n_counters; i++)
            (void)printf("%ld %.0f %s\n", window, baseline->counts[i], baseline->scope->counters[i].name);
    }
    baseline_close(baseline);
    return 0;
}
