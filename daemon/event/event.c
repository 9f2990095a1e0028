#include "pmustatd/event/event.h"

#include <ctype.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "core_check.h"
#include "libpfm_names.h"
#include "perf_names.h"
#include "pmu_names.h"
#include "pmustatd/host/tracepoints.h"
#include "terms.h"
#include "unknown.h"
#include "wording.h"

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define UNCORE_MARK "_unc_"

enum { NOT_FOUND = 1 };                                        /* beside 0 and the negative errnos */
enum { POWER_INSTRUCTIONS = 0x500fa, POWER_CYCLES = 0x600f4 }; /* on PMC5 and PMC6 */

struct resolution {
    const struct resolver *resolver;
    const struct core *core;
    struct spec spec;
    const struct term *name_term; /* the term that names the event, in PMU/NAME,.../ */
    struct event event;
    bool by_vendors_name;
    bool needs_response; /* an offcore event by name */
    struct error *err;
};

static void use_pmu(struct resolution *r, const struct pmu *pmu)
{
    r->event.pmu = pmu;
    /* A stand-in has no type of its own. */
    r->event.attr.type = pmu == r->core->pmu && !r->core->type.pmu ? PERF_TYPE_RAW : pmu->type;
}

static int use_static_pmu(struct resolution *r, const char *name, uint64_t config)
{
    const struct pmu *pmu = machine_find_pmu(r->resolver->machine, name);

    if (!pmu)
        return error_set(r->err, -ENODEV, "this kernel has no %s PMU", name);
    use_pmu(r, pmu);
    r->event.attr.config[0] = config;
    return 0;
}

/* Leaves the raw code to the kernel. Arm's driver finds the PMU by the CPU, and refuses a type here. */
static void use_generic_code(struct resolution *r, uint32_t type, uint64_t config)
{
    if (r->core->type.label && r->core->identity->arch == CPU_ARCH_X86)
        config |= (uint64_t)r->core->pmu->type << PERF_PMU_TYPE_SHIFT;
    r->event.attr.type = type;
    r->event.attr.config[0] = config;
}

static int use_hardware_name(struct resolution *r, const struct perf_name *name)
{
    const struct pmu *pmu = r->core->pmu;
    const struct pmu_alias *alias = perf_name_alias(name, pmu);

    /* On IBM's older cores, the kernel's own choice would take two of the four general counters. */
    if (r->core->facts.vendor == VENDOR_IBM && r->core->facts.known &&
        name->config <= PERF_COUNT_HW_INSTRUCTIONS) {
        r->event.attr.config[0] =
            name->config == PERF_COUNT_HW_CPU_CYCLES ? POWER_CYCLES : POWER_INSTRUCTIONS;
        return 0;
    }
    if (alias)
        return alias_apply(r->core, alias, &r->spec, &r->event, r->err);
    if (perf_name_is_lacking(name, pmu))
        return error_set(r->err, -ENOENT, "the kernel does not offer it on this machine's %s PMU", pmu->name);
    use_generic_code(r, PERF_TYPE_HARDWARE, name->config);
    return 0;
}

/* rNNN, in hex. */
static int use_raw_code(struct resolution *r, const char *name)
{
    char number[SPEC_MAX + 3];

    if (name[0] != 'r' && name[0] != 'R')
        return NOT_FOUND;
    (void)snprintf(number, sizeof(number), "%s%s", strncasecmp(name + 1, "0x", 2) == 0 ? "" : "0x", name + 1);
    int result = parse_number(number, &r->event.attr.config[0]);
    if (result == -ERANGE)
        return error_set(r->err, -EINVAL, "the raw code is too wide for 64 bits");
    return result < 0 ? NOT_FOUND : 0;
}

static int use_definition(struct resolution *r, const char *name, const struct event_definition *named)
{
    if (named->problem)
        return error_set(r->err, -EINVAL, "in its catalog, %s", named->problem);
    r->event.attr.config[0] = named->config;
    r->event.attr.config[1] = named->config1;
    r->by_vendors_name = true;
    r->needs_response = config_is_offcore(named->config) &&
                        (strncasecmp(name, "OFF", 3) == 0 || strncasecmp(name, "OCR", 3) == 0);
    return 0;
}

static int use_libpfm_name(struct resolution *r, const char *name)
{
    struct event_definition named;

    const int result = libpfm_find(r->core->facts.section, name, &named, r->err);
    return result == 0 ? use_definition(r, name, &named) : result == -ENOENT ? NOT_FOUND : result;
}

static int use_core_name(struct resolution *r, const char *name)
{
    const struct perf_name *generic = perf_name_find(name);
    const struct common_alias *common = common_alias_find(name);
    const struct pmu_alias *alias = pmu_find_alias(r->core->pmu, common ? common->name : name);
    struct event_definition named;
    uint64_t config = 0;

    use_pmu(r, r->core->pmu);
    if (generic && generic->type == PERF_TYPE_HARDWARE)
        return use_hardware_name(r, generic);
    if (core_find_name(r->core, name, &named))
        return use_definition(r, name, &named);
    if (cache_name_parse(name, &config)) {
        use_generic_code(r, PERF_TYPE_HW_CACHE, config);
        return 0;
    }
    if (alias)
        return alias_apply(r->core, alias, &r->spec, &r->event, r->err);
    const int result = use_raw_code(r, name);
    return result == NOT_FOUND ? use_libpfm_name(r, name) : result;
}

/* An alias without its PMU, such as energy-pkg. */
static int use_other_pmus_alias(struct resolution *r, const char *name)
{
    const struct machine *machine = r->resolver->machine;
    const struct pmu *owner = NULL;

    for (size_t i = 0; i < machine->n_pmus; i++) {
        const struct pmu *pmu = &machine->pmus[i];

        if (pmu->kind == PMU_CORE || !pmu_find_alias(pmu, name))
            continue;
        if (owner && !pmus_are_alike(owner, pmu))
            return error_set(r->err, -EINVAL, "several PMUs have it; write %.*s/%s/ or %.*s/%s/",
                             (int)pmu_stem_length(owner), owner->name, name, (int)pmu_stem_length(pmu),
                             pmu->name, name);
        owner = owner ? owner : pmu;
    }
    if (!owner)
        return NOT_FOUND;
    use_pmu(r, owner);
    r->event.all_boxes = owner->name[pmu_stem_length(owner)] != '\0';
    return alias_apply(r->core, pmu_find_alias(owner, name), &r->spec, &r->event, r->err);
}

/* `pmu` is the one that the spelling gives, or NULL. */
static int use_uncore_name(struct resolution *r, const char *name, const struct pmu *pmu)
{
    struct uncore_definition named;
    bool all_boxes = false;

    if (!core_find_uncore_name(r->core, name, &named))
        return NOT_FOUND;
    const struct pmu *own = pmu_find_by_name(r->resolver->machine, named.pmu, &all_boxes);
    if (pmu && (!own || !pmus_are_alike(pmu, own)))
        return error_set(r->err, -ENOENT, "%s is an event of the %s PMU, not of %s", name, named.pmu,
                         pmu->name);
    if (!pmu) {
        r->event.pmu = NULL;
        r->event.all_boxes = all_boxes;
    }
    if (named.problem)
        return error_set(r->err, -ENOENT, "%s", named.problem);
    if (!own || own->kind == PMU_CORE)
        return error_set(r->err, -ENODEV, "this machine has no %s PMU", named.pmu);
    use_pmu(r, pmu ? pmu : own);
    return alias_apply(r->core, &(struct pmu_alias){ named.name, named.terms, 1, "", false }, &r->spec,
                       &r->event, r->err);
}

static int use_name(struct resolution *r, const char *name)
{
    const struct perf_name *generic = perf_name_find(name);
    const struct common_alias *common = common_alias_find(name);

    if (generic && generic->type == PERF_TYPE_SOFTWARE) {
        r->event.pmu = NULL;
        return use_static_pmu(r, "software", generic->config);
    }
    if (is_perf_tool_event(name))
        return error_set(r->err, -ENOENT, "perf makes it up, and no counter has it; a formula has `seconds`");
    int result = use_core_name(r, name);
    if (result == NOT_FOUND)
        result = use_other_pmus_alias(r, common ? common->name : name);
    if (result == NOT_FOUND)
        result = use_uncore_name(r, name, NULL);
    if (result != NOT_FOUND)
        return result;
    if (common && common->pmu)
        r->event.pmu = NULL;
    return name_explain_absence(r->resolver, r->core, name, r->err);
}

static int use_tracepoint(struct resolution *r)
{
    uint64_t id = 0;
    int result = tracepoint_id(r->spec.head, r->spec.tail, &id);

    if (result == -ENOENT && (spec_is_pattern(r->spec.head) || spec_is_pattern(r->spec.tail)))
        return error_set(r->err, result,
                         "a pattern works only under events:, and must match a tracepoint of this kernel");
    if (result == -ENOENT)
        return error_set(r->err, result,
                         "this kernel has no such tracepoint; see /sys/kernel/tracing/events");
    if (result == -EACCES)
        return error_set(r->err, result, "no permission to read its id under /sys/kernel/tracing/events");
    if (result < 0)
        return error_set(r->err, result, "tracepoints need tracefs; mount it on /sys/kernel/tracing");
    return use_static_pmu(r, "tracepoint", id);
}

/* HEAD:TAIL is libpfm's spelling of HEAD.TAIL, an event with a wrong modifier, or a tracepoint. */
static int use_two_part_name(struct resolution *r)
{
    const char *head = r->spec.head, *tail = r->spec.tail;
    char dotted[2 * SPEC_MAX + 2];
    uint64_t id = 0;

    /* Asking the kernel first spares a search of every CPU's names, which would bring them all into memory.
     */
    if (tracepoint_id(head, tail, &id) == 0)
        return use_static_pmu(r, "tracepoint", id);
    (void)snprintf(dotted, sizeof(dotted), "%s.%s", head, tail);
    if (spec_is_pattern(dotted) && !strpbrk(head, CAPITALS "."))
        return use_tracepoint(r);
    if (name_is_known_anywhere(r->resolver, dotted))
        return use_name(r, dotted);
    if (perf_name_find(head) || common_alias_find(head) || use_raw_code(r, head) == 0 ||
        (name_is_known_anywhere(r->resolver, head) && !name_has_masks(r->core, head)))
        return error_set(r->err, -EINVAL,
                         "'%s' is not a modifier; there are u, k, h, G, H, D, c=N, i, e and t", tail);
    /* Tracepoints' subsystems are in lower case. */
    if (strpbrk(head, CAPITALS ".") || strchr(tail, '.') || name_is_like_an_events(head, dotted))
        return use_name(r, dotted);
    return use_tracepoint(r);
}

static int use_alias_of_pmu(struct resolution *r, const char *name)
{
    const struct pmu *pmu = r->event.pmu;
    const struct pmu_alias *alias = pmu_find_alias(pmu, name);
    const struct perf_name *generic = perf_name_find(name);
    struct suggestions near = { .word = name };

    if (alias)
        return alias_apply(r->core, alias, &r->spec, &r->event, r->err);
    if (generic && generic->type == PERF_TYPE_SOFTWARE && pmu->type == PERF_TYPE_SOFTWARE)
        return use_static_pmu(r, "software", generic->config);
    if (use_raw_code(r, name) == 0)
        return 0;
    const int result = use_uncore_name(r, name, pmu);
    if (result != NOT_FOUND)
        return result;
    for (size_t i = 0; i < pmu->n_aliases; i++)
        suggestions_offer(&near, pmu->aliases[i].name);
    return error_set(r->err, -ENOENT, "this machine's %s PMU has no event '%s'; %s", pmu->name, name,
                     did_you_mean(&near, "`pmustatd list` prints the names").text);
}

/* Finds the one bare term that is no field, and so has to be an event's name. */
static int use_name_among_terms(struct resolution *r)
{
    FOREACH(term, r->spec.terms, r->spec.n_terms) {
        if (term->value || term_is_field(r->event.pmu, term->key))
            continue;
        if (r->name_term)
            return error_set(r->err, -EINVAL,
                             "neither '%s' nor '%s' is a field, and only one can be the event",
                             r->name_term->key, term->key);
        r->name_term = term;
    }
    if (!r->name_term)
        return 0;
    const char *name = r->name_term->key;
    if (r->event.pmu != r->core->pmu)
        return use_alias_of_pmu(r, name);
    int result = use_core_name(r, name);
    if (result == NOT_FOUND && perf_name_find(name))
        return error_set(r->err, -EINVAL, "%s is a software event; write it without a PMU", name);
    return result == NOT_FOUND ? name_explain_absence(r->resolver, r->core, name, r->err) : result;
}

/* Whether HEAD/terms/ is perf's cycles/name=x/, where no PMU is called HEAD. */
static bool head_is_event(struct resolution *r)
{
    const char *head = r->spec.head;
    bool chooses_event = false;

    /* The presets name these PMUs, and start-up should not page in the names of every other CPU. */
    if (strncmp(head, "uncore_", strlen("uncore_")) == 0 || strncmp(head, "amd_", strlen("amd_")) == 0 ||
        strcmp(head, "power") == 0 || strcmp(head, "msr") == 0)
        return false;
    /* After a PMU, some term has to say which event. */
    FOREACH(term, r->spec.terms, r->spec.n_terms)
        chooses_event |= !term_only_modifies(term->key);
    return !chooses_event || strchr(head, '.') || common_alias_find(head) || use_raw_code(r, head) == 0 ||
           name_is_known_anywhere(r->resolver, head);
}

static int use_pmu_and_terms(struct resolution *r)
{
    const struct machine *machine = r->resolver->machine;
    const char *head = r->spec.head;
    const struct pmu *pmu = r->core->pmu;

    if (spec_is_pattern(head)) {
        int result = pmu_matches(pmu, head)
                         ? 0
                         : pmu_find_by_pattern(machine, &r->spec, &pmu, &r->event.all_boxes, r->err);
        if (result < 0)
            return result;
    } else if (strcasecmp(head, "cpu") != 0) {
        /* "cpu" is the core PMU on every machine, so that one config serves a fleet. */
        pmu = pmu_find_by_name(machine, head, &r->event.all_boxes);
    }
    if (!pmu)
        return head_is_event(r) ? use_name(r, head) : pmu_explain_absence(machine, head, r->err);
    if (pmu->kind == PMU_CORE && pmu != r->core->pmu)
        return error_set(r->err, -ENOENT, "it is for %s, and these are the CPUs of %s", pmu->name,
                         r->core->pmu->name);
    if (r->spec.n_terms == 0)
        return error_set(r->err, -EINVAL, "it names no event; write it like cpu/event=0x3c,umask=0/");
    use_pmu(r, pmu);
    return use_name_among_terms(r);
}

static int apply_terms(struct resolution *r)
{
    bool has_response = false;

    FOREACH(term, r->spec.terms, r->spec.n_terms) {
        int result = term == r->name_term ? 0 : term_apply(r->core, term, &r->event, r->err);
        if (result < 0)
            return result;
        has_response |= strcasecmp(term->key, "offcore_rsp") == 0;
    }
    if (r->spec.lone_e && r->by_vendors_name && pmu_find_format(r->event.pmu, "edge") &&
        term_apply(r->core, &(struct term){ "edge", NULL }, &r->event, r->err) < 0)
        return -EINVAL;
    if (has_response && !config_is_offcore(r->event.attr.config[0]))
        return error_set(r->err, -EINVAL, "only the offcore response events take a response value");
    return 0;
}

static int unknown_prefix(struct resolution *r)
{
    return error_set(
        r->err, -EINVAL,
        "%s:: is not libpfm's name for a PMU that pmustatd knows; remove it, and write an uncore "
        "event as the vendor does",
        r->spec.prefix);
}

/* libpfm's PMU:: */
static int check_prefix(struct resolution *r)
{
    static const char *const on_any_cpu[] = { "perf", "perf_raw", "rapl", "amd64_rapl", "ix86arch" };
    const char *prefix = r->spec.prefix;

    if (!prefix || libpfm_is_prefix_of(r->core->facts.section, prefix))
        return 0;
    for (size_t i = 0; i < ARRAY_LEN(on_any_cpu); i++) {
        if (strcasecmp(on_any_cpu[i], prefix) == 0)
            return 0;
    }
    for (size_t i = 0; name_section_at(i); i++) {
        if (!libpfm_is_prefix_of(name_section_at(i), prefix))
            continue;
        use_pmu(r, r->core->pmu);
        return error_set(r->err, -ENOENT, "%s:: is for %s, and this CPU is %s", prefix,
                         name_section_at(i)->name, r->core->type.cpu_name);
    }
    return unknown_prefix(r);
}

/* libpfm's skx_unc_imc0::EVENT:MASK. The box is the kernel's uncore_imc_0, and the event this CPU's. */
static int use_box_of_prefix(struct resolution *r, const char *mark)
{
    const char *box = mark + strlen(UNCORE_MARK), *number = box + strlen(box);
    char text[2 * SPEC_MAX + 2];
    bool is_known = false;

    (void)snprintf(text, sizeof(text), "%.*s", (int)(mark - r->spec.prefix), r->spec.prefix);
    for (size_t i = 0; name_section_at(i); i++)
        is_known |= libpfm_is_prefix_of(name_section_at(i), text);
    if (!is_known || r->spec.has_slashes)
        return unknown_prefix(r);
    while (isdigit((unsigned char)number[-1]))
        number--;
    (void)snprintf(text, sizeof(text), "uncore_%.*s%s%s", (int)(number - box), box, *number ? "_" : "",
                   number);
    const struct pmu *pmu = pmu_find_by_name(r->resolver->machine, text, &r->event.all_boxes);
    if (!pmu)
        return pmu_explain_absence(r->resolver->machine, text, r->err);
    use_pmu(r, pmu);
    (void)snprintf(text, sizeof(text), "%s%s%s", r->spec.head, r->spec.tail ? "." : "",
                   r->spec.tail ? r->spec.tail : "");
    return name_is_known_anywhere(r->resolver, text)
               ? use_alias_of_pmu(r, text)
               : name_explain_absence(r->resolver, r->core, text, r->err);
}

static int use_spelling(struct resolution *r)
{
    const char *mark = r->spec.prefix ? strcasestr(r->spec.prefix, UNCORE_MARK) : NULL;

    if (mark)
        return use_box_of_prefix(r, mark);
    const int result = check_prefix(r);
    if (result < 0)
        return result;
    return r->spec.has_slashes ? use_pmu_and_terms(r)
           : r->spec.tail      ? use_two_part_name(r)
                               : use_name(r, r->spec.head);
}

static int resolve(struct resolution *r)
{
    struct event *event = &r->event;

    int result = use_spelling(r);
    if (result >= 0)
        result = apply_terms(r);
    if (result < 0)
        return result;
    /* These PMUs have PERF_PMU_CAP_NO_EXCLUDE. */
    if (event->attr.exclude && (event->pmu->kind == PMU_SHARED || strcmp(event->pmu->name, "msr") == 0))
        return error_set(r->err, -EINVAL, "the %s PMU counts at every privilege level; remove the modifiers",
                         event->pmu->name);
    if (event->pmu != r->core->pmu || event->attr.type == PERF_TYPE_HARDWARE ||
        event->attr.type == PERF_TYPE_HW_CACHE)
        return 0;
    return core_event_check(r->core, event, r->err);
}

static bool is_mask(const char *event, const char *word, const void *context)
{
    const struct resolution *r = context;
    char dotted[2 * SPEC_MAX + 2];

    (void)snprintf(dotted, sizeof(dotted), "%s.%s", event, word);
    /* Another CPU's mask must not pass for a modifier here. */
    return !perf_name_find(event) && !strchr(event, '.') && name_is_known_anywhere(r->resolver, dotted);
}

static bool is_odd_name(const char *name, const void *context)
{
    return catalog_find(&((const struct resolution *)context)->core->catalog, name);
}

/* perf_create_mediated_pmu() refuses a VM while any core event lacks exclude_guest, and the other way round.
 */
static int leave_guests_out(const struct resolver *resolver, struct event *event, struct error *err)
{
    if (!resolver->machine->has_mediated_pmu || event->pmu->kind != PMU_CORE)
        return 0;
    if (event->attr.exclude & EXCLUDE_HOST)
        return error_set(err, -ENOENT,
                         "under KVM's mediated PMU, only guests themselves can count what they do");
    event->attr.exclude |= EXCLUDE_GUEST;
    return 0;
}

/* For HEAD:REST. No tracepoint is named like a privilege level or a term, nor its subsystem like an event. */
static bool has_form_of_tracepoint(struct resolution *r, const char *head, const char *rest)
{
    const size_t length = strcspn(rest, ":");
    struct event_definition named;

    if (!r->spec.tail && (strspn(rest, "ukhGHDpP") == length || memchr(rest, '=', length)))
        return false;
    if (core_find_name(r->core, head, &named) && !name_has_masks(r->core, head))
        return false;
    return !r->spec.prefix && !strpbrk(head, CAPITALS) && use_raw_code(r, head) == NOT_FOUND;
}

/* Whether some other host could have `spec` as a tracepoint, or as an event of a PMU that this one lacks. */
static bool may_be_another_hosts(struct resolution *r, const char *spec)
{
    const size_t length = strcspn(spec, ":/");
    char head[SPEC_MAX + 1];
    bool all_boxes = false;

    (void)snprintf(head, sizeof(head), "%.*s", (int)length, spec);
    if (strchr(head, '.') || perf_name_find(head) || common_alias_find(head))
        return false;
    if (spec[length] == '/')
        return strcasecmp(head, "cpu") != 0 && !pmu_find_by_name(r->resolver->machine, head, &all_boxes) &&
               !name_is_known_anywhere(r->resolver, head);
    return spec[length] == ':' && has_form_of_tracepoint(r, head, spec + length + 1);
}

static int resolve_text(const struct resolver *resolver, const struct core_type *type, const char *spec,
                        bool to_count, struct event *ret, struct error *err)
{
    struct resolution r = { resolver, resolver_core(resolver, type), .event.scale = 1, .err = err };
    bool is_forgiven = false;

    int result = spec_parse(spec, &(struct spec_names){ is_mask, is_odd_name, &r }, &r.spec, err);
    if (result >= 0) {
        r.event.attr.exclude = r.spec.exclude;
        r.event.always = r.spec.always;
        (void)snprintf(r.event.name, sizeof(r.event.name), "%s", r.spec.label ? r.spec.label : "");
        result = resolve(&r);
        is_forgiven = result == -EINVAL && resolver->forgives && may_be_another_hosts(&r, spec);
    }
    if (result >= 0 && to_count && r.needs_response && r.event.attr.config[1] == 0)
        result = error_set(err, -EINVAL,
                           "it counts nothing without a value that chooses requests and responses; add one, "
                           "as in cpu/%s,offcore_rsp=0x10001/",
                           r.name_term ? r.name_term->key : r.spec.head);
    else if (result >= 0 && to_count && r.event.pmu == r.core->pmu &&
             r.event.attr.type != PERF_TYPE_HW_CACHE && core_event_lacks_response(r.core, &r.event))
        result = error_set(err, -ENOENT,
                           "on this CPU it is an offcore event, which counts nothing without offcore_rsp=");
    if (to_count && result != -EINVAL && !type->pmu && r.event.pmu == r.core->pmu)
        result = error_set(err, -ENODEV, "this machine has no hardware PMU");
    if (is_forgiven)
        result = r.spec.has_slashes ? -ENODEV : -ENOENT;
    if (result >= 0 && to_count)
        result = leave_guests_out(resolver, &r.event, err);

    if (result >= 0) {
        *ret = r.event;
        return 0;
    }
    if (result != -EINVAL)
        memcpy(ret->name, r.event.name, sizeof(ret->name));
    return error_set(err, result, "'%.200s%s': %s", spec, strlen(spec) > 200 ? "..." : "", err->message);
}

int event_resolve(const struct resolver *resolver, const struct core_type *type, const char *spec,
                  struct event *ret, struct error *err)
{
    return resolve_text(resolver, type, spec, true, ret, err);
}

int event_encode(const struct resolver *resolver, const struct core_type *type, const char *spec,
                 struct event *ret, struct error *err)
{
    return resolve_text(resolver, type, spec, false, ret, err);
}
