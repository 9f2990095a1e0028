/* packing.c: layout_plan(). Packs core events into as few turns as trials show to be possible.
 *
 * 1. Each event is tried alone. Slots and its top-down metric events are one unit throughout.
 * 2. The anchors stay on. So do slots and what the user wants always on, as long as the rest has room.
 * 3. Units are joined into clusters as the wishes ask, as far as they fit beside what stays on.
 * 4. Clusters of one weight are packed into turns, the largest first.
 * 5. A cluster that fits beside every turn stays on too. */
#include <string.h>

#include "pmustatd/plan/layout.h"

/* A turn that has refused this many clusters is taken to be full, which keeps the trials linear. */
enum { MAX_REFUSALS = 16 };

struct cluster {
    struct batch batch;
    unsigned weight;
    unsigned refusals; /* as a turn */
    size_t turn;       /* once packed */
};

struct arrangement {
    struct batch always;
    struct cluster *clusters; /* under the index of one of their counters; the others are empty */
    size_t *cluster_of;       /* for each counter */
    struct cluster *turns;    /* some may have become empty */
    size_t n_turns;
};

struct packer {
    struct arena arena;
    const struct domain *domain;
    struct trial trial;
    enum reason *reasons; /* for each counter */
};

static bool batch_append(struct batch *batch, const struct batch *more)
{
    if (batch->n + more->n > TRIAL_MAX_EVENTS)
        return false;
    memcpy(&batch->items[batch->n], more->items, more->n * sizeof(*more->items));
    batch->n += more->n;
    return true;
}

static bool batch_has(const struct batch *batch, size_t counter)
{
    for (size_t i = 0; i < batch->n; i++) {
        if (batch->items[i] == counter)
            return true;
    }
    return false;
}

static void batch_remove(struct batch *batch, const struct batch *unwanted)
{
    size_t n = 0;

    for (size_t i = 0; i < batch->n; i++) {
        if (!batch_has(unwanted, batch->items[i]))
            batch->items[n++] = batch->items[i];
    }
    batch->n = n;
}

/* They are tried as one group, so that the answer does not depend on the kernel's rotation. */
static bool fit_together(struct packer *packer, const struct batch *a, const struct batch *b,
                         const struct batch *c)
{
    struct batch all = *a;

    return batch_append(&all, b) && (!c || batch_append(&all, c)) &&
           trial_run(&packer->trial, &all) == REASON_OK;
}

static bool is_placeable(const struct packer *packer, size_t counter)
{
    return counter_is_core(&packer->domain->counters[counter]) && packer->reasons[counter] == REASON_OK;
}

static bool everything_fits(struct packer *packer)
{
    struct batch all = { 0 };

    for (size_t i = 0; i < packer->domain->n_counters; i++) {
        if (is_placeable(packer, i) && !batch_append(&all, &(struct batch){ 1, { i } }))
            return false;
    }
    return all.n == 0 || trial_run(&packer->trial, &all) == REASON_OK;
}

static void try_each_alone(struct packer *packer)
{
    for (size_t i = 0; i < packer->domain->n_counters; i++) {
        const struct counter *counter = &packer->domain->counters[i];
        struct batch alone = { counter->leader == i ? 1 : 2, { counter->leader, i } };

        if (counter_is_core(counter))
            packer->reasons[i] = trial_run(&packer->trial, &alone);
    }
}

static int make_units(struct packer *packer, struct arrangement *plan)
{
    const struct domain *domain = packer->domain;

    *plan = (struct arrangement){
        .clusters = ARENA_NEW(&packer->arena, struct cluster, domain->n_counters),
        .cluster_of = ARENA_NEW(&packer->arena, size_t, domain->n_counters),
        .turns = ARENA_NEW(&packer->arena, struct cluster, domain->n_counters),
    };
    if (!plan->clusters || !plan->cluster_of || !plan->turns)
        return -ENOMEM;
    for (size_t i = 0; i < domain->n_counters; i++) {
        struct cluster *unit = &plan->clusters[domain->counters[i].leader];

        plan->cluster_of[i] = domain->counters[i].leader;
        if (!is_placeable(packer, i))
            continue;
        if (!batch_append(&unit->batch, &(struct batch){ 1, { i } }))
            packer->reasons[i] = REASON_UNSUPPORTED_EVENT;
        if (domain->counters[i].weight > unit->weight)
            unit->weight = domain->counters[i].weight;
    }
    return 0;
}

static void keep_on(struct arrangement *plan, struct cluster *cluster)
{
    (void)batch_append(&plan->always, &cluster->batch);
    cluster->batch.n = 0;
}

static void keep_anchors_on(struct packer *packer, struct arrangement *plan)
{
    if (!packer->domain->anchored)
        return;
    struct cluster *cycles = &plan->clusters[packer->domain->cycles];
    struct cluster *instructions = &plan->clusters[packer->domain->instructions];
    if (cycles->batch.n && instructions->batch.n &&
        fit_together(packer, &cycles->batch, &instructions->batch, NULL)) {
        keep_on(plan, cycles);
        keep_on(plan, instructions);
    }
}

/* Sends the unit that was kept on last back to the rotation. */
static void give_up_last(const struct packer *packer, struct arrangement *plan)
{
    size_t leader = packer->domain->counters[plan->always.items[plan->always.n - 1]].leader;
    struct batch *unit = &plan->clusters[leader].batch;

    while (plan->always.n &&
           packer->domain->counters[plan->always.items[plan->always.n - 1]].leader == leader)
        unit->items[unit->n++] = plan->always.items[--plan->always.n];
}

static void choose_always(struct packer *packer, struct arrangement *plan)
{
    const struct domain *domain = packer->domain;

    keep_anchors_on(packer, plan);
    const struct batch anchors = plan->always;
    for (size_t i = 0; i < domain->n_counters; i++) {
        const struct counter *counter = &domain->counters[i];
        struct cluster *unit = &plan->clusters[counter->leader];

        /* Slots has a counter of its own, so it costs the others nothing. */
        if ((counter->always || counter->event.role == EVENT_SLOTS) && unit->batch.n &&
            fit_together(packer, &plan->always, &unit->batch, NULL))
            keep_on(plan, unit);
    }
    for (size_t i = 0; i < domain->n_counters && plan->always.n > anchors.n; i++) {
        const struct batch *unit = &plan->clusters[i].batch;

        if (unit->n == 0 || fit_together(packer, &plan->always, unit, NULL) ||
            !fit_together(packer, &anchors, unit, NULL))
            continue;
        do
            give_up_last(packer, plan);
        while (plan->always.n > anchors.n && !fit_together(packer, &plan->always, unit, NULL));
    }
}

/* Joins what fits, in order. Where the wish is too large, each further part starts a cluster of its own. */
static void grant_wish(struct packer *packer, struct arrangement *plan, const struct wish *wish)
{
    struct cluster *growing = NULL;

    for (size_t i = 0; i < wish->counters.n; i++) {
        struct cluster *next = &plan->clusters[plan->cluster_of[wish->counters.items[i]]];

        if (next->batch.n == 0 || next == growing)
            continue;
        if (!growing || growing->weight != next->weight ||
            !fit_together(packer, &plan->always, &growing->batch, &next->batch)) {
            growing = next;
            continue;
        }
        for (size_t j = 0; j < next->batch.n; j++)
            plan->cluster_of[next->batch.items[j]] = (size_t)(growing - plan->clusters);
        (void)batch_append(&growing->batch, &next->batch);
        next->batch.n = 0;
    }
}

static void pack_cluster(struct packer *packer, struct arrangement *plan, struct cluster *cluster)
{
    for (cluster->turn = 0; cluster->turn < plan->n_turns; cluster->turn++) {
        struct cluster *turn = &plan->turns[cluster->turn];

        if (turn->weight != cluster->weight || turn->refusals >= MAX_REFUSALS)
            continue;
        if (fit_together(packer, &plan->always, &turn->batch, &cluster->batch)) {
            (void)batch_append(&turn->batch, &cluster->batch);
            return;
        }
        turn->refusals++;
    }
    /* Even one that does not fit beside the anchors: in its turn, the kernel shares the counters out. */
    plan->turns[plan->n_turns++] = *cluster;
}

static void promote(struct packer *packer, struct arrangement *plan, struct cluster *cluster)
{
    for (size_t i = 0; i < plan->n_turns; i++) {
        if (i != cluster->turn && plan->turns[i].batch.n &&
            !fit_together(packer, &plan->always, &plan->turns[i].batch, &cluster->batch))
            return;
    }
    if (!fit_together(packer, &plan->always, &cluster->batch, NULL))
        return;
    batch_remove(&plan->turns[cluster->turn].batch, &cluster->batch);
    keep_on(plan, cluster);
}

static int arrange(struct packer *packer, enum wish_kind weakest, struct arrangement *plan)
{
    const struct domain *domain = packer->domain;

    if (make_units(packer, plan) < 0)
        return -ENOMEM;
    choose_always(packer, plan);
    for (enum wish_kind kind = WISH_FORMULA; kind <= weakest; kind++) {
        for (size_t i = 0; i < domain->n_wishes; i++) {
            if (domain->wishes[i].kind == kind)
                grant_wish(packer, plan, &domain->wishes[i]);
        }
    }
    for (size_t size = TRIAL_MAX_EVENTS; size > 0; size--) {
        for (size_t i = 0; i < domain->n_counters; i++) {
            if (plan->clusters[i].batch.n == size)
                pack_cluster(packer, plan, &plan->clusters[i]);
        }
    }
    for (size_t i = 0; i < domain->n_counters; i++) {
        if (plan->clusters[i].batch.n)
            promote(packer, plan, &plan->clusters[i]);
    }
    return 0;
}

static size_t count_turns(const struct arrangement *plan)
{
    size_t n = 0;

    for (size_t i = 0; i < plan->n_turns; i++)
        n += plan->turns[i].batch.n > 0;
    return n;
}

static int arrange_best(struct packer *packer, struct arrangement *best)
{
    struct arrangement other;

    if (everything_fits(packer))
        return 0;
    try_each_alone(packer);
    if (arrange(packer, WISH_SUM, best) < 0)
        return -ENOMEM;
    if (count_turns(best) <= 2)
        return 0;
    /* The terms of a sum need not count together, and more coverage is worth more. */
    if (arrange(packer, WISH_GROUP, &other) < 0)
        return -ENOMEM;
    if (count_turns(&other) < count_turns(best))
        *best = other;
    return 0;
}

int layout_plan(struct layout *layout, const struct resolver *resolver, const struct domain *domain, int cpu)
{
    struct packer packer = { .domain = domain,
                             .trial = { .resolver = resolver, .domain = domain, .cpu = cpu } };
    struct arrangement plan = { 0 };

    packer.reasons = ARENA_NEW(&packer.arena, enum reason, domain->n_counters);
    int r = packer.reasons ? arrange_best(&packer, &plan) : -ENOMEM;
    if (r == 0 && (r = packer.trial.failure) == 0) {
        for (size_t i = 0; i < domain->n_counters; i++)
            layout->of[i] = (struct placement){ packer.reasons[i], TURN_ALWAYS };
        layout->n_turns = 0;
        layout->witness = packer.trial.witness;
        FOREACH(turn, plan.turns, plan.n_turns) {
            for (size_t i = 0; i < turn->batch.n; i++)
                layout->of[turn->batch.items[i]].turn = (int)layout->n_turns;
            layout->n_turns += turn->batch.n > 0;
        }
    }
    arena_release(&packer.arena);
    return r;
}
