#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "doctor_neighbours.h"
#include "pmustatd/host/kernel_profilers.h"

#define TOPIC "counter users"

enum { MAX_PROCESSES = 12 };

struct census {
    struct counter_user processes[MAX_PROCESSES];
    size_t n_processes, n_threads_left_out;
};

static void keep_larger(struct event_census *census, struct event_census other)
{
    if (other.n_flexible + other.n_pinned > census->n_flexible + census->n_pinned)
        *census = other;
}

/* Threads inherit copies of the events that follow them, but each opens its own on whole CPUs. */
static void add_thread(const struct counter_user *thread, const struct cpulist *cpus, void *context)
{
    struct census *census = context;

    (void)cpus;
    FOREACH(process, census->processes, census->n_processes) {
        if (process->pid != thread->pid)
            continue;
        keep_larger(&process->on_task, thread->on_task);
        process->on_cpus.n_flexible += thread->on_cpus.n_flexible;
        process->on_cpus.n_pinned += thread->on_cpus.n_pinned;
        process->waiting |= thread->waiting;
        return;
    }
    if (census->n_processes < MAX_PROCESSES)
        census->processes[census->n_processes++] = *thread;
    else
        census->n_threads_left_out++;
}

static void report_use(struct doctor *doctor, enum verdict verdict, const struct counter_user *process,
                       unsigned n_events, const char *kind, const char *where)
{
    char name[sizeof(process->name)] = "";

    /* Any user chooses this name, and it goes to root's terminal. */
    for (size_t i = 0; i < sizeof(name) - 1 && process->name[i]; i++)
        name[i] = isprint((unsigned char)process->name[i]) ? process->name[i] : '?';
    doctor_report(doctor, verdict, TOPIC, "%s (pid %u) has %u %sevent%s %s", name, process->pid, n_events,
                  kind, n_events == 1 ? "" : "s", where);
}

static void report_process(struct doctor *doctor, const struct counter_user *process)
{
    const bool is_daemon = strcmp(process->name, "pmustatd") == 0;

    if (process->on_cpus.n_pinned > 0) {
        report_use(doctor, VERDICT_NOTE, process, process->on_cpus.n_pinned, "pinned ", "on whole CPUs");
        doctor_fix("pmustatd cannot have those counters: stop it, or have it not pin them");
    }
    if (process->on_cpus.n_flexible > 0) {
        report_use(doctor, is_daemon ? VERDICT_OK : VERDICT_NOTE, process, process->on_cpus.n_flexible, "",
                   "on whole CPUs");
        if (!is_daemon)
            doctor_fix(
                "it takes turns with pmustatd; to give it every counter, run it under `pmustatd pause`");
    }
    if (process->on_task.n_pinned > 0) {
        report_use(doctor, VERDICT_NOTE, process, process->on_task.n_pinned, "pinned ", "of its own");
        doctor_fix("pmustatd loses those counters while it runs; if it is a VM, they are its virtual PMU");
    }
    if (process->on_task.n_flexible > 0) {
        report_use(doctor, process->waiting ? VERDICT_NOTE : VERDICT_OK, process, process->on_task.n_flexible,
                   "", process->waiting ? "of its own, and some wait for a counter" : "of its own");
        if (process->waiting && !doctor->yields)
            doctor_fix("set `yield: true` or `reserve:`, or run it under `pmustatd pause`");
        else if (process->waiting)
            doctor_fix("have it count fewer events, or stop those who count whole CPUs");
    }
}

static int take_census(const struct doctor *doctor, struct census *census, struct error *err)
{
    CLEANUP(kernel_profilers_closep) struct profilers *profilers = NULL;

    int r = kernel_profilers_open(&profilers, err);
    if (r < 0)
        return r;
    r = kernel_profilers_watch(profilers, resolver_machine(doctor->resolver), &doctor->cpus, true);
    if (r >= 0)
        r = kernel_profilers_list(profilers, add_thread, census);
    return r < 0 ? error_set(err, r, "cannot list the tasks: %s", strerror(-r)) : 0;
}

/* The kernel lists only the tasks of our own. The host's has a fixed number, PROC_PID_INIT_INO. */
static bool in_own_pid_namespace(void)
{
    struct stat status;

    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != 0xEFFFFFFCU;
}

static void report_room(struct doctor *doctor, const struct config *config, const char *obstacle)
{
    if (doctor->yields && in_own_pid_namespace()) {
        doctor_report(doctor, VERDICT_NOTE, "profilers",
                      "only jobs in this pid namespace are seen, and given room");
        doctor_fix("share the host's, with hostPID or --pid=host; or leave them counters with `reserve: 2`");
        return;
    }
    if (doctor->yields) {
        doctor_report(doctor, VERDICT_OK, "profilers", "a job that counts its own events is given room");
        return;
    }
    doctor_report(doctor, config->reserve > 0 ? VERDICT_OK : VERDICT_NOTE, "profilers",
                  "a job that counts its own events can be sure of %u counters, since %s", config->reserve,
                  config->yield ? obstacle : "`yield` is off");
    if (config->reserve == 0)
        doctor_fix("%s; or leave it some with `reserve: 2`, or 4 of eight general counters",
                   config->yield ? "mend that" : "set `yield: true`");
}

void doctor_check_neighbours(struct doctor *doctor, const struct config *config)
{
    struct census census = { 0 };
    struct error err = { "" };

    if (!resolver_core_type(doctor->resolver, 0)->pmu)
        return;
    const int r = take_census(doctor, &census, &err);
    doctor->yields = config->yield && r == 0;
    report_room(doctor, config, err.message);
    if (r < 0) {
        doctor_report(doctor, VERDICT_NOTE, TOPIC, "unknown: %s", err.message);
        doctor_fix("`lsof | grep perf_event` lists the candidates");
        return;
    }
    if (census.n_processes == 0)
        doctor_report(doctor, VERDICT_OK, TOPIC, "no process has events on a core PMU");
    FOREACH(process, census.processes, census.n_processes)
        report_process(doctor, process);
    if (census.n_threads_left_out > 0)
        doctor_report(doctor, VERDICT_NOTE, TOPIC, "and %zu threads of other processes",
                      census.n_threads_left_out);
}
