/* machine.h: the CPU's identity and its PMUs, as sysfs and procfs describe them. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "pmustatd/base/arena.h"
#include "pmustatd/base/cpulist.h"
#include "pmustatd/base/error.h"

enum cpu_arch { CPU_ARCH_UNKNOWN, CPU_ARCH_X86, CPU_ARCH_ARM64, CPU_ARCH_POWER };

struct cpu_identity {
    enum cpu_arch arch;
    char vendor[32];                  /* GenuineIntel, AuthenticAMD, ARM, IBM, ... */
    char model_name[128];             /* may be empty */
    unsigned family, model, stepping; /* x86 */
    uint32_t midr;                    /* arm64 */
    uint32_t pvr;                     /* POWER; 0 under the generic driver, whose events are not the CPU's */
};

/* A file of format/. A value's bits fill the bits of `mask` from the lowest. */
struct pmu_format {
    const char *name;
    unsigned word; /* index into event_attr.config; 3 and up cannot be used */
    uint64_t mask;
};

/* A file of events/. */
struct pmu_alias {
    const char *name;
    const char *terms; /* such as "event=0x3c,umask=0x01" */
    double scale;      /* 1 without a .scale file */
    const char *unit;  /* "" without a .unit file */
    bool snapshot;     /* a level, not a count */
};

enum pmu_kind {
    PMU_CORE,    /* the CPU's own few counters, which have to be shared out */
    PMU_PER_CPU, /* software, tracepoint, msr: any number of events at once */
    PMU_SHARED,  /* has a cpumask: one CPU counts for a whole socket, die or core */
};

/* What one count of a PMU covers. The PMUs of a core, a cache or a die are summed over their socket. */
enum pmu_scope { SCOPE_CPU, SCOPE_SOCKET, SCOPE_HOST };

struct pmu {
    const char *name;
    uint32_t type;
    enum pmu_kind kind;
    struct cpulist cpus;          /* its `cpus` or `cpumask` file; every CPU if it has neither */
    int only_socket;              /* not 0 if it serves just one of several sockets, and then tells which */
    bool serves_host;             /* and no PMU of its kind serves another */
    struct cpu_identity identity; /* PMU_CORE only: the kinds of core of an Arm system differ */
    uint64_t mux_interval_ns;     /* how often the kernel rotates groups that do not fit */
    struct pmu_format *formats;
    size_t n_formats;
    struct pmu_alias *aliases;
    size_t n_aliases;
};

struct machine {
    struct arena arena; /* owns all that the fields point to */
    struct cpu_identity identity;
    bool smt_on;
    bool
        has_mediated_pmu; /* KVM lends guests the whole PMU, and starts none while an event would count one */
    bool described;       /* made from a CPU's name and not from this host, so nothing can be opened */
    uint64_t pmus_id;     /* see machine_pmus_changed() */
    struct pmu *pmus;     /* sorted by name */
    size_t n_pmus;
};

/* Needs no privilege. The caller owns *ret, which comes from calloc(). */
int machine_discover(struct machine **ret, struct error *err);
/* Brings up to date what hotplug changes: each PMU's CPUs, and `smt_on`. */
int machine_refresh(struct machine *machine, struct error *err);
/* Whether a PMU has come or gone since discovery, as when its module is loaded, or KVM has begun or ceased to
 * mediate it. */
bool machine_pmus_changed(const struct machine *machine);
void machine_free(struct machine *machine);
DEFINE_CLEANUP(struct machine *, machine_free);

/* Each returns NULL if there is none. Aliases match in any letter case. */
const struct pmu *machine_find_pmu(const struct machine *machine, const char *name);
const struct pmu_format *pmu_find_format(const struct pmu *pmu, const char *name);
const struct pmu_alias *pmu_find_alias(const struct pmu *pmu, const char *name);

enum pmu_scope pmu_scope(const struct pmu *pmu);
/* The length of a PMU's name without a box's number: that of "uncore_imc" for uncore_imc_3. */
size_t pmu_stem_length(const struct pmu *pmu);
bool pmus_are_alike(const struct pmu *a, const struct pmu *b);

/* Parses the text of a format/ file, such as "config:0-7,32-35". Leaves `name` alone. */
int pmu_format_parse(const char *text, struct pmu_format *ret);
