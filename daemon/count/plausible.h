/* plausible.h: whether a metric's counts can be true together. No I/O. */
#pragma once
#include "pmustatd/plan/scope.h"

/* NULL if they can, or else what is wrong. `counts` go by counter, and cover one interval of one CPU. */
const char *implausibility_of(const struct scope *scope, const struct metric *metric, const double *counts);
