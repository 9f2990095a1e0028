#include "profiled_jobs.h"

#include <string.h>
#include <sys/param.h>

#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"
#include "pmustatd/host/kernel.h"

/* PAPI opens its events early, and enables them around each region. One that it leaves disabled is done. */
#define DORMANT_NS (2 * NS_PER_SEC)

/* A guest's counters come and go, and each change is worth a new plan only so often. */
#define PINNED_PERIOD_NS (10 * NS_PER_SEC)

/* Once may be a trial of ours, or the moment of a migration. */
enum { WAITS_TO_GET_MORE = 2 };

struct look {
    struct profiled_jobs *jobs;
    struct room_sizes sizes;
    uint64_t now_ns;
    struct cpulist cpus[N_ROOMS];
};

/* Never the anchors' room, since we do not know how many of its events go on fixed counters. */
static enum room guess_room(size_t n_events, struct room_sizes sizes)
{
    if (n_events <= sizes.n_reserved || sizes.n_in_turn == 0)
        return ROOM_NONE;
    return n_events <= sizes.n_reserved + sizes.n_in_turn ? ROOM_OF_TURNS : ROOM_BESIDE_ANCHORS;
}

static struct profiled_job *find_or_add(struct look *look, uint64_t id, struct profiled_job *spare)
{
    struct profiled_jobs *jobs = look->jobs;

    FOREACH(job, jobs->items, jobs->n) {
        if (job->id == id)
            return job;
    }
    struct profiled_job *job = jobs->n < MAX_PROFILED_JOBS ? &jobs->items[jobs->n++] : spare;
    *job = (struct profiled_job){ id, .active_ns = look->now_ns };
    return job;
}

static bool has_room(const struct profiled_jobs *jobs, enum room room, const struct cpulist *cpus)
{
    struct cpulist lacking = *cpus;

    cpulist_subtract(&lacking, &jobs->cpus[room]);
    return room == ROOM_NONE || cpulist_next(&lacking, -1) < 0;
}

static void give_room(struct profiled_job *job, enum room room, const struct counter_user *thread,
                      const char *why)
{
    log_debug("process %u has %u events and %s: making room %d of %d", thread->pid,
              thread->on_task.n_flexible, why, room, ROOM_OF_ANCHORS);
    job->room = room;
    job->n_waits = 0;
    job->roomy_ns = 0;
}

static void note_pinned(struct profiled_jobs *jobs, unsigned n_events, const struct cpulist *cpus)
{
    const uint8_t n = (uint8_t)MIN(n_events, MAX_PINNED);

    jobs->any_pins[0] = true;
    CPULIST_FOREACH(cpu, cpus)
        jobs->n_pinned[0][cpu] = MAX(jobs->n_pinned[0][cpu], n);
}

static void age_pinned(struct profiled_jobs *jobs, uint64_t now_ns)
{
    if (now_ns - jobs->pinned_since_ns < PINNED_PERIOD_NS)
        return;
    memcpy(jobs->n_pinned[1], jobs->n_pinned[0], sizeof(jobs->n_pinned[0]));
    memset(jobs->n_pinned[0], 0, sizeof(jobs->n_pinned[0]));
    jobs->any_pins[1] = jobs->any_pins[0];
    jobs->any_pins[0] = false;
    jobs->pinned_since_ns = now_ns;
}

static void visit_thread(const struct counter_user *thread, const struct cpulist *cpus, void *context)
{
    struct look *look = context;
    struct profiled_job spare;

    if (thread->on_task.n_pinned > 0)
        note_pinned(look->jobs, thread->on_task.n_pinned, cpus);
    if (thread->on_task.n_flexible == 0)
        return;
    struct profiled_job *job = find_or_add(look, thread->job, &spare);
    job->is_listed = true;
    job->new_enabled_ns += thread->enabled_ns;
    if (thread->enabled)
        job->active_ns = look->now_ns;
    if (look->now_ns - job->active_ns > DORMANT_NS)
        return;

    const enum room guess = guess_room(thread->on_task.n_flexible, look->sizes);
    if (guess > job->room)
        give_room(job, guess, thread, "would wait");
    if (!has_room(look->jobs, job->room, cpus))
        job->roomy_ns = 0;
    if (thread->waiting && job->room < ROOM_OF_ANCHORS && job != &spare) {
        look->jobs->are_unsettled = true;
        if (job->roomy_ns && look->now_ns - job->roomy_ns > look->sizes.rotation_ns + NS_PER_MSEC &&
            ++job->n_waits >= WAITS_TO_GET_MORE)
            give_room(job, job->room + 1, thread, "waits");
    }
    for (enum room room = ROOM_OF_TURNS; room <= job->room; room++)
        cpulist_unite(&look->cpus[room], cpus);
}

int profiled_jobs_look(struct profiled_jobs *jobs, struct profilers *profilers, struct room_sizes sizes)
{
    struct look look = { jobs, sizes, .now_ns = kernel_now_ns() };
    size_t n_kept = 0;

    jobs->are_unsettled = false;
    age_pinned(jobs, look.now_ns);
    FOREACH(job, jobs->items, jobs->n) {
        job->is_listed = false;
        job->new_enabled_ns = 0;
    }
    int r = kernel_profilers_list(profilers, visit_thread, &look);
    if (r < 0)
        return r;
    FOREACH(job, jobs->items, jobs->n) {
        if (!job->is_listed)
            continue;
        /* It enabled and disabled its events between two looks. */
        if (job->new_enabled_ns != job->enabled_ns) {
            jobs->are_unsettled |= look.now_ns - job->active_ns > DORMANT_NS;
            job->active_ns = look.now_ns;
        }
        job->enabled_ns = job->new_enabled_ns;
        jobs->are_unsettled |= job->roomy_ns == 0;
        jobs->items[n_kept++] = *job;
    }
    jobs->n = n_kept;
    memcpy(jobs->cpus, look.cpus, sizeof(jobs->cpus));
    return 0;
}

void profiled_jobs_note_room(struct profiled_jobs *jobs)
{
    const uint64_t now_ns = kernel_now_ns();

    FOREACH(job, jobs->items, jobs->n)
        job->roomy_ns = job->roomy_ns ? job->roomy_ns : now_ns;
}

enum room profiled_jobs_room_on(const struct profiled_jobs *jobs, int cpu)
{
    enum room room = ROOM_OF_ANCHORS;

    while (room > ROOM_NONE && !cpulist_has(&jobs->cpus[room], cpu))
        room--;
    return room;
}

unsigned profiled_jobs_pinned_on(const struct profiled_jobs *jobs, int cpu)
{
    return MAX(jobs->n_pinned[0][cpu], jobs->n_pinned[1][cpu]);
}
