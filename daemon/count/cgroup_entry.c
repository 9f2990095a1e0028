#include "cgroup_entry.h"

#include <string.h>
#include <sys/param.h>

#include "pmustatd/base/hash.h"
#include "pmustatd/base/units.h"

/* Its manager sets a cgroup up just after making it, so a young one is looked at more often. */
#define MIN_LOOK_INTERVAL_NS (300 * NS_PER_MSEC)
#define MAX_LOOK_INTERVAL_NS (15 * NS_PER_SEC)
/* So the looks at few cgroups cost no more than those at a thousand. */
#define LOOK_INTERVAL_PER_CGROUP_NS (15 * NS_PER_MSEC)
/* A quota may be spent at the start of its period, and the kernel enforces it a tick late. */
#define QUOTA_PERIOD_SECONDS 0.1
#define QUOTA_OVERRUN 1.05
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

static struct cgroup_usage unbooked(const struct cgroup_entry *entry)
{
    return (struct cgroup_usage){ cgroup_entry_lifetime_ns(entry) - entry->booked.lifetime_ns,
                                  entry->cpu_ns - entry->booked.cpu_ns };
}

static bool is_being_set_up(const struct cgroup_entry *entry)
{
    return !entry->gone_ns && age_ns(entry) < SETUP_NS &&
           entry->booked.lifetime_ns <= entry->earlier_lives_ns;
}

static bool exceeds(struct cgroup_usage usage, double cpus)
{
    return cpus > 0 && ns_to_seconds(usage.cpu_ns) >
                           QUOTA_OVERRUN * cpus * (ns_to_seconds(usage.lifetime_ns) + QUOTA_PERIOD_SECONDS);
}

/* A new allocation is taken to have held since the last booking, unless the cgroup has used more than it
 * allows. The first booking waits for the set-up. */
static void book_allocation(struct cgroup_entry *entry, double cpus_before)
{
    const struct cgroup_usage usage = unbooked(entry);
    double cpus = entry->limits.allocated_cpus;

    if (cpus == 0 && is_being_set_up(entry))
        return;
    if (cpus != cpus_before && exceeds(usage, cpus))
        cpus = cpus_before > cpus ? cpus_before : 0;
    entry->allocated_cpu_seconds += cpus * ns_to_seconds(usage.lifetime_ns);
    if (cpus == 0) {
        entry->unallocated.lifetime_ns += usage.lifetime_ns;
        entry->unallocated.cpu_ns += usage.cpu_ns;
    }
    entry->booked = (struct cgroup_usage){ cgroup_entry_lifetime_ns(entry), entry->cpu_ns };
}

/* From a half to the whole of the usual interval, so that cgroups of one age are not all read at once. */
static uint64_t look_interval_ns(const struct cgroup_entry *entry, size_t n_cgroups, uint64_t now_ns)
{
    const uint64_t usual_ns =
        MIN(MIN_LOOK_INTERVAL_NS + MIN(age_ns(entry) / 2, n_cgroups * LOOK_INTERVAL_PER_CGROUP_NS),
            MAX_LOOK_INTERVAL_NS);

    return usual_ns / 2 + hash_number(entry->id, now_ns) % (usual_ns / 2);
}

static void read_allocation(struct cgroup_entry *entry, int root_fd, const struct cpulist *left_out)
{
    const struct cgroup_limits before = entry->limits;

    cgroup_limits_read_allocation(&entry->limits, root_fd, entry->path, left_out);
    /* A job may run anywhere until it is given its cpuset, but has no tasks yet. */
    entry->was_missed |= before.may_run_unseen && !entry->limits.may_run_unseen && !is_being_set_up(entry);
    entry->n_returns += before.runs_unseen && !entry->limits.runs_unseen;
}

bool cgroup_entry_look(struct cgroup_entry *entry, struct name_sources *sources, int root_fd,
                       const struct cpulist *left_out, size_t n_cgroups, uint64_t now_ns)
{
    const double cpus_before = entry->limits.allocated_cpus;
    const bool exists = entry->id && !entry->gone_ns;
    const bool is_due = exists && (now_ns >= entry->look_due_ns || exceeds(unbooked(entry), cpus_before));
    const bool is_pod = entry->names.kind == KIND_KUBERNETES;
    const bool seeks_names = !entry->names.is_complete && (is_due || (exists && entry->has_run));

    if (is_due) {
        entry->look_due_ns = now_ns + look_interval_ns(entry, n_cgroups, now_ns);
        read_allocation(entry, root_fd, left_out);
    }
    if (is_due || (exists && entry->has_run && (entry->limits.has_quota || is_pod)))
        cgroup_limits_read_throttling(&entry->limits, root_fd, entry->path, is_pod);
    if (seeks_names && !is_pod &&
        !cgroup_names_find_user(&entry->names, sources, root_fd, entry->path, now_ns))
        entry->look_due_ns = now_ns;
    book_allocation(entry, cpus_before);
    entry->has_run = false;
    return seeks_names && is_pod;
}
