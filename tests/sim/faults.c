/* Hotplug, suspend, broken PMUs, and other users of the counters. */
#include <string.h>

#include "sim/state.h"

#define FOREACH_EVENT(event)                                                                                 \
    for (struct sim_event *event = sim.events; (event) < sim.events + sim.n_events; (event)++) /* NOLINT */

static int another_online_cpu(int cpu)
{
    FOREACH_CPU(other, SIM_ALL_CPUS)
    {
        if (other != cpu && sim.cpus[other].online && sim.cpus[other].socket == sim.cpus[cpu].socket)
            return other;
    }
    return -1;
}

/* Uncore events move to another CPU of the socket, if there is one. All others are lost for good. */
static void evict_events(int cpu)
{
    int *uncore_cpu = &sim.uncore_cpus[sim.cpus[cpu].socket];

    if (*uncore_cpu == cpu)
        *uncore_cpu = another_online_cpu(cpu);
    FOREACH_EVENT(event)
    {
        if (!event->open || event->cpu != cpu)
            continue;
        const struct group *group = &event->leader->group;
        if (group->home == HOME_UNCORE && !group->dissolved && *uncore_cpu >= 0) {
            sim.cpus[cpu].costs.n_fds--;
            event->cpu = *uncore_cpu;
            sim.cpus[event->cpu].costs.n_fds++;
        } else {
            group_dissolve(event->leader);
        }
    }
}

static void set_online(int number, bool online)
{
    struct sim_cpu *cpu = &sim.cpus[number];

    if (!online)
        evict_events(number);
    else if (sim.uncore_cpus[cpu->socket] < 0)
        sim.uncore_cpus[cpu->socket] = number;
    cpu_restart_workload(cpu);
    cpu->online = online;
}

void sim_set_online(int cpu, bool online)
{
    FOREACH_CPU(number, cpu)
    {
        set_online(number, online);
        sysfs_follow_hotplug(number);
    }
}

void sim_suspend(uint64_t ns)
{
    bool stopped[SIM_MAX_CPUS] = { false };
    int survivor = -1;

    FOREACH_CPU(number, SIM_ALL_CPUS)
    {
        if (sim.cpus[number].online && survivor < 0) {
            survivor = number;
        } else if (sim.cpus[number].online) {
            stopped[number] = true;
            set_online(number, false);
        }
    }
    FOREACH_EVENT(event)
    {
        if (event->open && event->leader == event && event->group.running)
            event->group.counted =
                activity_add(event->group.counted, 0.05, (struct activity){ 1, 1, 1, 1, 1 });
    }
    sim.slept_ns += ns;
    FOREACH_CPU(number, SIM_ALL_CPUS)
    {
        if (stopped[number])
            set_online(number, true);
    }
    sysfs_follow_hotplug(survivor);
}

void sim_pin_counters(int cpu, unsigned n_general, bool fixed)
{
    FOREACH_CPU(number, cpu)
    {
        scheduler_catch_up(&sim.cpus[number]);
        sim.cpus[number].n_pinned_general = n_general;
        sim.cpus[number].pinned_fixed = fixed;
        scheduler_reschedule(&sim.cpus[number]);
    }
}

void sim_perf_stat(unsigned n_events)
{
    ensure_booted();
    FOREACH_EVENT(event)
    {
        if (event->open && event->foreign)
            event_close(event);
    }
    FOREACH_CPU(number, SIM_ALL_CPUS)
    {
        /* Cycles, instructions, and then branches again and again. */
        for (unsigned i = 0; i < n_events; i++) {
            const uint64_t pmu = (uint64_t)sim.cpus[number].pmu->type << 32;
            struct sim_event *event = NULL;

            if (event_open(&(struct event_attr){ .config = { pmu | (i < 2 ? i : 4) } }, number, NULL,
                           &event) < 0)
                continue;
            event->foreign = true;
            group_set_enabled(event, true);
        }
    }
}

void sim_set_pmu_dead(bool dead)
{
    ensure_booted();
    FOREACH_EVENT(event)
    {
        if (event->open && event->leader == event)
            group_update(event);
    }
    sim.pmu_dead = dead;
}

void sim_jump_counts(int cpu, int64_t by)
{
    FOREACH_EVENT(event)
    {
        if (event->open && event->home == HOME_CORE && (cpu == SIM_ALL_CPUS || event->cpu == cpu))
            event->jump += (uint64_t)by;
    }
}

void sim_enable_mediated_pmu(void)
{
    ensure_booted();
    sim_set_file(strcmp(sim.identity.vendor, "GenuineIntel") == 0
                     ? "/sys/module/kvm_intel/parameters/enable_mediated_pmu"
                     : "/sys/module/kvm_amd/parameters/enable_mediated_pmu",
                 "Y");
}

int sim_start_mediated_vm(void)
{
    FOREACH_EVENT(event)
    {
        if (event->open && event->counts_guests)
            return -EBUSY;
    }
    sim.has_mediated_vm = true;
    return 0;
}

void sim_refuse_event(uint64_t config, int error)
{
    ensure_booted();
    sim.refused_config = config;
    sim.event_error = error;
}

void sim_refuse_opens(int error)
{
    ensure_booted();
    sim.open_error = error;
}
