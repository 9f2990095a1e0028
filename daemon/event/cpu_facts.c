#include "cpu_facts.h"

#include <string.h>

#include "pmustatd/base/yaml_tree.h"
#include "pmustatd/event/spec.h"

enum { MAX_WIDTH = 64, MAX_BOXES = 256 };

/* In the order of their bits. */
static const char *const feature_names[] = {
    "smt",
    "any_thread",
    "load_latency",
    "frontend_filter",
    "tsx",
    "slots",
    "level2_metrics",
    "topdown_events",
    "wide_umask",
    "siblings_counters",
    "restricted_codes",
    "freebsd_response_bits",
    NULL,
};
static const char *const erratum_names[] = { "smt_leak", NULL };

/* Stands for a key that is left out. */
static const struct tree_node nothing = { .kind = TREE_NULL, .text = "" };

static int get(const struct tree_node *map, const char *key, enum tree_kind kind,
               const struct tree_node **ret, struct error *err)
{
    *ret = tree_get(map, key) ? tree_get(map, key) : &nothing;
    return *ret == &nothing ? 0 : tree_expect(*ret, key, kind, err);
}

static int get_unsigned(const struct tree_node *map, const char *key, unsigned max, unsigned *ret,
                        struct error *err)
{
    return tree_get(map, key) ? tree_to_unsigned(tree_get(map, key), key, 1, max, ret, err) : 0;
}

static int add_flags(const struct tree_node *map, const char *key, const char *const *names, unsigned first,
                     unsigned *flags, struct error *err)
{
    const struct tree_node *list = NULL;
    unsigned index = 0;

    int r = get(map, key, TREE_LIST, &list, err);
    for (size_t i = 0; r == 0 && i < list->n; i++) {
        if ((r = tree_to_choice(list->items[i], key, names, &index, err)) == 0)
            *flags |= first << index;
    }
    return r;
}

/* `like` has the scale and the unit of every alias. */
static int read_sysfs(const struct tree_node *map, struct pmu_alias like, struct arena *arena,
                      struct pmu *pmu, struct error *err)
{
    const struct tree_node *formats = NULL, *aliases = NULL;

    int r = get(map, "formats", TREE_MAP, &formats, err);
    if (r < 0 || (r = get(map, "aliases", TREE_MAP, &aliases, err)) < 0)
        return r;
    FOREACH(pair, formats->pairs, formats->n) {
        struct pmu_format *format = ARENA_APPEND(arena, pmu->formats, pmu->n_formats);

        if (!format)
            return error_oom(err);
        format->name = pair->key->text;
        if (pmu_format_parse(pair->value->text, format) < 0)
            return error_at(err, -EINVAL, pair->value->where, "write a format like config:0-7,32-35");
    }
    FOREACH(pair, aliases->pairs, aliases->n) {
        struct pmu_alias *alias = ARENA_APPEND(arena, pmu->aliases, pmu->n_aliases);

        if (!alias)
            return error_oom(err);
        if (!strchr(pair->value->text, '='))
            return error_at(err, -EINVAL, pair->value->where, "write an alias like event=0x3c,umask=0x01");
        *alias = (struct pmu_alias){ pair->key->text, pair->value->text, like.scale, like.unit, false };
    }
    return 0;
}

/* CONFIG, or [CONFIG, CONFIG1, COUNTERS] with the last left out at will. */
static int read_event(const struct tree_pair *pair, struct event_definition *ret, struct error *err)
{
    const struct tree_node *value = pair->value;
    const bool is_list = value->kind == TREE_LIST;
    const size_t n = is_list ? value->n : 1;
    uint64_t numbers[3] = { 0 };
    bool ok = n >= 1 && n <= ARRAY_LEN(numbers);

    for (size_t i = 0; ok && i < n; i++)
        ok = parse_number((is_list ? value->items[i] : value)->text, &numbers[i]) == 0;
    if (!ok || numbers[2] >> MAX_GENERAL_COUNTERS)
        return error_at(err, -EINVAL, value->where,
                        "write an event as 0x01c7, or as [CONFIG, CONFIG1, COUNTERS]");
    *ret = (struct event_definition){ pair->key->text, numbers[0], numbers[1],
                                      .counters = (uint32_t)numbers[2] };
    return 0;
}

static int read_events(const struct tree_node *map, struct arena *arena, struct core_facts *core,
                       struct error *err)
{
    const struct tree_node *section = NULL, *events = NULL;

    int r = get(map, "names", TREE_SCALAR, &section, err);
    if (r < 0 || (r = get(map, "events", TREE_MAP, &events, err)) < 0)
        return r;
    core->section = name_section_find(section->text);
    if (*section->text && !core->section)
        return error_at(err, -EINVAL, section->where, "name_table.inc has no section '%s'", section->text);
    core->events = ARENA_NEW(arena, struct event_definition, events->n);
    if (!core->events)
        return error_oom(err);
    for (size_t i = 0; r == 0 && i < events->n; i++)
        r = read_event(&events->pairs[i], &core->events[core->n_events++], err);
    return r;
}

static int read_offcore(const struct tree_node *map, struct core_facts *core, struct error *err)
{
    const struct tree_node *codes = NULL;

    int r = get(map, "offcore", TREE_LIST, &codes, err);
    for (size_t i = 0; r == 0 && i < codes->n; i++) {
        if (i == ARRAY_LEN(core->offcore) || parse_number(codes->items[i]->text, &core->offcore[i]) < 0)
            return error_at(err, -EINVAL, codes->where, "write 'offcore' like [0x01b7, 0x01bb]");
    }
    return r;
}

static int read_core(const struct tree_node *map, bool is_hybrid, struct arena *arena,
                     struct core_facts *core, struct error *err)
{
    static const char *const keys[] = { "pmu",     "names",   "counters", "width",   "features", "errata",
                                        "formats", "aliases", "events",   "offcore", NULL };
    const struct tree_node *pmu = NULL;

    int r = tree_check_keys(map, "a core", keys, err);
    if (r < 0 || (r = get(map, "pmu", TREE_SCALAR, &pmu, err)) < 0 ||
        (r = get_unsigned(map, "counters", MAX_GENERAL_COUNTERS, &core->n_general, err)) < 0 ||
        (r = get_unsigned(map, "width", MAX_WIDTH, &core->width, err)) < 0 ||
        (r = add_flags(map, "features", feature_names, HAS_SMT, &core->features, err)) < 0 ||
        (r = add_flags(map, "errata", erratum_names, HAS_SMT_LEAK, &core->features, err)) < 0 ||
        (r = read_offcore(map, core, err)) < 0 || (r = read_events(map, arena, core, err)) < 0)
        return r;
    if (core->n_general == 0 || is_hybrid != (*pmu->text != '\0'))
        return error_at(err, -EINVAL, map->where,
                        "a core needs 'counters', and 'pmu' only if it is one of several");
    core->pmu.name = is_hybrid ? pmu->text : NULL;
    return read_sysfs(map, (struct pmu_alias){ .scale = 1, .unit = "" }, arena, &core->pmu, err);
}

static int find_pmu_file(const struct tree_node *name, const struct cpu_file **ret, struct error *err)
{
    for (size_t i = 0; i < n_pmu_files; i++) {
        if (strcmp(pmu_files[i].name, name->text) == 0) {
            *ret = &pmu_files[i];
            return 0;
        }
    }
    return error_at(err, -EINVAL, name->where, "there is no conf/cpus/pmus/%s.yaml", name->text);
}

static int parse(const struct cpu_file *file, const char *const *keys, struct arena *arena,
                 const struct tree_node **ret, struct error *err)
{
    int r = tree_parse(arena, (const char *)file->text, file->length, file->path, ret, err);

    return r < 0 ? r : tree_check_keys(*ret, "the file", keys, err);
}

int cpu_facts_read(const struct cpu_file *file, struct arena *arena, struct cpu_facts *ret, struct error *err)
{
    static const char *const keys[] = { "ids", "also_called", "cores", "pmus", NULL };
    const struct tree_node *root = NULL, *cores = NULL, *pmus = NULL;
    struct cpu_id_range range = { 0 };
    const char *ids = file->ids;

    int r = parse(file, keys, arena, &root, err);
    if (r < 0 || (r = get(root, "cores", TREE_LIST, &cores, err)) < 0 ||
        (r = get(root, "pmus", TREE_LIST, &pmus, err)) < 0)
        return r;
    while (*ids) {
        if (!cpu_id_range_next(&ids, &range))
            return error_at(err, -EINVAL, root->where, "cannot read the ids from '%s' on", ids);
    }
    if (cores->n == 0)
        return error_at(err, -EINVAL, root->where, "a CPU needs 'cores'");

    const struct cpu_facts cpu = { ARENA_NEW(arena, struct core_facts, cores->n), cores->n,
                                   ARENA_NEW(arena, const struct cpu_file *, pmus->n), pmus->n };
    if (!cpu.cores || !cpu.pmus)
        return error_oom(err);
    for (size_t i = 0; r == 0 && i < cores->n; i++) {
        cpu.cores[i] = (struct core_facts){ .vendor = range.vendor, .known = true };
        r = read_core(cores->items[i], cores->n > 1, arena, &cpu.cores[i], err);
    }
    for (size_t i = 0; r == 0 && i < pmus->n; i++)
        r = find_pmu_file(pmus->items[i], &cpu.pmus[i], err);
    if (r == 0)
        *ret = cpu;
    return r;
}

int pmu_facts_read(const struct cpu_file *file, struct arena *arena, struct pmu_facts *ret, struct error *err)
{
    static const char *const keys[] = { "name",  "boxes", "per_cpu", "formats",
                                        "scale", "unit",  "aliases", NULL };
    const struct tree_node *root = NULL, *name = NULL, *scale = NULL, *unit = NULL;
    struct pmu_facts facts = { 0 };
    bool per_cpu = false;

    int r = parse(file, keys, arena, &root, err);
    if (r < 0 || (r = get(root, "name", TREE_SCALAR, &name, err)) < 0 ||
        (r = get(root, "scale", TREE_SCALAR, &scale, err)) < 0 ||
        (r = get(root, "unit", TREE_SCALAR, &unit, err)) < 0 ||
        (r = get_unsigned(root, "boxes", MAX_BOXES, &facts.n_boxes, err)) < 0 ||
        (tree_get(root, "per_cpu") &&
         (r = tree_to_bool(tree_get(root, "per_cpu"), "per_cpu", &per_cpu, err)) < 0))
        return r;
    const struct pmu_alias like = { .scale = *scale->text ? strtod(scale->text, NULL) : 1,
                                    .unit = unit->text };
    if (!*name->text || !(like.scale > 0))
        return error_at(err, -EINVAL, root->where, "a PMU needs a 'name', and its 'scale' must be above 0");
    facts.pmu.name = name->text;
    facts.pmu.kind = per_cpu ? PMU_PER_CPU : PMU_SHARED;
    if ((r = read_sysfs(root, like, arena, &facts.pmu, err)) == 0)
        *ret = facts;
    return r;
}

struct core_facts core_facts_guess(enum cpu_vendor vendor)
{
    return (struct core_facts){ .vendor = vendor,
                                .n_general = vendor == VENDOR_ARM || vendor == VENDOR_AMD ? 6 : 4 };
}
