/* The facts are those of Linux's drivers: arch/x86/events/{intel,amd}/core.c, arch/powerpc/perf/ and
 * drivers/perf/arm_pmuv3.c. */
#include "pmustatd/event/design.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    NEHALEM = HAS_SMT | HAS_ANY_THREAD | HAS_LOAD_LATENCY,
    SANDY_BRIDGE = NEHALEM | HAS_SIBLINGS_COUNTERS | HAS_SMT_ERRATUM | HAS_RAPL,
    BROADWELL = NEHALEM | HAS_SIBLINGS_COUNTERS | HAS_TSX | HAS_RAPL,
    SKYLAKE = BROADWELL | HAS_FRONTEND_FILTER,
    ICE_LAKE = HAS_SMT | HAS_LOAD_LATENCY | HAS_FRONTEND_FILTER | HAS_SLOTS | HAS_RAPL,
    GOLDEN_COVE = ICE_LAKE | HAS_LEVEL2_METRICS,
    GRACEMONT = HAS_LOAD_LATENCY | HAS_ATOM_TOPDOWN | HAS_RAPL,
};

static const struct {
    const char *cores; /* each between spaces, as DIRECTORY or DIRECTORY/PMU */
    unsigned n_general, features;
} designs[] = {
    { " nehalemep nehalemex westmereep-dp westmereep-sp westmereex ", 4, NEHALEM },
    { " sandybridge ivybridge ", 4, SANDY_BRIDGE },
    { " jaketown ivytown ", 4, SANDY_BRIDGE | HAS_SERVER_UNCORE },
    { " haswell ", 4, SANDY_BRIDGE | HAS_TSX },
    { " haswellx ", 4, SANDY_BRIDGE | HAS_TSX | HAS_SERVER_UNCORE },
    { " broadwell ", 4, BROADWELL },
    { " broadwellde broadwellx ", 4, BROADWELL | HAS_SERVER_UNCORE },
    { " skylake ", 4, SKYLAKE },
    { " skylakex cascadelakex ", 4, SKYLAKE | HAS_SERVER_UNCORE },
    { " icelake tigerlake rocketlake ", 8, ICE_LAKE },
    { " icelakex ", 8, ICE_LAKE | HAS_TSX | HAS_SERVER_UNCORE },
    { " sapphirerapids emeraldrapids graniterapids ", 8, GOLDEN_COVE | HAS_TSX | HAS_SERVER_UNCORE },
    { " alderlake/cpu_core meteorlake/cpu_core ", 8, GOLDEN_COVE },
    { " lunarlake/cpu_core ", 10, (GOLDEN_COVE & ~HAS_SMT) | HAS_WIDE_UMASK },
    { " bonnell ", 2, HAS_SMT | HAS_ANY_THREAD },
    { " silvermont ", 2, HAS_ANY_THREAD },
    { " knightslanding ", 2, HAS_SMT | HAS_ANY_THREAD | HAS_RAPL },
    { " goldmont ", 4, HAS_ANY_THREAD | HAS_RAPL },
    { " goldmontplus ", 4, HAS_RAPL },
    { " elkhartlake snowridgex ", 4, HAS_ATOM_TOPDOWN },
    { " alderlake/cpu_atom alderlaken ", 6, GRACEMONT },
    { " meteorlake/cpu_atom grandridge ", 8, GRACEMONT },
    { " sierraforest ", 8, GRACEMONT | HAS_SERVER_UNCORE },
    { " lunarlake/cpu_atom ", 8, GRACEMONT | HAS_WIDE_UMASK },
    { " amdzen1 amdzen2 amdzen3 amdzen4 amdzen5 ", 6, HAS_SMT | HAS_RAPL },
    { " power8 power9 power10 ", 4, HAS_SMT },
    { " a64fx ", 8, 0 },
};

struct sysfs_file {
    enum cpu_vendor vendor;
    unsigned needs;
    const char *name, *text;
};

/* Of two rows with one name, the first that applies is used. */
static const struct sysfs_file formats[] = {
    { VENDOR_INTEL, 0, "event", "config:0-7" },
    { VENDOR_INTEL, HAS_WIDE_UMASK, "umask", "config:8-15,40-47" },
    { VENDOR_INTEL, 0, "umask", "config:8-15" },
    { VENDOR_INTEL, 0, "edge", "config:18" },
    { VENDOR_INTEL, 0, "pc", "config:19" },
    { VENDOR_INTEL, HAS_ANY_THREAD, "any", "config:21" },
    { VENDOR_INTEL, 0, "inv", "config:23" },
    { VENDOR_INTEL, 0, "cmask", "config:24-31" },
    { VENDOR_INTEL, HAS_TSX, "in_tx", "config:32" },
    { VENDOR_INTEL, HAS_TSX, "in_tx_cp", "config:33" },
    { VENDOR_INTEL, HAS_WIDE_UMASK, "eq", "config:36" },
    { VENDOR_INTEL, 0, "offcore_rsp", "config1:0-63" },
    { VENDOR_INTEL, HAS_WIDE_UMASK | HAS_ATOM_TOPDOWN, "snoop_rsp", "config1:0-63" },
    { VENDOR_INTEL, HAS_LOAD_LATENCY, "ldlat", "config1:0-15" },
    { VENDOR_INTEL, HAS_FRONTEND_FILTER, "frontend", "config1:0-23" },
    { VENDOR_AMD, 0, "event", "config:0-7,32-35" },
    { VENDOR_AMD, 0, "umask", "config:8-15" },
    { VENDOR_AMD, 0, "edge", "config:18" },
    { VENDOR_AMD, 0, "inv", "config:23" },
    { VENDOR_AMD, 0, "cmask", "config:24-31" },
    { VENDOR_ARM, 0, "event", "config:0-15" },
    { VENDOR_ARM, 0, "long", "config1:0" },
    { VENDOR_ARM, 0, "rdpmc", "config1:1" },
    { VENDOR_IBM, 0, "event", "config:0-59" },
    { VENDOR_IBM, 0, "pmcxsel", "config:0-7" },
    { VENDOR_IBM, 0, "mark", "config:8" },
    { VENDOR_IBM, 0, "unit", "config:12-15" },
    { VENDOR_IBM, 0, "pmc", "config:16-19" },
    { VENDOR_UNKNOWN, 0, "event", "config:0-63" },
};

static const struct sysfs_file aliases[] = {
    { VENDOR_INTEL, 0, "cpu-cycles", "event=0x3c" },
    { VENDOR_INTEL, 0, "instructions", "event=0xc0" },
    { VENDOR_INTEL, 0, "ref-cycles", "event=0x00,umask=0x03" },
    { VENDOR_INTEL, 0, "bus-cycles", "event=0x3c,umask=0x01" },
    { VENDOR_INTEL, 0, "cache-references", "event=0x2e,umask=0x4f" },
    { VENDOR_INTEL, 0, "cache-misses", "event=0x2e,umask=0x41" },
    { VENDOR_INTEL, 0, "branch-instructions", "event=0xc4" },
    { VENDOR_INTEL, 0, "branch-misses", "event=0xc5" },
    { VENDOR_INTEL, HAS_SLOTS, "slots", "event=0x00,umask=0x4" },
    { VENDOR_INTEL, HAS_SLOTS, "topdown-retiring", "event=0x00,umask=0x80" },
    { VENDOR_INTEL, HAS_SLOTS, "topdown-bad-spec", "event=0x00,umask=0x81" },
    { VENDOR_INTEL, HAS_SLOTS, "topdown-fe-bound", "event=0x00,umask=0x82" },
    { VENDOR_INTEL, HAS_SLOTS, "topdown-be-bound", "event=0x00,umask=0x83" },
    { VENDOR_INTEL, HAS_LEVEL2_METRICS, "topdown-heavy-ops", "event=0x00,umask=0x84" },
    { VENDOR_INTEL, HAS_LEVEL2_METRICS, "topdown-br-mispredict", "event=0x00,umask=0x85" },
    { VENDOR_INTEL, HAS_LEVEL2_METRICS, "topdown-fetch-lat", "event=0x00,umask=0x86" },
    { VENDOR_INTEL, HAS_LEVEL2_METRICS, "topdown-mem-bound", "event=0x00,umask=0x87" },
    { VENDOR_AMD, 0, "cpu-cycles", "event=0x76" },
    { VENDOR_AMD, 0, "instructions", "event=0xc0" },
    { VENDOR_AMD, 0, "cache-references", "event=0x60,umask=0xff" },
    { VENDOR_AMD, 0, "cache-misses", "event=0x64,umask=0x09" },
    { VENDOR_AMD, 0, "branch-instructions", "event=0xc2" },
    { VENDOR_AMD, 0, "branch-misses", "event=0xc3" },
    /* Every Arm PMU has these. The rest come from the name table. */
    { VENDOR_ARM, 0, "l1d_cache_refill", "event=0x0003" },
    { VENDOR_ARM, 0, "l1d_cache", "event=0x0004" },
    { VENDOR_ARM, 0, "inst_retired", "event=0x0008" },
    { VENDOR_ARM, 0, "br_mis_pred", "event=0x0010" },
    { VENDOR_ARM, 0, "cpu_cycles", "event=0x0011" },
    { VENDOR_ARM, 0, "br_pred", "event=0x0012" },
    { VENDOR_IBM, 0, "cpu-cycles", "event=0x600f4" },
    { VENDOR_IBM, 0, "instructions", "event=0x500fa" },
    { VENDOR_IBM, 0, "cache-references", "event=0x100fc" },
};

/* Aliases that differ between one vendor's cores, each with the name table's event for it. */
static const struct sysfs_file aliases_by_name[] = {
    { VENDOR_INTEL, HAS_ATOM_TOPDOWN, "topdown-retiring", "TOPDOWN_RETIRING.ALL" },
    { VENDOR_INTEL, HAS_ATOM_TOPDOWN, "topdown-bad-spec", "TOPDOWN_BAD_SPECULATION.ALL" },
    { VENDOR_INTEL, HAS_ATOM_TOPDOWN, "topdown-fe-bound", "TOPDOWN_FE_BOUND.ALL" },
    { VENDOR_INTEL, HAS_ATOM_TOPDOWN, "topdown-be-bound", "TOPDOWN_BE_BOUND.ALL" },
};

/* Aliases of some cores only, whose names are each between spaces. */
static const struct {
    const char *cores, *name, *text;
} aliases_by_core[] = {
    { " amdzen1 ", "stalled-cycles-frontend", "event=0x87,umask=0x02" },
    { " amdzen1 ", "stalled-cycles-backend", "event=0x87,umask=0x01" },
    { " amdzen2 amdzen3 amdzen4 amdzen5 ", "stalled-cycles-frontend", "event=0xa9" },
    { " amdzen4 amdzen5 ", "ref-cycles", "event=0x120,umask=0x01" },
    { " power8 ", "branch-instructions", "event=0x10068" },
    { " power9 power10 ", "branch-instructions", "event=0x4d05e" },
    { " power8 power9 power10 ", "branch-misses", "event=0x400f6" },
    { " power8 ", "cache-references", "event=0x100ee" },
    { " power8 ", "cache-misses", "event=0x3e054" },
    { " power9 ", "cache-misses", "event=0x2c04e" },
    { " power10 ", "cache-misses", "event=0x3e054" },
    { " power8 power9 ", "stalled-cycles-frontend", "event=0x100f8" },
    { " power8 ", "stalled-cycles-backend", "event=0x4000a" },
    { " power9 ", "stalled-cycles-backend", "event=0x1e054" },
};

static bool is_among(const struct name_section *section, const char *cores)
{
    char word[64];

    if (!section)
        return false;
    (void)snprintf(word, sizeof(word), " %s%s%s ", section->directory, *section->pmu ? "/" : "",
                   section->pmu);
    return strstr(cores, word) != NULL;
}

struct core_design core_design_of(enum cpu_vendor vendor, const struct name_section *section)
{
    for (size_t i = 0; i < ARRAY_LEN(designs); i++) {
        if (is_among(section, designs[i].cores))
            return (struct core_design){ vendor, designs[i].n_general, designs[i].features };
    }
    return (struct core_design){ vendor, vendor == VENDOR_ARM || vendor == VENDOR_AMD ? 6 : 4, 0 };
}

const char *core_format_name_at(size_t index)
{
    return index < ARRAY_LEN(formats) ? formats[index].name : NULL;
}

bool pmu_add_format(struct arena *arena, struct pmu *pmu, const char *name, const char *text)
{
    if (pmu_find_format(pmu, name))
        return true;
    struct pmu_format *format = ARENA_APPEND(arena, pmu->formats, pmu->n_formats);
    if (!format)
        return false;
    format->name = name;
    int r = pmu_format_parse(text, format);
    assert(r == 0);
    return true;
}

bool pmu_add_alias(struct arena *arena, struct pmu *pmu, struct pmu_alias alias)
{
    if (!alias.name || !alias.terms)
        return false;
    if (pmu_find_alias(pmu, alias.name))
        return true;
    struct pmu_alias *added = ARENA_APPEND(arena, pmu->aliases, pmu->n_aliases);
    if (added)
        *added = alias;
    return added != NULL;
}

static bool add_plain_alias(struct arena *arena, struct pmu *pmu, const char *name, const char *terms)
{
    return pmu_add_alias(arena, pmu, (struct pmu_alias){ name, terms, 1, "", false });
}

static bool applies(const struct sysfs_file *file, const struct core_design *design)
{
    return file->vendor == design->vendor && (file->needs & ~design->features) == 0;
}

/* Arm's driver lists each common event that the core implements. */
static bool add_arm_aliases(const struct name_section *section, struct arena *arena, struct pmu *pmu)
{
    NAME_SECTION_FOREACH(name, section) {
        uint64_t code = name_section_decode(name).config;
        if (code >= 0x40)
            continue;
        char *lower = arena_strdup(arena, name);
        for (char *c = lower; c && *c; c++)
            *c = (char)tolower((unsigned char)*c);
        if (!add_plain_alias(arena, pmu, lower, arena_printf(arena, "event=0x%04" PRIx64, code)))
            return false;
    }
    return true;
}

int core_design_describe(const struct core_design *design, const struct name_section *section,
                         struct arena *arena, struct pmu *pmu)
{
    struct named_event event;
    bool ok = true;

    for (size_t i = 0; ok && i < ARRAY_LEN(formats); i++) {
        if (applies(&formats[i], design))
            ok = pmu_add_format(arena, pmu, formats[i].name, formats[i].text);
    }
    for (size_t i = 0; ok && i < ARRAY_LEN(aliases_by_core); i++) {
        if (is_among(section, aliases_by_core[i].cores))
            ok = add_plain_alias(arena, pmu, aliases_by_core[i].name, aliases_by_core[i].text);
    }
    for (size_t i = 0; ok && i < ARRAY_LEN(aliases); i++) {
        if (applies(&aliases[i], design))
            ok = add_plain_alias(arena, pmu, aliases[i].name, aliases[i].text);
    }
    for (size_t i = 0; ok && i < ARRAY_LEN(aliases_by_name); i++) {
        if (applies(&aliases_by_name[i], design) &&
            name_section_lookup(section, aliases_by_name[i].text, &event))
            ok = add_plain_alias(arena, pmu, aliases_by_name[i].name,
                                 arena_printf(arena, "event=0x%02" PRIx64 ",umask=0x%02" PRIx64,
                                              event.config & 0xff, event.config >> 8 & 0xff));
    }
    if (ok && design->vendor == VENDOR_ARM)
        ok = add_arm_aliases(section, arena, pmu);
    return ok ? 0 : -ENOMEM;
}
