/* The clock, the limit on fds, and what calls cost and when they fail. */
#include "sim/random.h"
#include "sim/state.h"

enum { N_STANDARD_FDS = 3 };

uint64_t kernel_now_ns(void)
{
    return sim.now_ns;
}

uint64_t kernel_slept_ns(void)
{
    return sim.slept_ns;
}

void kernel_sleep_ns(uint64_t ns)
{
    sim_advance(ns);
}

void sim_advance(uint64_t ns)
{
    sim.now_ns += ns;
}

uint64_t kernel_random_seed(void)
{
    return random_next(&sim.random);
}

uint64_t kernel_raise_fd_limit(void)
{
    ensure_booted();
    sim.fd_limit = sim.host.fd_hard_limit;
    return sim.fd_limit;
}

bool out_of_fds(void)
{
    return N_STANDARD_FDS + sim.n_fds >= sim.fd_limit;
}

void sim_fail_call(uint64_t n, int error)
{
    ensure_booted();
    sim.n_calls_to_failure = n;
    sim.failure = error;
    sim.delay_ns = 0;
}

void sim_delay_call(uint64_t n, uint64_t ns)
{
    sim_fail_call(n, 0);
    sim.delay_ns = ns;
}

bool sim_failure_is_pending(void)
{
    return sim.n_calls_to_failure > 0;
}

int injected_failure(void)
{
    if (sim.n_calls_to_failure == 0 || --sim.n_calls_to_failure > 0)
        return 0;
    sim_advance(sim.delay_ns);
    return sim.failure;
}

void interrupt_cpu(int cpu)
{
    sim.cpus[cpu].costs.n_ipis++;
    sim_advance(sim.host.remote_call_ns);
}

uint64_t sim_n_ipis(int cpu)
{
    return sim.cpus[cpu].costs.n_ipis;
}

struct sim_costs sim_costs(int cpu)
{
    struct sim_costs sum = { 0 };

    FOREACH_CPU(number, cpu)
    {
        const struct sim_costs *own = &sim.cpus[number].costs;

        scheduler_catch_up(&sim.cpus[number]);
        sum.n_opens += own->n_opens;
        sum.n_closes += own->n_closes;
        sum.n_reads += own->n_reads;
        sum.n_enables += own->n_enables;
        sum.n_disables += own->n_disables;
        sum.n_ipis += own->n_ipis;
        sum.n_switches += own->n_switches;
        sum.n_fds += own->n_fds;
    }
    sum.n_system_calls = sum.n_opens + sum.n_closes + sum.n_reads + sum.n_enables + sum.n_disables +
                         (cpu == SIM_ALL_CPUS ? sim.n_file_calls : 0);
    return sum;
}
