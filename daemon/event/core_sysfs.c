/* The facts are those of Linux's drivers: arch/x86/events/{intel,amd}/core.c, arch/powerpc/perf/ and
 * drivers/perf/arm_pmuv3.c. */
#include "core_sysfs.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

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
    { VENDOR_INTEL, HAS_WIDE_UMASK | HAS_TOPDOWN_EVENTS, "snoop_rsp", "config1:0-63" },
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
    { VENDOR_INTEL, HAS_TOPDOWN_EVENTS, "topdown-retiring", "TOPDOWN_RETIRING.ALL" },
    { VENDOR_INTEL, HAS_TOPDOWN_EVENTS, "topdown-bad-spec", "TOPDOWN_BAD_SPECULATION.ALL" },
    { VENDOR_INTEL, HAS_TOPDOWN_EVENTS, "topdown-fe-bound", "TOPDOWN_FE_BOUND.ALL" },
    { VENDOR_INTEL, HAS_TOPDOWN_EVENTS, "topdown-be-bound", "TOPDOWN_BE_BOUND.ALL" },
};

const char *core_format_name_at(size_t index)
{
    return index < ARRAY_LEN(formats) ? formats[index].name : NULL;
}

static bool add_format(struct arena *arena, struct pmu *pmu, const char *name, const char *text)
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

/* `name` and `terms` may be NULL, if memory ran out for them. */
static bool add_alias(struct arena *arena, struct pmu *pmu, const char *name, const char *terms)
{
    if (!name || !terms)
        return false;
    if (pmu_find_alias(pmu, name))
        return true;
    struct pmu_alias *added = ARENA_APPEND(arena, pmu->aliases, pmu->n_aliases);
    if (added)
        *added = (struct pmu_alias){ name, terms, 1, "", false };
    return added != NULL;
}

static bool applies(const struct sysfs_file *file, const struct core_facts *core)
{
    return file->vendor == core->vendor && (file->needs & ~core->features) == 0;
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
        if (!add_alias(arena, pmu, lower, arena_printf(arena, "event=0x%04" PRIx64, code)))
            return false;
    }
    return true;
}

int core_sysfs_describe(const struct core_facts *core, struct arena *arena, struct pmu *pmu)
{
    struct event_definition event;
    bool ok = true;

    FOREACH(own, core->pmu.formats, core->pmu.n_formats) {
        struct pmu_format *format = ARENA_APPEND(arena, pmu->formats, pmu->n_formats);
        if (!format)
            return -ENOMEM;
        *format = *own;
    }
    for (size_t i = 0; ok && i < ARRAY_LEN(formats); i++) {
        if (applies(&formats[i], core))
            ok = add_format(arena, pmu, formats[i].name, formats[i].text);
    }
    for (size_t i = 0; ok && i < core->pmu.n_aliases; i++)
        ok = add_alias(arena, pmu, core->pmu.aliases[i].name, core->pmu.aliases[i].terms);
    for (size_t i = 0; ok && i < ARRAY_LEN(aliases); i++) {
        if (applies(&aliases[i], core))
            ok = add_alias(arena, pmu, aliases[i].name, aliases[i].text);
    }
    for (size_t i = 0; ok && i < ARRAY_LEN(aliases_by_name); i++) {
        if (applies(&aliases_by_name[i], core) &&
            name_section_lookup(core->section, aliases_by_name[i].text, &event))
            ok = add_alias(arena, pmu, aliases_by_name[i].name,
                           arena_printf(arena, "event=0x%02" PRIx64 ",umask=0x%02" PRIx64,
                                        event.config & 0xff, event.config >> 8 & 0xff));
    }
    if (ok && core->vendor == VENDOR_ARM)
        ok = add_arm_aliases(core->section, arena, pmu);
    return ok ? 0 : -ENOMEM;
}
