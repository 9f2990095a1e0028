/* Boots the host, and lays out its CPUs. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "pmustatd/event/cpus.h"
#include "sim/random.h"
#include "sim/state.h"

struct sim_state sim = { .now_ns = BOOT_NS };

void sim_abort(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void)fputs("simulation: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void *must(void *allocated)
{
    if (!allocated)
        sim_abort("out of memory");
    return allocated;
}

int next_cpu(int which, int cpu)
{
    while (which == SIM_ALL_CPUS && ++cpu < SIM_MAX_CPUS) {
        if (sim.cpus[cpu].present)
            return cpu;
    }
    return -1;
}

int first_cpu(int which)
{
    ensure_booted();
    if (which == SIM_ALL_CPUS)
        return next_cpu(which, -1);
    if (which < 0 || which >= SIM_MAX_CPUS || !sim.cpus[which].present)
        sim_abort("there is no CPU %d", which);
    return which;
}

static struct cpulist parse_cpus(const char *text)
{
    struct cpulist list = { 0 };

    if (text && (cpulist_parse(text, &list) < 0 || cpulist_next(&list, SIM_MAX_CPUS - 1) >= 0))
        sim_abort("'%s' is not a list of CPUs below %d", text, SIM_MAX_CPUS);
    return list;
}

static void apply_defaults(struct sim_host *host)
{
    host->cpu = host->cpu ? host->cpu : "sapphirerapids";
    if (!host->cpus)
        host->cpus = must(arena_printf(&sim.arena, "0-%u", host->n_cpus ? host->n_cpus - 1 : 3));
    host->n_sockets = host->n_sockets ? host->n_sockets : 1;
    host->n_nodes = host->n_nodes ? host->n_nodes : host->n_sockets;
    host->fd_hard_limit = host->fd_hard_limit ? host->fd_hard_limit : 524288;
    host->fd_soft_limit = host->fd_soft_limit ? host->fd_soft_limit : 1024;
    if (host->fd_soft_limit > host->fd_hard_limit)
        host->fd_soft_limit = host->fd_hard_limit;
    if (host->n_sockets > SIM_MAX_SOCKETS)
        sim_abort("more than %d sockets", SIM_MAX_SOCKETS);
}

static void add_core_pmus(const struct machine *described)
{
    sim.identity = described->identity;
    sim.identity.model = sim.host.model ? sim.host.model : sim.identity.model;
    sim.identity.midr = sim.host.midr ? sim.host.midr : sim.identity.midr;
    sim.host.smt = sim.host.smt && described->smt_on;

    for (size_t i = 0; i < described->n_pmus && sim.n_pmus < MAX_CORE_PMUS; i++) {
        const struct pmu *pmu = &described->pmus[i];
        if (pmu->kind != PMU_CORE)
            continue;
        /* The big cores come first. */
        struct core_pmu *added = &sim.pmus[sim.n_pmus++];
        if (strcmp(pmu->name, "cpu_core") == 0) {
            *added = sim.pmus[0];
            added = &sim.pmus[0];
        }
        *added = (struct core_pmu){
            .name = must(arena_strdup(&sim.arena, pmu->name)),
            .type = pmu->type,
            .model = model_identify(&sim.identity, pmu->name, sim.host.smt, sim.host.guest),
        };
        added->model.overcounts = sim.host.overcounts;
    }
    if (sim.n_pmus == 0)
        sim_abort("'%s' has no core PMU", sim.host.cpu);
}

/* `numbers` holds the `n` CPUs, of which this is number `index`. */
static void place_cpu(const int *numbers, size_t n, size_t index)
{
    struct sim_cpu *cpu = &sim.cpus[numbers[index]];
    const size_t half = (n + 1) / 2;
    size_t first_thread = index, n_first_threads = n;

    cpu->pmu = &sim.pmus[0];
    if (sim.n_pmus > 1 && index >= half) {
        cpu->pmu = &sim.pmus[1 + (index - half) * (sim.n_pmus - 1) / (n - half)];
    } else if (sim.n_pmus > 1 && sim.host.smt) {
        first_thread = index / 2 * 2;
    } else if (sim.host.smt) {
        first_thread = index % half;
        n_first_threads = half;
    }
    cpu->present = true;
    cpu->core = numbers[first_thread];
    cpu->socket = (int)(first_thread * sim.host.n_sockets / n_first_threads);
    cpu->node = (int)(first_thread * sim.host.n_nodes / n_first_threads);

    uint64_t state = (uint64_t)cpu->core;
    cpu->load = random_between(&state, 0.5, 1);
    cpu->efficiency = random_between(&state, 0.6, 1);
}

static void add_cpus(void)
{
    const struct cpulist present = parse_cpus(sim.host.cpus), offline = parse_cpus(sim.host.offline);
    int numbers[SIM_MAX_CPUS];
    size_t n = 0;

    CPULIST_FOREACH(cpu, &present)
        numbers[n++] = cpu;
    memset(sim.uncore_cpus, -1, sizeof(sim.uncore_cpus));
    for (size_t i = 0; i < n; i++) {
        struct sim_cpu *cpu = &sim.cpus[numbers[i]];

        place_cpu(numbers, n, i);
        cpu->online = !cpulist_has(&offline, numbers[i]);
        if (cpu->online && sim.uncore_cpus[cpu->socket] < 0)
            sim.uncore_cpus[cpu->socket] = numbers[i];
    }
}

void sim_boot(const struct sim_host *host)
{
    const size_t events_size = MAX_EVENTS * sizeof(struct sim_event);
    CLEANUP(machine_freep) struct machine *described = NULL;
    struct error err;

    if (sim.booted)
        (void)munmap(sim.events, events_size);
    arena_release(&sim.arena);
    memset(&sim, 0, sizeof(sim));
    jobs_forget();
    sim.booted = true;
    sim.now_ns = BOOT_NS;
    sim.host = *host;
    apply_defaults(&sim.host);
    sim.random = host->seed;
    sim.fd_limit = sim.host.fd_soft_limit;
    sim.events =
        mmap(NULL, events_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (sim.events == MAP_FAILED)
        sim_abort("out of memory");

    if (cpu_describe(sim.host.cpu, &described, &err) < 0)
        sim_abort("%s", err.message);
    add_core_pmus(described);
    add_cpus();
    sysfs_create(described);
    sim_run(SIM_ALL_CPUS, sim_steady());
}

void ensure_booted(void)
{
    const uint64_t now_ns = sim.now_ns;

    if (sim.booted)
        return;
    sim_boot(&(struct sim_host){ 0 });
    sim.now_ns = now_ns;
}
