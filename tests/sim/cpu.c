/* What the CPU says of itself. */
#include "pmustatd/host/kernel_cpu.h"
#include "sim/state.h"

bool kernel_cpu_is_denied_slots(void)
{
    return sim.host.guest;
}
