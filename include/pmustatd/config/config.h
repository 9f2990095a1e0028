/* config.h: a checked, immutable configuration, the presets included.
 * It is the same on every host: event specs stay text, and plan/ resolves them. */
#pragma once
#include "pmustatd/base/cpulist.h"
#include "pmustatd/base/labels.h"
#include "pmustatd/config/cgroup_kinds.h"
#include "pmustatd/event/event.h"
#include "pmustatd/formula/formula.h"

#define CONFIG_DEFAULT_PATH "/etc/pmustatd/pmustatd.yaml"

enum { CONFIG_MAX_EVENTS = 1024, CONFIG_MAX_METRICS = 1024 };

struct config_text {
    const char *text;
    struct location where;
};

/* Where a group or a metric applies. A file's own `match:` and `when:` are its entries' defaults. */
struct config_scope {
    const struct config_text *match; /* each passed cpu_pattern_check(); none means any CPU */
    size_t n_match;
    const struct formula *when; /* NULL, or a formula of smt_on and cpu_revision that must not be 0 */
};

struct config_event {
    struct config_text spec;
    const char *name; /* the key `name`, or NULL */
};

struct config_group {
    struct config_text name; /* repeats only where the scopes differ */
    struct config_scope scope;
    unsigned weight; /* 1 to 100 */
    bool always;
    const struct config_event *events;
    size_t n_events;
};

enum metric_type { METRIC_GAUGE, METRIC_COUNTER };

/* A gauge that comes with a built-in counter family, and has the same labels. */
enum companion_kind {
    COMPANION_NONE,
    COMPANION_RATE,  /* per second */
    COMPANION_SHARE, /* of the sum of the family's series */
};

/* Entries that have the same name share one of these. */
struct metric_family {
    const char *name; /* in full, as served: pmu_flops_total */
    const char *help; /* never empty */
    enum metric_type type;
    bool headline; /* the family that pmu_estimate_error_ratio speaks of; true for every user's metric */
    enum companion_kind companion_kind;
    const struct metric_family *companion;
    bool holds_when_idle; /* a preset's other gauges are absent where a CPU hardly runs */
};

/* One series of a family. */
struct config_metric {
    struct config_text name; /* as written, without pmu_ */
    const struct metric_family *family;
    struct labels labels;
    struct config_scope scope;
    const struct formula *formula; /* additive, if the family is a counter */
};

/* What one file asks to be counted. */
struct config_rules {
    const struct config_group *groups;
    size_t n_groups;
    const struct config_metric *metrics;
    size_t n_metrics;
};

struct config_preset {
    const char *name;
    bool requested; /* named in `presets:` */
    bool automatic; /* served unasked wherever its events are counted anyway */
    bool separable; /* each series is right without the others, unlike the parts of a breakdown */
    bool is_tree;   /* it has no variants: see topdown_tree.h */
    /* One for each file of conf/presets/NAME/, by file name. The first that a CPU can count is used. */
    const struct config_rules *variants;
    size_t n_variants;
};

enum { CONFIG_MAX_CGROUP_PATTERNS = 256 + 32 }; /* those of `include`, and those of `kinds` */
enum { CONFIG_MAX_CGROUP_METRICS = 32 };
#define CGROUP_METRIC_PREFIX "cgroups_" /* in pmu_metric_available */

struct config_cgroups {
    bool enabled;
    struct config_pattern {
        const char *text;            /* for fnmatch(3), of a path below the cgroup root */
        const struct labels *labels; /* `pattern`, or the `kind` that it shares with its neighbours */
    } * patterns;
    size_t n_patterns;
    const char **metrics; /* the names of presets, and then of the user's metrics */
    size_t n_metrics;
    unsigned limit;
};

enum cpu_choice { CPUS_AUTO, CPUS_ALL, CPUS_LISTED };
enum aggregate { AGGREGATE_CPU, AGGREGATE_CORE, AGGREGATE_NUMA, AGGREGATE_SOCKET, AGGREGATE_HOST };
enum multiplex { MULTIPLEX_TIMER, MULTIPLEX_KERNEL };

enum { CONFIG_MAX_RESERVE = 32 };

struct config {
    struct arena arena; /* owns all that the fields point to */
    const char *path;   /* NULL for the defaults */
    bool is_empty;      /* there was no file, or it held only blanks and comments */
    const struct config_text *listen;
    size_t n_listen;
    enum cpu_choice cpu_choice;
    struct cpulist cpus; /* for CPUS_LISTED */
    enum aggregate aggregate;
    uint64_t slice_ns, window_ns;
    enum multiplex multiplex;
    bool adaptive; /* under MULTIPLEX_TIMER, the kernel may rotate on CPUs where the error is high */
    bool yield;
    unsigned reserve;                    /* general counters of each CPU that are never used */
    struct catalog_list catalogs;        /* a relative path has been joined to the config file's directory */
    const struct config_preset *presets; /* all of them, requested or not */
    size_t n_presets;
    struct config_rules rules;
    const struct config_text *vendor_metrics; /* names, patterns and groups */
    size_t n_vendor_metrics;
    struct config_cgroups cgroups;
};

/* With a NULL path: CONFIG_DEFAULT_PATH if it exists, or else the defaults. The caller owns *ret. */
int config_load(const char *path, struct config **ret, struct error *err);
/* The same from memory. `path` is for messages and for relative catalogs. */
int config_parse(const char *text, size_t length, const char *path, struct config **ret, struct error *err);
void config_free(struct config *config);
DEFINE_CLEANUP(struct config *, config_free);

/* As in the config, which is also the name of the label: "cpu", "core", ... */
const char *aggregate_name(enum aggregate aggregate);

/* The family that a preset's metric called `name` belongs to, or NULL. */
const struct metric_family *builtin_family(const char *name);
/* Whether metrics with these names would share a name in either exposition format. */
bool names_collide(const char *a, const char *b);
/* Nanoseconds, for a text such as 100ms or 1m30s; NAN for any other. */
double parse_duration(const char *text);
