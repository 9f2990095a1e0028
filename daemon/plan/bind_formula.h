/* bind_formula.h: ties the names of one formula to counters, in the widest scope of its events. */
#pragma once
#include "look_up.h"

/* As binder_localise(), for the places that the formula's series will have. */
int binder_fit_formula(const struct binder *binder, const struct formula *formula, struct naming naming,
                       const struct formula **ret, struct error *err);
/* Returns 0 if bind_formula() would succeed, or else the error of the first event that it cannot have. */
int binder_try_formula(const struct binder *binder, const struct config_metric *entry, struct naming naming,
                       const struct formula_name **ret_missing, struct error *err);
int bind_formula(struct binder *binder, const struct config_metric *entry, struct naming naming,
                 enum metric_origin origin, const char *metric_name);
