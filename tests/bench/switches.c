/* bench_switches SECONDS CGROUP...: passes a byte round a ring of processes on CPU 0, one in each cgroup,
 * and prints the nanoseconds for each context switch. The parent closes the ring from where it is. */
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static _Noreturn void relay(const char *cgroup, int from, int to)
{
    FILE *processes = chdir(cgroup) == 0 ? fopen("cgroup.procs", "w") : NULL;
    char byte = 0;

    if (!processes || fputs("0", processes) < 0 || fclose(processes) != 0)
        _exit(1);
    while (read(from, &byte, 1) == 1 && write(to, &byte, 1) == 1)
        continue;
    _exit(0);
}

static double now_seconds(void)
{
    struct timespec now;

    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Goes round at least once. */
static double seconds_per_round(int to, int from, double seconds)
{
    const double start = now_seconds();
    double elapsed = 0;
    long n_rounds = 0;
    char byte = 0;

    do {
        if (write(to, &byte, 1) != 1 || read(from, &byte, 1) != 1)
            abort();
        n_rounds++;
        elapsed = now_seconds() - start;
    } while (elapsed < seconds);
    return elapsed / (double)n_rounds;
}

/* Other work on the machine only ever slows a batch. */
static double fastest_batch(int to, int from, double seconds)
{
    enum { N_BATCHES = 20 };
    double fastest = INFINITY;

    for (int i = 0; i < N_BATCHES; i++)
        fastest = fmin(fastest, seconds_per_round(to, from, seconds / N_BATCHES));
    return fastest;
}

int main(int argc, char **argv)
{
    int first[2], next[2];
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET(0, &cpus);
    if (argc < 3 || sched_setaffinity(0, sizeof(cpus), &cpus) < 0 || pipe(first) < 0)
        return 2;
    int from = first[0];
    for (int i = 2; i < argc; i++) {
        if (pipe(next) < 0)
            return 1;
        if (fork() == 0) {
            (void)close(first[1]);
            relay(argv[i], from, next[1]);
        }
        (void)close(from);
        (void)close(next[1]);
        from = next[0];
    }
    /* The first round waits for every process to join its cgroup. */
    (void)seconds_per_round(first[1], from, 0);
    (void)printf("%.0f\n", 1e9 * fastest_batch(first[1], from, strtod(argv[1], NULL)) / (argc - 1));
    (void)close(first[1]);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
