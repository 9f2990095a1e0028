/* What the CPU says of itself. */
#include "pmustatd/host/kernel_cpu.h"
#include "sim/state.h"

bool kernel_cpu_is_denied_slots(void)
{
    return sim.host.guest;
}

bool kernel_cpu_is_guest(void)
{
    return sim.host.guest;
}

int kernel_cpu_current(void)
{
    return first_cpu(SIM_ALL_CPUS);
}

void kernel_cpu_do_arithmetic(void)
{
    FOREACH(event, sim.events, sim.n_events) {
        if (event->open && event->cpu == kernel_cpu_current() && event->leader->group.running &&
            event->rate.flops > 0)
            event->jump += 1000;
    }
}
