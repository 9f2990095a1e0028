/* The cgroup tree and the tap. Jobs share a CPU so finely that each gets its share of every count. */
#include <stdio.h>
#include <string.h>

#include "pmustatd/host/kernel_cgroup.h"
#include "sim/state.h"

enum { MAX_JOBS = 4096, MAX_LANES = 4, ROOT_FD = 1 << 24 };

static struct job {
    char path[CGROUP_PATH_SIZE];
    int cpu;
    double share;
    bool exists, has_tallies;
    struct cgroup_tally tallies[MAX_LANES];
} jobs[MAX_JOBS];
static size_t n_jobs;

struct cgroup_tap {
    struct tapped {
        bool watched;
        struct cgroup_watch watch;
        uint64_t clock_ns, counts[CGROUP_MAX_PARTS], running_ns[CGROUP_MAX_PARTS];
    } cpus[SIM_MAX_CPUS];
};

static struct cgroup_tap *open_tap;

static uint64_t share_of(uint64_t whole, double share)
{
    return (uint64_t)((double)whole * share);
}

static struct cgroup_tally end_interval(struct tapped *cpu)
{
    const struct cgroup_watch_event *event = cpu->watch.events;
    struct cgroup_tally interval = { .ns = sim.now_ns - cpu->clock_ns };

    cpu->clock_ns = sim.now_ns;
    for (size_t i = 0; i < cpu->watch.n_parts; i++) {
        struct cgroup_part_tally *part = &interval.parts[i];
        uint64_t count = 0, running_ns = 0;

        for (size_t j = 0; j < cpu->watch.parts[i].n_events; j++, event++)
            count += event->weight * event_peek(event->fd, &running_ns);
        part->count = count - cpu->counts[i];
        part->missed_ns = interval.ns - (running_ns - cpu->running_ns[i]);
        if (part->missed_ns > 0)
            part->missed_anchor =
                share_of(interval.parts[0].count, (double)part->missed_ns / (double)interval.ns);
        cpu->counts[i] = count;
        cpu->running_ns[i] = running_ns;
    }
    return interval;
}

void kernel_cgroup_flush(struct cgroup_tap *tap, int cpu)
{
    if (!tap || !tap->cpus[cpu].watched || !sim.cpus[cpu].online)
        return;
    const struct cgroup_tally interval = end_interval(&tap->cpus[cpu]);
    for (struct job *job = jobs; job < jobs + n_jobs; job++) {
        struct cgroup_tally *tally = &job->tallies[tap->cpus[cpu].watch.lane];

        if (!job->exists || job->cpu != cpu)
            continue;
        job->has_tallies = true;
        tally->ns += share_of(interval.ns, job->share);
        for (size_t i = 0; i < CGROUP_MAX_PARTS; i++) {
            tally->parts[i].count += share_of(interval.parts[i].count, job->share);
            tally->parts[i].missed_ns += share_of(interval.parts[i].missed_ns, job->share);
            tally->parts[i].missed_anchor += share_of(interval.parts[i].missed_anchor, job->share);
        }
    }
}

void sim_start_job(const char *path, int cpu, double share)
{
    struct job *job = jobs;

    kernel_cgroup_flush(open_tap, cpu);
    while (job < jobs + n_jobs && (job->exists || job->has_tallies))
        job++;
    if (job == jobs + MAX_JOBS)
        sim_abort("too many jobs");
    n_jobs += job == jobs + n_jobs;
    *job = (struct job){ .cpu = cpu, .share = share, .exists = true };
    (void)snprintf(job->path, sizeof(job->path), "%s", path);
}

void sim_end_job(const char *path)
{
    for (struct job *job = jobs; job < jobs + n_jobs; job++) {
        if (job->exists && strcmp(job->path, path) == 0) {
            kernel_cgroup_flush(open_tap, job->cpu);
            job->exists = false;
        }
    }
}

void jobs_forget(void)
{
    n_jobs = 0;
}

void sim_refuse_tap(int error)
{
    sim.tap_error = error;
}

bool sim_tap_is_open(void)
{
    return open_tap;
}

int kernel_cgroup_open_root(void)
{
    return sim.tap_error == -EMEDIUMTYPE ? sim.tap_error : ROOT_FD;
}

void kernel_cgroup_close_root(int root_fd)
{
    if (root_fd != ROOT_FD)
        sim_abort("fd %d is not the cgroup root", root_fd);
}

bool kernel_cgroup_is_gone(int root_fd, const char *path)
{
    const size_t length = strlen(path);

    (void)root_fd;
    for (const struct job *job = jobs; job < jobs + n_jobs; job++) {
        if (job->exists && strncmp(job->path, path, length) == 0 &&
            (!job->path[length] || job->path[length] == '/'))
            return false;
    }
    return true;
}

int kernel_cgroup_tap_open(int root_fd, size_t capacity, size_t n_lanes, struct cgroup_tap **ret,
                           struct error *err)
{
    (void)root_fd;
    (void)capacity;
    if (open_tap || n_lanes > MAX_LANES)
        sim_abort("a second tap, or too many lanes");
    if (sim.tap_error)
        return error_set(err, sim.tap_error, "refused");
    *ret = open_tap = calloc(1, sizeof(*open_tap));
    return open_tap ? 0 : error_oom(err);
}

void kernel_cgroup_tap_close(struct cgroup_tap *tap)
{
    if (tap)
        open_tap = NULL;
    free(tap);
}

int kernel_cgroup_watch(struct cgroup_tap *tap, int cpu, const struct cgroup_watch *watch)
{
    if (tap->cpus[cpu].watched)
        sim_abort("CPU %d is watched twice", cpu);
    tap->cpus[cpu] = (struct tapped){ .watched = true, .watch = *watch };
    (void)end_interval(&tap->cpus[cpu]);
    return 0;
}

void kernel_cgroup_unwatch(struct cgroup_tap *tap, int cpu, bool closing)
{
    (void)closing;
    kernel_cgroup_flush(tap, cpu);
    tap->cpus[cpu].watched = false;
}

int kernel_cgroup_collect(struct cgroup_tap *tap,
                          void (*visit)(const struct cgroup_record *record, void *context), void *context,
                          uint64_t *ret_lost_ns)
{
    FOREACH_CPU(cpu, SIM_ALL_CPUS)
    kernel_cgroup_flush(tap, cpu);
    for (struct job *job = jobs; job < jobs + n_jobs; job++) {
        for (uint32_t lane = 0; lane < MAX_LANES; lane++) {
            if (job->tallies[lane].ns > 0)
                visit(&(struct cgroup_record){ job->path, lane, &job->tallies[lane] }, context);
        }
        memset(job->tallies, 0, sizeof(job->tallies));
        job->has_tallies = false;
    }
    *ret_lost_ns = 0;
    return 0;
}
