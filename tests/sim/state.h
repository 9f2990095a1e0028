/* state.h: what the files of the simulation share. Tests use sim.h.
 * The state is global because kernel.h, like the kernel, has no handle. */
#pragma once
#include "sim/model.h"

enum { MAX_CORE_PMUS = 4, N_MEMORY_BOXES = 4, COUNTERS_PER_BOX = 4, MAX_EVENTS = 1 << 20 };

/* The types of the PMUs that are neither the core's nor fixed by perf_type_id. */
enum { TYPE_MSR = 40, TYPE_POWER, TYPE_FREE_RUNNING, TYPE_FIRST_BOX };

struct core_pmu {
    const char *name;
    uint32_t type;
    struct core_model model;
};

enum event_home { HOME_SOFTWARE, HOME_CORE, HOME_UNCORE };

/* A leader's `group` is in use. A sibling's is not, until the group is dissolved. */
struct sim_event {
    bool open, foreign, counts_guests;
    int cpu;
    uint32_t type;
    enum event_home home;
    struct constraint constraint;
    struct activity rate; /* its count for one second of each part */
    double count;         /* at the last read */
    double exact;         /* a top-down metric's count before rounding */
    uint64_t jump;
    struct sim_event *leader, *next; /* the next sibling, or the next free event */

    struct group {
        enum event_home home;
        bool enabled, running, dissolved;
        uint64_t enabled_ns, running_ns;
        uint64_t enabled_since_ns, running_since_ns;
        struct activity counted, mark; /* `mark` is the CPU's activity at running_since_ns */
        uint64_t turn;                 /* lower ones get the counters first */
        struct sim_event *next_enabled;
        uint64_t fit_generation; /* while it equals the CPU's, `n_fitting` is valid */
        size_t n_fitting;        /* how many groups run when this one is first */
    } group;
};

struct sim_cpu {
    bool present, online;
    int socket, node, core;
    unsigned n_softirqs;
    const struct core_pmu *pmu;

    const struct sim_workload *workload;
    uint64_t started_ns, offset_ns; /* at started_ns it was offset_ns into the workload */
    struct activity before, origin; /* its own total at started_ns, and the workload's */
    double load, efficiency;

    unsigned n_pinned_general;
    bool pinned_fixed;
    struct sim_event *enabled; /* the core PMU's flexible groups, by turn */
    size_t n_enabled;
    uint64_t next_turn, generation;
    uint64_t rotation_ns; /* when the rotation timer expires; 0 while it is off */

    struct sim_costs costs;
};

struct sim_state {
    struct sim_host host;
    struct arena arena;
    uint64_t now_ns, slept_ns, random;
    bool booted, pmu_dead, has_mediated_vm;
    int open_error, bpf_error, event_error;
    uint64_t refused_config;
    struct sim_profiler profilers[SIM_MAX_PROFILERS];
    struct profilers *hooks; /* NULL unless they are loaded */

    struct cpu_identity identity;
    struct core_pmu pmus[MAX_CORE_PMUS];
    size_t n_pmus;
    struct sim_cpu cpus[SIM_MAX_CPUS];
    int uncore_cpus[SIM_MAX_SOCKETS]; /* the cpumask; -1 for a socket that has no CPU online */

    struct sim_event *events; /* mapped, so that tests of allocation see only the daemon's own */
    size_t n_events;
    struct sim_event *free_events;
    uint64_t n_fds, fd_limit;

    struct sim_file *files; /* sorted by path */
    size_t n_files;
    uint64_t n_file_calls, n_calls_to_failure, delay_ns;
    int failure;
};

extern struct sim_state sim;

#define BOOT_NS (1000 * NS_PER_SEC) /* the clock at sim_boot() */

#define FOREACH_CPU(number, which)                                                                           \
    for (int number = first_cpu(which); (number) >= 0; (number) = next_cpu(which, number)) /* NOLINT */

/* host.c */
_Noreturn void sim_abort(const char *format, ...) PRINTF_LIKE(1);
void *must(void *allocated);
void ensure_booted(void);
int first_cpu(int which);
int next_cpu(int which, int cpu);

/* calls.c */
int injected_failure(void);
void interrupt_cpu(int cpu);
bool out_of_fds(void);

/* sysfs.c */
void sysfs_create(const struct machine *described);
void sysfs_follow_hotplug(int cpu);

/* workload.c */
struct activity activity_add(struct activity a, double weight, struct activity b);
/* From boot until `ns`, which is not before the CPU's last change of workload. */
struct activity cpu_activity(const struct sim_cpu *cpu, uint64_t ns);
uint64_t cpu_phase_end_ns(const struct sim_cpu *cpu, uint64_t ns);
/* Call before the CPU's `online` changes. */
void cpu_restart_workload(struct sim_cpu *cpu);

/* pmus.c: fills in type, home, constraint and rate, or says why the PMU refuses. */
int event_initialise(struct sim_event *event, const struct event_attr *attr, int cpu);
double event_count(const struct sim_event *event, struct activity activity);

/* scheduler.c */
void scheduler_catch_up(struct sim_cpu *cpu);
/* After catching up, and a change to what wants the counters. */
void scheduler_reschedule(struct sim_cpu *cpu);
void group_update(struct sim_event *leader);
void group_set_enabled(struct sim_event *leader, bool enabled);
/* Those of all that is on the CPU's counters now. Returns their number. */
size_t running_constraints(const struct sim_cpu *cpu, struct constraint *constraints);
/* Appends the constraints of the core events from `first` on, and returns the new length. */
size_t group_constraints(const struct sim_event *first, struct constraint *constraints, size_t n);

/* events.c */
int event_open(const struct event_attr *attr, int cpu, struct sim_event *leader, struct sim_event **ret);
void event_close(struct sim_event *event);
void group_dissolve(struct sim_event *leader);
/* As BPF reads it: from the CPU itself, at no cost. */
uint64_t event_peek(int fd, uint64_t *ret_running_ns);

/* cgroup.c */
void jobs_forget(void);
/* cgroup_tree.c */
void cgroup_tree_forget(void);
