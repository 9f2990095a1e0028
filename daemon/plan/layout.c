#include "pmustatd/plan/layout.h"

#include <string.h>

int layout_init(struct layout *layout, const struct domain *domain, struct arena *arena)
{
    *layout = (struct layout){ .of = ARENA_NEW(arena, struct placement, domain->n_counters) };
    if (!layout->of)
        return -ENOMEM;
    layout_refuse(layout, domain, REASON_STARTING);
    return 0;
}

void layout_refuse(struct layout *layout, const struct domain *domain, enum reason reason)
{
    for (size_t i = 0; i < domain->n_counters; i++)
        layout->of[i] =
            (struct placement){ counter_is_core(&domain->counters[i]) ? reason : REASON_OK, TURN_ALWAYS };
    layout->n_turns = 0;
    layout->witness.n = 0;
}

void layout_copy(struct layout *to, const struct layout *from, const struct domain *domain)
{
    memcpy(to->of, from->of, domain->n_counters * sizeof(*to->of));
    to->n_turns = from->n_turns;
    to->witness = from->witness;
}

bool layout_equal(const struct layout *a, const struct layout *b, const struct domain *domain)
{
    return memcmp(a->of, b->of, domain->n_counters * sizeof(*a->of)) == 0;
}

double layout_coverage(const struct layout *layout, const struct domain *domain, size_t counter)
{
    if (layout->of[counter].reason != REASON_OK)
        return 0;
    if (layout->of[counter].turn == TURN_ALWAYS)
        return 1;

    double total_weight = 0;
    for (size_t turn = 0; turn < layout->n_turns; turn++) {
        size_t first = 0;

        while (layout->of[first].turn != (int)turn)
            first++;
        total_weight += domain->counters[first].weight;
    }
    return domain->counters[counter].weight / total_weight;
}
