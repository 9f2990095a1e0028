/* identity.h: which CPU this is. Use machine.h, which holds the result. */
#pragma once
#include "pmustatd/host/machine.h"

/* `cpu` matters only on Arm, where the cores of one machine can differ. */
struct cpu_identity identity_read(int cpu);
