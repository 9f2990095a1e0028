/* profiled_jobs.h: the jobs that count their own events, and how much room each CPU has to make for them.
 * The kernel serves our events before a task's, so a job gets only the counters that we leave. */
#pragma once
#include "pmustatd/host/kernel_profilers.h"
#include "room.h"

/* What is known of our plans, for a first guess. A job that is then seen to wait gets more. */
struct room_sizes {
    size_t n_reserved;
    size_t n_in_turn;     /* the events of the largest turn; 0 where nothing takes turns */
    uint64_t rotation_ns; /* the kernel hands out freed counters only this often */
};

enum { MAX_PROFILED_JOBS = 1024 }; /* any more get their first guess, and no more */

struct profiled_job {
    uint64_t id;
    enum room room;
    unsigned n_waits;   /* times that it was seen to wait in spite of that room */
    uint64_t roomy_ns;  /* since when it has had it on all its CPUs; 0 if it has not */
    uint64_t active_ns; /* when its events were last known to be in use */
    uint64_t enabled_ns, new_enabled_ns;
    bool is_listed;
};

/* A zeroed struct has no jobs. */
struct profiled_jobs {
    struct profiled_job items[MAX_PROFILED_JOBS];
    size_t n;
    struct cpulist cpus[N_ROOMS]; /* that have to make at least this room */
    /* By CPU, the most events that a task there has pinned: lately, and in the period before. Those come
     * before ours, so a group that does not fit beside them would see the CPU only while that task is away.
     */
    uint8_t n_pinned[2][CPULIST_MAX];
    uint64_t pinned_since_ns; /* the start of the later period */
    bool any_pins[2];
    bool are_unsettled; /* a job is new, has moved or waits, so the next look should be soon */
};

/* Lists the kernel's tasks, and brings `cpus` up to date. Allocates nothing. Returns 0 or a negative errno.
 */
int profiled_jobs_look(struct profiled_jobs *jobs, struct profilers *profilers, struct room_sizes sizes);
/* Call it once that room has been made. */
void profiled_jobs_note_room(struct profiled_jobs *jobs);
enum room profiled_jobs_room_on(const struct profiled_jobs *jobs, int cpu);
unsigned profiled_jobs_pinned_on(const struct profiled_jobs *jobs, int cpu);
