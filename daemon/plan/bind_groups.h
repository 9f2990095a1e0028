/* bind_groups.h: the events of `groups:`, each of which becomes a series of pmu_events_total. */
#pragma once
#include "binder.h"

int bind_groups(struct binder *binder, const struct config_rules *rules, bool from_preset);
/* NULL if no group has given that name. */
const struct named_event *binder_find_named(const struct binder *binder, const char *name);
