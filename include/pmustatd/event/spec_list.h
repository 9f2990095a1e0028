/* spec_list.h: what follows -e on perf's command line: events parted by commas, perhaps in {groups}. */
#pragma once
#include "pmustatd/base/arena.h"
#include "pmustatd/base/error.h"

struct spec_list {
    const char **specs; /* each with its group's modifiers added */
    size_t n;
};

/* One event gives a list of one, whose text is unchanged. The arena owns *ret. Returns 0, -EINVAL or -ENOMEM.
 * Messages quote the text and have no location. */
int spec_list_split(const char *text, struct arena *arena, struct spec_list *ret, struct error *err);

/* Likewise for the tracepoints of this host that a pattern such as sched:sched_w* matches, each with the
 * pattern's modifiers. Any other spec, and a pattern without a match, gives a list of one. Returns 0, -E2BIG
 * or -ENOMEM. */
int spec_list_expand(const char *spec, struct arena *arena, struct spec_list *ret, struct error *err);
