/* bind_cgroups.h: what is served for each cgroup, from the metrics of one core type. */
#pragma once
#include "binder.h"

/* Call it once nothing more is added to the CPUs' scope. Returns 0 or -ENOMEM. */
int bind_cgroups(struct binder *binder, struct scope *scope);
