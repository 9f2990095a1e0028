/* described_machine.c: a machine made from a CPU's file. It has one socket and four CPUs, or on a hybrid two
 * of each type. */
#include <linux/perf_event.h>
#include <string.h>

#include "core_sysfs.h"
#include "pmustatd/event/cpus.h"

enum { FIRST_DYNAMIC_TYPE = 8, N_CPUS = 4, N_CPUS_OF_A_TYPE = 2 };

/* With an `n_cpus` of 0 it is on every CPU. */
static struct pmu *add_pmu(struct machine *machine, struct pmu pmu, size_t first_cpu, size_t n_cpus)
{
    struct pmu *added = pmu.name ? ARENA_APPEND(&machine->arena, machine->pmus, machine->n_pmus) : NULL;

    if (!added)
        return NULL;
    *added = pmu;
    memset(&added->cpus, n_cpus ? 0 : 0xff, sizeof(added->cpus));
    for (size_t i = 0; i < n_cpus; i++)
        cpulist_add(&added->cpus, (int)(first_cpu + i));
    return added;
}

static bool add_core_pmu(struct machine *machine, const struct cpu_facts *cpu, size_t index)
{
    const struct core_facts *core = &cpu->cores[index];
    const bool is_arm = core->vendor == VENDOR_ARM;
    const struct pmu pmu = {
        .name = core->pmu.name ? core->pmu.name
                : is_arm       ? "armv8_pmuv3_0"
                               : "cpu",
        .type = index == 0 && !is_arm ? PERF_TYPE_RAW : FIRST_DYNAMIC_TYPE + (uint32_t)machine->n_pmus,
        .kind = PMU_CORE,
        .identity = machine->identity,
    };
    const size_t n_cpus = cpu->n_cores > 1 ? N_CPUS_OF_A_TYPE : is_arm ? N_CPUS : 0;
    struct pmu *added = add_pmu(machine, pmu, index * n_cpus, n_cpus);

    return added && core_sysfs_describe(core, &machine->arena, added) == 0;
}

static int add_other_pmu(struct machine *machine, const struct cpu_file *file, struct error *err)
{
    struct pmu_facts facts;

    int r = pmu_facts_read(file, &machine->arena, &facts, err);
    for (unsigned box = 0; r == 0 && (box == 0 || box < facts.n_boxes); box++) {
        struct pmu pmu = facts.pmu;

        pmu.type = FIRST_DYNAMIC_TYPE + (uint32_t)machine->n_pmus;
        if (facts.n_boxes > 0)
            pmu.name = arena_printf(&machine->arena, "%s_%u", pmu.name, box);
        if (!add_pmu(machine, pmu, 0, pmu.kind == PMU_SHARED))
            r = error_oom(err);
    }
    return r;
}

static bool add_static_pmu(struct machine *machine, const char *name, uint32_t type)
{
    return add_pmu(machine, (struct pmu){ .name = name, .type = type, .kind = PMU_PER_CPU }, 0, 0);
}

static int compare_pmus(const void *a, const void *b)
{
    return strcmp(((const struct pmu *)a)->name, ((const struct pmu *)b)->name);
}

static int add_pmus(struct machine *machine, const struct cpu_facts *cpu, struct error *err)
{
    for (size_t i = 0; i < cpu->n_cores; i++) {
        if (!add_core_pmu(machine, cpu, i))
            return error_oom(err);
    }
    for (size_t i = 0; i < cpu->n_pmus; i++) {
        int r = add_other_pmu(machine, cpu->pmus[i], err);
        if (r < 0)
            return r;
    }
    if (!add_static_pmu(machine, "software", PERF_TYPE_SOFTWARE) ||
        !add_static_pmu(machine, "tracepoint", PERF_TYPE_TRACEPOINT))
        return error_oom(err);
    qsort(machine->pmus, machine->n_pmus, sizeof(*machine->pmus), compare_pmus);
    return 0;
}

int cpu_describe(const char *name, struct machine **ret, struct error *err)
{
    const struct cpu_file *file = cpu_file_by_name(name);
    struct cpu_facts cpu;

    if (!file) {
        int r = cpu_pattern_check(name, err);
        return r < 0 ? r : error_set(err, -EINVAL, "'%s' is a core type; give the CPU's name alone", name);
    }
    CLEANUP(machine_freep) struct machine *machine = calloc(1, sizeof(*machine));
    if (!machine)
        return error_oom(err);
    int r = cpu_facts_read(file, &machine->arena, &cpu, err);
    if (r < 0)
        return r;
    machine->described = true;
    machine->identity = cpu_file_identity(file);
    machine->smt_on = cpu.cores[0].features & HAS_SMT;
    if ((r = add_pmus(machine, &cpu, err)) == 0)
        *ret = TAKE_PTR(machine);
    return r;
}
