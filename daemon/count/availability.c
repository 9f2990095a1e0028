#include "availability.h"

#include <stdio.h>
#include <string.h>

#include "pmustatd/base/hash.h"
#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"

static int add_scope(struct availability *availability, const struct scope *scope, struct totals_table *table)
{
    FOREACH(metric, scope->metrics, scope->n_metrics) {
        struct metric_state *state = &availability->states[metric->index];

        state->is_shared |= state->name && !scope->type;
        state->origin = metric->origin;
        state->name = metric->name;
        state->reason = REASON_STARTING;
        if (metric->origin != FROM_EVENT &&
            totals_column(table, hash_text(0, metric->name), &state->column) < 0)
            return -ENOMEM;
    }
    return 0;
}

int availability_init(struct availability *availability, const struct binding *binding, struct totals *totals,
                      struct arena *arena)
{
    struct totals_table *table = totals_table(totals, hash_text(0, "availability"));

    *availability = (struct availability){ ARENA_NEW(arena, struct metric_state, binding->n_metrics),
                                           binding->n_metrics,
                                           ARENA_NEW(arena, enum reason *, binding->n_scopes),
                                           ARENA_NEW(arena, bool *, binding->n_scopes),
                                           table,
                                           table ? totals_row_at(table, 0, (struct cpu_place){ 0 }) : NULL,
                                           kernel_now_ns(),
                                           true };
    if (!availability->states || !availability->of_scope || !availability->is_undefined ||
        !availability->totals)
        return -ENOMEM;
    for (size_t i = 0; i < binding->n_scopes; i++) {
        const struct scope *scope = &binding->scopes[i];

        if (!(availability->of_scope[i] = ARENA_NEW(arena, enum reason, scope->n_metrics)) ||
            !(availability->is_undefined[i] = ARENA_NEW(arena, bool, scope->n_metrics)) ||
            add_scope(availability, scope, table) < 0)
            return -ENOMEM;
    }
    return 0;
}

static void note_returns(struct availability *availability, const struct availability *old)
{
    struct totals_column *columns = availability->table->columns;

    FOREACH(before, old->states, old->n_states) {
        if (before->origin != FROM_EVENT)
            columns[before->column].left_ns = old->updated_ns;
    }
    FOREACH(state, availability->states, availability->n_states) {
        const uint64_t left_ns = state->origin == FROM_EVENT ? 0 : columns[state->column].left_ns;

        state->accounted_ns = left_ns ? left_ns : old->updated_ns;
        gap_extend(&state->gap, (struct gap){ state->accounted_ns, old->updated_ns });
    }
}

void availability_inherit(struct availability *availability, const struct availability *old)
{
    availability->updated_ns = old->updated_ns;
    note_returns(availability, old);
    FOREACH(before, old->states, old->n_states) {
        /* Events may be many, and have no time to show. */
        if (before->origin == FROM_EVENT && before->logged == REASON_OK)
            continue;
        FOREACH(state, availability->states, availability->n_states) {
            if (state->origin == before->origin && strcmp(state->name, before->name) == 0) {
                state->reason = before->reason;
                state->logged = before->logged;
                state->accounted_ns = before->accounted_ns;
            }
        }
    }
}

/* What a core type lacks by nature does not make the other core types' numbers any less true. */
static enum reason combine_scopes(enum reason a, enum reason b)
{
    if (reason_is_inherent(a) != reason_is_inherent(b))
        return reason_is_inherent(a) ? b : a;
    return reason_worst(a, b);
}

static bool speaks_for(const struct row *row, const struct scope *scope, size_t metric)
{
    return row->scope == scope && row_has_counters(row, &scope->metrics[metric].counters);
}

/* A fault on any CPU counts, since a sum over the host would be short. */
static void judge_scope(enum reason *reasons, const struct counting *counting, const struct scope *scope)
{
    const enum reason unseen = (enum reason) - 1;

    for (size_t i = 0; i < scope->n_metrics; i++)
        reasons[i] = unseen;
    FOREACH(set, counting->sets, counting->n_sets) {
        for (size_t i = 0; set->row->scope == scope && i < scope->n_metrics; i++) {
            if (scope->type || speaks_for(set->row, scope, i))
                reasons[i] =
                    reason_worst(reasons[i] == unseen ? REASON_OK : reasons[i], set->row->metric_reasons[i]);
        }
    }
    for (size_t i = 0; i < scope->n_metrics; i++) {
        if (reasons[i] == unseen)
            reasons[i] = scope->metrics[i].reason == REASON_OK ? REASON_NO_CPUS : scope->metrics[i].reason;
    }
}

static void explain(struct metric_state *state, const struct counting *counting, const struct scope *scope,
                    size_t index)
{
    const struct metric *metric = &scope->metrics[index];
    const struct group_set *first = NULL;
    size_t n_rows = 0, n_at_fault = 0;

    (void)snprintf(state->detail, sizeof(state->detail), "%s", metric->detail);
    FOREACH(set, counting->sets, counting->n_sets) {
        if (!speaks_for(set->row, scope, index))
            continue;
        n_rows++;
        if (set->row->metric_reasons[index] == state->reason && n_at_fault++ == 0)
            first = set;
    }
    if (!first || metric->reason != REASON_OK)
        return;

    size_t length = 0;
    for (size_t i = 0; i < metric->counters.n && length == 0 && state->reason == REASON_UNSUPPORTED_EVENT;
         i++) {
        if (first->row->reasons[metric->counters.items[i]] == state->reason)
            length = (size_t)snprintf(state->detail, sizeof(state->detail), "the kernel refuses '%.200s' ",
                                      scope->counters[metric->counters.items[i]].name);
    }
    if (state->reason == REASON_OPEN_FAILED && first->error)
        length = (size_t)snprintf(state->detail, sizeof(state->detail), "%.200s ", strerror(-first->error));
    if (state->reason == REASON_NO_CPUS && first->row->lacks_cpus)
        length = (size_t)snprintf(state->detail, sizeof(state->detail), "it needs every CPU of %s ",
                                  first->row->name);
    if (n_at_fault < n_rows)
        (void)snprintf(state->detail + length, sizeof(state->detail) - length,
                       "on %zu of %zu %ss, from %d on", n_at_fault, n_rows, scope->type ? "CPU" : "socket",
                       scope->type ? first->source->cpu : first->source->place.socket);
    else if (length > 0)
        state->detail[length - 1] = '\0';
}

static bool is_news(const struct metric_state *state)
{
    return state->reason != state->logged && state->reason != REASON_STARTING &&
           state->reason != REASON_PAUSED && state->reason != REASON_YIELDED &&
           state->reason != REASON_UNDEFINED;
}

/* One line for all that have one cause. */
static void log_news(struct availability *availability, const struct metric_state *first)
{
    enum { MAX_NAMES = 8 };
    char names[MAX_NAMES * 64 + 32] = "";
    size_t n = 0, length = 0;

    FOREACH(other, availability->states, availability->n_states) {
        if (!is_news(other) || other->reason != first->reason || strcmp(other->detail, first->detail) != 0)
            continue;
        other->logged = other->reason;
        if (n++ < MAX_NAMES)
            length += (size_t)snprintf(names + length, sizeof(names) - length, "%s%.60s", n > 1 ? ", " : "",
                                       other->name);
    }
    if (n > MAX_NAMES)
        (void)snprintf(names + length, sizeof(names) - length, " and %zu more", n - MAX_NAMES);
    if (first->reason == REASON_OK)
        log_info("%s: measured again", names);
    else
        log_warn("%s: not measured (%s%s%s). %s %s", names, reason_name(first->reason),
                 *first->detail ? ": " : "", first->detail, reason_meaning(first->reason),
                 reason_fix(first->reason));
}

static void update_scope(struct availability *availability, const struct counting *counting, size_t index)
{
    const struct scope *scope = &counting->binding->scopes[index];
    enum reason *reasons = availability->of_scope[index];

    judge_scope(reasons, counting, scope);
    for (size_t i = 0; i < scope->n_metrics; i++) {
        struct metric_state *state = &availability->states[scope->metrics[i].index];

        if (reasons[i] == REASON_OK && availability->is_undefined[index][i])
            reasons[i] = REASON_UNDEFINED;
        gap_extend(&state->gap, counting->columns[index].gaps[i]);
        state->reason = combine_scopes(state->reason, reasons[i]);
        if (state->reason == REASON_OK)
            state->detail[0] = '\0';
        else if (state->reason == reasons[i])
            explain(state, counting, scope, i);
    }
}

/* Cgroups miss whatever their CPUs do. */
static void update_cgroups(struct availability *availability, const struct counting *counting,
                           const struct cgroups *cgroups)
{
    const struct binding *binding = counting->binding;

    for (size_t i = 0; i < binding->cgroups->n_metrics; i++) {
        struct metric_state *state = &availability->states[binding->cgroups->metrics[i].index];

        state->reason = cgroups_reason(cgroups, i);
        (void)snprintf(state->detail, sizeof(state->detail), "%.300s", cgroups_detail(cgroups, i));
        for (size_t type = 0; type < binding->n_core_types; type++) {
            const struct metric *from = binding->cgroups[type].metrics[i].from;
            const struct columns *cpus = &counting->columns[type];

            gap_extend(&state->gap, from ? cpus->gaps[from - cpus->scope->metrics] : cpus->unwatched);
        }
    }
}

/* Time that several CPUs have missed counts once. */
static void book_gap(struct availability *availability, struct metric_state *state)
{
    const uint64_t from_ns =
        state->gap.from_ns > state->accounted_ns ? state->gap.from_ns : state->accounted_ns;

    if (state->origin != FROM_EVENT && state->gap.to_ns > from_ns) {
        total_add(&availability->totals->cells[state->column], ns_to_seconds(state->gap.to_ns - from_ns));
        state->accounted_ns = state->gap.to_ns;
    }
    state->gap = (struct gap){ 0 };
}

void availability_update(struct availability *availability, struct counting *counting,
                         const struct cgroups *cgroups)
{
    const struct binding *binding = counting->binding;
    const uint64_t now_ns = kernel_now_ns();

    FOREACH(state, availability->states, availability->n_states) {
        /* The rows know just when `starting` ended. */
        if (state->reason > REASON_STARTING)
            gap_extend(&state->gap, (struct gap){ availability->updated_ns, now_ns });
        state->reason = REASON_UNSUPPORTED_EVENT; /* the least of the inherent ones */
        state->detail[0] = '\0';
    }
    availability->updated_ns = now_ns;
    for (size_t i = 0; &binding->scopes[i] <= binding->host; i++)
        update_scope(availability, counting, i);
    if (cgroups)
        update_cgroups(availability, counting, cgroups);
    FOREACH(columns, counting->columns, binding->n_scopes) {
        memset(columns->gaps, 0, columns->scope->n_metrics * sizeof(*columns->gaps));
        columns->unwatched = (struct gap){ 0 };
    }
    availability->is_starting = false;
    FOREACH(state, availability->states, availability->n_states) {
        availability->is_starting |= state->reason == REASON_STARTING;
        book_gap(availability, state);
        if (is_news(state))
            log_news(availability, state);
    }
}

enum reason availability_of_preset(const struct availability *availability, const char *name)
{
    for (size_t i = 0; i < availability->n_states; i++) {
        if (availability->states[i].origin == FROM_PRESET && strcmp(availability->states[i].name, name) == 0)
            return availability->states[i].reason;
    }
    return REASON_UNSUPPORTED_CPU;
}
