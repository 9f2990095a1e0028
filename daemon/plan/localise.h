/* localise.h: puts the facts of this machine into a formula, which drops the branches that are for others. */
#pragma once
#include "binder.h"

/* Whether the formula names anything but events and the time. */
bool formula_has_facts(const struct formula *formula);
/* Cores, dies and packages are one socket's, unless `sums_host`. The binding owns *ret, which has no facts
 * left. Returns 0, -ENOMEM, or -ENOENT where a fact is not known. */
int binder_localise(const struct binder *binder, const struct formula *formula, bool sums_host,
                    const struct formula **ret, struct error *err);
