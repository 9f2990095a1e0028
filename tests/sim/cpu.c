/* What the CPU says of itself. */
#include "../../daemon/host/kernel_cpu.h"
#include "sim/state.h"

bool kernel_cpu_is_denied_slots(void)
{
    return sim.host.guest;
}
