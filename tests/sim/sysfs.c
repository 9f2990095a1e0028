/* What the host shows in sysfs and procfs. */
#include <limits.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "pmustatd/base/buffer.h"
#include "sim/state.h"

#define PMUS "/sys/bus/event_source/devices"
#define CPUS "/sys/devices/system/cpu"

static PRINTF_LIKE(2) void put(const char *text, const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;

    va_start(arguments, path_format);
    (void)vsnprintf(path, sizeof(path), path_format, arguments);
    va_end(arguments);
    sim_set_file(path, text);
}

#define TEXT(...) must(arena_printf(&sim.arena, __VA_ARGS__))

static const char *list_text(const struct cpulist *list)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };

    cpulist_format(list, &text);
    return TEXT("%s", buffer_text(&text));
}

static void put_alias(const char *pmu, const struct pmu_alias *alias)
{
    put(alias->terms, PMUS "/%s/events/%s", pmu, alias->name);
    if (alias->scale != 1)
        put(TEXT("%.17g", alias->scale), PMUS "/%s/events/%s.scale", pmu, alias->name);
    if (alias->unit[0])
        put(alias->unit, PMUS "/%s/events/%s.unit", pmu, alias->name);
}

static void put_core_pmu(const struct pmu *pmu)
{
    put(TEXT("%u", pmu->type), PMUS "/%s/type", pmu->name);
    put("4", PMUS "/%s/perf_event_mux_interval_ms", pmu->name);
    for (size_t i = 0; i < pmu->n_formats; i++) {
        const struct pmu_format *format = &pmu->formats[i];
        const char *bits = list_text(&(struct cpulist){ .words = { format->mask } });

        if (!sim.host.guest || strcmp(format->name, "any") != 0)
            put(format->word ? TEXT("config%u:%s", format->word, bits) : TEXT("config:%s", bits),
                PMUS "/%s/format/%s", pmu->name, format->name);
    }
    const bool hides_slots = sim.host.guest && pmu_find_alias(pmu, "slots");
    for (size_t i = 0; i < pmu->n_aliases; i++) {
        const char *name = pmu->aliases[i].name;
        if (!hides_slots || (strcmp(name, "slots") != 0 && strncmp(name, "topdown-", 8) != 0))
            put_alias(pmu->name, &pmu->aliases[i]);
    }
}

static void put_software_pmus(void)
{
    static const char *const tracepoints[] = { "sched/sched_switch", "sched/sched_wakeup",
                                               "irq/irq_handler_entry" };
    static const char *const registers[] = { "tsc", "aperf", "mperf" };

    put(TEXT("%d", PERF_TYPE_SOFTWARE), PMUS "/software/type");
    put(TEXT("%d", PERF_TYPE_TRACEPOINT), PMUS "/tracepoint/type");
    put("field: u64 timestamp;", "/sys/kernel/tracing/events/header_page");
    for (size_t i = 0; i < ARRAY_LEN(tracepoints); i++)
        put(TEXT("%zu", 300 + i), "/sys/kernel/tracing/events/%s/id", tracepoints[i]);
    if (sim.identity.arch != CPU_ARCH_X86)
        return;
    put(TEXT("%d", TYPE_MSR), PMUS "/msr/type");
    put("config:0-63", PMUS "/msr/format/event");
    for (size_t i = 0; i < ARRAY_LEN(registers); i++)
        put(TEXT("event=0x%02zx", i), PMUS "/msr/events/%s", registers[i]);
}

static void put_memory_box(const char *name, int type)
{
    put(TEXT("%d", type), PMUS "/%s/type", name);
    put("config:0-7", PMUS "/%s/format/event", name);
    put("config:8-15", PMUS "/%s/format/umask", name);
}

static void put_uncore_pmus(void)
{
    const double joules = 0x1p-32, mebibytes = 64.0 / 1048576;

    put(TEXT("%d", TYPE_POWER), PMUS "/power/type");
    put("config:0-7", PMUS "/power/format/event");
    put_alias("power", &(struct pmu_alias){ "energy-pkg", "event=0x02", joules, "Joules", false });
    put_alias("power", &(struct pmu_alias){ "energy-ram", "event=0x03", joules, "Joules", false });
    for (int i = 0; i < N_MEMORY_BOXES; i++) {
        const char *name = TEXT("uncore_imc_%d", i);

        put_memory_box(name, TYPE_FIRST_BOX + i);
        put_alias(name, &(struct pmu_alias){ "clockticks", "event=0x01,umask=0x00", 1, "", false });
        put_alias(name,
                  &(struct pmu_alias){ "cas_count_read", "event=0x05,umask=0xcf", mebibytes, "MiB", false });
        put_alias(name,
                  &(struct pmu_alias){ "cas_count_write", "event=0x05,umask=0xf0", mebibytes, "MiB", false });
    }
    /* Named like a box, as on real servers, but not one of them. */
    put_memory_box("uncore_imc_free_running_0", TYPE_FREE_RUNNING);
    put("event=0xff,umask=0x10", PMUS "/uncore_imc_free_running_0/events/dclk");
}

static void put_cpuinfo(void)
{
    const struct cpu_identity *id = &sim.identity;

    if (id->arch == CPU_ARCH_X86)
        put(TEXT("processor\t: 0\nvendor_id\t: %s\ncpu family\t: %u\nmodel\t\t: %u\n"
                 "model name\t: Simulated %s\nstepping\t: %u",
                 id->vendor, id->family, id->model, sim.host.cpu, id->stepping),
            "/proc/cpuinfo");
    else if (id->arch == CPU_ARCH_POWER)
        put(TEXT("processor\t: 0\ncpu\t\t: Simulated %s\nrevision\t: 2.0 (pvr %04x %04x)", sim.host.cpu,
                 id->pvr >> 16, id->pvr & 0xffff),
            "/proc/cpuinfo");
    else
        put("processor\t: 0\nBogoMIPS\t: 50.00", "/proc/cpuinfo");
}

static void put_topology(int number)
{
    const struct sim_cpu *cpu = &sim.cpus[number];
    struct cpulist siblings = { 0 };

    for (int other = cpu->core; other >= 0; other = sim.host.smt ? next_cpu(SIM_ALL_CPUS, other) : -1) {
        if (sim.cpus[other].online && sim.cpus[other].core == cpu->core)
            cpulist_add(&siblings, other);
    }
    put(cpu->online ? "1" : "0", CPUS "/cpu%d/online", number);
    put("", CPUS "/cpu%d/node%d", number, cpu->node);
    put(cpu->online ? TEXT("%d", cpu->socket) : NULL, CPUS "/cpu%d/topology/physical_package_id", number);
    put(cpu->online ? list_text(&siblings) : NULL, CPUS "/cpu%d/topology/thread_siblings_list", number);
    if (sim.identity.arch == CPU_ARCH_ARM64)
        put(cpu->online ? TEXT("0x%016x", sim.identity.midr) : NULL,
            CPUS "/cpu%d/regs/identification/midr_el1", number);
}

static void put_socket(int socket)
{
    struct cpulist online = { 0 };

    FOREACH_CPU(number, SIM_ALL_CPUS)
    {
        if (sim.cpus[number].online && sim.cpus[number].socket == socket)
            cpulist_add(&online, number);
    }
    const char *text = list_text(&online);
    CPULIST_FOREACH(number, &online)
        put(text, CPUS "/cpu%d/topology/core_siblings_list", number);
}

/* A CPU that is online has taken another since the last call. */
static void put_softirqs(void)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };

    buffer_printf(&text, "%20s", "");
    FOREACH_CPU(number, SIM_ALL_CPUS)
    buffer_printf(&text, "CPU%-8d", number);
    buffer_printf(&text, "\n%12s:", "RCU");
    FOREACH_CPU(number, SIM_ALL_CPUS)
    buffer_printf(&text, " %10u", sim.cpus[number].n_softirqs += sim.cpus[number].online);
    put(buffer_text(&text), "/proc/softirqs");
}

static void put_cpu_lists(void)
{
    struct cpulist online = { 0 }, mask = { 0 }, of_pmu[MAX_CORE_PMUS] = { 0 };

    FOREACH_CPU(number, SIM_ALL_CPUS)
    {
        const struct sim_cpu *cpu = &sim.cpus[number];
        if (!cpu->online)
            continue;
        cpulist_add(&online, number);
        cpulist_add(&of_pmu[cpu->pmu - sim.pmus], number);
        if (sim.uncore_cpus[cpu->socket] == number)
            cpulist_add(&mask, number);
    }
    put(list_text(&online), CPUS "/online");
    put_softirqs();
    for (size_t i = 0; i < sim.n_pmus && !sim.host.no_pmu; i++) {
        if (strcmp(sim.pmus[i].name, "cpu") != 0)
            put(list_text(&of_pmu[i]), PMUS "/%s/cpus", sim.pmus[i].name);
    }
    if (!sim.host.uncore)
        return;
    for (int socket = 0; socket < (int)sim.host.n_sockets; socket++)
        put_socket(socket);
    put(list_text(&mask), PMUS "/power/cpumask");
    put(list_text(&mask), PMUS "/uncore_imc_free_running_0/cpumask");
    for (int i = 0; i < N_MEMORY_BOXES; i++)
        put(list_text(&mask), PMUS "/uncore_imc_%d/cpumask", i);
}

void sysfs_create(const struct machine *described)
{
    for (size_t i = 0; i < described->n_pmus && !sim.host.no_pmu; i++) {
        if (described->pmus[i].kind == PMU_CORE)
            put_core_pmu(&described->pmus[i]);
    }
    put_software_pmus();
    if (sim.host.uncore)
        put_uncore_pmus();
    put_cpuinfo();
    put("2", "/proc/sys/kernel/perf_event_paranoid");
    put(sim.host.watchdog ? "1" : "0", "/proc/sys/kernel/nmi_watchdog");
    put(sim.host.smt ? "1" : "0", CPUS "/smt/active");
    put(sim.host.cpus, CPUS "/present");
    put(sim.host.cpus, CPUS "/possible");
    put(sim.host.isolated ? sim.host.isolated : "", CPUS "/isolated");
    put(sim.host.nohz_full ? sim.host.nohz_full : "(null)", CPUS "/nohz_full");
    FOREACH_CPU(number, SIM_ALL_CPUS)
    put_topology(number);
    put_cpu_lists();
}

void sysfs_follow_hotplug(int cpu)
{
    FOREACH_CPU(number, SIM_ALL_CPUS)
    {
        if (sim.cpus[number].core == sim.cpus[cpu].core)
            put_topology(number);
    }
    put_cpu_lists();
}
