/* bench_switches N_ROUNDS CGROUP...: passes a byte round a ring of processes on CPU 0, one in each cgroup, and prints
 * the nanoseconds for each context switch. The parent closes the ring from where it is. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static _Noreturn void relay(const char *cgroup, int from, int to, long n_rounds)
{
    FILE *processes = chdir(cgroup) == 0 ? fopen("cgroup.procs", "w") : NULL;
    char byte = 0;

    if (!processes || fputs("0", processes) < 0 || fclose(processes) != 0)
        _exit(1);
    /* One round to settle, and one to end, so that no exit is timed. */
    for (long i = 0; i < n_rounds + 2; i++) {
        if (read(from, &byte, 1) != 1 || write(to, &byte, 1) != 1)
            _exit(1);
    }
    _exit(0);
}

static double go_round(int to, int from, long n_rounds)
{
    struct timespec start, end;
    char byte = 0;

    (void)clock_gettime(CLOCK_MONOTONIC, &start);
    for (long i = 0; i < n_rounds; i++) {
        if (write(to, &byte, 1) != 1 || read(from, &byte, 1) != 1)
            abort();
    }
    (void)clock_gettime(CLOCK_MONOTONIC, &end);
    return 1e9 * (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec);
}

int main(int argc, char **argv)
{
    int first[2], next[2];
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET(0, &cpus);
    if (argc < 3 || sched_setaffinity(0, sizeof(cpus), &cpus) < 0 || pipe(first) < 0)
        return 2;
    const long n_rounds = strtol(argv[1], NULL, 10);
    int from = first[0];
    for (int i = 2; i < argc; i++) {
        if (pipe(next) < 0)
            return 1;
        if (fork() == 0) {
            (void)close(first[1]);
            relay(argv[i], from, next[1], n_rounds);
        }
        (void)close(from);
        (void)close(next[1]);
        from = next[0];
    }
    (void)go_round(first[1], from, 1);
    (void)printf("%.0f\n", go_round(first[1], from, n_rounds) / (double)(n_rounds * (argc - 1)));
    (void)go_round(first[1], from, 1);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
