/* Jobs that count their own events. Each has one group, which gets what our groups leave on each of its CPUs.
 */
#include "pmustatd/host/kernel_profilers.h"
#include "sim/state.h"

struct profilers {
    struct cpulist watched;
    bool has_news;
};

static struct sim_profiler *find(unsigned id)
{
    if (id >= SIM_MAX_PROFILERS)
        sim_abort("there is no profiler %u", id);
    return &sim.profilers[id];
}

void sim_profile(unsigned id, struct sim_profiler job)
{
    struct cpulist cpus = { 0 };

    ensure_booted();
    *find(id) = job;
    if (!job.cpus || !sim.hooks)
        return;
    (void)cpulist_parse(job.cpus, &cpus);
    cpulist_intersect(&cpus, &sim.hooks->watched);
    sim.hooks->has_news |= cpulist_size(&cpus) > 0;
}

static bool fits_on(const struct sim_profiler *job, struct sim_cpu *cpu)
{
    const struct core_model *model = &cpu->pmu->model;
    struct constraint constraints[2 * GROUP_MAX_EVENTS];
    uint64_t cycles = 0;

    scheduler_catch_up(cpu);
    size_t n = running_constraints(cpu, constraints);
    if (job->has_cycles && model_generic_event(model, 0, &cycles) == 0)
        constraints[n++] = model_constraint(model, cycles);
    for (unsigned i = 0; i < job->n_general; i++)
        constraints[n++] = (struct constraint){ .counters = model_general_counters(model) };
    return constraints_fit(model, constraints, n);
}

bool sim_profiler_runs(unsigned id)
{
    struct cpulist cpus = { 0 };
    bool runs = true;

    (void)cpulist_parse(find(id)->cpus, &cpus);
    CPULIST_FOREACH(cpu, &cpus)
        runs &= fits_on(find(id), &sim.cpus[cpu]);
    return runs;
}

int kernel_profilers_open(struct profilers **ret, struct error *err)
{
    static struct profilers only;

    if (sim.bpf_error)
        return error_set(err, sim.bpf_error, "the simulation refuses BPF");
    only = (struct profilers){ 0 };
    *ret = sim.hooks = &only;
    return 0;
}

void kernel_profilers_close(struct profilers *profilers)
{
    if (profilers)
        sim.hooks = NULL;
}

int kernel_profilers_watch(struct profilers *profilers, const struct machine *machine,
                           const struct cpulist *cpus, bool cpu_events)
{
    (void)machine, (void)cpu_events;
    profilers->watched = *cpus;
    return 0;
}

int kernel_profilers_follow(struct profilers *profilers)
{
    (void)profilers;
    return 0;
}

int kernel_profilers_fd(const struct profilers *profilers)
{
    (void)profilers;
    return -1;
}

bool kernel_profilers_take_news(struct profilers *profilers)
{
    const bool had_news = profilers->has_news;

    profilers->has_news = false;
    return had_news;
}

int kernel_profilers_list(struct profilers *profilers,
                          void (*visit)(const struct counter_user *user, const struct cpulist *cpus,
                                        void *context),
                          void *context)
{
    (void)profilers;
    sim.n_file_calls += 4;
    for (unsigned id = 0; id < SIM_MAX_PROFILERS; id++) {
        const struct sim_profiler *job = find(id);
        struct cpulist cpus;

        if (!job->cpus || cpulist_parse(job->cpus, &cpus) < 0)
            continue;
        visit(&(struct counter_user){ .pid = 100 + id,
                                      .on_task.n_flexible = job->n_general + job->has_cycles,
                                      .enabled = !job->is_disabled,
                                      .waiting = !job->is_disabled && !sim_profiler_runs(id),
                                      .job = 1 + id },
              &cpus, context);
    }
    return 0;
}
