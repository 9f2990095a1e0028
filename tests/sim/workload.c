/* A workload is a cycle of level phases with running totals, so any stretch of it takes one search. */
#include <math.h>
#include <string.h>

#include "sim/random.h"
#include "sim/state.h"

enum { N_RANDOM_PHASES = 4096, N_RAMP_STEPS = 1024 };

struct step {
    uint64_t start_ns;
    struct activity before, per_second;
};

struct sim_workload {
    bool staggered; /* each core starts at a place of its own */
    size_t n_steps;
    struct step steps[]; /* and one more, where the cycle ends */
};

struct activity activity_add(struct activity a, double weight, struct activity b)
{
    return (struct activity){ a.time + weight * b.time, a.cycles + weight * b.cycles,
                              a.instructions + weight * b.instructions, a.flops + weight * b.flops,
                              a.half + weight * b.half };
}

static struct sim_workload *workload_new(size_t capacity, bool staggered)
{
    ensure_booted();
    struct sim_workload *workload =
        must(arena_array(&sim.arena, 1, sizeof(*workload) + (capacity + 1) * sizeof(struct step)));

    workload->staggered = staggered;
    return workload;
}

static void add_phase_with_half(struct sim_workload *workload, struct sim_phase phase, double half)
{
    struct step *step = &workload->steps[workload->n_steps++];

    if (phase.ns == 0 || phase.busy < 0 || phase.busy > 1 || phase.ipc < 0 || phase.ipc > 1.5 ||
        phase.flops < 0)
        sim_abort("phase %zu is out of range", workload->n_steps);
    step->per_second = (struct activity){ 1, phase.busy, phase.busy * phase.ipc, phase.busy * phase.flops,
                                          phase.busy * half };
    step[1].start_ns = step->start_ns + phase.ns;
    step[1].before = activity_add(step->before, ns_to_seconds(phase.ns), step->per_second);
}

static void add_phase(struct sim_workload *workload, struct sim_phase phase)
{
    add_phase_with_half(workload, phase, sim.host.no_half ? 0 : phase.flops);
}

const struct sim_workload *sim_phases(const struct sim_phase *phases, size_t n_phases)
{
    struct sim_workload *workload = workload_new(n_phases, false);

    for (size_t i = 0; i < n_phases; i++)
        add_phase(workload, phases[i]);
    return workload;
}

const struct sim_workload *sim_steady(void)
{
    return sim_phases(&(struct sim_phase){ NS_PER_SEC, 1, 1, 1 }, 1);
}

const struct sim_workload *sim_steady_with_half(void)
{
    struct sim_workload *workload = workload_new(1, false);

    add_phase_with_half(workload, (struct sim_phase){ NS_PER_SEC, 1, 1, 1 }, 1);
    return workload;
}

const struct sim_workload *sim_idle(void)
{
    return sim_phases(&(struct sim_phase){ NS_PER_SEC, 3e-5, 0.3, 0 }, 1);
}

const struct sim_workload *sim_periodic(uint64_t period_ns, double duty)
{
    const uint64_t burst_ns = (uint64_t)((double)period_ns * duty);

    return sim_phases(
        (struct sim_phase[]){ { burst_ns, 1, 1.4, 3 }, { period_ns - burst_ns, 0.4, 0.5, 0.05 } }, 2);
}

static uint64_t random_length_ns(uint64_t *state, uint64_t mean_ns)
{
    return 1 + (uint64_t)(-log(1 - random_between(state, 0, 1)) * (double)mean_ns);
}

static const struct sim_workload *random_phases(uint64_t mean_ns, double unexplained, uint64_t seed)
{
    struct sim_workload *workload = workload_new(N_RANDOM_PHASES, true);

    while (workload->n_steps < N_RANDOM_PHASES) {
        struct sim_phase phase = { .ns = random_length_ns(&seed, mean_ns) };

        phase.busy = random_between(&seed, 0.1, 1);
        phase.ipc = random_between(&seed, 0.3, 1.5);
        phase.flops = (2 * phase.ipc - 0.55) * random_between(&seed, 1 - unexplained, 1 + unexplained);
        add_phase(workload, phase);
    }
    return workload;
}

const struct sim_workload *sim_random_phases(uint64_t mean_ns, uint64_t seed)
{
    return random_phases(mean_ns, 0.05, seed);
}

const struct sim_workload *sim_loose_phases(uint64_t mean_ns, uint64_t seed)
{
    return random_phases(mean_ns, 0.2, seed);
}

const struct sim_workload *sim_curved_phases(uint64_t mean_ns, uint64_t seed)
{
    struct sim_workload *workload = workload_new(N_RANDOM_PHASES, true);

    while (workload->n_steps < N_RANDOM_PHASES) {
        struct sim_phase phase = { .ns = random_length_ns(&seed, mean_ns) };

        phase.busy = random_between(&seed, 0.5, 1);
        phase.ipc = random_between(&seed, 0.3, 1.5);
        phase.flops = phase.ipc < 0.5 ? 1.5 : phase.ipc * phase.ipc * phase.ipc;
        add_phase(workload, phase);
    }
    return workload;
}

const struct sim_workload *sim_rare_bursts(uint64_t burst_ns, uint64_t seed)
{
    struct sim_workload *workload = workload_new(N_RANDOM_PHASES, true);

    while (workload->n_steps < N_RANDOM_PHASES) {
        add_phase(workload, (struct sim_phase){ random_length_ns(&seed, 99 * burst_ns), 1, 1, 1 });
        add_phase_with_half(workload, (struct sim_phase){ burst_ns, 1, 1, 1 }, 4);
    }
    return workload;
}

const struct sim_workload *sim_in_step(const struct sim_workload *workload)
{
    struct sim_workload *copy = workload_new(workload->n_steps, false);

    copy->n_steps = workload->n_steps;
    memcpy(copy->steps, workload->steps, (workload->n_steps + 1) * sizeof(*workload->steps));
    return copy;
}

const struct sim_workload *sim_ramp(uint64_t ns)
{
    struct sim_workload *workload = workload_new(N_RAMP_STEPS, false);

    for (int i = 1; i <= N_RAMP_STEPS; i++) {
        const double height = (double)i / N_RAMP_STEPS;
        add_phase(workload, (struct sim_phase){ ns / N_RAMP_STEPS, 0.05 + 0.95 * height, 0.5 + height,
                                                0.1 + 2 * height });
    }
    return workload;
}

const struct sim_workload *sim_mostly_idle(uint64_t seed)
{
    struct sim_workload *workload = workload_new(N_RANDOM_PHASES, true);

    while (workload->n_steps < N_RANDOM_PHASES) {
        add_phase(workload, (struct sim_phase){ random_length_ns(&seed, NS_PER_SEC), 0.002, 0.4, 0 });
        add_phase(workload, (struct sim_phase){ random_length_ns(&seed, 20 * NS_PER_MSEC), 1, 1.2, 2 });
    }
    return workload;
}

const struct sim_workload *sim_hidden_phases(uint64_t mean_ns, uint64_t seed)
{
    struct sim_workload *workload = workload_new(N_RANDOM_PHASES, true);

    while (workload->n_steps < N_RANDOM_PHASES) {
        add_phase(workload, (struct sim_phase){ random_length_ns(&seed, mean_ns), 1, 1, 0.05 });
        add_phase(workload, (struct sim_phase){ random_length_ns(&seed, mean_ns), 1, 1, 2 });
    }
    return workload;
}

static uint64_t cycle_ns(const struct sim_workload *workload)
{
    return workload->steps[workload->n_steps].start_ns;
}

static const struct step *step_at(const struct sim_workload *workload, uint64_t within_ns)
{
    size_t low = 0, high = workload->n_steps;

    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (workload->steps[middle].start_ns <= within_ns)
            low = middle;
        else
            high = middle;
    }
    return &workload->steps[low];
}

static struct activity workload_activity(const struct sim_workload *workload, uint64_t ns)
{
    const uint64_t n_cycles = ns / cycle_ns(workload), within_ns = ns % cycle_ns(workload);
    const struct step *step = step_at(workload, within_ns);
    const struct activity part =
        activity_add(step->before, ns_to_seconds(within_ns - step->start_ns), step->per_second);

    return activity_add(part, (double)n_cycles, workload->steps[workload->n_steps].before);
}

struct activity cpu_activity(const struct sim_cpu *cpu, uint64_t ns)
{
    if (!cpu->online || !cpu->workload)
        return cpu->before;
    struct activity since = workload_activity(cpu->workload, ns - cpu->started_ns + cpu->offset_ns);

    since = activity_add(since, -1, cpu->origin);
    since.cycles *= cpu->load;
    since.instructions *= cpu->load * cpu->efficiency;
    since.flops *= cpu->load * cpu->efficiency;
    since.half *= cpu->load * cpu->efficiency;
    return activity_add(cpu->before, 1, since);
}

uint64_t cpu_phase_end_ns(const struct sim_cpu *cpu, uint64_t ns)
{
    const uint64_t within_ns = (ns - cpu->started_ns + cpu->offset_ns) % cycle_ns(cpu->workload);

    return cpu->workload->n_steps == 1 ? UINT64_MAX
                                       : ns + step_at(cpu->workload, within_ns)[1].start_ns - within_ns;
}

static void start_workload(struct sim_cpu *cpu, const struct sim_workload *workload, uint64_t offset_ns)
{
    scheduler_catch_up(cpu);
    cpu->before = cpu_activity(cpu, sim.now_ns);
    cpu->workload = workload;
    cpu->started_ns = sim.now_ns;
    cpu->offset_ns = offset_ns % cycle_ns(workload);
    cpu->origin = workload_activity(workload, cpu->offset_ns);
}

void cpu_restart_workload(struct sim_cpu *cpu)
{
    start_workload(cpu, cpu->workload, sim.now_ns - cpu->started_ns + cpu->offset_ns);
}

void sim_run(int cpu, const struct sim_workload *workload)
{
    FOREACH_CPU(number, cpu)
    {
        uint64_t state = sim.host.seed * SIM_MAX_CPUS + (uint64_t)sim.cpus[number].core;
        start_workload(&sim.cpus[number], workload, workload->staggered ? random_next(&state) : 0);
    }
}

double sim_truth(int cpu, enum sim_quantity quantity)
{
    double sum = 0;

    FOREACH_CPU(number, cpu)
    {
        const struct sim_cpu *one = &sim.cpus[number];
        sum += model_quantity(&one->pmu->model, quantity, cpu_activity(one, sim.now_ns));
    }
    return sum;
}
