#include "bottleneck.h"

#include <math.h>
#include <string.h>

#include "pmustatd/base/units.h"

#define MIN_STEP_NS (700 * NS_PER_MSEC)

/* The path is judged on this much of the past, and a node on no less than the second. */
#define RECENT_NS 4e9
#define MIN_SPAN_NS 4e8
/* A longer window has buckets too coarse for that. */
#define MAX_SHARED_WINDOW_NS 1e10

/* In cycles per nanosecond: to become busy, to stay so, and what our own reads cannot explain. */
#define BUSY 0.1
#define STILL_BUSY 0.05
#define NOT_IDLE 1e-3

static const struct window *recent_of(const struct row *row)
{
    return row->recent ? row->recent : &row->window;
}

static double recent_cycles(const struct row *row)
{
    size_t cycles = row->scope->cycles;
    const struct window_span span =
        window_span(recent_of(row), &(struct counter_set){ &cycles, 1 }, RECENT_NS);

    return span.n > 0 ? window_rate(recent_of(row), &span, cycles).count : 0;
}

static double busiest(const struct place *place)
{
    double cycles = 0;

    FOREACH(row, place->rows, place->n_rows)
        cycles = fmax(cycles, recent_cycles(*row));
    return cycles;
}

static bool can_never_count(const struct row *row, const struct counter_set *counters)
{
    FOREACH(counter, counters->items, counters->n) {
        if (row->reasons[*counter] == REASON_UNSUPPORTED_EVENT)
            return true;
    }
    return false;
}

/* A CPU that has hardly run may be late with a new group. It would add nothing that matters. */
static struct node_reading read_node(const struct place *place, const struct series *series, bool recently)
{
    double *rates = place->rows[0]->columns->counts, value = NAN;
    size_t n_rows = 0;

    if (!series)
        return (struct node_reading){ NAN, false };
    FOREACH(counter, series->counters.items, series->counters.n)
        rates[*counter] = 0;
    FOREACH(row, place->rows, place->n_rows) {
        const struct window *window = recently ? recent_of(*row) : &(*row)->window;
        const struct window_span span =
            window_span(window, &series->counters, recently ? RECENT_NS : INFINITY);

        if (span.ns < fmin(MIN_SPAN_NS, window->length_ns / 4)) {
            if (recent_cycles(*row) < NOT_IDLE && (*row)->withheld == REASON_OK)
                continue;
            return (struct node_reading){ NAN, !can_never_count(*row, &series->counters) };
        }
        FOREACH(counter, series->counters.items, series->counters.n)
            rates[*counter] += 1e9 * window_rate(window, &span, *counter).count;
        n_rows++;
    }
    return (struct node_reading){ n_rows > 0 && series_eval(series, rates, 1, &value) ? value : NAN,
                                  n_rows == 0 };
}

static bool measures_tree(const struct place *place)
{
    FOREACH(row, place->rows, place->n_rows) {
        if ((*row)->metric_reasons[place->scope->tree->metric] != REASON_OK)
            return false;
    }
    return true;
}

static void step_place(struct place_path *path, const struct place *place)
{
    const struct bound_tree *bound = place->scope->tree;
    struct node_reading readings[TOPDOWN_MAX_NODES];

    path->is_busy = measures_tree(place) && busiest(place) >= (path->is_busy ? STILL_BUSY : BUSY);
    if (!path->is_busy) {
        path->state = (struct drill_down){ 0 };
        return;
    }
    /* Where every node is counted, no level has to be waited for. */
    for (size_t i = 0; i < bound->tree.n_nodes; i++) {
        readings[i] = bound->counts_all || drill_down_needs(&path->state, &bound->tree.nodes[i])
                          ? read_node(place, bound->nodes[i].series, true)
                          : (struct node_reading){ NAN, true };
    }
    drill_down_step(&path->state, &bound->tree, readings);
}

bool bottlenecks_step(struct bottlenecks *bottlenecks, uint64_t now_ns)
{
    if (!bottlenecks->paths || now_ns < bottlenecks->stepped_ns + MIN_STEP_NS)
        return false;
    bottlenecks->stepped_ns = now_ns;
    for (size_t i = 0; i < bottlenecks->places->n; i++) {
        if (bottlenecks->places->items[i].scope->tree)
            step_place(&bottlenecks->paths[i], &bottlenecks->places->items[i]);
    }
    return true;
}

/* Marks in the scratch counts, with 1, the counters that a turn is needed for. */
static const double *mark_needed(const struct row *row, const struct place_path *path)
{
    const struct bound_tree *bound = row->scope->tree;
    double *marks = row->columns->counts;

    for (size_t i = 0; i < row->scope->n_counters; i++)
        marks[i] = row->scope->counters[i].weight != WEIGHT_ON_DEMAND;
    for (size_t i = 0; i < bound->tree.n_nodes; i++) {
        const struct series *series = bound->nodes[i].series;

        if (!series || !drill_down_needs(&path->state, &bound->tree.nodes[i]))
            continue;
        FOREACH(counter, series->counters.items, series->counters.n)
            marks[*counter] = 1;
    }
    return marks;
}

/* A turn goes off only if it has events of its own, and none is needed.
 */
static bool is_needed(const struct group *group, const double *marks)
{
    bool has_own = false;

    FOREACH(member, group->members, group->n_members) {
        if (!member_counts(member))
            continue;
        if (marks[member->counter] > 0)
            return true;
        has_own = true;
    }
    return !has_own;
}

bool bottlenecks_weigh(const struct bottlenecks *bottlenecks, const struct group_set *set,
                       struct group *const *groups, size_t n_groups)
{
    const struct row *row = set->row;
    const double *marks =
        row->scope->tree ? mark_needed(row, bottlenecks->of_set[set - bottlenecks->sets]) : NULL;
    bool has_changed = false;

    for (size_t i = 0; i < n_groups; i++) {
        const bool is_on = !marks || groups[i]->kind != GROUP_TURN || is_needed(groups[i], marks);

        /* No metric has these counters, so the reason is never served. */
        group_set_weight(groups[i], POLICY_BOTTLENECK, is_on, REASON_STARTING);
        has_changed |= groups[i]->withheld != group_why_weightless(groups[i]);
    }
    return has_changed;
}

void bottlenecks_report(const struct bottlenecks *bottlenecks, const struct place *place, struct samples *out)
{
    const struct place_path *path = &bottlenecks->paths[place - bottlenecks->places->items];
    const struct bound_tree *bound = place->scope->tree;

    if (bound->counts_all ? busiest(place) < NOT_IDLE : !path->is_busy)
        return;
    for (size_t i = 0; i < bound->tree.n_nodes; i++) {
        const struct series *series = bound->nodes[i].series;

        if (series && (bound->counts_all || drill_down_needs(&path->state, &bound->tree.nodes[i])))
            samples_add(out, series->family, &place->labels, &series->labels,
                        read_node(place, series, false).value);
    }
    if (path->state.settled && path->state.end)
        samples_add(out, bound->path_family, &place->labels,
                    &bound->nodes[path->state.end - bound->tree.nodes].path_labels, 1);
}

/* A reload or hotplug leaves the counts of the recent past, so the path holds too. */
static void inherit_path(struct place_path *path, const struct place *place, const struct bottlenecks *old,
                         size_t *next)
{
    for (size_t n = 0; old && old->paths && n < old->places->n; n++, (*next)++) {
        const struct place_path *before = &old->paths[*next % old->places->n];

        if (!before->state.end ||
            !labels_equal(&old->places->items[*next % old->places->n].labels, &place->labels))
            continue;
        FOREACH(node, place->scope->tree->tree.nodes, place->scope->tree->tree.n_nodes) {
            if (strcmp(node->path, before->state.end->path) == 0)
                *path = (struct place_path){ { .end = node, .settled = before->state.settled }, true };
        }
        return;
    }
}

static int give_recent_window(struct row *row, struct arena *arena)
{
    const size_t n = row->scope->n_counters;

    if (row->window.length_ns <= MAX_SHARED_WINDOW_NS)
        return 0;
    if (!(row->recent = ARENA_NEW(arena, struct window, 1)))
        return -ENOMEM;
    *row->recent =
        (struct window){ RECENT_NS, n, .amounts = ARENA_NEW(arena, struct amount, WINDOW_BUCKETS * n) };
    return row->recent->amounts ? 0 : -ENOMEM;
}

static int compare_with_set(const void *row, const void *set)
{
    const struct row *wanted = row, *other = ((const struct group_set *)set)->row;

    if (wanted->scope != other->scope)
        return wanted->scope < other->scope ? -1 : 1;
    return wanted->totals->cpu - other->totals->cpu;
}

int bottlenecks_init(struct bottlenecks *bottlenecks, const struct places *places,
                     const struct group_set *sets, size_t n_sets, const struct bottlenecks *old,
                     struct arena *arena)
{
    size_t next = 0;

    *bottlenecks = (struct bottlenecks){ .places = places, .sets = sets };
    for (size_t i = 0; i < places->n; i++) {
        const struct place *place = &places->items[i];

        if (!place->scope->tree)
            continue;
        if (!bottlenecks->paths && (!(bottlenecks->paths = ARENA_NEW(arena, struct place_path, places->n)) ||
                                    !(bottlenecks->of_set = ARENA_NEW(arena, struct place_path *, n_sets))))
            return -ENOMEM;
        inherit_path(&bottlenecks->paths[i], place, old, &next);
        FOREACH(row, place->rows, place->n_rows) {
            /* The sets are in the order of their scopes, and of their CPUs. */
            const struct group_set *set = bsearch(*row, sets, n_sets, sizeof(*sets), compare_with_set);

            bottlenecks->of_set[set - sets] = &bottlenecks->paths[i];
            if (give_recent_window(*row, arena) < 0)
                return -ENOMEM;
        }
    }
    return 0;
}
