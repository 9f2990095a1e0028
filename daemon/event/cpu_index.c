#include "cpu_index.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const struct {
    char prefix[8], name[16];
} vendors[] = {
    [VENDOR_INTEL] = { "intel-", "GenuineIntel" },
    [VENDOR_AMD] = { "amd-", "AuthenticAMD" },
    [VENDOR_ARM] = { "arm-", "ARM" },
    [VENDOR_IBM] = { "ibm-", "IBM" },
};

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

static uint32_t cpu_id(const struct cpu_identity *identity)
{
    if (identity->arch == CPU_ARCH_ARM64)
        return identity->midr & 0xff0ffff0; /* without variant and revision */
    if (identity->arch == CPU_ARCH_POWER)
        return identity->pvr >> 16;
    return identity->family << 12 | (identity->model & 0xff) << 4 | (identity->stepping & 0xf);
}

/* In hex, N or N..M. */
static bool take_span(const char **text, uint32_t max, struct cpu_id_range *ret)
{
    char *end = NULL;

    if (!isxdigit((unsigned char)**text))
        return false;
    const unsigned long first = strtoul(*text, &end, 16);
    const unsigned long last = strncmp(end, "..", 2) == 0 ? strtoul(end + 2, &end, 16) : first;
    ret->first = (uint32_t)first;
    ret->last = (uint32_t)last;
    *text = end;
    return first <= last && last <= max;
}

/* FAMILY-MODELS, or FAMILY-MODEL-STEPPINGS. The family is in decimal, as in perf's mapfile. */
static bool take_x86_span(const char **text, struct cpu_id_range *ret)
{
    struct cpu_id_range models, steppings = { .last = 0xf };
    char *end = NULL;
    const uint32_t family = (uint32_t)strtoul(*text, &end, 10);

    *text = end + (*end == '-');
    if (*end != '-' || !take_span(text, 0xff, &models))
        return false;
    if (**text == '-') {
        ++*text;
        if (models.first != models.last || !take_span(text, 0xf, &steppings))
            return false;
    }
    ret->first = family << 12 | models.first << 4 | steppings.first;
    ret->last = family << 12 | models.last << 4 | steppings.last;
    return true;
}

bool cpu_id_range_next(const char **text, struct cpu_id_range *ret)
{
    for (enum cpu_vendor vendor = VENDOR_INTEL; vendor < ARRAY_LEN(vendors); vendor++) {
        if (strncmp(*text, vendors[vendor].prefix, strlen(vendors[vendor].prefix)) != 0)
            continue;
        const char *rest = *text + strlen(vendors[vendor].prefix);
        const bool is_x86 = vendor == VENDOR_INTEL || vendor == VENDOR_AMD;

        if (!(is_x86 ? take_x86_span(&rest, ret) : take_span(&rest, UINT32_MAX, ret)))
            return false;
        ret->vendor = vendor;
        *text = rest + strspn(rest, ", ");
        return true;
    }
    return false;
}

bool cpu_file_is_called(const struct cpu_file *file, const char *name)
{
    return *name && (strcasecmp(file->name, name) == 0 || strcasecmp(file->also_called, name) == 0);
}

const struct cpu_file *cpu_file_by_name(const char *name)
{
    for (size_t i = 0; i < n_cpu_files; i++) {
        if (cpu_file_is_called(&cpu_files[i], name))
            return &cpu_files[i];
    }
    return NULL;
}

const struct cpu_file *cpu_file_by_identity(const struct cpu_identity *identity)
{
    const enum cpu_vendor vendor = cpu_vendor_of(identity);
    const uint32_t id = cpu_id(identity);
    struct cpu_id_range range;

    for (size_t i = 0; i < n_cpu_files; i++) {
        for (const char *rest = cpu_files[i].ids; cpu_id_range_next(&rest, &range);) {
            if (range.vendor == vendor && range.first <= id && id <= range.last)
                return &cpu_files[i];
        }
    }
    return NULL;
}

struct cpu_identity cpu_file_identity(const struct cpu_file *file)
{
    struct cpu_identity identity = { 0 };
    struct cpu_id_range range;
    const char *ids = file->ids;

    const bool has_ids = cpu_id_range_next(&ids, &range);
    assert(has_ids);
    (void)snprintf(identity.vendor, sizeof(identity.vendor), "%s", vendors[range.vendor].name);
    (void)snprintf(identity.model_name, sizeof(identity.model_name), "%s", file->name);
    if (range.vendor == VENDOR_ARM) {
        identity.arch = CPU_ARCH_ARM64;
        identity.midr = range.first;
    } else if (range.vendor == VENDOR_IBM) {
        identity.arch = CPU_ARCH_POWER;
        identity.pvr = range.first << 16 | 0x0200;
    } else {
        identity.arch = CPU_ARCH_X86;
        identity.family = range.first >> 12;
        identity.model = range.first >> 4 & 0xff;
        identity.stepping = range.first & 0xf;
    }
    return identity;
}
