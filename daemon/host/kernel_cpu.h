/* kernel_cpu.h: the seam to what the CPU says of itself, where the kernel's word is not enough.
 * daemon/host/kernel_cpu.c is the real side, and tests/sim/cpu.c the simulated one. */
#pragma once
#include <stdbool.h>

/* Whether this is an Intel guest whose hypervisor does not offer the fixed counter of `slots`. */
bool kernel_cpu_is_denied_slots(void);
