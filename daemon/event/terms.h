/* terms.h: writes terms into an event's config words, through its PMU's format fields. */
#pragma once
#include "pmustatd/event/spec.h"
#include "resolver.h"

/* Whether `key` is a field of `pmu`, or a term that every PMU takes. */
bool term_is_field(const struct pmu *pmu, const char *key);

/* Whether `key` can only change an event that something else has named. */
bool term_only_modifies(const char *key);

/* Replaces the field's bits. Fails as event_resolve() does, with a message that does not quote the spec. */
int term_apply(const struct core *core, const struct term *term, struct event *event, struct error *err);

/* Applies an alias of event->pmu. `spec` has to hold the values that the alias leaves open. */
int alias_apply(const struct core *core, const struct pmu_alias *alias, const struct spec *spec,
                struct event *event, struct error *err);

/* Whether an Intel event takes its filter from an offcore response register. */
bool config_is_offcore(uint64_t config);
