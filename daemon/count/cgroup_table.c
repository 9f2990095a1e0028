#include "cgroup_table.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "cgroup_scan.h"
#include "pmustatd/base/units.h"

#define AFTERLIFE_NS (300 * NS_PER_SEC)
#define LEFT_OUT_LOOK_INTERVAL_NS (20 * NS_PER_SEC)

void cgroup_table_forget_counts(struct cgroup_table *table)
{
    FOREACH(entry, table->entries, table->n_entries)
        cgroup_entry_forget_counts(*entry);
}

void cgroup_table_change_metrics(struct cgroup_table *table, const struct scope *old, const struct scope *new)
{
    FOREACH(at, table->entries, table->n_entries) {
        struct cgroup_entry *entry = *at;
        uint64_t missed = 0;

        for (size_t i = 1; entry->cpu_ns > 0 && i < new->n_metrics; i++) {
            const struct metric *before =
                old ? scope_find_metric(old, new->metrics[i].origin, new->metrics[i].name) : NULL;

            if (!before && new->metrics[i].reason == REASON_OK)
                entry->uncounted_ns = entry->cpu_ns;
            missed |= (before ? entry->ever_uncounted >> (before - old->metrics) & 1 : 1) << i;
        }
        entry->ever_uncounted = missed;
    }
}

static void expire(struct cgroup_table *table, struct cgroup_entry *entry)
{
    if (entry->expired)
        return;
    entry->expired = true;
    table->n_overflowed -= entry->overflowed && !entry->is_left_out;
    table->n_named -= !entry->overflowed && !cgroup_entry_is_overflow(entry);
}

void cgroup_table_prune(struct cgroup_table *table)
{
    size_t n_kept = 0;

    for (size_t i = 0; i < table->n_entries; i++) {
        struct cgroup_entry *entry = table->entries[i];

        if (!entry->expired) {
            table->entries[n_kept++] = entry;
            continue;
        }
        if (entry->totals || entry->kept_totals)
            totals_drop_row(table->totals, entry->totals ? entry->totals : entry->kept_totals);
        cgroup_entry_free(entry);
    }
    table->n_entries = n_kept;
}

void cgroup_table_release(struct cgroup_table *table)
{
    FOREACH(entry, table->entries, table->n_entries)
        expire(table, *entry);
    cgroup_table_prune(table);
    free(table->entries);
    name_sources_release(&table->name_sources);
    *table = (struct cgroup_table){ 0 };
}

static bool is_included(const struct config_cgroups *config, const char *path)
{
    FOREACH(pattern, config->patterns, config->n_patterns) {
        if (cgroup_pattern_matches(pattern->text, path))
            return true;
    }
    return false;
}

/* Where it is not there, *ret_index is where it belongs. */
static struct cgroup_entry *find(const struct cgroup_table *table, const char *path, size_t *ret_index)
{
    size_t low = 0;

    for (size_t high = table->n_entries; low < high;) {
        const size_t middle = (low + high) / 2;
        const int order = strcmp(path, table->entries[middle]->path);

        if (order == 0)
            return table->entries[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    *ret_index = low;
    return NULL;
}

/* A new entry starts as overflowed. */
static struct cgroup_entry *find_or_add(struct cgroup_table *table, const char *path, uint64_t now_ns)
{
    size_t index = 0;
    struct cgroup_entry *entry = find(table, path, &index);

    if (entry)
        return entry;
    if (table->n_entries == table->capacity) {
        struct cgroup_entry **grown = reallocarray(table->entries, 2 * table->capacity + 16, sizeof(void *));
        if (!grown)
            return NULL;
        table->entries = grown;
        table->capacity = 2 * table->capacity + 16;
    }
    if (!(entry = cgroup_entry_new(path, now_ns)))
        return NULL;
    entry->overflowed = true;
    table->n_overflowed++;
    memmove(&table->entries[index + 1], &table->entries[index],
            (table->n_entries++ - index) * sizeof(void *));
    table->entries[index] = entry;
    return entry;
}

/* Gives it series, if there is a place. Its lifetime, and so its allocation, leaves out what its counts do.
 */
static void admit(struct cgroup_table *table, struct cgroup_entry *entry, uint64_t now_ns)
{
    const bool takes_place = !cgroup_entry_is_overflow(entry), returns = entry->kept_totals;

    if (!entry->overflowed || entry->expired || entry->is_left_out ||
        (takes_place && table->n_named >= table->config->limit) ||
        !(entry->totals = entry->kept_totals ? TAKE_PTR(entry->kept_totals) : totals_add_row(table->totals)))
        return;
    entry->was_missed |= now_ns > entry->born_ns;
    entry->n_returns += returns;
    entry->born_ns = now_ns;
    entry->look_due_ns = 0;
    entry->overflowed = false;
    table->n_overflowed--;
    table->n_named += takes_place;
}

static void take_found(const char *path, uint64_t id, size_t pattern, void *context)
{
    struct cgroup_table *table = context;
    struct cgroup_entry *entry = find_or_add(table, path, table->scanned_ns);

    table->n_matches[pattern]++;
    if (entry)
        cgroup_entry_note_found(entry, id, table->scanned_ns);
}

/* Returns false if none has ended. */
static bool expire_longest_gone(struct cgroup_table *table)
{
    struct cgroup_entry *oldest = NULL;

    FOREACH(entry, table->entries, table->n_entries) {
        if ((*entry)->gone_ns && !(*entry)->expired && (!oldest || (*entry)->gone_ns < oldest->gone_ns))
            oldest = *entry;
    }
    if (oldest)
        expire(table, oldest);
    return oldest;
}

void cgroup_table_scan(struct cgroup_table *table, int root_fd, uint64_t now_ns)
{
    bool some_have_ended = true;

    table->scanned_ns = now_ns;
    memset(table->n_matches, 0, sizeof(table->n_matches));
    const bool is_whole = cgroup_scan(root_fd, table->config, take_found, table) == 0;
    for (size_t i = 0; is_whole && i < table->n_entries; i++) {
        struct cgroup_entry *entry = table->entries[i];

        if (cgroup_entry_is_overflow(entry) || entry->scanned_ns == now_ns)
            continue;
        if (entry->is_left_out) {
            if (now_ns < entry->look_due_ns)
                continue;
            entry->look_due_ns = now_ns + LEFT_OUT_LOOK_INTERVAL_NS;
        }
        /* Below a directory that we may not list, only the cgroup itself can tell. */
        if (!entry->gone_ns && kernel_cgroup_owner(root_fd, entry->path, &(uid_t){ 0 }) == -ENOENT)
            entry->gone_ns = now_ns;
        if (entry->gone_ns && (entry->overflowed || now_ns - entry->gone_ns >= AFTERLIFE_NS))
            expire(table, entry);
    }
    FOREACH(entry, table->entries, table->n_entries) {
        if ((*entry)->overflowed && !(*entry)->expired && !(*entry)->is_left_out &&
            table->n_named >= table->config->limit)
            some_have_ended = some_have_ended && expire_longest_gone(table);
        admit(table, *entry, now_ns);
    }
}

void cgroup_table_start(struct cgroup_table *table, int root_fd, uint64_t now_ns)
{
    FOREACH(entry, table->entries, table->n_entries) {
        if (!(*entry)->overflowed)
            cgroup_entry_skip_to(*entry, now_ns);
    }
    cgroup_table_scan(table, root_fd, now_ns);
    FOREACH(entry, table->entries, table->n_entries)
        (*entry)->was_missed |= !(*entry)->gone_ns || (*entry)->gone_ns == now_ns;
}

int cgroup_table_enter(struct cgroup_table *table, const char *path, uint64_t first_ns, uint64_t last_ns,
                       struct cgroup_entry **ret)
{
    char ancestor[CGROUP_PATH_SIZE];
    struct cgroup_entry *entry = NULL;

    *ret = NULL;
    (void)snprintf(ancestor, sizeof(ancestor), "%s", path);
    while ((!(entry = find(table, ancestor, &(size_t){ 0 })) || entry->is_left_out) &&
           !is_included(table->config, ancestor)) {
        char *slash = strrchr(ancestor, '/');
        if (!slash)
            return 0;
        *slash = '\0';
    }
    if (!entry && !(entry = find_or_add(table, ancestor, first_ns)))
        return -ENOMEM;
    cgroup_entry_note_run(entry, first_ns, last_ns);
    admit(table, entry, first_ns);
    if ((entry->overflowed || entry->expired) && (entry = find_or_add(table, OVERFLOW_PATH, first_ns)))
        admit(table, entry, first_ns);
    *ret = entry && entry->totals ? entry : NULL;
    return *ret ? 0 : -ENOMEM;
}

struct cgroup_counts *cgroup_table_counts(struct cgroup_table *table, struct cgroup_entry *entry,
                                          size_t core_type)
{
    if (!entry->by_core_type &&
        !(entry->by_core_type = calloc(table->n_core_types, sizeof(*entry->by_core_type))))
        return NULL;
    entry->n_core_types = table->n_core_types;
    if (!entry->by_core_type[core_type])
        entry->by_core_type[core_type] = cgroup_counts_new(&table->columns[core_type], entry->totals);
    return entry->by_core_type[core_type];
}

static void offer_pod(const char *log_name, void *context)
{
    const struct cgroup_table *table = context;

    FOREACH(entry, table->entries, table->n_entries) {
        if (!(*entry)->names.is_complete)
            cgroup_names_offer_pod(&(*entry)->names, log_name);
    }
}

void cgroup_table_look(struct cgroup_table *table, int root_fd)
{
    bool lacks_pod_names = false;

    FOREACH(entry, table->entries, table->n_entries) {
        if (!(*entry)->overflowed)
            lacks_pod_names |= cgroup_entry_look(*entry, &table->name_sources, root_fd, &table->left_out_cpus,
                                                 table->n_named, table->scanned_ns);
    }
    if (lacks_pod_names)
        kernel_list_pod_logs(offer_pod, table);
}

/* It loses its series and keeps its totals, for as long as the cgroup exists. */
static void displace(struct cgroup_table *table, struct cgroup_entry *entry)
{
    cgroup_entry_skip_to(entry, entry->known_ns);
    entry->kept_totals = TAKE_PTR(entry->totals);
    entry->overflowed = true;
    table->n_named--;
    table->n_overflowed++;
}

static void conform_entry(struct cgroup_table *table, struct cgroup_entry *entry, size_t *n_named)
{
    const bool is_left_out = !is_included(table->config, entry->path);

    if (!entry->overflowed && (is_left_out || (*n_named)++ >= table->config->limit))
        displace(table, entry);
    table->n_overflowed = table->n_overflowed + entry->is_left_out - is_left_out;
    entry->is_left_out = is_left_out;
    if (entry->overflowed && (entry->gone_ns || (is_left_out && !entry->kept_totals)))
        expire(table, entry);
}

void cgroup_table_conform(struct cgroup_table *table, const struct config_cgroups *config,
                          struct columns *columns, size_t n_core_types)
{
    size_t n_named = 0;

    table->config = config;
    table->totals = columns->table;
    table->columns = columns;
    table->n_core_types = n_core_types;
    assert(columns->scope->n_metrics <= ARRAY_LEN(table->metric_labels));
    for (size_t i = 1; i < columns->scope->n_metrics; i++)
        table->metric_labels[i] =
            (struct labels){ { { "metric", columns->scope->metrics[i].name + strlen(CGROUP_METRIC_PREFIX) } },
                             1 };
    for (size_t i = 0; i < table->n_entries; i++) {
        struct cgroup_entry *entry = table->entries[i];

        for (size_t j = 0; j < entry->n_core_types; j++) {
            if (entry->by_core_type[j]) {
                entry->by_core_type[j]->row->columns = &columns[j];
                entry->by_core_type[j]->row->scope = columns[j].scope;
            }
        }
        if (!cgroup_entry_is_overflow(entry) && !entry->expired)
            conform_entry(table, entry, &n_named);
    }
    /* Those that had series come before those that never had. */
    FOREACH(entry, table->entries, table->n_entries) {
        if ((*entry)->kept_totals)
            admit(table, *entry, kernel_now_ns());
    }
    cgroup_table_prune(table);
}
