/* kernel_cpu.h: the seam to what the CPU says of itself, where the kernel's word is not enough.
 * daemon/host/kernel_cpu.c is the real side, and tests/sim/cpu.c the simulated one. */
#pragma once
#include <stdbool.h>

/* Only x86 says so. */
bool kernel_cpu_is_guest(void);
/* Whether this is an Intel guest whose hypervisor does not offer the fixed counter of `slots`. */
bool kernel_cpu_is_denied_slots(void);

/* The CPU that this thread is on, for now. */
int kernel_cpu_current(void);
/* Runs some thousand floating-point instructions, scalar and packed, in double and in single precision. */
void kernel_cpu_do_arithmetic(void);
