#include "refusals.h"

#include "pmustatd/base/log.h"

static bool is_refused(const struct source *source, const struct opening *opening)
{
    struct group *group = source->cpu >= 0 ? group_new(GROUP_SOFTWARE, 0, opening->cpu, 1)
                                           : group_new(GROUP_UNCORE, opening->type, opening->cpu, 1);
    const int r = group ? group_add(group, source->scope, opening->counter, false) : -ENOMEM;

    group_free(group);
    return r < 0 && reason_from_open_error(r) == REASON_UNSUPPORTED_EVENT;
}

static bool is_refused_by_any_box(const struct source *source, size_t counter)
{
    FOREACH(opening, source->openings, source->n_openings) {
        if (opening->counter == counter && opening->cpu >= 0 && is_refused(source, opening))
            return true;
    }
    return false;
}

void refusals_recheck(struct group_set *set)
{
    const struct source *source = set->source;

    set->has_old_refusals = false;
    for (size_t i = 0; i < source->scope->n_counters; i++) {
        const struct counter *counter = &source->scope->counters[i];

        if (set->unopened[i] != REASON_UNSUPPORTED_EVENT || counter_is_core(counter) ||
            is_refused_by_any_box(source, i))
            continue;
        log_debug("%s: the kernel no longer refuses %s", source->name, counter->name);
        set->unopened[i] = REASON_STARTING;
    }
}
