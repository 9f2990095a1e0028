#include "pmu_names.h"

#include <fnmatch.h>
#include <string.h>

#include "terms.h"
#include "wording.h"

const struct pmu *pmu_find_by_name(const struct machine *machine, const char *name, bool *ret_all_boxes)
{
    const struct pmu *first_box = NULL;

    for (size_t i = 0; i < machine->n_pmus; i++) {
        const struct pmu *pmu = &machine->pmus[i];
        bool omitted = strncmp(pmu->name, "uncore_", 7) == 0 && strncasecmp(name, "uncore_", 7) != 0;
        size_t skip = omitted ? strlen("uncore_") : 0;

        if (strcasecmp(pmu->name + skip, name) == 0)
            return pmu;
        if (!first_box && pmu_stem_length(pmu) == skip + strlen(name) &&
            strncasecmp(pmu->name + skip, name, strlen(name)) == 0)
            first_box = pmu;
    }
    *ret_all_boxes = first_box && first_box->kind != PMU_CORE;
    return first_box;
}

bool pmu_matches(const struct pmu *pmu, const char *pattern)
{
    const size_t skip = strncmp(pmu->name, "uncore_", strlen("uncore_")) == 0 ? strlen("uncore_") : 0;

    return fnmatch(pattern, pmu->name, FNM_CASEFOLD) == 0 ||
           fnmatch(pattern, pmu->name + skip, FNM_CASEFOLD) == 0;
}

static bool has_terms(const struct pmu *pmu, const struct spec *spec)
{
    FOREACH(term, spec->terms, spec->n_terms) {
        if (!term_is_field(pmu, term->key) && !pmu_find_alias(pmu, term->key))
            return false;
    }
    return true;
}

static const struct pmu *first_match(const struct machine *machine, const struct spec *spec)
{
    const struct pmu *first = NULL;

    FOREACH(pmu, machine->pmus, machine->n_pmus) {
        if (!pmu_matches(pmu, spec->head))
            continue;
        if (has_terms(pmu, spec))
            return pmu;
        first = first ? first : pmu;
    }
    return first;
}

int pmu_find_by_pattern(const struct machine *machine, const struct spec *spec, const struct pmu **ret,
                        bool *ret_all_boxes, struct error *err)
{
    const struct pmu *first = first_match(machine, spec), *left_out = NULL;
    size_t n_boxes = 0;

    if (!first)
        return error_set(err, -ENODEV, "no PMU of this machine matches %s", spec->head);
    FOREACH(pmu, machine->pmus, machine->n_pmus) {
        const bool matches = pmu_matches(pmu, spec->head), is_alike = pmus_are_alike(first, pmu);

        if (matches && !is_alike && has_terms(pmu, spec))
            return error_set(err, -ENOENT,
                             "it matches %s and %s, whose counts cannot be added up; write %.*s/.../",
                             first->name, pmu->name, (int)pmu_stem_length(first), first->name);
        n_boxes += matches && is_alike;
        left_out = is_alike && !matches ? pmu : left_out;
    }
    if (left_out && n_boxes > 1)
        return error_set(err, -ENOENT, "it matches some boxes, but not %s; match them all, or list each",
                         left_out->name);
    *ret = first;
    *ret_all_boxes = n_boxes > 1 && first->kind != PMU_CORE;
    return 0;
}

int pmu_explain_absence(const struct machine *machine, const char *name, struct error *err)
{
    static const char *const usual[] = { "cpu",   "cpu_core", "cpu_atom",  "msr",
                                         "power", "software", "tracepoint" };
    struct suggestions near = { .word = name };

    for (size_t i = 0; i < ARRAY_LEN(usual); i++)
        suggestions_offer(&near, usual[i]);
    if (near.n > 0 && near.distance[0] == 1)
        return error_set(err, -EINVAL, "there is no PMU called %s; did you mean %s?", name, near.nearest[0]);
    near = (struct suggestions){ .word = name };
    FOREACH(pmu, machine->pmus, machine->n_pmus)
        suggestions_offer(&near, pmu->name);
    return error_set(err, -ENODEV, "this machine has no PMU called %s%s%s", name, near.n ? "; " : "",
                     did_you_mean(&near, "").text);
}
