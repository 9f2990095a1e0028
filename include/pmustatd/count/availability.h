/* availability.h: for each preset, metric and named event, whether the host measures it, and if not, why. */
#pragma once
#include "pmustatd/count/engine.h"

struct subject {
    enum topic_kind kind;
    const char *name;
    enum reason reason, logged;
    uint64_t unavailable_ns; /* for how long its reason has been other than ok, in all */
    char detail[320];        /* may be empty */
};

struct availability {
    struct subject *subjects; /* by topic.subject */
    size_t n_subjects;
    enum reason **of_domain; /* by domain, then by topic */
    uint64_t updated_ns;
};

/* The arena owns the arrays. */
int availability_init(struct availability *availability, const struct binding *binding, struct arena *arena);
/* Times carry on, and what `old` has logged is not logged again. */
void availability_inherit(struct availability *availability, const struct availability *old);
/* Looks at the sites, and logs what has changed. */
void availability_update(struct availability *availability, const struct engine *engine);
/* REASON_UNSUPPORTED_CPU for a preset that is not served at all. */
enum reason availability_of_preset(const struct availability *availability, const char *name);
