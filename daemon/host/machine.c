#include "pmustatd/host/machine.h"
#include "pmustatd/base/units.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "identity.h"
#include "pmustatd/base/hash.h"
#include "pmustatd/host/kernel.h"
#include "pmustatd/host/kernel_cpu.h"
#include "pmustatd/host/topology.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices"

enum { SYSFS_TEXT_MAX = 4096 };

struct discovery {
    struct machine *machine;
    struct pmu *pmu;
    int failure; /* the first error that was not just a missing file */
};

int pmu_format_parse(const char *text, struct pmu_format *ret)
{
    struct cpulist bits; /* the same list syntax */
    unsigned word = 0;

    if (strncmp(text, "config", strlen("config")) != 0)
        return -EINVAL;
    text += strlen("config");
    if (isdigit((unsigned char)*text))
        word = (unsigned)(*text++ - '0');
    if (*text != ':' || cpulist_parse(text + 1, &bits) < 0 || !bits.words[0] || cpulist_next(&bits, 63) >= 0)
        return -EINVAL;
    ret->word = word;
    ret->mask = bits.words[0];
    return 0;
}

/* A file that could not be read must not pass for one that is absent: a lost .scale is a wrong number. */
static bool succeeded(struct discovery *discovery, int result)
{
    if (result < 0 && result != -ENOENT && result != -EACCES && !discovery->failure)
        discovery->failure = result;
    return result >= 0;
}

static bool read_pmu_file(struct discovery *discovery, const char *directory, const char *name,
                          const char *suffix, char text[static SYSFS_TEXT_MAX])
{
    char path[PATH_MAX];

    (void)snprintf(path, sizeof(path), PMU_DIRECTORY "/%s/%s%s%s", discovery->pmu->name, directory, name,
                   suffix);
    return succeeded(discovery, kernel_read_text(path, text, SYSFS_TEXT_MAX));
}

static void list_pmu_directory(struct discovery *discovery, const char *directory,
                               int (*visit)(const char *name, void *context))
{
    char path[PATH_MAX];

    (void)snprintf(path, sizeof(path), PMU_DIRECTORY "/%s/%s", discovery->pmu->name, directory);
    (void)succeeded(discovery, kernel_list_directory(path, visit, discovery));
}

static int add_format(const char *name, void *context)
{
    struct discovery *discovery = context;
    struct arena *arena = &discovery->machine->arena;
    struct pmu_format format = { 0 };
    char text[SYSFS_TEXT_MAX];

    if (!read_pmu_file(discovery, "format/", name, "", text) || pmu_format_parse(text, &format) < 0)
        return 0;
    struct pmu_format *added = ARENA_APPEND(arena, discovery->pmu->formats, discovery->pmu->n_formats);
    format.name = arena_strdup(arena, name);
    if (!added || !format.name)
        return -ENOMEM;
    *added = format;
    return 0;
}

static int add_alias(const char *name, void *context)
{
    struct discovery *discovery = context;
    struct arena *arena = &discovery->machine->arena;
    char text[SYSFS_TEXT_MAX];

    /* NAME.scale, .unit, .per-pkg and .snapshot describe NAME. */
    if (strchr(name, '.') || !read_pmu_file(discovery, "events/", name, "", text))
        return 0;
    struct pmu_alias *alias = ARENA_APPEND(arena, discovery->pmu->aliases, discovery->pmu->n_aliases);
    if (!alias)
        return -ENOMEM;
    alias->name = arena_strdup(arena, name);
    alias->terms = arena_strdup(arena, text);
    alias->scale = read_pmu_file(discovery, "events/", name, ".scale", text) ? strtod(text, NULL) : 1;
    alias->unit = read_pmu_file(discovery, "events/", name, ".unit", text) ? arena_strdup(arena, text) : "";
    alias->snapshot = read_pmu_file(discovery, "events/", name, ".snapshot", text) && text[0] == '1';
    return alias->name && alias->terms && alias->unit ? 0 : -ENOMEM;
}

/* Older kernels list `slots` and its metrics by the CPU's model alone, and opening them in a guest that lacks
 * the counter oopses Linux 5.10. What is not listed is never opened. A hybrid's PMUs have other names, and
 * there CPUID tells only what its core types have in common. */
static void drop_false_slots(struct pmu *pmu)
{
    size_t n_kept = 0;

    if (strcmp(pmu->name, "cpu") != 0 || !pmu_find_alias(pmu, "slots") || !kernel_cpu_is_denied_slots())
        return;
    FOREACH(alias, pmu->aliases, pmu->n_aliases) {
        if (strcmp(alias->name, "slots") != 0 && strncmp(alias->name, "topdown-", strlen("topdown-")) != 0)
            pmu->aliases[n_kept++] = *alias;
    }
    pmu->n_aliases = n_kept;
}

static int add_to_id(const char *name, void *id)
{
    *(uint64_t *)id = hash_text(*(uint64_t *)id, name);
    return 0;
}

static int add_pmu(const char *name, void *context)
{
    struct discovery *discovery = context;
    struct machine *machine = discovery->machine;
    char text[SYSFS_TEXT_MAX];

    (void)add_to_id(name, &machine->pmus_id);
    struct pmu *pmu = discovery->pmu = ARENA_APPEND(&machine->arena, machine->pmus, machine->n_pmus);
    if (!pmu)
        return -ENOMEM;
    pmu->name = arena_strdup(&machine->arena, name);
    if (!pmu->name)
        return -ENOMEM;
    if (!read_pmu_file(discovery, "", "type", "", text)) {
        machine->n_pmus--;
        return 0;
    }
    pmu->type = (uint32_t)strtoul(text, NULL, 10);

    /* Hybrid Intel's and Arm's core PMUs have many names, but only core PMUs have a `cpus` file. */
    if (read_pmu_file(discovery, "", "cpus", "", text) && cpulist_parse(text, &pmu->cpus) == 0) {
        pmu->kind = PMU_CORE;
    } else if (read_pmu_file(discovery, "", "cpumask", "", text) && cpulist_parse(text, &pmu->cpus) == 0) {
        pmu->kind = PMU_SHARED;
    } else {
        pmu->kind = strcmp(name, "cpu") == 0 ? PMU_CORE : PMU_PER_CPU;
        memset(&pmu->cpus, 0xff, sizeof(pmu->cpus));
    }
    if (pmu->kind == PMU_CORE && read_pmu_file(discovery, "", "perf_event_mux_interval_ms", "", text))
        pmu->mux_interval_ns = strtoul(text, NULL, 10) * NS_PER_MSEC;
    list_pmu_directory(discovery, "format", add_format);
    list_pmu_directory(discovery, "events", add_alias);
    drop_false_slots(pmu);
    return 0;
}

static bool kvm_mediates(const struct cpu_identity *identity)
{
    const char *path = strcmp(identity->vendor, "GenuineIntel") == 0
                           ? "/sys/module/kvm_intel/parameters/enable_mediated_pmu"
                           : "/sys/module/kvm_amd/parameters/enable_mediated_pmu";
    char text[8];

    return identity->arch == CPU_ARCH_X86 && kernel_read_text(path, text, sizeof(text)) == 0 &&
           text[0] == 'Y';
}

static void identify(struct discovery *discovery, const struct cpulist *online)
{
    struct machine *machine = discovery->machine;

    (void)succeeded(discovery, topology_smt_on(&machine->smt_on));
    (void)succeeded(discovery, identity_read(cpulist_next(online, -1), &machine->identity));
    for (size_t i = 0; i < machine->n_pmus; i++) {
        struct pmu *pmu = &machine->pmus[i];
        struct cpulist own = pmu->cpus;

        if (pmu->kind != PMU_CORE)
            continue;
        cpulist_intersect(&own, online);
        pmu->identity = machine->identity;
        if (machine->identity.arch == CPU_ARCH_ARM64)
            (void)succeeded(discovery, identity_read(cpulist_next(&own, -1), &pmu->identity));
    }
}

size_t pmu_stem_length(const struct pmu *pmu)
{
    const char *underscore = strrchr(pmu->name, '_');

    if (underscore && underscore[1] && underscore[1 + strspn(underscore + 1, "0123456789")] == '\0')
        return (size_t)(underscore - pmu->name);
    return strlen(pmu->name);
}

bool pmus_are_alike(const struct pmu *a, const struct pmu *b)
{
    size_t length = pmu_stem_length(a);

    return a == b || (a->name[length] && pmu_stem_length(b) == length && b->name[length] &&
                      strncmp(a->name, b->name, length) == 0);
}

enum pmu_scope pmu_scope(const struct pmu *pmu)
{
    return pmu->kind != PMU_SHARED ? SCOPE_CPU : pmu->serves_host ? SCOPE_HOST : SCOPE_SOCKET;
}

static bool is_within(struct cpulist part, const struct cpulist *whole)
{
    cpulist_subtract(&part, whole);
    return cpulist_size(&part) == 0;
}

/* Most shared PMUs have a CPU of each socket in their cpumask. Some come as one PMU for each socket, and some
 * exist once in a host. */
static void find_scopes(struct discovery *discovery, const struct cpulist *online)
{
    struct machine *machine = discovery->machine;

    FOREACH(pmu, machine->pmus, machine->n_pmus) {
        struct cpulist socket;

        if (pmu->kind == PMU_SHARED &&
            succeeded(discovery, topology_socket_cpus(cpulist_next(&pmu->cpus, -1), &socket)) &&
            is_within(pmu->cpus, &socket) && !is_within(*online, &socket))
            pmu->only_socket = 1 + cpulist_next(&socket, -1);
    }
    FOREACH(pmu, machine->pmus, machine->n_pmus) {
        pmu->serves_host = pmu->only_socket;
        for (size_t i = 0; i < machine->n_pmus && pmu->serves_host; i++)
            pmu->serves_host =
                machine->pmus[i].only_socket == pmu->only_socket || !pmus_are_alike(pmu, &machine->pmus[i]);
    }
}

int machine_discover(struct machine **ret, struct error *err)
{
    CLEANUP(machine_freep) struct machine *machine = calloc(1, sizeof(*machine));
    struct discovery discovery = { .machine = machine };
    struct cpulist online;

    if (!machine)
        return error_oom(err);
    int r = topology_online(&online);
    if (r < 0)
        return error_set(err, r, "cannot read the list of online CPUs: %s; is /sys mounted?", strerror(-r));
    (void)succeeded(&discovery, kernel_list_directory(PMU_DIRECTORY, add_pmu, &discovery));
    identify(&discovery, &online);
    machine->has_mediated_pmu = kvm_mediates(&machine->identity);
    find_scopes(&discovery, &online);
    if (discovery.failure)
        return error_set(err, discovery.failure, "cannot read what /sys and /proc say of the CPU: %s",
                         strerror(-discovery.failure));
    *ret = TAKE_PTR(machine);
    return 0;
}

int machine_refresh(struct machine *machine, struct error *err)
{
    CLEANUP(machine_freep) struct machine *now = NULL;

    int r = machine_discover(&now, err);
    if (!now)
        return r;
    machine->smt_on = now->smt_on;
    for (size_t i = 0; i < machine->n_pmus; i++) {
        const struct pmu *pmu = machine_find_pmu(now, machine->pmus[i].name);

        machine->pmus[i].cpus = pmu ? pmu->cpus : (struct cpulist){ 0 };
        machine->pmus[i].only_socket = pmu ? pmu->only_socket : 0;
        machine->pmus[i].serves_host = pmu && pmu->serves_host;
    }
    return 0;
}

bool machine_pmus_changed(const struct machine *machine)
{
    uint64_t id = 0;

    return (kernel_list_directory(PMU_DIRECTORY, add_to_id, &id) == 0 && id != machine->pmus_id) ||
           kvm_mediates(&machine->identity) != machine->has_mediated_pmu;
}

void machine_free(struct machine *machine)
{
    if (!machine)
        return;
    arena_release(&machine->arena);
    free(machine);
}

const struct pmu *machine_find_pmu(const struct machine *machine, const char *name)
{
    for (size_t i = 0; i < machine->n_pmus; i++) {
        if (strcmp(machine->pmus[i].name, name) == 0)
            return &machine->pmus[i];
    }
    return NULL;
}

const struct pmu_format *pmu_find_format(const struct pmu *pmu, const char *name)
{
    for (size_t i = 0; i < pmu->n_formats; i++) {
        if (strcmp(pmu->formats[i].name, name) == 0)
            return &pmu->formats[i];
    }
    return NULL;
}

const struct pmu_alias *pmu_find_alias(const struct pmu *pmu, const char *name)
{
    for (size_t i = 0; i < pmu->n_aliases; i++) {
        if (strcasecmp(pmu->aliases[i].name, name) == 0)
            return &pmu->aliases[i];
    }
    return NULL;
}
