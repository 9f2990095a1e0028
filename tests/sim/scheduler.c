/* Who has a CPU's counters, after merge_sched_in() and perf_rotate_context() of kernel/events/core.c.
 * The rotation timer does not really run: its turns are made up when the CPU is next looked at. */
#include <linux/perf_event.h>

#include "sim/state.h"

#define ROTATION_NS (4 * NS_PER_MSEC)

enum { MAX_CONSTRAINTS = 64 + GROUP_MAX_EVENTS }; /* all that fit, and a group that does not */

static struct activity activity_at(const struct sim_event *leader, uint64_t ns)
{
    if (leader->group.home == HOME_UNCORE)
        return (struct activity){ .time = ns_to_seconds(ns - BOOT_NS) };
    return cpu_activity(&sim.cpus[leader->cpu], ns);
}

static void set_running(struct sim_event *leader, bool running, uint64_t ns)
{
    struct group *group = &leader->group;

    if (!group->running && !running)
        return;
    const struct activity now = activity_at(leader, ns);
    if (group->running) {
        group->running_ns += ns - group->running_since_ns;
        if (!sim.pmu_dead || group->home != HOME_CORE)
            group->counted = activity_add(group->counted, 1, activity_add(now, -1, group->mark));
    }
    group->running = running;
    group->running_since_ns = ns;
    group->mark = now;
}

size_t group_constraints(const struct sim_event *first, struct constraint *constraints, size_t n)
{
    for (const struct sim_event *event = first; event; event = event->next) {
        if (event->home == HOME_CORE)
            constraints[n++] = event->constraint;
    }
    return n;
}

static size_t pinned_constraints(const struct sim_cpu *cpu, struct constraint *constraints)
{
    const struct core_model *model = &cpu->pmu->model;
    uint64_t cycles = 0;
    size_t n = 0;

    if (sim.host.watchdog && model_generic_event(model, PERF_COUNT_HW_CPU_CYCLES, &cycles) == 0)
        constraints[n++] = model_constraint(model, cycles);
    /* A pinned event that does not fit gets no counter. */
    for (uint32_t left = cpu->pinned_fixed ? model_fixed_counters(model) : 0; left; left &= left - 1) {
        constraints[n] = (struct constraint){ .counters = left & -left };
        n += constraints_fit(model, constraints, n + 1);
    }
    for (unsigned i = 0; i < cpu->n_pinned_general && i < model->n_general; i++) {
        constraints[n] = (struct constraint){ .counters = model_general_counters(model) };
        n += constraints_fit(model, constraints, n + 1);
    }
    return n;
}

size_t running_constraints(const struct sim_cpu *cpu, struct constraint *constraints)
{
    size_t n = pinned_constraints(cpu, constraints);

    for (const struct sim_event *leader = cpu->enabled; leader; leader = leader->group.next_enabled)
        n = leader->group.running ? group_constraints(leader, constraints, n) : n;
    return n;
}

/* The first group that does not fit blocks all that follow it. */
static size_t count_fitting(const struct sim_cpu *cpu)
{
    struct constraint constraints[MAX_CONSTRAINTS];
    size_t n = pinned_constraints(cpu, constraints), n_fitting = 0;

    for (const struct sim_event *leader = cpu->enabled; leader; leader = leader->group.next_enabled) {
        n = group_constraints(leader, constraints, n);
        if (!constraints_fit(&cpu->pmu->model, constraints, n))
            break;
        n_fitting++;
    }
    return n_fitting;
}

/* Returns whether a group is left waiting. */
static bool schedule(struct sim_cpu *cpu, uint64_t ns)
{
    if (!cpu->enabled)
        return false;
    struct group *first = &cpu->enabled->group;
    if (first->fit_generation != cpu->generation) {
        first->fit_generation = cpu->generation;
        first->n_fitting = count_fitting(cpu);
    }
    size_t position = 0;
    for (struct sim_event *leader = cpu->enabled; leader; leader = leader->group.next_enabled) {
        const bool runs = position++ < first->n_fitting;
        if (runs != leader->group.running)
            set_running(leader, runs, ns);
    }
    return first->n_fitting < cpu->n_enabled;
}

static void link_enabled(struct sim_cpu *cpu, struct sim_event *leader)
{
    struct sim_event **link = &cpu->enabled;

    while (*link && (*link)->group.turn < leader->group.turn)
        link = &(*link)->group.next_enabled;
    leader->group.next_enabled = *link;
    *link = leader;
    cpu->n_enabled++;
}

static void unlink_enabled(struct sim_cpu *cpu, const struct sim_event *leader)
{
    struct sim_event **link = &cpu->enabled;

    while (*link != leader)
        link = &(*link)->group.next_enabled;
    *link = leader->group.next_enabled;
    cpu->n_enabled--;
}

static bool rotate(struct sim_cpu *cpu, uint64_t ns)
{
    struct sim_event *first = cpu->enabled;

    if (first) {
        unlink_enabled(cpu, first);
        first->group.turn = cpu->next_turn++;
        link_enabled(cpu, first);
    }
    return schedule(cpu, ns);
}

void scheduler_catch_up(struct sim_cpu *cpu)
{
    while (cpu->rotation_ns && cpu->rotation_ns <= sim.now_ns) {
        uint64_t ns = cpu->rotation_ns;

        cpu->costs.n_switches++;
        if (!rotate(cpu, ns)) {
            cpu->rotation_ns = 0;
            return;
        }
        /* While the workload is level, many rounds count the same as one round of longer turns. */
        const uint64_t phase_end_ns = cpu_phase_end_ns(cpu, ns);
        const uint64_t level_ns = (phase_end_ns < sim.now_ns ? phase_end_ns : sim.now_ns) - ns;
        const uint64_t n_rounds = level_ns / ROTATION_NS / cpu->n_enabled;
        for (size_t i = 0; n_rounds > 0 && i < cpu->n_enabled; i++) {
            ns += n_rounds * ROTATION_NS;
            cpu->costs.n_switches += n_rounds;
            (void)rotate(cpu, ns);
        }
        cpu->rotation_ns = ns + ROTATION_NS;
    }
}

void scheduler_reschedule(struct sim_cpu *cpu)
{
    cpu->generation++;
    /* Handing out the counters clears rotate_necessary, and only a group that is left waiting sets it. */
    if (!schedule(cpu, sim.now_ns))
        cpu->rotation_ns = 0;
    else if (!cpu->rotation_ns)
        cpu->rotation_ns = (sim.now_ns / ROTATION_NS + 1) * ROTATION_NS;
}

void group_update(struct sim_event *leader)
{
    struct group *group = &leader->group;

    scheduler_catch_up(&sim.cpus[leader->cpu]);
    set_running(leader, group->running, sim.now_ns);
    if (group->enabled)
        group->enabled_ns += sim.now_ns - group->enabled_since_ns;
    group->enabled_since_ns = sim.now_ns;
}

static size_t size_of(const struct sim_event *leader)
{
    size_t n = 0;

    for (const struct sim_event *member = leader; member; member = member->next)
        n++;
    return n;
}

void group_set_enabled(struct sim_event *leader, bool enabled)
{
    struct sim_cpu *cpu = &sim.cpus[leader->cpu];
    struct group *group = &leader->group;

    if (group->dissolved || group->enabled == enabled)
        return;
    group_update(leader);
    group->enabled = enabled;
    if (group->home != HOME_CORE) {
        set_running(leader, enabled && (group->home != HOME_UNCORE || size_of(leader) <= COUNTERS_PER_BOX),
                    sim.now_ns);
    } else if (enabled) {
        cpu->costs.n_switches++;
        link_enabled(cpu, leader);
        scheduler_reschedule(cpu);
    } else {
        /* Disabling does not reschedule: a waiting group gets the free counters at the timer's next turn. */
        group->running = false;
        unlink_enabled(cpu, leader);
        cpu->generation++;
    }
}
