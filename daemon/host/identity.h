/* identity.h: which CPU this is. Use machine.h, which holds the result. */
#pragma once
#include "pmustatd/host/machine.h"

/* `cpu` matters only on Arm, where the cores of one machine can differ. After a failure,
 * which may be just a missing file, *ret holds what is known. */
int identity_read(int cpu, struct cpu_identity *ret);
