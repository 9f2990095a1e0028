/* plan.c: reading plans and batches. packing.c makes them. */
#include "pmustatd/plan/plan.h"

#include <string.h>

bool plan_lacks_counters(const struct plan *plan, const struct scope *scope)
{
    for (size_t i = 0; i < scope->n_counters; i++) {
        if (plan->of[i].reason == REASON_NOT_SCHEDULED)
            return true;
    }
    return false;
}

unsigned plan_turn_weight(const struct plan *plan, const struct scope *scope, size_t turn)
{
    unsigned weight = 1;

    FOREACH(counter, plan->turns[turn].items, plan->turns[turn].n)
        weight = scope->counters[*counter].weight > weight ? scope->counters[*counter].weight : weight;
    return weight;
}

static bool is_on_demand(const struct plan *plan, const struct scope *scope, size_t turn)
{
    return scope->counters[plan->turns[turn].items[0]].weight == WEIGHT_ON_DEMAND;
}

double plan_coverage(const struct plan *plan, const struct scope *scope, size_t counter)
{
    const struct placement *placement = &plan->of[counter];
    double total_weight = 0;

    if (placement->reason != REASON_OK)
        return 0;
    if (placement->turn == TURN_ALWAYS)
        return 1;
    if (is_on_demand(plan, scope, (size_t)placement->turn))
        return 0;
    for (size_t turn = 0; turn < plan->n_turns; turn++)
        total_weight += is_on_demand(plan, scope, turn) ? 0 : plan_turn_weight(plan, scope, turn);
    return plan_turn_weight(plan, scope, (size_t)placement->turn) / total_weight;
}

bool batch_append(struct batch *batch, const struct batch *more)
{
    if (batch->n + more->n > BATCH_MAX_EVENTS)
        return false;
    memcpy(&batch->items[batch->n], more->items, more->n * sizeof(*more->items));
    batch->n += more->n;
    return true;
}

uint64_t batch_id(const struct batch *batch, const struct scope *scope)
{
    uint64_t id = 0;

    FOREACH(counter, batch->items, batch->n)
        id += scope->counters[*counter].id;
    return id;
}

struct batch batch_in_order(const struct batch *batch, const struct scope *scope)
{
    struct batch ordered = { 0 };

    for (int pass = 0; pass < 2; pass++) {
        FOREACH(counter, batch->items, batch->n) {
            if ((scope->counters[*counter].event.role == EVENT_SLOTS) == (pass == 0))
                ordered.items[ordered.n++] = *counter;
        }
    }
    return ordered;
}
