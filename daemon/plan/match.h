/* match.h: `match:` and `when:`, and the spelling of events that are meant for other CPUs. */
#pragma once
#include "binder.h"

double binder_constant(const struct binder *binder, enum formula_name_kind kind);
bool binder_matches(const struct binder *binder, const struct config_scope *scope);
/* Like event_resolve(), on this machine or else on the CPUs that `scope` names. Gives 0 for any event
 * that is well spelt. Sets *ret's name. */
int binder_check_spelling(const struct binder *binder, const struct config_scope *scope, const char *spec,
                          struct event *ret, struct error *err);
