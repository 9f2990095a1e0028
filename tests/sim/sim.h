/* sim.h: a simulated Linux host behind pmustatd/host/kernel.h, with a fake clock and known true counts.
 *
 * Moving the clock costs nothing: counts are integrated when they are asked for. No kernel_*() call
 * allocates. Misuse that a real kernel would punish later, such as closing an fd twice, aborts at once.
 * A program that never calls sim_boot() gets the default host. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "pmustatd/base/units.h"
#include "pmustatd/host/kernel.h"

enum { SIM_MAX_CPUS = 1024, SIM_MAX_SOCKETS = 16, SIM_ALL_CPUS = -1 };

/* Zero gives the default everywhere.
 *
 * Of n CPUs with SMT, the i-th and the (i + n/2)-th share a core, as on x86 servers. Sockets and NUMA nodes
 * each take an equal run of cores. On a hybrid, the first half of the CPUs are cpu_core, with siblings next
 * to each other, and the rest are cpu_atom. */
struct sim_host {
    const char *cpu;             /* as for --cpu; sapphirerapids */
    unsigned model;              /* another x86 model number than the name's own */
    uint32_t midr;               /* another Arm core or revision than the name's own */
    unsigned n_cpus;             /* 4, numbered from 0 */
    const char *cpus;            /* or their numbers, such as "0-2,8-11" */
    unsigned n_sockets, n_nodes; /* 1, and one for each socket */
    bool smt;                    /* ignored where the CPU has none */
    const char *offline, *isolated, *nohz_full;

    bool watchdog;      /* pins a cycles event on every CPU */
    bool uncore;        /* the power PMU and four memory controllers on each socket */
    bool lax_uncore;    /* as on AMD, a group that is larger than its PMU opens, and never runs */
    bool guest;         /* as under KVM: no slots counter, no top-down metrics, no AnyThread */
    bool blank_topdown; /* the top-down register is offered, and stays 0 */
    bool overcounts;    /* the front end's event counts 81% of the slots too many */
    bool no_half;       /* only the workloads that say so use half precision */
    bool no_pmu;        /* no core PMU at all */

    bool bpf_needs_clocks;                 /* see kernel_cgroup_needs_clocks() */
    uint64_t fd_soft_limit, fd_hard_limit; /* 1024 and 524288 */
    uint64_t remote_call_ns;               /* by how much each cross-CPU interrupt moves the clock */
    uint64_t seed;                         /* for kernel_random_seed() and each core's place in a workload */
};

/* Forgets the previous host, with its fds and workloads. Every CPU starts on sim_steady(). */
void sim_boot(const struct sim_host *host);
void sim_advance(uint64_t ns);
/* Adds or replaces a file of sysfs or procfs, or with a NULL text removes it. */
void sim_set_file(const char *path, const char *text);

/* Workloads. Each core scales them by factors of its own, so no two cores count the same. */

struct sim_phase {
    uint64_t ns;
    double busy;  /* the share of the time not halted, 0 to 1 */
    double ipc;   /* instructions per cycle, as a multiple of the steady workload's: 0 to 1.5 */
    double flops; /* FLOPs per cycle, likewise, but with no upper bound */
};

/* All last until the next sim_boot(), and repeat for ever. */
struct sim_workload;
const struct sim_workload *sim_phases(const struct sim_phase *phases, size_t n_phases);
const struct sim_workload *sim_steady(void);
const struct sim_workload *sim_steady_with_half(void);
/* Only the cycles that our own reads cause, by waking the CPU. */
const struct sim_workload *sim_idle(void);
/* Dense arithmetic for `duty` of each period, and light work with hardly any for the rest. */
const struct sim_workload *sim_periodic(uint64_t period_ns, double duty);
/* Cycles and instructions explain each phase's FLOPS to within 5%. */
const struct sim_workload *sim_random_phases(uint64_t mean_ns, uint64_t seed);
/* Likewise, but only to within 20%: about where the kernel is given the rotation. */
const struct sim_workload *sim_loose_phases(uint64_t mean_ns, uint64_t seed);
/* FLOPS are a curve of the IPC, with a step in it, which no plane fits. */
const struct sim_workload *sim_curved_phases(uint64_t mean_ns, uint64_t seed);
/* Steady, but for bursts of half precision that take 1% of the time. */
const struct sim_workload *sim_rare_bursts(uint64_t burst_ns, uint64_t seed);
/* The same, with every core at one place in it, as the ranks of an MPI job are. */
const struct sim_workload *sim_in_step(const struct sim_workload *workload);
/* From nearly idle to fully busy in `ns`. */
const struct sim_workload *sim_ramp(uint64_t ns);
/* Bursts of about 20 ms, about once a second. */
const struct sim_workload *sim_mostly_idle(uint64_t seed);
/* FLOPS come and go while cycles and instructions stay level. */
const struct sim_workload *sim_hidden_phases(uint64_t mean_ns, uint64_t seed);

/* Starts now. AnyThread events are right only while a core's threads run the same workload. */
void sim_run(int cpu, const struct sim_workload *workload);

/* The truth: what has happened since boot, whether or not anything counted it. */

enum sim_quantity {
    SIM_CYCLES,
    SIM_INSTRUCTIONS,
    SIM_FLOPS,
    SIM_FLOPS_DOUBLE,
    SIM_FLOPS_SINGLE,
    SIM_FLOPS_HALF,
    SIM_SLOTS, /* and the rest are in slots */
    SIM_RETIRING,
    SIM_BAD_SPECULATION,
    SIM_FRONTEND_BOUND,
    SIM_BACKEND_BOUND,
    SIM_SMT_CONTENTION,
    SIM_HEAVY_OPERATIONS,
    SIM_LIGHT_OPERATIONS,
    SIM_BRANCH_MISPREDICTS,
    SIM_MACHINE_CLEARS,
    SIM_FETCH_LATENCY,
    SIM_FETCH_BANDWIDTH,
    SIM_MEMORY_BOUND,
    SIM_CORE_BOUND,
    SIM_N_QUANTITIES,
};

enum sim_socket_quantity { SIM_PACKAGE_JOULES, SIM_RAM_JOULES, SIM_BYTES_READ, SIM_BYTES_WRITTEN };

#define SIM_USER_SHARE 0.8 /* of every core event; the rest is the kernel's */

/* SIM_ALL_CPUS gives the sum. */
double sim_truth(int cpu, enum sim_quantity quantity);
/* Any event has a count: those that the model does not know follow cycles and instructions. */
double sim_event_truth(int cpu, const struct event_attr *attr);
double sim_socket_truth(int socket, enum sim_socket_quantity quantity);

/* Cgroups. A job makes its cgroup, with all its ancestors, and takes a share of all that its CPU does. */

void sim_start_job(const char *path, int cpu, double share);
/* Removes its cgroup too. */
void sim_end_job(const char *path);
/* An empty one. Its ancestors are root's. User 1000 is called user1000. */
enum { SIM_UNKNOWN_USER = 60000 };
void sim_make_cgroup(const char *path, unsigned owner);
/* With its descendants. */
void sim_remove_cgroup(const char *path);
/* These keep the pointers. */
void sim_set_cgroup_file(const char *path, const char *name, const char *text);
void sim_add_pod_log(const char *name);
/* One of the errors of kernel_cgroup.h, or 0 to work. */
void sim_refuse_bpf(int error);
bool sim_bpf_is_loaded(void);

/* Faults, and other users of the counters. */

void sim_set_online(int cpu, bool online);
/* Dissolves the groups of all CPUs but the first, whose running groups gain 50 ms of counts that are false.
 */
void sim_suspend(uint64_t ns);
/* Pins `n_general` general counters, or all there are, and optionally every fixed one. 0 and false leave. */
void sim_pin_counters(int cpu, unsigned n_general, bool fixed);
/* Like `perf stat -a` with that many events, each a flexible group of its own. 0 ends it. */
void sim_perf_stat(unsigned n_events);
enum { SIM_MAX_PROFILERS = 4 };
/* A job with one group of events of its own. */
struct sim_profiler {
    const char *cpus; /* that it may run on; NULL once it has ended */
    unsigned n_general;
    bool has_cycles, is_disabled;
};
/* Starts, changes or ends one. Call monitor_take_news() next, as the daemon's loop would. */
void sim_profile(unsigned id, struct sim_profiler job);
/* Whether its group finds counters on each of its CPUs now. */
bool sim_profiler_runs(unsigned id);
/* Loads KVM's module with its mediated PMU. */
void sim_enable_mediated_pmu(void);
/* Returns 0, or -EBUSY while a core event would count guests. After it, such an event gets EOPNOTSUPP. */
int sim_start_mediated_vm(void);
/* A dead PMU schedules groups, but they count nothing. */
void sim_set_pmu_dead(bool dead);
/* Moves the count of every open event of the CPU's core PMU. */
void sim_jump_counts(int cpu, int64_t by);
/* Every kernel_event_open() gives this: -EACCES for the paranoid level, -EPERM for seccomp, or 0 to work. */
void sim_refuse_opens(int error);
/* Likewise for the one event of this config. */
void sim_refuse_event(uint64_t config, int error);
/* Of the calls that can fail, the n-th from now, counted from 1, gives `error`. 0 calls it off. */
void sim_fail_call(uint64_t n, int error);
bool sim_failure_is_pending(void);
/* The n-th such call works, but only after the caller has been off its CPU for `ns`. */
void sim_delay_call(uint64_t n, uint64_t ns);

/* Costs, since boot. Every CPU is taken to be another than the caller's. */

struct sim_costs {
    uint64_t n_system_calls; /* the next five, and each open, close and read of a file or directory */
    uint64_t n_opens, n_closes, n_reads, n_enables, n_disables;
    uint64_t n_ipis;
    uint64_t n_switches; /* enables of a core PMU's groups, and turns of the kernel's rotation */
    uint64_t n_fds;      /* open now */
};

/* SIM_ALL_CPUS gives the sum, with the calls on files. */
struct sim_costs sim_costs(int cpu);
/* Unlike sim_costs(), it does not make up the turns of the kernel's rotation. */
uint64_t sim_n_ipis(int cpu);
