/* packing.c: plan_make(). Packs core events into as few turns as trials show to be possible.
 *
 * 1. Each event is tried alone. Slots and its top-down metric events are one unit throughout.
 * 2. The anchors stay on. So do slots and what the user wants always on, as long as the rest has room.
 * 3. Units are joined into clusters as the hints ask, as far as they fit beside what stays on.
 * 4. Clusters of one weight are packed into turns, the largest first.
 * 5. A cluster that fits beside every turn stays on too. */
#include <assert.h>

#include "pmustatd/event/cpus.h"
#include "pmustatd/plan/plan.h"

/* A turn that has refused this many clusters is taken to be full, which keeps the trials linear. */
enum { MAX_REFUSALS = 16 };
/* Each blocked group that a plan keeps costs trials on the other CPUs. */
enum { MAX_BLOCKED_OF_A_SIZE = 4 };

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
    bool is_crowded;
};

struct packer {
    struct arena arena;
    const struct scope *scope;
    fit_question ask;
    void *context;
    bool must_wait;        /* an answer was not known, so the rest of the work is void */
    struct batch *blocked; /* by size, with room for all */
    size_t n_blocked;
    enum reason *reasons; /* for each counter */
};

static bool batch_has(const struct batch *batch, size_t counter)
{
    for (size_t i = 0; i < batch->n; i++) {
        if (batch->items[i] == counter)
            return true;
    }
    return false;
}

static bool batch_has_all(const struct batch *batch, const struct batch *part)
{
    FOREACH(counter, part->items, part->n) {
        if (!batch_has(batch, *counter))
            return false;
    }
    return true;
}

/* One group would not do, since it may stay blocked while other counters come free. But one that holds
 * another tells nothing more. */
static void note_blocked(struct packer *packer, const struct batch *batch)
{
    size_t n_alike = 0, n_kept = 0;

    FOREACH(other, packer->blocked, packer->n_blocked) {
        if (batch_has_all(batch, other) || (n_alike += other->n == batch->n) == MAX_BLOCKED_OF_A_SIZE)
            return;
    }
    FOREACH(other, packer->blocked, packer->n_blocked) {
        if (!batch_has_all(other, batch))
            packer->blocked[n_kept++] = *other;
    }
    packer->n_blocked = n_kept + 1;
    for (; n_kept > 0 && packer->blocked[n_kept - 1].n > batch->n; n_kept--)
        packer->blocked[n_kept] = packer->blocked[n_kept - 1];
    packer->blocked[n_kept] = *batch;
}

static enum reason try_batch(struct packer *packer, const struct batch *batch)
{
    const enum reason answer = packer->must_wait ? REASON_STARTING : packer->ask(batch, packer->context);

    packer->must_wait = answer == REASON_STARTING;
    if (answer == REASON_NOT_SCHEDULED || answer == REASON_OPEN_FAILED)
        note_blocked(packer, batch);
    return answer;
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

    return batch_append(&all, b) && (!c || batch_append(&all, c)) && try_batch(packer, &all) == REASON_OK;
}

static bool is_placeable(const struct packer *packer, size_t counter)
{
    return counter_is_core(&packer->scope->counters[counter]) && packer->reasons[counter] == REASON_OK;
}

static bool everything_fits(struct packer *packer)
{
    struct batch all = { 0 };

    for (size_t i = 0; i < packer->scope->n_counters; i++) {
        if (is_placeable(packer, i) && !batch_append(&all, &(struct batch){ 1, { i } }))
            return false;
    }
    return all.n == 0 || try_batch(packer, &all) == REASON_OK;
}

static void try_each_alone(struct packer *packer)
{
    for (size_t i = 0; i < packer->scope->n_counters; i++) {
        const struct counter *counter = &packer->scope->counters[i];
        struct batch alone = { counter->leader == i ? 1 : 2, { counter->leader, i } };

        if (counter_is_core(counter))
            packer->reasons[i] = try_batch(packer, &alone);
    }
}

static int make_units(struct packer *packer, struct arrangement *plan)
{
    const struct scope *scope = packer->scope;

    *plan = (struct arrangement){
        .clusters = ARENA_NEW(&packer->arena, struct cluster, scope->n_counters),
        .cluster_of = ARENA_NEW(&packer->arena, size_t, scope->n_counters),
        .turns = ARENA_NEW(&packer->arena, struct cluster, scope->n_counters),
    };
    if (!plan->clusters || !plan->cluster_of || !plan->turns)
        return -ENOMEM;
    for (size_t i = 0; i < scope->n_counters; i++) {
        struct cluster *unit = &plan->clusters[scope->counters[i].leader];

        plan->cluster_of[i] = scope->counters[i].leader;
        if (!is_placeable(packer, i))
            continue;
        if (!batch_append(&unit->batch, &(struct batch){ 1, { i } }))
            packer->reasons[i] = REASON_UNSUPPORTED_EVENT;
        if (scope->counters[i].weight > unit->weight)
            unit->weight = scope->counters[i].weight;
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
    if (!packer->scope->anchored)
        return;
    struct cluster *cycles = &plan->clusters[packer->scope->cycles];
    struct cluster *instructions = &plan->clusters[packer->scope->instructions];
    if (cycles->batch.n && instructions->batch.n &&
        fit_together(packer, &cycles->batch, &instructions->batch, NULL)) {
        keep_on(plan, cycles);
        keep_on(plan, instructions);
    }
}

/* Sends the unit that was kept on last back to the rotation. */
static void give_up_last(const struct packer *packer, struct arrangement *plan)
{
    size_t leader = packer->scope->counters[plan->always.items[plan->always.n - 1]].leader;
    struct batch *unit = &plan->clusters[leader].batch;

    while (plan->always.n && packer->scope->counters[plan->always.items[plan->always.n - 1]].leader == leader)
        unit->items[unit->n++] = plan->always.items[--plan->always.n];
}

static void choose_always(struct packer *packer, struct arrangement *plan)
{
    const struct scope *scope = packer->scope;

    keep_anchors_on(packer, plan);
    const struct batch anchors = plan->always;
    for (size_t i = 0; i < scope->n_counters; i++) {
        const struct counter *counter = &scope->counters[i];
        struct cluster *unit = &plan->clusters[counter->leader];

        /* Slots has a counter of its own, so it costs the others nothing. */
        if ((counter->always || counter->event.role == EVENT_SLOTS) && unit->batch.n &&
            fit_together(packer, &plan->always, &unit->batch, NULL))
            keep_on(plan, unit);
    }
    for (size_t i = 0; i < scope->n_counters && plan->always.n > anchors.n; i++) {
        const struct batch *unit = &plan->clusters[i].batch;

        if (unit->n == 0 || fit_together(packer, &plan->always, unit, NULL) ||
            !fit_together(packer, &anchors, unit, NULL))
            continue;
        do
            give_up_last(packer, plan);
        while (plan->always.n > anchors.n && !fit_together(packer, &plan->always, unit, NULL));
    }
}

/* Such a unit would otherwise have a turn, in which the kernel shares out every counter. */
static void spare_the_reserve(struct packer *packer, struct arrangement *plan)
{
    for (size_t i = 0; i < packer->scope->n_counters && packer->scope->n_reserved > 0; i++) {
        struct batch *unit = &plan->clusters[i].batch;

        if (unit->n == 0 || fit_together(packer, &plan->always, unit, NULL))
            continue;
        while (unit->n > 0)
            packer->reasons[unit->items[--unit->n]] = REASON_RESERVED;
    }
}

/* Joins what fits, in order. Where the hint is too large, each further part starts a cluster of its own. */
static void follow_hint(struct packer *packer, struct arrangement *plan, const struct packing_hint *hint)
{
    struct cluster *growing = NULL;

    for (size_t i = 0; i < hint->counters.n; i++) {
        struct cluster *next = &plan->clusters[plan->cluster_of[hint->counters.items[i]]];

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
    plan->is_crowded |= !fit_together(packer, &plan->always, &cluster->batch, NULL);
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

static int arrange(struct packer *packer, enum hint_kind weakest, struct arrangement *plan)
{
    const struct scope *scope = packer->scope;

    if (make_units(packer, plan) < 0)
        return -ENOMEM;
    choose_always(packer, plan);
    spare_the_reserve(packer, plan);
    for (enum hint_kind kind = HINT_FORMULA; kind <= weakest; kind++) {
        for (size_t i = 0; i < scope->n_hints; i++) {
            if (scope->hints[i].kind == kind)
                follow_hint(packer, plan, &scope->hints[i]);
        }
    }
    for (size_t size = BATCH_MAX_EVENTS; size > 0; size--) {
        for (size_t i = 0; i < scope->n_counters && !packer->must_wait; i++) {
            if (plan->clusters[i].batch.n == size)
                pack_cluster(packer, plan, &plan->clusters[i]);
        }
    }
    for (size_t i = 0; i < scope->n_counters; i++) {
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
    if (packer->must_wait)
        return 0;
    if (arrange(packer, HINT_SUM, best) < 0)
        return -ENOMEM;
    if (packer->must_wait || count_turns(best) <= 2)
        return 0;
    /* The terms of a sum need not count together, and more coverage is worth more. */
    if (arrange(packer, HINT_GROUP, &other) < 0)
        return -ENOMEM;
    if (count_turns(&other) < count_turns(best))
        *best = other;
    return 0;
}

static struct plan *write_down(const struct packer *packer, const struct arrangement *arrangement)
{
    const size_t n_counters = packer->scope->n_counters, n_turns = count_turns(arrangement);
    struct plan *plan = calloc(1, sizeof(*plan) + (n_turns + packer->n_blocked) * sizeof(*plan->turns) +
                                      n_counters * sizeof(*plan->of));

    if (!plan)
        return NULL;
    plan->blocked = &plan->turns[n_turns];
    FOREACH(batch, packer->blocked, packer->n_blocked)
        plan->blocked[plan->n_blocked++] = *batch;
    plan->of = (struct placement *)&plan->blocked[plan->n_blocked];
    plan->is_crowded = arrangement->is_crowded;
    for (size_t i = 0; i < n_counters; i++)
        plan->of[i] = (struct placement){ packer->reasons[i], TURN_ALWAYS };
    FOREACH(turn, arrangement->turns, arrangement->n_turns) {
        FOREACH(counter, turn->batch.items, turn->batch.n)
            plan->of[*counter].turn = (int)plan->n_turns;
        if (turn->batch.n > 0)
            plan->turns[plan->n_turns++] = turn->batch;
    }
    for (size_t i = 0; i < n_counters; i++) {
        if (!is_placeable(packer, i) || plan->of[i].turn != TURN_ALWAYS)
            continue;
        assert(plan->always.n < BATCH_MAX_EVENTS);
        plan->always.items[plan->always.n++] = i;
    }
    return plan;
}

int plan_make(const struct scope *scope, fit_question ask, void *context, struct plan **ret)
{
    struct packer packer = { .scope = scope, .ask = ask, .context = context };
    struct arrangement arrangement = { 0 };

    packer.reasons = ARENA_NEW(&packer.arena, enum reason, scope->n_counters);
    packer.blocked = ARENA_NEW(&packer.arena, struct batch, (size_t)BATCH_MAX_EVENTS * MAX_BLOCKED_OF_A_SIZE);
    int r = packer.reasons && packer.blocked ? arrange_best(&packer, &arrangement) : -ENOMEM;
    if (r == 0 && packer.must_wait)
        r = -EAGAIN;
    if (r == 0 && !(*ret = write_down(&packer, &arrangement)))
        r = -ENOMEM;
    arena_release(&packer.arena);
    return r;
}

struct table_question {
    const struct resolver *resolver;
    const struct scope *scope;
};

static enum reason ask_table(const struct batch *batch, void *context)
{
    const struct table_question *question = context;
    const struct batch ordered = batch_in_order(batch, question->scope);
    const struct event *events[BATCH_MAX_EVENTS + CONFIG_MAX_RESERVE];
    const struct scope *scope = question->scope;

    for (size_t i = 0; i < ordered.n + scope->n_reserved; i++)
        events[i] = i < ordered.n ? &scope->counters[ordered.items[i]].event : &scope->filler;
    if (cpu_events_fit(question->resolver, scope->type, events, ordered.n + scope->n_reserved))
        return REASON_OK;
    return scope->n_reserved > 0 && cpu_events_fit(question->resolver, scope->type, events, ordered.n)
               ? REASON_RESERVED
               : REASON_UNSUPPORTED_EVENT;
}

int plan_make_by_table(const struct resolver *resolver, const struct scope *scope, struct plan **ret)
{
    return plan_make(scope, ask_table, &(struct table_question){ resolver, scope }, ret);
}
