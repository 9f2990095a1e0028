#include "unknown.h"

#include <stdio.h>
#include <string.h>

#include "libpfm_names.h"
#include "perf_names.h"
#include "wording.h"

enum { OWNERS_SHOWN = 4 };

struct owners {
    char text[256];
    size_t n;
};

static void add_owner(struct owners *owners, const char *name)
{
    size_t length = strlen(owners->text);

    if (owners->n++ < OWNERS_SHOWN)
        (void)snprintf(owners->text + length, sizeof(owners->text) - length, "%s%s", length ? ", " : "",
                       name);
}

/* Masks that do not go together count too. */
static bool libpfm_has(const struct name_section *section, const char *name)
{
    struct event_definition event;
    struct error ignored;

    return libpfm_find(section, name, &event, &ignored) != -ENOENT;
}

/* This machine's other core types come first. */
static struct owners owners_of(const struct resolver *resolver, const char *name)
{
    struct owners owners = { 0 };
    struct event_definition event;
    struct uncore_definition uncore;

    for (size_t i = 0; i < resolver->n_cores; i++) {
        const struct core *core = &resolver->cores[i];
        if (core_find_name(core, name, &event) || libpfm_has(core->facts.section, name) ||
            pmu_find_alias(core->pmu, name) || catalog_find_uncore(&core->catalog, name))
            add_owner(&owners, core->pmu->name);
    }
    if (owners.n > 0)
        return owners;
    for (size_t i = 0; name_section_at(i); i++) {
        const struct name_section *section = name_section_at(i);
        if (name_section_lookup(section, name, &event) || uncore_table_lookup(section, name, &uncore) ||
            libpfm_has(section, name))
            add_owner(&owners, section->name);
    }
    if (owners.n > OWNERS_SHOWN) {
        size_t length = strlen(owners.text);
        (void)snprintf(owners.text + length, sizeof(owners.text) - length, " and %zu more",
                       owners.n - OWNERS_SHOWN);
    }
    return owners;
}

bool name_is_known_anywhere(const struct resolver *resolver, const char *name)
{
    uint64_t config = 0;

    return perf_name_find(name) || cache_name_parse(name, &config) || owners_of(resolver, name).n > 0;
}

static void offer_local_names(const struct resolver *resolver, const struct core *core,
                              struct suggestions *near)
{
    const struct machine *machine = resolver->machine;

    for (size_t i = 0; perf_name_at(i); i++) {
        if (!perf_name_is_lacking(perf_name_at(i), core->pmu))
            suggestions_offer(near, perf_name_at(i)->name);
    }
    for (size_t i = 0; cache_name_at(i); i++) {
        if (!cache_name_is_lacking(cache_name_at(i), core->facts.vendor))
            suggestions_offer(near, cache_name_at(i));
    }
    for (size_t i = 0; i < core->catalog.n_events; i++)
        suggestions_offer(near, core->catalog.events[i].name);
    NAME_SECTION_FOREACH(name, core->facts.section)
        suggestions_offer(near, name);
    for (const char *name = NULL; (name = libpfm_next(core->facts.section, name));)
        suggestions_offer(near, name);
    for (size_t i = 0; i < core->catalog.n_uncore; i++)
        suggestions_offer(near, core->catalog.uncore[i].name);
    for (const char *name = NULL; (name = uncore_table_next(core->facts.section, name));)
        suggestions_offer(near, name);
    FOREACH(pmu, machine->pmus, machine->n_pmus) {
        for (size_t i = 0; (pmu->kind != PMU_CORE || pmu == core->pmu) && i < pmu->n_aliases; i++)
            suggestions_offer(near, pmu->aliases[i].name);
    }
}

static bool is_mask_of(const char *name, const char *event)
{
    return strncasecmp(name, event, strlen(event)) == 0 && name[strlen(event)] == '.';
}

/* For an event that was given without its unit mask. */
static void offer_unit_masks(const struct core *core, struct suggestions *near)
{
    NAME_SECTION_FOREACH(name, core->facts.section) {
        if (near->n < SUGGESTIONS_MAX && is_mask_of(name, near->word))
            near->nearest[near->n++] = name;
    }
    if (near->n > 0)
        return;
    for (const char *name = NULL; (name = libpfm_next(core->facts.section, name));) {
        if (near->n < SUGGESTIONS_MAX && is_mask_of(name, near->word))
            near->nearest[near->n++] = name;
    }
}

bool name_has_masks(const struct core *core, const char *event)
{
    struct suggestions masks = { .word = event };

    offer_unit_masks(core, &masks);
    return masks.n > 0;
}

static bool is_like(const char *name, const char *event, const char *dotted)
{
    /* Short words such as tlb and lock are both events and tracepoints' subsystems. */
    const bool is_distinct = strchr(event, '_') != NULL;
    struct suggestions near = { .word = dotted };

    if (is_distinct && is_mask_of(name, event))
        return true;
    if (strlen(name) > strlen(dotted) + 2 || strlen(dotted) > strlen(name) + 2)
        return false;
    suggestions_offer(&near, name);
    return near.n > 0 && near.distance[0] <= (is_distinct ? 2 : 1);
}

bool name_is_like_an_events(const char *event, const char *dotted)
{
    for (size_t i = 0; name_section_at(i); i++) {
        NAME_SECTION_FOREACH(name, name_section_at(i)) {
            if (is_like(name, event, dotted))
                return true;
        }
        for (const char *name = NULL; (name = libpfm_next(name_section_at(i), name));) {
            if (is_like(name, event, dotted))
                return true;
        }
    }
    return false;
}

int name_explain_absence(const struct resolver *resolver, const struct core *core, const char *name,
                         struct error *err)
{
    const struct common_alias *alias = common_alias_find(name);
    struct suggestions near = { .word = name };

    if (alias && alias->pmu)
        return error_set(err, machine_find_pmu(resolver->machine, alias->pmu) ? -ENOENT : -ENODEV,
                         "this machine has no %s PMU that counts it", alias->pmu);
    if (alias)
        return error_set(err, -ENOENT, "the kernel does not offer it on this machine's %s PMU",
                         core->pmu->name);

    offer_unit_masks(core, &near);
    if (near.n == 0)
        offer_local_names(resolver, core, &near);
    const struct owners owners = owners_of(resolver, name);
    if (owners.n > 0)
        return error_set(err, -ENOENT, "%s%s%s has no such event, but %s %s it%s%s",
                         core->facts.known ? core->type.cpu_name : "this CPU", core->type.label ? "/" : "",
                         core->type.label ? core->type.label : "", owners.text, owners.n > 1 ? "have" : "has",
                         near.n ? "; " : "", did_you_mean(&near, "").text);

    return error_set(err, -EINVAL, "unknown event; %s",
                     did_you_mean(&near, "`pmustatd list` prints the names").text);
}
