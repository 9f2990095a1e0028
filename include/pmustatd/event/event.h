/* event.h: turns an event, spelt in any way that we accept, into what the kernel needs. Opens nothing. */
#pragma once
#include "pmustatd/host/kernel.h"
#include "pmustatd/host/machine.h"

/* One kind of core. A machine has at least one, even without a PMU. */
struct core_type {
    const struct pmu *pmu; /* NULL where there is no core PMU, as in most VMs */
    const char *cpu_name;  /* the name of its file in conf/cpus/, or "unknown" */
    const char *core_name; /* which of that file's several cores it is, or NULL */
    unsigned width;        /* slots per cycle; 0 if that file does not say */
    const char *label;     /* on a hybrid machine, the `core_type` label: the PMU's name. Otherwise NULL. */
};

enum event_role {
    EVENT_ORDINARY,
    EVENT_SLOTS,          /* Intel's fixed counter 3, which must lead its group */
    EVENT_TOPDOWN_METRIC, /* a field of PERF_METRICS: only in a group led by slots; takes no counter */
};

enum { EVENT_NAME_MAX = 256 };

struct event {
    /* Canonical: all spellings of one event give equal attrs. So on a core PMU the type is the PMU's
     * own, and a generic name such as `cycles` becomes its raw code wherever that is known. */
    struct event_attr attr;
    const struct pmu *pmu; /* the first box, where the spelling covers several: see event_next_box() */
    bool all_boxes;        /* uncore_imc/.../ stands for uncore_imc_0, uncore_imc_1, ..., summed */
    enum event_role role;
    double scale;              /* from sysfs; otherwise 1 */
    bool always;               /* the modifier D */
    char name[EVENT_NAME_MAX]; /* the term name=, or empty */
};

/* A machine's event names: perf's, sysfs's, the built-in table's and those of vendor catalogs. */
struct resolver;

struct catalog_list {
    const char *const *paths; /* earlier ones take precedence */
    size_t n;
    bool takes_foreign; /* uses one that is plainly another CPU's, too: for looking, not for counting */
};

/* `machine` and the catalogs' paths must outlive the resolver. The caller owns *ret. */
int resolver_new(const struct machine *machine, struct catalog_list catalogs, struct resolver **ret,
                 struct error *err);
/* For a daemon, which one slip must not keep from counting the rest. A likely slip that has the form of
 * another host's tracepoint or PMU is only absent, and a catalog's doubtful entry is refused only where it is
 * used. */
int resolver_new_forgiving(const struct machine *machine, struct catalog_list catalogs, struct resolver **ret,
                           struct error *err);
void resolver_free(struct resolver *resolver);
DEFINE_CLEANUP(struct resolver *, resolver_free);

const struct machine *resolver_machine(const struct resolver *resolver);
size_t resolver_n_core_types(const struct resolver *resolver);
const struct core_type *resolver_core_type(const struct resolver *resolver, size_t index);

/* Visits every name of `type`, some more than once. `name` does not last, and `description` may be NULL. */
typedef void (*name_visitor)(const char *name, const char *description, void *context);
void resolver_visit_names(const struct resolver *resolver, const struct core_type *type, name_visitor visit,
                          void *context);

/* Resolves `spec` for the CPUs of `type`. Messages quote the spec and have no location. Returns 0, or:
 *   -EINVAL  wrong on every host: bad syntax, a name that no CPU has, a value that is too wide or missing
 *   -ENOENT  well spelt, but this CPU, core type or kernel lacks it
 *   -ENODEV  well spelt, but its PMU is not here
 *   -EACCES  a tracepoint whose id we may not read
 *   -ENOMEM
 * On -ENOENT, -ENODEV and -EACCES, ret->name is still set. */
int event_resolve(const struct resolver *resolver, const struct core_type *type, const char *spec,
                  struct event *ret, struct error *err);

/* As event_resolve(), for the CPU that `pattern` names in `match:`, with this resolver's catalogs. They are
 * read once for each CPU. The first core type that takes the spelling decides, and ret->pmu is NULL. */
int event_resolve_on_cpu(const struct resolver *resolver, const char *pattern, const char *spec,
                         struct event *ret, struct error *err);

/* An event that fits every general counter and no fixed one. What it counts does not matter. */
int event_resolve_filler(const struct resolver *resolver, const struct core_type *type, struct event *ret,
                         struct error *err);

/* The box after `box` that also counts `event`, or NULL. Only the attr's type differs between boxes. */
const struct pmu *event_next_box(const struct resolver *resolver, const struct event *event,
                                 const struct pmu *box);

/* As event_resolve(), but for showing an encoding and not for counting: an offcore event may lack its
 * response value, and the machine a PMU. */
int event_encode(const struct resolver *resolver, const struct core_type *type, const char *spec,
                 struct event *ret, struct error *err);
