/* plan.h: which of a scope's core events stay on, and which take turns, on CPUs that have the same counters
 * free. No I/O: what fits is asked of the caller. Immutable once made. */
#pragma once
#include "pmustatd/plan/scope.h"

enum {
    BATCH_MAX_EVENTS = 40, /* more than any PMU has counters */
    TURN_ALWAYS = -1,
};

/* Core counters of one scope, to be one perf group. */
struct batch {
    size_t n;
    size_t items[BATCH_MAX_EVENTS];
};

struct placement {
    enum reason reason; /* unless it is REASON_OK, the counter is not opened */
    int turn;           /* from 0, or TURN_ALWAYS */
};

struct plan {
    struct placement *of; /* one for each counter of the scope */
    struct batch always;
    /* Some that opened and did not run, the smallest first. Once one does, counters have come free. */
    struct batch *blocked;
    size_t n_blocked;
    bool is_crowded; /* some turn does not fit beside `always` */
    size_t n_turns;
    struct batch turns[]; /* the counters of a turn have one weight */
};

/* Says whether the events can count at the same time: REASON_OK, REASON_NOT_SCHEDULED if they open and do
 * not run, or why they do not open. REASON_STARTING means that the answer is not known yet. */
typedef enum reason (*fit_question)(const struct batch *batch, void *context);

/* The same answers give the same questions and the same plan. So after -EAGAIN, for an answer that was not
 * known, call it again later. The caller frees *ret with free(). */
int plan_make(const struct scope *scope, fit_question ask, void *context, struct plan **ret);
/* With the answers of the name table, which takes every counter to be free. */
int plan_make_by_table(const struct resolver *resolver, const struct scope *scope, struct plan **ret);

/* Whether some event is left out because other programs hold the counters. */
bool plan_lacks_counters(const struct plan *plan, const struct scope *scope);
/* The weight that the config gives the turn. */
unsigned plan_turn_weight(const struct plan *plan, const struct scope *scope, size_t turn);
/* The share of the time that the config gives the counter. */
double plan_coverage(const struct plan *plan, const struct scope *scope, size_t counter);

/* Returns false, and adds nothing, if there is no room. */
bool batch_append(struct batch *batch, const struct batch *more);
/* Stands for its events, in any order and in every config. */
uint64_t batch_id(const struct batch *batch, const struct scope *scope);
/* In the order in which the kernel takes them: slots has to lead. */
struct batch batch_in_order(const struct batch *batch, const struct scope *scope);
