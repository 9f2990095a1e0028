/* A described machine has one socket and four CPUs. On a hybrid, the last two are the E cores. */
#include <linux/perf_event.h>
#include <string.h>

#include "pmustatd/event/cpus.h"
#include "pmustatd/event/design.h"

enum { N_MEMORY_CONTROLLERS = 2, FIRST_DYNAMIC_TYPE = 8 };

static struct pmu *add_pmu(struct machine *machine, const char *name, enum pmu_kind kind, const char *cpus)
{
    uint32_t type = FIRST_DYNAMIC_TYPE + (uint32_t)machine->n_pmus;
    struct pmu *pmu = name ? ARENA_APPEND(&machine->arena, machine->pmus, machine->n_pmus) : NULL;

    if (!pmu)
        return NULL;
    pmu->name = name;
    pmu->kind = kind;
    pmu->type = type;
    if (cpus)
        (void)cpulist_parse(cpus, &pmu->cpus);
    else
        memset(&pmu->cpus, 0xff, sizeof(pmu->cpus));
    return pmu;
}

static bool add_static_pmu(struct machine *machine, const char *name, uint32_t type)
{
    struct pmu *pmu = add_pmu(machine, name, PMU_PER_CPU, NULL);

    if (pmu)
        pmu->type = type;
    return pmu != NULL;
}

static bool add_core(struct machine *machine, const struct known_cpu *cpu, const struct name_section *section,
                     const char *cpus)
{
    const struct core_design design = core_design_of(cpu->vendor, section);
    const char *name = *section->pmu ? section->pmu : cpu->vendor == VENDOR_ARM ? "armv8_pmuv3_0" : "cpu";
    struct pmu *pmu = add_pmu(machine, name, PMU_CORE, cpus);

    if (!pmu)
        return false;
    pmu->identity = machine->identity;
    if (strcmp(name, "cpu") == 0 || strcmp(name, "cpu_core") == 0)
        pmu->type = PERF_TYPE_RAW;
    return core_design_describe(&design, section, &machine->arena, pmu) == 0;
}

static bool add_alias(struct machine *machine, struct pmu *pmu, const char *name, const char *terms,
                      double scale, const char *unit)
{
    return pmu_add_alias(&machine->arena, pmu, (struct pmu_alias){ name, terms, scale, unit, false });
}

static bool add_msr(struct machine *machine)
{
    struct pmu *pmu = add_pmu(machine, "msr", PMU_PER_CPU, NULL);

    return pmu && pmu_add_format(&machine->arena, pmu, "event", "config:0-63") &&
           add_alias(machine, pmu, "tsc", "event=0x00", 1, "") &&
           add_alias(machine, pmu, "aperf", "event=0x01", 1, "") &&
           add_alias(machine, pmu, "mperf", "event=0x02", 1, "");
}

static bool add_power(struct machine *machine, const struct core_design *design)
{
    const double joules = 0x1p-32;
    struct pmu *pmu = add_pmu(machine, "power", PMU_SHARED, "0");

    if (!pmu || !pmu_add_format(&machine->arena, pmu, "event", "config:0-7") ||
        !add_alias(machine, pmu, "energy-pkg", "event=0x02", joules, "Joules"))
        return false;
    if (design->features & HAS_SERVER_UNCORE)
        return add_alias(machine, pmu, "energy-ram", "event=0x03", joules, "Joules");
    return design->vendor == VENDOR_AMD ||
           add_alias(machine, pmu, "energy-cores", "event=0x01", joules, "Joules");
}

/* The codes are those of arch/x86/events/intel/uncore_snbep.c. A CAS command moves 64 bytes. */
static bool add_memory_controller(struct machine *machine, const struct core_design *design, int index)
{
    const double mebibytes = 64.0 / 1048576;
    const char *reads = "event=0x04,umask=0x03", *writes = "event=0x04,umask=0x0c";
    struct arena *arena = &machine->arena;
    struct pmu *pmu = add_pmu(machine, arena_printf(arena, "uncore_imc_%d", index), PMU_SHARED, "0");

    if (design->features & (HAS_LEVEL2_METRICS | HAS_ATOM_TOPDOWN)) {
        reads = "event=0x05,umask=0xcf";
        writes = "event=0x05,umask=0xf0";
    } else if (design->features & HAS_SLOTS) {
        reads = "event=0x04,umask=0x0f";
        writes = "event=0x04,umask=0x30";
    }
    return pmu && pmu_add_format(arena, pmu, "event", "config:0-7") &&
           pmu_add_format(arena, pmu, "umask", "config:8-15") &&
           pmu_add_format(arena, pmu, "edge", "config:18") &&
           pmu_add_format(arena, pmu, "inv", "config:23") &&
           pmu_add_format(arena, pmu, "thresh", "config:24-31") &&
           add_alias(machine, pmu, "cas_count_read", reads, mebibytes, "MiB") &&
           add_alias(machine, pmu, "cas_count_write", writes, mebibytes, "MiB");
}

/* In order of name. */
static bool add_pmus(struct machine *machine, const struct known_cpu *cpu)
{
    const struct name_section *atom = name_section_find(cpu, "cpu_atom");
    const struct name_section *section = name_section_find(cpu, atom ? "cpu_core" : "");
    const struct core_design design = core_design_of(cpu->vendor, section);
    const char *cpus = atom ? "0-1" : cpu->vendor == VENDOR_ARM ? "0-3" : NULL;

    machine->smt_on = design.features & HAS_SMT;
    bool ok = (!atom || add_core(machine, cpu, atom, "2-3")) && add_core(machine, cpu, section, cpus) &&
              (machine->identity.arch != CPU_ARCH_X86 || add_msr(machine)) &&
              (!(design.features & HAS_RAPL) || add_power(machine, &design)) &&
              add_static_pmu(machine, "software", PERF_TYPE_SOFTWARE) &&
              add_static_pmu(machine, "tracepoint", PERF_TYPE_TRACEPOINT);
    for (int i = 0; ok && (design.features & HAS_SERVER_UNCORE) && i < N_MEMORY_CONTROLLERS; i++)
        ok = add_memory_controller(machine, &design, i);
    return ok;
}

int cpu_describe(const char *name, struct machine **ret, struct error *err)
{
    const struct known_cpu *cpu = known_cpu_by_name(name);

    if (!cpu) {
        int r = cpu_pattern_check(name, err);
        return r < 0 ? r : error_set(err, -EINVAL, "'%s' is a core type; give the CPU's name alone", name);
    }
    CLEANUP(machine_freep) struct machine *machine = calloc(1, sizeof(*machine));
    if (!machine)
        return error_oom(err);
    machine->described = true;
    machine->identity = known_cpu_identity(cpu);
    if (!add_pmus(machine, cpu))
        return error_oom(err);
    *ret = TAKE_PTR(machine);
    return 0;
}
