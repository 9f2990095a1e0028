#include "counting.h"

#include <inttypes.h>
#include <sys/param.h>

#include "pmustatd/host/cgroup_tally.h"

static const struct columns *find_old_columns(const struct counting *old, const struct scope *scope)
{
    for (size_t i = 0; old && i < old->binding->n_scopes; i++) {
        if (scope_id(old->columns[i].scope) == scope_id(scope))
            return &old->columns[i];
    }
    return NULL;
}

static int make_columns(struct counting *counting, struct totals *totals, const struct counting *old)
{
    const struct binding *binding = counting->binding;

    counting->columns = ARENA_NEW(&counting->arena, struct columns, binding->n_scopes);
    if (!counting->columns)
        return -ENOMEM;
    for (size_t i = 0; i < binding->n_scopes; i++) {
        const struct scope *scope = &binding->scopes[i];

        if (columns_init(&counting->columns[i], scope, counting->config->aggregate,
                         find_old_columns(old, scope), totals, &counting->arena) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int add_set(struct counting *counting, const struct source *source, uint64_t since_ns)
{
    struct columns *columns = &counting->columns[source->scope - counting->binding->scopes];
    struct totals_row *totals = totals_row_at(columns->table, source->cpu, source->place);
    enum reason *unopened = ARENA_NEW(&counting->arena, enum reason, source->scope->n_counters);
    struct row *row = totals && unopened ? row_new(columns, totals, counting->config->window_ns,
                                                   totals->left_ns ? totals->left_ns : since_ns)
                                         : NULL;

    if (!row)
        return -ENOMEM;
    row->name = source->name;
    row->lacks_cpus = source->lacks_cpus;
    for (size_t i = 0; i < source->n_openings && source->cpu < 0; i++)
        row->n_boxes[source->openings[i].counter]++;
    for (size_t i = 0; i < source->scope->n_counters; i++)
        unopened[i] = source->scope->counters[i].from ? REASON_OK : REASON_STARTING;
    counting->sets[counting->n_sets++] =
        (struct group_set){ source, row, .unopened = unopened, .outdated = true };
    return 0;
}

static bool takes_from(const struct scope *scope, const struct scope *from)
{
    FOREACH(counter, scope->counters, scope->n_counters) {
        if (counter->from == from)
            return true;
    }
    return false;
}

static int find_parts(struct counting *counting, const struct group_set *whole)
{
    struct row *row = whole->row;

    for (const struct group_set *part = counting->sets; part < whole; part++) {
        if ((row->scope->width == SCOPE_SOCKET &&
             part->source->place.socket != whole->source->place.socket) ||
            !takes_from(row->scope, part->row->scope))
            continue;
        if (!ARENA_APPEND(&counting->arena, row->parts, row->n_parts))
            return -ENOMEM;
        row->parts[row->n_parts - 1] = part->row;
        part->row->wholes[part->row->n_wholes++] = row;
    }
    return 0;
}

static int make_sets(struct counting *counting, uint64_t since_ns)
{
    const struct selection *selection = &counting->selection;

    if (!(counting->sets = ARENA_NEW(&counting->arena, struct group_set, selection->n_sources)))
        return -ENOMEM;
    FOREACH(source, selection->sources, selection->n_sources) {
        if (add_set(counting, source, since_ns) < 0)
            return -ENOMEM;
        struct group_set *set = &counting->sets[counting->n_sets - 1];

        set->has_cgroups = counting->binding->cgroups;
        if (source->scope->type && source->scope->type->pmu)
            set->kernel_turn_ns = source->scope->type->pmu->mux_interval_ns;
        if (source->cpu < 0 && find_parts(counting, set) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int make_places(struct counting *counting)
{
    struct row **rows = ARENA_NEW(&counting->arena, struct row *, counting->n_sets);

    if (!rows)
        return -ENOMEM;
    for (size_t first = 0, end = 0; first < counting->n_sets; first = end) {
        for (; end < counting->n_sets && counting->sets[end].row->scope == counting->sets[first].row->scope;
             end++)
            rows[end] = counting->sets[end].row;
        if (places_add(&counting->places, &rows[first], end - first, counting->config->aggregate,
                       &counting->arena) < 0)
            return -ENOMEM;
    }
    return 0;
}

int counting_new(const struct config *config, const struct resolver *resolver, struct totals *totals,
                 const struct counting *old, uint64_t since_ns, struct counting **ret, struct error *err)
{
    CLEANUP(counting_freep) struct counting *counting = calloc(1, sizeof(*counting));

    if (!counting)
        return error_oom(err);
    counting->config = config;
    counting->fd_limit = kernel_raise_fd_limit();
    int r = binding_new(config, resolver, &counting->binding, err);
    if (r < 0 || (r = topology_read(&counting->arena, &counting->topology, err)) < 0)
        return r;
    if (selection_make(config, counting->binding, &counting->topology, &counting->arena,
                       &counting->selection) < 0 ||
        make_columns(counting, totals, old) < 0 || make_sets(counting, since_ns) < 0 ||
        make_places(counting) < 0 ||
        bottlenecks_init(&counting->bottlenecks, &counting->places, counting->sets, counting->n_sets,
                         old ? &old->bottlenecks : NULL, &counting->arena) < 0)
        return error_oom(err);
    *ret = TAKE_PTR(counting);
    return 0;
}

void counting_free(struct counting *counting)
{
    if (!counting)
        return;
    FOREACH(set, counting->sets, counting->n_sets) {
        FOREACH_GROUP(group, set)
        group_free(group);
        free(set->groups);
        free(set->row);
    }
    binding_free(counting->binding);
    arena_release(&counting->arena);
    free(counting);
}

/* The two lists are in much the same order, so the search starts after the last find. */
static struct group_set *find_old_set(const struct counting *old, const struct group_set *set, size_t *next)
{
    for (size_t i = 0; i < old->n_sets; i++) {
        struct group_set *candidate = &old->sets[(*next + i) % old->n_sets];

        if (candidate->row->columns == set->row->columns->old && candidate->source->cpu == set->source->cpu &&
            candidate->source->place.socket == set->source->place.socket) {
            *next += i + 1;
            return candidate;
        }
    }
    return NULL;
}

/* One that is left out misses what it does until it returns. One that is offline does nothing. */
static void note_departures(const struct counting *counting, const struct counting *old)
{
    const struct cpulist *online = &counting->topology.online;
    const bool none_went = cpulist_size(online) >= cpulist_size(&old->topology.online);

    FOREACH(set, old->sets, old->n_sets) {
        if (set->source->cpu < 0 ? none_went : cpulist_has(online, set->source->cpu))
            set->row->totals->left_ns = set->row->is_guessing ? set->row->guess_began_ns : set->row->since_ns;
    }
    FOREACH(set, counting->sets, counting->n_sets)
        set->row->totals->left_ns = 0;
}

void counting_take_over(struct counting *counting, struct counting *old)
{
    size_t next = 0;

    if (old)
        note_departures(counting, old);
    for (size_t i = 0; old && i < counting->n_sets; i++) {
        struct group_set *before = find_old_set(old, &counting->sets[i], &next);

        if (before)
            set_inherit(&counting->sets[i], before);
    }
    FOREACH(columns, counting->columns, counting->binding->n_scopes) {
        columns_define(columns);
        columns->old = NULL;
    }
}

void counting_budget_fds(struct counting *counting, bool has_clocks)
{
    struct selection *selection = &counting->selection;
    uint64_t n_fds = SPARE_FDS; /* scrapes have to be answered however many CPUs there are */

    selection->n_fds -= counting->has_clocks ? selection->n_clocks : 0;
    selection->n_fds += has_clocks ? selection->n_clocks : 0;
    counting->has_clocks = has_clocks;
    const uint64_t n_spare_fds = counting->fd_limit - MIN(counting->fd_limit, selection->n_fds + SPARE_FDS);
    FOREACH(set, counting->sets, counting->n_sets) {
        const struct source *source = set->source;
        const size_t n_clocks = has_clocks ? source->n_clocks : 0;

        n_fds += n_clocks + (source->cpu >= 0 ? source->scope->n_counters : source->n_openings);
        set->has_fds = n_fds <= counting->fd_limit;
        set->n_spare_fds = n_spare_fds / counting->n_sets;
        /* With copies of the anchors, BPF reads every turn. */
        if (n_clocks > 0)
            set->n_spare_fds -= MIN(set->n_spare_fds, CGROUP_MAX_GROUPS - n_clocks);
    }
}

int counting_check_fds(const struct counting *counting, struct error *err)
{
    const uint64_t n_needed = counting->selection.n_fds + SPARE_FDS;

    if (n_needed <= counting->fd_limit || counting->selection.n_fds == 0)
        return 0;
    return error_set(err, -EMFILE,
                     "counting on every CPU takes %" PRIu64 " open files, but the limit is %" PRIu64 "; "
                     "raise LimitNOFILE= or 'ulimit -n', or count fewer events",
                     n_needed, counting->fd_limit);
}

uint64_t counting_n_rejected(const struct counting *counting)
{
    uint64_t n = 0;

    FOREACH(columns, counting->columns, counting->binding->n_scopes)
        n += columns->n_rejected;
    return n;
}
