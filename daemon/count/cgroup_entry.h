/* cgroup_entry.h: all that is known of one cgroup, and its life from being found to having ended. */
#pragma once
#include "cgroup_counts.h"
#include "cgroup_limits.h"
#include "cgroup_names.h"

/* No cgroup can have this name, since their paths have no leading slash. */
#define OVERFLOW_PATH "/overflow"

struct cgroup_entry {
    struct labels labels;
    bool overflowed;  /* it has no series, and is only here to be counted */
    bool is_left_out; /* overflowed, but not counted as such: no pattern matches it any more */
    bool expired;     /* it has lost its place, and is about to be freed */
    uint64_t id;      /* the kernel's; 0 until a scan has found it */

    uint64_t born_ns, known_ns; /* the first and the last time at which it is known to have existed */
    uint64_t scanned_ns;        /* when a scan last found it */
    uint64_t gone_ns;           /* when one first missed it, or 0 */
    uint64_t earlier_lives_ns;  /* under the same path */
    bool has_run;               /* since the last look */
    bool is_summarised;
    bool was_missed;    /* it has existed while it was not counted */
    unsigned n_returns; /* of its series, with the totals from before they were left out */

    uint64_t look_due_ns;
    struct cgroup_names names;
    struct cgroup_limits limits;
    double allocated_cpu_seconds;
    struct cgroup_usage {
        uint64_t lifetime_ns, cpu_ns;
    } booked, unallocated; /* all that has been set against its allocation; the part in which it had none */

    struct totals_row *totals;      /* NULL while it is overflowed */
    struct totals_row *kept_totals; /* from before a config took its place, for its return */
    struct cgroup_counts **by_core_type;
    size_t n_core_types;

    uint64_t ran_ns;        /* when it last did */
    uint64_t held_since_ns; /* see cgroup_entry_hold_guesses(); or 0 */
    bool has_guesses_served;
    uint64_t cpu_ns, uncounted_ns;
    uint64_t ever_uncounted;   /* the metrics that have missed some of its time, as bits */
    uint64_t lent, lent_at_ns; /* those that it has lately missed on a CPU that was lent, and when */
    char path[];
};

/* NULL if memory runs out. */
struct cgroup_entry *cgroup_entry_new(const char *path, uint64_t now_ns);
/* Drop its totals first. */
void cgroup_entry_free(struct cgroup_entry *entry);
void cgroup_entry_forget_counts(struct cgroup_entry *entry);

static inline bool cgroup_entry_is_overflow(const struct cgroup_entry *entry)
{
    return entry->path[0] == '/';
}

/* A scan has found it. */
void cgroup_entry_note_found(struct cgroup_entry *entry, uint64_t id, uint64_t now_ns);
/* It has run between these times. */
void cgroup_entry_note_run(struct cgroup_entry *entry, uint64_t first_ns, uint64_t last_ns);
uint64_t cgroup_entry_lifetime_ns(const struct cgroup_entry *entry);
/* Keeps the lifetime that it has, and goes on from `now_ns`. */
void cgroup_entry_skip_to(struct cgroup_entry *entry, uint64_t now_ns);

/* A guess that has been served cannot be taken back. So it is held back for a moment while the cgroup is
 * still running, and may soon be seen for itself. Call it after each collection. */
void cgroup_entry_hold_guesses(struct cgroup_entry *entry, uint64_t now_ns);
/* Whether one of the metric's counters has no estimate; or, `or_guessed`, only a guess. */
bool cgroup_entry_is_waiting(const struct cgroup_entry *entry, size_t metric, bool or_guessed);

/* Reads its limits and looks for its user, as far as that is due for one of `n_cgroups`. Returns true for a
 * pod that is due to be offered the names of the pods' logs. */
bool cgroup_entry_look(struct cgroup_entry *entry, struct name_sources *sources, int root_fd,
                       const struct cpulist *left_out, size_t n_cgroups, uint64_t now_ns);
