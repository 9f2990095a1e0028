#include "bind_formula.h"

#include "localise.h"

/* What the events of a formula span. */
struct formula_extent {
    bool has_cpus, has_sockets, has_host;
    int only_socket; /* that of an event whose PMU serves just one; 0 if there is none */
    bool spans_sockets;
};

static void extend(struct formula_extent *extent, const struct event *event)
{
    const enum pmu_scope scope = event->pmu ? pmu_scope(event->pmu) : SCOPE_CPU;

    extent->has_cpus |= scope == SCOPE_CPU;
    extent->has_sockets |= scope == SCOPE_SOCKET;
    extent->has_host |= scope == SCOPE_HOST;
    if (scope == SCOPE_CPU || event->all_boxes || !event->pmu->only_socket)
        return;
    extent->spans_sockets |= extent->only_socket && extent->only_socket != event->pmu->only_socket;
    extent->only_socket = event->pmu->only_socket;
}

/* On its own, a PMU of the whole host goes by the socket of its cpumask, as its events' series do. */
static struct scope *widest_scope(const struct binder *binder, struct formula_extent extent)
{
    if (extent.spans_sockets || (extent.has_host && (extent.has_cpus || extent.has_sockets)))
        return binder->binding->host;
    return extent.has_host || extent.has_sockets ? binder->binding->sockets : binder->cpus;
}

static int survey(const struct binder *binder, const struct formula *formula, struct naming naming,
                  struct formula_extent *extent, const struct formula_name **ret_missing, struct error *err)
{
    bool has_event = false;

    for (size_t i = 0; i < formula_n_names(formula); i++) {
        const struct formula_name *name = formula_name(formula, i);
        struct event_sum sum;

        if (name->kind == FORMULA_SECONDS)
            continue;
        *ret_missing = name;
        has_event = true;
        if (name->kind == FORMULA_LATENCY)
            return error_set(err, -ENOENT, "'%s' is a retirement latency, which takes samples and not counts",
                             name->text);
        int r = look_up(binder, name->text, naming, &sum, err);
        if (r < 0 && !can_do_without(name, r))
            return r;
        for (size_t j = 0; r == 0 && j < sum.n; j++)
            extend(extent, &sum.items[j].event);
    }
    return has_event ? 0 : error_set(err, -ENOENT, "its formula counts nothing on this host");
}

/* Its events decide what a series sums, and they are known only once the other facts have dropped branches.
 */
int binder_fit_formula(const struct binder *binder, const struct formula *formula, struct naming naming,
                       const struct formula **ret, struct error *err)
{
    const struct formula_name *missing = NULL;
    struct formula_extent extent = { 0 };

    int r = binder_localise(binder, formula, false, ret, err);
    if (r < 0 || !formula_has_facts(formula))
        return r;
    /* The caller's own survey names an event that is missing. */
    if ((r = survey(binder, *ret, naming, &extent, &missing, err)) < 0)
        return r == -ENOMEM ? r : 0;

    const struct scope *scope = widest_scope(binder, extent);
    const bool sums_host = scope == binder->binding->host ||
                           (scope == binder->cpus && binder->config->aggregate == AGGREGATE_HOST);
    return sums_host ? binder_localise(binder, formula, true, ret, err) : 0;
}

static int localised(const struct binder *binder, const struct formula *formula, struct naming naming,
                     const struct formula **ret, const struct formula_name **ret_missing, struct error *err)
{
    *ret = formula;
    if (!formula_has_facts(formula))
        return 0;
    *ret_missing = formula_name(formula, 0);
    return binder_fit_formula(binder, formula, naming, ret, err);
}

int binder_try_formula(const struct binder *binder, const struct config_metric *entry, struct naming naming,
                       const struct formula_name **ret_missing, struct error *err)
{
    const struct formula *formula = NULL;

    int r = localised(binder, entry->formula, naming, &formula, ret_missing, err);
    return r < 0 ? r : survey(binder, formula, naming, &(struct formula_extent){ 0 }, ret_missing, err);
}

struct draft {
    const char *metric_name;
    struct naming naming;
    struct scope *scope;
    struct series *series;
    struct counter_set of_cpus, of_sockets; /* the events, where they are opened */
    bool needs_group;                       /* some event is in no group yet */
};

static int bind_event(struct binder *binder, struct draft *draft, size_t input,
                      const struct weighted_event *item)
{
    struct scope *home = binder_scope_of(binder, &item->event);
    struct addend addend = { .weight = item->weight };
    size_t counter = 0;

    draft->needs_group |= binder_find_counter(binder, &item->event) == NO_COUNTER;
    if (binder_add_counter(binder, &item->event, item->name, &counter) < 0 ||
        binder_import(binder, draft->scope, home, counter, &addend.counter) < 0 ||
        binder_add_addend(binder, draft->series, input, addend) < 0)
        return -ENOMEM;
    home->counters[counter].always |= item->event.always;
    return counter_set_add(&binder->binding->arena,
                           home == binder->cpus ? &draft->of_cpus : &draft->of_sockets, counter);
}

static int bind_input(struct binder *binder, struct draft *draft, size_t index)
{
    const struct formula_name *name = formula_name(draft->series->formula, index);
    struct input *input = &draft->series->inputs[index];
    struct event_sum sum;

    if (name->kind == FORMULA_SECONDS) {
        input->kind = INPUT_SECONDS;
        return 0;
    }
    int r = look_up(binder, name->text, draft->naming, &sum, binder->err);
    if (r < 0)
        return can_do_without(name, r) ? binder_add_omission(binder, draft->metric_name, name->text) : r;
    for (size_t i = 0; i < sum.n && r == 0; i++)
        r = bind_event(binder, draft, index, &sum.items[i]);
    return r;
}

static int add_groups(struct binder *binder, const struct draft *draft, bool is_wide)
{
    for (size_t i = 0; draft->needs_group && i < draft->of_cpus.n; i++) {
        if (binder_add_to_group(binder, binder->cpus, draft->metric_name, draft->of_cpus.items[i]) < 0)
            return -ENOMEM;
    }
    for (size_t i = 0; draft->needs_group && i < draft->of_sockets.n; i++) {
        if (binder_add_to_group(binder, binder->binding->sockets, draft->metric_name,
                                draft->of_sockets.items[i]) < 0)
            return -ENOMEM;
    }
    const bool is_sum = is_wide || formula_is_weighted_sum(draft->series->formula);
    return binder_add_hint(binder, (struct packing_hint){ is_sum ? HINT_SUM : HINT_FORMULA, draft->of_cpus });
}

int bind_formula(struct binder *binder, const struct config_metric *entry, struct naming naming,
                 enum metric_origin origin, const char *metric_name)
{
    const struct formula *formula = NULL;
    const struct formula_name *missing = NULL;
    struct formula_extent extent = { 0 };

    int r = localised(binder, entry->formula, naming, &formula, &missing, binder->err);
    if (r < 0 || (r = survey(binder, formula, naming, &extent, &missing, binder->err)) < 0)
        return r;

    const size_t n_inputs = formula_n_names(formula);
    struct series fresh = { entry->family, entry->labels, formula,
                            ARENA_NEW(&binder->binding->arena, struct input, n_inputs),
                            .n_inputs = n_inputs };
    struct draft draft = { metric_name, naming, .series = &fresh,
                           .needs_group = origin == FROM_PRESET && !naming.counted_only };
    draft.scope = widest_scope(binder, extent);
    struct metric *metric = binder_metric(binder, draft.scope, origin, metric_name);
    if (!metric || !fresh.inputs)
        return error_oom(binder->err);
    metric->exclude = naming.exclude;

    /* On a hybrid, a socket's series sums the events of every core type, so each adds its own to it. */
    const bool is_wide = extent.has_cpus && draft.scope != binder->cpus;
    struct series *earlier = is_wide ? metric_find_series(metric, &fresh) : NULL;
    if (earlier && formula_equal(earlier->formula, formula))
        draft.series = earlier;
    draft.series->n_core_types += is_wide;
    for (size_t i = 0; i < n_inputs && r == 0; i++)
        r = bind_input(binder, &draft, i);
    if (r == 0 && (r = add_groups(binder, &draft, is_wide)) == 0)
        r = binder_add_series(binder, draft.scope, metric, draft.series);
    return r == -ENOMEM ? error_oom(binder->err) : r;
}
