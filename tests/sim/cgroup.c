/* The BPF program. Jobs share a CPU so finely that each gets its share of every count. */
#include <stdio.h>
#include <string.h>

#include "pmustatd/host/kernel_cgroup.h"
#include "sim/state.h"

enum { MAX_JOBS = 4096 };

static struct job {
    char path[CGROUP_PATH_SIZE];
    int cpu;
    double share;
    bool exists, has_tallies;
    uint32_t core_type;
    uint64_t uncounted;
    struct cgroup_tally tally;
} jobs[MAX_JOBS];
static size_t n_jobs;

/* What has been tallied and set aside, first for the next collection and then for its caller. */
static struct job finished[MAX_JOBS];
static struct cgroup_record records[MAX_JOBS];
static size_t n_finished;

static void set_aside(struct job *job)
{
    if (n_finished == MAX_JOBS)
        sim_abort("too many tallies");
    if (job->has_tallies)
        finished[n_finished++] = *job;
    job->tally = (struct cgroup_tally){ 0 };
    job->has_tallies = false;
}

struct cgroup_bpf {
    struct watched_cpu {
        bool watched;
        struct cgroup_watch watch;
        uint64_t clock_ns, counts[CGROUP_MAX_FDS], running_ns[CGROUP_MAX_GROUPS];
    } cpus[SIM_MAX_CPUS];
};

static struct cgroup_bpf *loaded;

static uint64_t share_of(uint64_t whole, double share)
{
    return (uint64_t)((double)whole * share);
}

/* Until the end of the interval, the `missed` fields hold what was seen. */
static void read_group(struct watched_cpu *cpu, size_t group, size_t first, struct cgroup_tally *interval)
{
    const size_t end = first + cpu->watch.groups[group].n_events;
    uint64_t running_ns = 0, anchors[CGROUP_N_ANCHORS] = { 0 };

    for (size_t i = first; i < end; i++) {
        const uint64_t count = event_peek(cpu->watch.events[i].fd, &running_ns) - cpu->counts[i];

        cpu->counts[i] += count;
        interval->events[cpu->watch.events[i].index].count += count;
        if (cpu->watch.events[i].index < CGROUP_N_ANCHORS)
            anchors[cpu->watch.events[i].index] = count;
    }
    for (size_t i = first; i < end; i++) {
        struct cgroup_event_tally *seen = &interval->events[cpu->watch.events[i].index];

        seen->missed_ns += running_ns - cpu->running_ns[group];
        seen->missed_instructions += anchors[CGROUP_INSTRUCTIONS];
        seen->missed_cycles += anchors[CGROUP_CYCLES];
    }
    cpu->running_ns[group] = running_ns;
}

static uint64_t missed_part(uint64_t whole, uint64_t seen, double missed_share)
{
    return seen == 0 ? share_of(whole, missed_share) : whole > seen ? whole - seen : 0;
}

static struct cgroup_tally end_interval(struct watched_cpu *cpu)
{
    struct cgroup_tally interval = { .ns = sim.now_ns - cpu->clock_ns };

    cpu->clock_ns = sim.now_ns;
    for (size_t i = 0, first = 0; i < cpu->watch.n_groups; first += cpu->watch.groups[i++].n_events)
        read_group(cpu, i, first, &interval);
    FOREACH(event, interval.events, interval.ns > 0 ? cpu->watch.n_tallied : 0) {
        event->missed_ns = interval.ns > event->missed_ns ? interval.ns - event->missed_ns : 0;
        const double share = (double)event->missed_ns / (double)interval.ns;
        event->missed_instructions =
            missed_part(interval.events[CGROUP_INSTRUCTIONS].count, event->missed_instructions, share);
        event->missed_cycles = missed_part(interval.events[CGROUP_CYCLES].count, event->missed_cycles, share);
    }
    return interval;
}

void kernel_cgroup_flush(struct cgroup_bpf *bpf, int cpu)
{
    if (!bpf || !bpf->cpus[cpu].watched)
        return;
    const struct cgroup_tally interval = end_interval(&bpf->cpus[cpu]);
    if (!sim.cpus[cpu].online || interval.ns == 0)
        return;
    for (struct job *job = jobs; job < jobs + n_jobs; job++) {
        struct cgroup_tally *tally = &job->tally;

        if (!job->exists || job->cpu != cpu)
            continue;
        if (job->uncounted != bpf->cpus[cpu].watch.uncounted)
            set_aside(job);
        job->uncounted = bpf->cpus[cpu].watch.uncounted;
        tally->first_ns = job->has_tallies ? tally->first_ns : sim.now_ns - interval.ns;
        tally->last_ns = sim.now_ns;
        tally->last_cpu = (unsigned)cpu;
        job->has_tallies = true;
        job->core_type = bpf->cpus[cpu].watch.core_type;
        tally->ns += share_of(interval.ns, job->share);
        for (size_t i = 0; i < bpf->cpus[cpu].watch.n_tallied; i++) {
            tally->events[i].count += share_of(interval.events[i].count, job->share);
            tally->events[i].missed_ns += share_of(interval.events[i].missed_ns, job->share);
            tally->events[i].missed_instructions +=
                share_of(interval.events[i].missed_instructions, job->share);
            tally->events[i].missed_cycles += share_of(interval.events[i].missed_cycles, job->share);
        }
    }
}

void sim_start_job(const char *path, int cpu, double share)
{
    struct job *job = jobs;

    kernel_cgroup_flush(loaded, cpu);
    while (job < jobs + n_jobs && (job->exists || job->has_tallies))
        job++;
    if (job == jobs + MAX_JOBS)
        sim_abort("too many jobs");
    n_jobs += job == jobs + n_jobs;
    *job = (struct job){ .cpu = cpu, .share = share, .exists = true };
    (void)snprintf(job->path, sizeof(job->path), "%s", path);
    sim_make_cgroup(path, 0);
}

void sim_end_job(const char *path)
{
    for (struct job *job = jobs; job < jobs + n_jobs; job++) {
        if (job->exists && strcmp(job->path, path) == 0) {
            kernel_cgroup_flush(loaded, job->cpu);
            job->exists = false;
        }
    }
    sim_remove_cgroup(path);
}

void jobs_forget(void)
{
    n_jobs = n_finished = 0;
    cgroup_tree_forget();
}

void sim_refuse_bpf(int error)
{
    sim.bpf_error = error;
}

bool sim_bpf_is_loaded(void)
{
    return loaded;
}

int kernel_cgroup_bpf_open(int root_fd, size_t capacity, size_t n_tallies, struct cgroup_bpf **ret,
                           struct error *err)
{
    (void)root_fd;
    (void)capacity;
    (void)n_tallies;
    if (loaded)
        sim_abort("the program is loaded twice");
    if (sim.bpf_error)
        return error_set(err, sim.bpf_error, "refused");
    *ret = loaded = calloc(1, sizeof(*loaded));
    return loaded ? 0 : error_oom(err);
}

void kernel_cgroup_bpf_close(struct cgroup_bpf *bpf)
{
    if (bpf)
        loaded = NULL;
    free(bpf);
}

bool kernel_cgroup_needs_clocks(const struct cgroup_bpf *bpf)
{
    (void)bpf;
    return sim.host.bpf_needs_clocks;
}

int kernel_cgroup_watch(struct cgroup_bpf *bpf, int cpu, const struct cgroup_watch *watch)
{
    kernel_cgroup_flush(bpf, cpu);
    bpf->cpus[cpu] = (struct watched_cpu){ .watched = true, .watch = *watch };
    (void)end_interval(&bpf->cpus[cpu]);
    return 0;
}

void kernel_cgroup_unwatch(struct cgroup_bpf *bpf, int cpu)
{
    kernel_cgroup_flush(bpf, cpu);
    bpf->cpus[cpu].watched = false;
}

int kernel_cgroup_collect(struct cgroup_bpf *bpf, struct cgroup_collection *ret)
{
    FOREACH_CPU(cpu, SIM_ALL_CPUS)
    kernel_cgroup_flush(bpf, cpu);
    for (struct job *job = jobs; job < jobs + n_jobs; job++)
        set_aside(job);
    for (size_t i = 0; i < n_finished; i++)
        records[i] = (struct cgroup_record){ finished[i].path, false, finished[i].core_type,
                                             finished[i].uncounted, &finished[i].tally };
    *ret = (struct cgroup_collection){ records, n_finished, 0 };
    n_finished = 0;
    return 0;
}
