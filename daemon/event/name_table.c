#include "pmustatd/event/name_table.h"

#include <stdio.h>
#include <string.h>

#include "name_table.inc"

enum cpu_vendor cpu_vendor_of(const struct cpu_identity *identity)
{
    if (identity->arch == CPU_ARCH_ARM64)
        return VENDOR_ARM;
    if (identity->arch == CPU_ARCH_POWER)
        return VENDOR_IBM;
    if (strcmp(identity->vendor, "GenuineIntel") == 0)
        return VENDOR_INTEL;
    if (strcmp(identity->vendor, "AuthenticAMD") == 0 || strcmp(identity->vendor, "HygonGenuine") == 0)
        return VENDOR_AMD;
    return VENDOR_UNKNOWN;
}

/* contrib/event-names/generate makes the same ids. */
static uint32_t cpu_id(const struct cpu_identity *identity)
{
    if (identity->arch == CPU_ARCH_ARM64)
        return identity->midr & 0xff0ffff0; /* without variant and revision */
    if (identity->arch == CPU_ARCH_POWER)
        return identity->pvr >> 16;
    return identity->family << 12 | (identity->model & 0xff) << 4 | (identity->stepping & 0xf);
}

const struct known_cpu *known_cpu_at(size_t index)
{
    return index < ARRAY_LEN(known_cpus) ? &known_cpus[index] : NULL;
}

const struct known_cpu *known_cpu_by_name(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(known_cpus); i++) {
        if (strcasecmp(known_cpus[i].name, name) == 0)
            return &known_cpus[i];
    }
    /* A directory that two CPUs share stands for the first of them. */
    for (size_t i = 0; i < ARRAY_LEN(known_cpus); i++) {
        if (strcasecmp(known_cpus[i].directory, name) == 0)
            return &known_cpus[i];
    }
    return NULL;
}

const struct known_cpu *known_cpu_by_identity(const struct cpu_identity *identity)
{
    enum cpu_vendor vendor = cpu_vendor_of(identity);
    uint32_t id = cpu_id(identity);

    for (size_t i = 0; i < ARRAY_LEN(known_cpus); i++) {
        if (known_cpus[i].vendor == vendor && known_cpus[i].first_id <= id && id <= known_cpus[i].last_id)
            return &known_cpus[i];
    }
    return NULL;
}

struct cpu_identity known_cpu_identity(const struct known_cpu *cpu)
{
    static const char vendors[][16] = {
        [VENDOR_INTEL] = "GenuineIntel",
        [VENDOR_AMD] = "AuthenticAMD",
        [VENDOR_ARM] = "ARM",
        [VENDOR_IBM] = "IBM",
    };
    struct cpu_identity identity = { 0 };

    (void)snprintf(identity.vendor, sizeof(identity.vendor), "%s", vendors[cpu->vendor]);
    (void)snprintf(identity.model_name, sizeof(identity.model_name), "%s", cpu->name);
    if (cpu->vendor == VENDOR_ARM) {
        identity.arch = CPU_ARCH_ARM64;
        identity.midr = cpu->first_id;
    } else if (cpu->vendor == VENDOR_IBM) {
        identity.arch = CPU_ARCH_POWER;
        identity.pvr = cpu->first_id << 16 | 0x0200;
    } else {
        identity.arch = CPU_ARCH_X86;
        identity.family = cpu->first_id >> 12;
        identity.model = cpu->first_id >> 4 & 0xff;
        identity.stepping = cpu->first_id & 0xf;
    }
    return identity;
}

const struct name_section *name_section_at(size_t index)
{
    return index < ARRAY_LEN(name_sections) ? &name_sections[index] : NULL;
}

const struct name_section *name_section_find(const struct known_cpu *cpu, const char *pmu)
{
    for (size_t i = 0; cpu && i < ARRAY_LEN(name_sections); i++) {
        if (strcmp(name_sections[i].directory, cpu->directory) == 0 &&
            strcasecmp(name_sections[i].pmu, pmu) == 0)
            return &name_sections[i];
    }
    return NULL;
}

static const char *end_of_line(const char *name)
{
    return strchrnul(name + strlen(name) + 1, '\n') + 1;
}

const char *name_section_next(const struct name_section *section, const char *name)
{
    if (!section)
        return NULL;
    const char *first = name_text + section->offset;
    const char *next = name ? end_of_line(name) : first;
    return next < first + section->length ? next : NULL;
}

struct named_event name_section_decode(const char *name)
{
    struct named_event event = { .name = name };
    char *rest = NULL;

    event.config = strtoull(name + strlen(name) + 1, &rest, 16);
    event.config1 = strtoull(rest, &rest, 16);
    event.counters = (uint32_t)strtoul(rest, NULL, 16);
    return event;
}

bool name_section_lookup(const struct name_section *section, const char *name, struct named_event *ret)
{
    if (!section)
        return false;
    for (const char *low = name_text + section->offset, *high = low + section->length; low < high;) {
        const char *before = memrchr(low, '\n', (size_t)(high - low) / 2), *line = before ? before + 1 : low;
        const int order = strcasecmp(name, line);

        if (order == 0) {
            *ret = name_section_decode(line);
            return true;
        }
        if (order < 0)
            high = line;
        else
            low = end_of_line(line);
    }
    return false;
}
