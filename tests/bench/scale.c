/* bench_scale N_CPUS N_EVENTS warm|cold steady|hidden|idle: what the daemon costs on a simulated Sapphire
 * Rapids, as a line of JSON. 0 events is the default config. The times are the real ones of this process, the
 * simulation's share included. The share of the host and the wait come from the simulated clock, on which an
 * interrupt takes 14 us. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "pmustatd/base/log.h"
#include "serve/exposition.h"
#include "unit/support/allocations.h"
#include "unit/support/drive.h"

enum { REMOTE_CALL_NS = 14000, SECONDS = 30, SCRAPE_SECONDS = 15 };

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

/* Simulated ticks follow one another at once, so a small host's state stays in this CPU's caches. On a busy
 * host, other work has displaced it by the next tick. */
static void displace_caches(void)
{
    static volatile char other_work[64 * 1024 * 1024];

    for (size_t i = 0; i < sizeof(other_work); i += 64)
        other_work[i]++;
}

static void write_config(unsigned n_events, struct buffer *config)
{
    buffer_add(config, n_events ? "presets: []\ngroups:\n" : "");
    for (unsigned i = 0; i < n_events; i++) {
        if (i % 8 == 0)
            buffer_printf(config, "- name: g%u\n  events:\n", i / 8);
        buffer_printf(config, "  - cpu/event=0xc4,umask=%u/\n", i + 1);
    }
}

/* Returns the simulated time that it took. */
static uint64_t scrape(struct monitor *monitor, double *render_seconds)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };
    const uint64_t start_ns = kernel_now_ns();
    const double start = cpu_seconds();

    exposition_render(monitor_snapshot(monitor), &(struct daemon_facts){ 0 }, EXPOSITION_PROMETHEUS, &text);
    *render_seconds = fmin(*render_seconds, cpu_seconds() - start);
    return kernel_now_ns() - start_ns;
}

/* A job with a barrier every millisecond waits there for whichever CPU was interrupted most. */
struct barrier {
    uint64_t n_ipis[SIM_MAX_CPUS];
    uint64_t step, step_ipis, lost_ipis;
};

/* The tick has interrupted one CPU after another from `start_ns` on. */
static void hold_up_job(struct barrier *barrier, unsigned n_cpus, uint64_t start_ns)
{
    for (unsigned cpu = 0; cpu < n_cpus; cpu++) {
        const uint64_t n = sim_n_ipis((int)cpu) - barrier->n_ipis[cpu];

        if (n == 0)
            continue;
        if (start_ns / NS_PER_MSEC != barrier->step) {
            barrier->step = start_ns / NS_PER_MSEC;
            barrier->step_ipis = 0;
        }
        if (n > barrier->step_ipis) {
            barrier->lost_ipis += n - barrier->step_ipis;
            barrier->step_ipis = n;
        }
        barrier->n_ipis[cpu] += n;
        start_ns += n * REMOTE_CALL_NS;
    }
}

static const struct sim_workload *workload_named(const char *name)
{
    if (strcmp(name, "hidden") == 0)
        return sim_in_step(sim_hidden_phases(100 * NS_PER_MSEC, 1000));
    return strcmp(name, "idle") == 0 ? sim_idle() : sim_steady();
}

int main(int argc, char **argv)
{
    CLEANUP(buffer_release) struct buffer config = { 0 };
    static struct barrier barrier;
    uint64_t longest_tick_ns = 0, longest_sweep_ns = 0, displaced_ns = 0;
    double tick_seconds = 0, render_seconds = INFINITY;

    if (argc != 5)
        return 2;
    const unsigned n_cpus = (unsigned)strtoul(argv[1], NULL, 10);
    const bool cold = strcmp(argv[3], "cold") == 0;
    log_setup(LOG_LEVEL_ERROR);
    write_config((unsigned)strtoul(argv[2], NULL, 10), &config);
    sim_boot(&(struct sim_host){ .n_cpus = n_cpus, .remote_call_ns = REMOTE_CALL_NS });
    sim_run(SIM_ALL_CPUS, workload_named(argv[4]));

    const size_t other_bytes = allocated_bytes();
    const double start = cpu_seconds();
    CLEANUP(monitor_freep) struct monitor *monitor = drive_start(buffer_text(&config));
    const double start_seconds = cpu_seconds() - start;
    drive_for(monitor, SCRAPE_SECONDS * NS_PER_SEC);
    hold_up_job(&barrier, n_cpus, 0);
    barrier.lost_ipis = 0;

    const struct sim_costs before = sim_costs(SIM_ALL_CPUS);
    for (int i = 0; i < SECONDS / SCRAPE_SECONDS; i++) {
        for (const uint64_t end_ns = kernel_now_ns() + SCRAPE_SECONDS * NS_PER_SEC;
             kernel_now_ns() < end_ns;) {
            const uint64_t due_ns = monitor_deadline_ns(monitor) > kernel_now_ns()
                                        ? monitor_deadline_ns(monitor)
                                        : kernel_now_ns();

            if (cold && due_ns - displaced_ns >= 100 * NS_PER_MSEC) {
                displace_caches();
                displaced_ns = due_ns;
            }
            tick_seconds -= cpu_seconds();
            drive_tick(monitor);
            tick_seconds += cpu_seconds();
            hold_up_job(&barrier, n_cpus, due_ns);
            longest_tick_ns =
                kernel_now_ns() - due_ns > longest_tick_ns ? kernel_now_ns() - due_ns : longest_tick_ns;
        }
        if (cold)
            displace_caches();
        const uint64_t sweep_ns = scrape(monitor, &render_seconds);
        hold_up_job(&barrier, n_cpus, kernel_now_ns() - sweep_ns);
        longest_sweep_ns = sweep_ns > longest_sweep_ns ? sweep_ns : longest_sweep_ns;
    }
    const struct sim_costs after = sim_costs(SIM_ALL_CPUS);
    const double interrupt_seconds = ns_to_seconds((after.n_ipis - before.n_ipis) * REMOTE_CALL_NS);

    (void)printf(
        "{\"start-up\": %g, \"tick\": %g, \"render\": %g, \"memory\": %zu, \"share\": %g, \"wait\": %g, "
        "\"calls\": %g, \"interrupts\": %g, \"kernel turns\": %g, \"barrier\": %g}\n",
        start_seconds, tick_seconds, render_seconds, allocated_bytes() - other_bytes,
        (interrupt_seconds + tick_seconds) / SECONDS / n_cpus,
        ns_to_seconds(longest_tick_ns + longest_sweep_ns),
        (double)(after.n_system_calls - before.n_system_calls) / SECONDS / n_cpus,
        (double)(after.n_ipis - before.n_ipis) / SECONDS / n_cpus,
        (double)(after.n_switches - after.n_enables - before.n_switches + before.n_enables) / SECONDS /
            n_cpus,
        ns_to_seconds(barrier.lost_ipis * REMOTE_CALL_NS) / SECONDS);
    return 0;
}
