#include "cgroup_entry.h"

#include <string.h>
#include <sys/param.h>

#include "pmustatd/base/hash.h"
#include "pmustatd/base/units.h"

/* Its manager sets a cgroup up just after making it, so a young one is looked at more often. */
#define MIN_LOOK_INTERVAL_NS (300 * NS_PER_MSEC)
#define MAX_LOOK_INTERVAL_NS (15 * NS_PER_SEC)
#define SETUP_NS (5 * NS_PER_SEC)
#define STILL_RUNNING_NS (100 * NS_PER_MSEC)
#define MAX_HOLD_NS (3 * NS_PER_SEC)

struct cgroup_entry *cgroup_entry_new(const char *path, uint64_t now_ns)
{
    struct cgroup_entry *entry = calloc(1, sizeof(*entry) + strlen(path) + 1);

    if (!entry)
        return NULL;
    memcpy(entry->path, path, strlen(path) + 1);
    labels_add(&entry->labels, "cgroup", entry->path);
    cgroup_names_init(&entry->names, entry->path);
    entry->born_ns = now_ns;
    return entry;
}

void cgroup_entry_forget_counts(struct cgroup_entry *entry)
{
    while (entry->n_core_types > 0)
        cgroup_counts_free(entry->by_core_type[--entry->n_core_types]);
    entry->lent = 0;
    free(TAKE_PTR(entry->by_core_type));
}

void cgroup_entry_free(struct cgroup_entry *entry)
{
    cgroup_entry_forget_counts(entry);
    cgroup_names_release(&entry->names);
    free(entry);
}

static uint64_t age_ns(const struct cgroup_entry *entry)
{
    return entry->known_ns > entry->born_ns ? entry->known_ns - entry->born_ns : 0;
}

uint64_t cgroup_entry_lifetime_ns(const struct cgroup_entry *entry)
{
    return entry->earlier_lives_ns + age_ns(entry);
}

void cgroup_entry_skip_to(struct cgroup_entry *entry, uint64_t now_ns)
{
    entry->earlier_lives_ns += age_ns(entry);
    entry->born_ns = now_ns;
}

static void start_new_life(struct cgroup_entry *entry, uint64_t now_ns)
{
    cgroup_entry_skip_to(entry, now_ns);
    entry->gone_ns = entry->id = 0;
    entry->is_summarised = false;
}

void cgroup_entry_note_found(struct cgroup_entry *entry, uint64_t id, uint64_t now_ns)
{
    if (entry->gone_ns)
        start_new_life(entry, now_ns);
    if (id != entry->id)
        entry->look_due_ns = entry->limits.own_usec = entry->limits.children_usec = 0;
    entry->id = id;
    entry->scanned_ns = entry->known_ns = now_ns;
}

void cgroup_entry_note_run(struct cgroup_entry *entry, uint64_t first_ns, uint64_t last_ns)
{
    if (entry->gone_ns && first_ns > entry->gone_ns)
        start_new_life(entry, first_ns);
    entry->born_ns = MIN(entry->born_ns, first_ns);
    entry->known_ns = MAX(entry->known_ns, last_ns);
    entry->has_run = true;
}

bool cgroup_entry_is_waiting(const struct cgroup_entry *entry, size_t metric, bool or_guessed)
{
    FOREACH(counts, entry->by_core_type, entry->n_core_types) {
        if (*counts &&
            cgroup_counts_are_waiting(*counts, &(*counts)->row->scope->metrics[metric].counters, or_guessed))
            return true;
    }
    return false;
}

void cgroup_entry_hold_guesses(struct cgroup_entry *entry, uint64_t now_ns)
{
    const uint64_t since_ns = entry->held_since_ns ? entry->held_since_ns : now_ns;
    const bool holds =
        !entry->gone_ns && now_ns < entry->ran_ns + STILL_RUNNING_NS && now_ns < since_ns + MAX_HOLD_NS;

    entry->held_since_ns = holds ? since_ns : 0;
    entry->has_guesses_served |= !holds && entry->cpu_ns > 0;
}

/* An allocation that turns up during the set-up is taken to have been there from the start. */
static void book_allocation(struct cgroup_entry *entry)
{
    const uint64_t lifetime_ns = cgroup_entry_lifetime_ns(entry);

    if (entry->limits.allocated_cpus == 0 && age_ns(entry) < SETUP_NS)
        return;
    entry->allocated_cpu_seconds +=
        entry->limits.allocated_cpus * ns_to_seconds(lifetime_ns - entry->allocated_until_ns);
    entry->allocated_until_ns = lifetime_ns;
}

/* From a half to the whole of the usual interval, so that cgroups of one age are not all read at once. */
static uint64_t look_interval_ns(const struct cgroup_entry *entry, uint64_t now_ns)
{
    const uint64_t usual_ns = MIN(MIN_LOOK_INTERVAL_NS + age_ns(entry) / 2, MAX_LOOK_INTERVAL_NS);

    return usual_ns / 2 + hash_number(entry->id, now_ns) % (usual_ns / 2);
}

bool cgroup_entry_look(struct cgroup_entry *entry, struct name_sources *sources, int root_fd,
                       const struct cpulist *left_out, uint64_t now_ns)
{
    const bool exists = entry->id && !entry->gone_ns, is_due = exists && now_ns >= entry->look_due_ns;
    const bool is_pod = entry->names.kind == KIND_KUBERNETES;
    const bool seeks_names = !entry->names.is_complete && (is_due || (exists && entry->has_run));

    if (is_due) {
        entry->look_due_ns = now_ns + look_interval_ns(entry, now_ns);
        cgroup_limits_read_allocation(&entry->limits, root_fd, entry->path, left_out);
    }
    if (is_due || (exists && entry->has_run && (entry->limits.has_quota || is_pod)))
        cgroup_limits_read_throttling(&entry->limits, root_fd, entry->path, is_pod);
    if (seeks_names && !is_pod &&
        !cgroup_names_find_user(&entry->names, sources, root_fd, entry->path, now_ns))
        entry->look_due_ns = now_ns;
    book_allocation(entry);
    entry->has_run = false;
    return seeks_names && is_pod;
}
