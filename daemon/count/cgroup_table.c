#include "cgroup_table.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "pmustatd/base/units.h"

/* No cgroup can have this name, since their paths have no leading slash. */
#define OVERFLOW_PATH "/overflow"
#define LOOK_INTERVAL_NS (20 * NS_PER_SEC)
#define AFTERLIFE_NS (300 * NS_PER_SEC)

static bool is_overflow(const struct cgroup_entry *entry)
{
    return entry->path[0] == '/';
}

static void forget_counts(struct cgroup_entry *entry)
{
    while (entry->n_core_types > 0)
        cgroup_counts_free(entry->by_core_type[--entry->n_core_types]);
    free(TAKE_PTR(entry->by_core_type));
}

void cgroup_table_forget_counts(struct cgroup_table *table)
{
    FOREACH(entry, table->entries, table->n_entries)
        forget_counts(*entry);
}

static void entry_free(struct cgroup_table *table, struct cgroup_entry *entry)
{
    table->n_overflowed -= entry->overflowed;
    table->n_named -= !entry->overflowed && !is_overflow(entry);
    forget_counts(entry);
    if (entry->totals)
        totals_drop_row(table->totals, entry->totals);
    free(entry);
}

void cgroup_table_release(struct cgroup_table *table)
{
    for (size_t i = 0; i < table->n_entries; i++)
        entry_free(table, table->entries[i]);
    free(table->entries);
    *table = (struct cgroup_table){ 0 };
}

/* systemd's escapes put backslashes into names, so a pattern's backslash is no escape. */
static bool is_included(const struct config_cgroups *config, const char *path)
{
    for (size_t i = 0; i < config->n_include; i++) {
        if (fnmatch(config->include[i].text, path, FNM_PATHNAME | FNM_NOESCAPE) == 0)
            return true;
    }
    return false;
}

static bool cut_to_included_ancestor(const struct config_cgroups *config, char *path)
{
    while (!is_included(config, path)) {
        char *slash = strrchr(path, '/');
        if (!slash)
            return false;
        *slash = '\0';
    }
    return true;
}

/* A new entry starts as overflowed, unless it is the overflow entry. */
static struct cgroup_entry *find_or_add(struct cgroup_table *table, const char *path)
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
    if (table->n_entries == table->capacity) {
        struct cgroup_entry **grown = reallocarray(table->entries, 2 * table->capacity + 16, sizeof(void *));
        if (!grown)
            return NULL;
        table->entries = grown;
        table->capacity = 2 * table->capacity + 16;
    }
    struct cgroup_entry *entry = calloc(1, sizeof(*entry) + strlen(path) + 1);
    if (!entry)
        return NULL;
    memcpy(entry->path, path, strlen(path) + 1);
    labels_add(&entry->labels, "cgroup", entry->path);
    entry->overflowed = !is_overflow(entry);
    table->n_overflowed += entry->overflowed;
    memmove(&table->entries[low + 1], &table->entries[low], (table->n_entries++ - low) * sizeof(void *));
    table->entries[low] = entry;
    return entry;
}

int cgroup_table_enter(struct cgroup_table *table, const char *path, uint64_t now_ns,
                       struct cgroup_entry **ret)
{
    const struct config_cgroups *config = table->config;
    char ancestor[CGROUP_PATH_SIZE];

    *ret = NULL;
    (void)snprintf(ancestor, sizeof(ancestor), "%s", path);
    if (!cut_to_included_ancestor(config, ancestor))
        return 0;
    struct cgroup_entry *entry = find_or_add(table, ancestor);
    if (!entry)
        return -ENOMEM;
    entry->known_ns = now_ns;
    entry->gone_ns = 0;
    if (entry->overflowed && table->n_named < config->limit) {
        entry->overflowed = false;
        table->n_overflowed--;
        table->n_named++;
    }
    *ret = entry->overflowed ? find_or_add(table, OVERFLOW_PATH) : entry;
    return *ret ? 0 : -ENOMEM;
}

struct cgroup_counts *cgroup_entry_counts(struct cgroup_table *table, struct cgroup_entry *entry,
                                          size_t core_type)
{
    if (!entry->totals && !(entry->totals = totals_add_row(table->totals)))
        return NULL;
    if (!entry->by_core_type &&
        !(entry->by_core_type = calloc(table->n_core_types, sizeof(*entry->by_core_type))))
        return NULL;
    entry->n_core_types = table->n_core_types;
    if (!entry->by_core_type[core_type])
        entry->by_core_type[core_type] = cgroup_counts_new(&table->columns[core_type], entry->totals);
    return entry->by_core_type[core_type];
}

static bool has_expired(struct cgroup_entry *entry, int root_fd, uint64_t now_ns)
{
    if (is_overflow(entry) || now_ns - entry->known_ns < LOOK_INTERVAL_NS)
        return false;
    entry->known_ns = now_ns;
    if (!kernel_cgroup_is_gone(root_fd, entry->path)) {
        entry->gone_ns = 0;
        return false;
    }
    if (!entry->gone_ns)
        entry->gone_ns = now_ns;
    return entry->overflowed || now_ns - entry->gone_ns >= AFTERLIFE_NS;
}

void cgroup_table_expire(struct cgroup_table *table, int root_fd, uint64_t now_ns)
{
    size_t n_kept = 0;

    for (size_t i = 0; i < table->n_entries; i++) {
        if (has_expired(table->entries[i], root_fd, now_ns))
            entry_free(table, table->entries[i]);
        else
            table->entries[n_kept++] = table->entries[i];
    }
    table->n_entries = n_kept;
}

void cgroup_table_conform(struct cgroup_table *table, const struct config_cgroups *config,
                          struct columns *columns, size_t n_core_types)
{
    size_t n_kept = 0, n_named = 0;

    table->config = config;
    table->totals = columns->table;
    table->columns = columns;
    table->n_core_types = n_core_types;
    for (size_t i = 0; i < table->n_entries; i++) {
        struct cgroup_entry *entry = table->entries[i];

        for (size_t j = 0; j < entry->n_core_types; j++) {
            if (entry->by_core_type[j]) {
                entry->by_core_type[j]->row->columns = &columns[j];
                entry->by_core_type[j]->row->scope = columns[j].scope;
            }
        }
        if (is_overflow(entry) ||
            (is_included(config, entry->path) && (entry->overflowed || n_named++ < config->limit)))
            table->entries[n_kept++] = entry;
        else
            entry_free(table, entry);
    }
    table->n_entries = n_kept;
}
