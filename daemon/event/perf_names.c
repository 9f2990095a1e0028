#include "perf_names.h"

#include <linux/perf_event.h>
#include <string.h>

#include "pmustatd/base/cleanup.h"

#define HARDWARE(name, id, alias, arm_alias)                                                                 \
    {                                                                                                        \
        name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, "PERF_COUNT_HW_" #id, alias, arm_alias                 \
    }
#define SOFTWARE(name, id)                                                                                   \
    {                                                                                                        \
        name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id, "PERF_COUNT_SW_" #id, NULL, NULL                       \
    }

static const struct perf_name perf_names[] = {
    HARDWARE("cycles", CPU_CYCLES, "cpu-cycles", "cpu_cycles"),
    HARDWARE("cpu-cycles", CPU_CYCLES, "cpu-cycles", "cpu_cycles"),
    HARDWARE("instructions", INSTRUCTIONS, "instructions", "inst_retired"),
    HARDWARE("cache-references", CACHE_REFERENCES, "cache-references", "l1d_cache"),
    HARDWARE("cache-misses", CACHE_MISSES, "cache-misses", "l1d_cache_refill"),
    HARDWARE("branches", BRANCH_INSTRUCTIONS, "branch-instructions", "br_retired"),
    HARDWARE("branch-instructions", BRANCH_INSTRUCTIONS, "branch-instructions", "br_retired"),
    HARDWARE("branch-misses", BRANCH_MISSES, "branch-misses", "br_mis_pred"),
    HARDWARE("bus-cycles", BUS_CYCLES, "bus-cycles", "bus_cycles"),
    HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND, "stalled-cycles-frontend", "stall_frontend"),
    HARDWARE("idle-cycles-frontend", STALLED_CYCLES_FRONTEND, "stalled-cycles-frontend", "stall_frontend"),
    HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND, "stalled-cycles-backend", "stall_backend"),
    HARDWARE("idle-cycles-backend", STALLED_CYCLES_BACKEND, "stalled-cycles-backend", "stall_backend"),
    HARDWARE("ref-cycles", REF_CPU_CYCLES, "ref-cycles", "ref-cycles"),
    SOFTWARE("cpu-clock", CPU_CLOCK),
    SOFTWARE("task-clock", TASK_CLOCK),
    SOFTWARE("page-faults", PAGE_FAULTS),
    SOFTWARE("faults", PAGE_FAULTS),
    SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
    SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
    SOFTWARE("context-switches", CONTEXT_SWITCHES),
    SOFTWARE("cs", CONTEXT_SWITCHES),
    SOFTWARE("cpu-migrations", CPU_MIGRATIONS),
    SOFTWARE("migrations", CPU_MIGRATIONS),
    SOFTWARE("alignment-faults", ALIGNMENT_FAULTS),
    SOFTWARE("emulation-faults", EMULATION_FAULTS),
    SOFTWARE("cgroup-switches", CGROUP_SWITCHES),
};

#define ACCESSES(cache, operation, plural) cache "-" plural, cache "-" operation "-misses"
#define LOADS(cache) ACCESSES(cache, "load", "loads")
#define PREFETCHES(cache) ACCESSES(cache, "prefetch", "prefetches")
#define ALL_ACCESSES(cache) LOADS(cache), ACCESSES(cache, "store", "stores"), PREFETCHES(cache)

static const char *const cache_names[] = {
    ALL_ACCESSES("L1-dcache"), LOADS("L1-icache"), PREFETCHES("L1-icache"), ALL_ACCESSES("LLC"),
    ALL_ACCESSES("dTLB"),      LOADS("iTLB"),      LOADS("branch"),         ALL_ACCESSES("node"),
};

static const struct common_alias common_aliases[] = {
    { NULL, "slots", NULL },
    { NULL, "topdown-retiring", "PERF_METRICS.RETIRING" },
    { NULL, "topdown-bad-spec", "PERF_METRICS.BAD_SPECULATION" },
    { NULL, "topdown-fe-bound", "PERF_METRICS.FRONTEND_BOUND" },
    { NULL, "topdown-be-bound", "PERF_METRICS.BACKEND_BOUND" },
    { NULL, "topdown-heavy-ops", "PERF_METRICS.HEAVY_OPERATIONS" },
    { NULL, "topdown-br-mispredict", "PERF_METRICS.BRANCH_MISPREDICTS" },
    { NULL, "topdown-fetch-lat", "PERF_METRICS.FETCH_LATENCY" },
    { NULL, "topdown-mem-bound", "PERF_METRICS.MEMORY_BOUND" },
    { NULL, "topdown-total-slots", NULL },
    { NULL, "topdown-slots-issued", NULL },
    { NULL, "topdown-slots-retired", NULL },
    { NULL, "topdown-fetch-bubbles", NULL },
    { NULL, "topdown-recovery-bubbles", NULL },
    { NULL, "mem-loads", NULL },
    { NULL, "mem-loads-aux", NULL },
    { NULL, "mem-stores", NULL },
    { NULL, "cycles-t", NULL },
    { NULL, "cycles-ct", NULL },
    { NULL, "tx-start", NULL },
    { NULL, "tx-commit", NULL },
    { NULL, "tx-abort", NULL },
    { NULL, "tx-capacity", NULL },
    { NULL, "tx-conflict", NULL },
    { "msr", "tsc", NULL },
    { "msr", "aperf", NULL },
    { "msr", "mperf", NULL },
    { "msr", "pperf", NULL },
    { "msr", "irperf", NULL },
    { "msr", "smi", NULL },
    { "power", "energy-pkg", "RAPL_ENERGY_PKG" },
    { "power", "energy-cores", "RAPL_ENERGY_CORES" },
    { "power", "energy-ram", "RAPL_ENERGY_DRAM" },
    { "power", "energy-gpu", "RAPL_ENERGY_GPU" },
    { "power", "energy-psys", "RAPL_ENERGY_PSYS" },
    { "uncore_imc", "cas_count_read", NULL },
    { "uncore_imc", "cas_count_write", NULL },
};

const struct perf_name *perf_name_at(size_t index)
{
    return index < ARRAY_LEN(perf_names) ? &perf_names[index] : NULL;
}

const struct perf_name *perf_name_find(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(perf_names); i++) {
        if (strcasecmp(perf_names[i].name, name) == 0 || strcasecmp(perf_names[i].kernel_name, name) == 0)
            return &perf_names[i];
    }
    return NULL;
}

const struct pmu_alias *perf_name_alias(const struct perf_name *name, const struct pmu *pmu)
{
    const struct pmu_alias *alias = pmu_find_alias(pmu, name->alias);

    if (!alias)
        alias = pmu_find_alias(pmu, name->arm_alias);
    return alias ? alias : pmu_find_alias(pmu, name->name);
}

bool perf_name_is_lacking(const struct perf_name *name, const struct pmu *pmu)
{
    return name->type == PERF_TYPE_HARDWARE && !perf_name_alias(name, pmu) &&
           (pmu_find_alias(pmu, "cpu-cycles") || pmu_find_alias(pmu, "cpu_cycles"));
}

bool is_perf_tool_event(const char *name)
{
    return strcasecmp(name, "duration_time") == 0 || strcasecmp(name, "user_time") == 0 ||
           strcasecmp(name, "system_time") == 0 || strcasecmp(name, "dummy") == 0;
}

/* Each row holds the spellings of one value. Takes the longest from the start of *text, with the dash or
 * dot after it, and returns its row; or -1. */
static int take_word(const char **text, const char *const *rows, size_t n_rows)
{
    size_t longest = 0;
    int found = -1;

    for (size_t row = 0; row < n_rows; row++) {
        for (const char *word = rows[row]; *word; word += strspn(word, " ")) {
            size_t length = strcspn(word, " ");
            if (length > longest && strncasecmp(*text, word, length) == 0 &&
                ((*text)[length] == '\0' || (strchr("-.", (*text)[length]) && (*text)[length + 1]))) {
                longest = length;
                found = (int)row;
            }
            word += length;
        }
    }
    if (found >= 0)
        *text += longest + ((*text)[longest] != '\0');
    return found;
}

bool cache_name_parse(const char *name, uint64_t *ret_config)
{
    /* In the order of the kernel's enums. perf also takes L2 for LLC, which misleads on most CPUs. */
    static const char *const caches[] = {
        "L1-dcache l1-d l1d L1-data", "L1-icache l1-i l1i L1-instruction", "LLC",  "dTLB d-tlb Data-TLB",
        "iTLB i-tlb Instruction-TLB", "branch branches bpu btb bpc",       "node",
    };
    static const char *const operations[] = {
        "load loads read",
        "store stores write",
        "prefetch prefetches speculative-read speculative-load",
    };
    static const char *const results[] = { "refs Reference ops access", "misses miss" };
    static const char *const kernels_caches[] = { "L1D", "L1I", "LL", "DTLB", "ITLB", "BPU", "NODE" };
    static const char prefix[] = "PERF_COUNT_HW_CACHE_";

    const bool has_prefix = strncasecmp(name, prefix, strlen(prefix)) == 0;
    if (has_prefix)
        name += strlen(prefix);
    else if (strchr(name, '.')) /* a vendor's, such as L1D.MISS */
        return false;
    int cache = take_word(&name, has_prefix ? kernels_caches : caches, ARRAY_LEN(caches));
    if (cache < 0)
        return false;
    int operation = take_word(&name, operations, ARRAY_LEN(operations));
    int result = take_word(&name, results, ARRAY_LEN(results));
    if (*name || (operation < 0 && result < 0))
        return false;
    *ret_config = (uint64_t)cache | (operation < 0 ? 0 : (uint64_t)operation << 8) |
                  (result < 0 ? 0 : (uint64_t)result << 16);
    return true;
}

const char *cache_name_at(size_t index)
{
    return index < ARRAY_LEN(cache_names) ? cache_names[index] : NULL;
}

bool cache_name_is_lacking(const char *name, enum cpu_vendor vendor)
{
    /* Zen's core PMU does not see the L3 or the memory's nodes. */
    return vendor == VENDOR_AMD &&
           (strncmp(name, "LLC-", strlen("LLC-")) == 0 || strncmp(name, "node-", strlen("node-")) == 0);
}

const struct common_alias *common_alias_find(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(common_aliases); i++) {
        const struct common_alias *alias = &common_aliases[i];
        if (strcasecmp(alias->name, name) == 0 ||
            (alias->other_name && strcasecmp(alias->other_name, name) == 0))
            return alias;
    }
    return NULL;
}
