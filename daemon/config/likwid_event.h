/* likwid_event.h: our spelling for what a LIKWID group puts on a counter. */
#pragma once
#include "likwid_group.h"
#include "pmustatd/event/event.h"
#include "pmustatd/event/likwid_words.h"

struct likwid_target {
    const struct resolver *resolver;
    const struct core_type *type;
    struct likwid_words words;
};

/* For an uncore counter, `box` is the box to count on, or -1 for the sum of all. The arena owns *ret. Returns
 * 0, -ENOMEM, -EINVAL for a mistake, or -ENOTSUP for what cannot be counted. Messages have no location. */
int likwid_event_spell(const struct likwid_target *target, const struct likwid_counter *counter, int box,
                       struct arena *arena, const char **ret, struct error *err);
