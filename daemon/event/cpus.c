#include "pmustatd/event/cpus.h"

#include <stdio.h>
#include <string.h>

#include "pmustatd/event/resolver.h"
#include "pmustatd/event/wording.h"

enum { CPU_NAME_MAX = 64 };

/* Copies the part before any slash, and returns the part after it or NULL. */
static const char *split_pattern(const char *pattern, char name[static CPU_NAME_MAX])
{
    const char *slash = strchr(pattern, '/');

    (void)snprintf(name, CPU_NAME_MAX, "%.*s", (int)strcspn(pattern, "/"), pattern);
    return slash ? slash + 1 : NULL;
}

int cpu_pattern_check(const char *pattern, struct error *err)
{
    char name[CPU_NAME_MAX];
    const char *pmu = split_pattern(pattern, name);
    const struct known_cpu *cpu = known_cpu_by_name(name);

    if (!cpu) {
        struct suggestions near = { .word = name };
        for (size_t i = 0; known_cpu_at(i); i++)
            suggestions_offer(&near, known_cpu_at(i)->name);
        return error_set(err, -EINVAL, "unknown CPU '%s'; %s", name,
                         did_you_mean(&near, "`pmustatd list --cpus` prints the names").text);
    }
    if (pmu && (!*pmu || !name_section_find(cpu, pmu)))
        return error_set(err, -EINVAL, "'%s' is not a core type of %s; %s", pmu, cpu->name,
                         name_section_find(cpu, "") ? "it has only one, so give its name alone"
                                                    : "it has cpu_core and cpu_atom");
    return 0;
}

bool cpu_pattern_matches(const char *pattern, const struct core_type *type)
{
    char name[CPU_NAME_MAX];
    const char *pmu = split_pattern(pattern, name);
    const struct known_cpu *cpu = known_cpu_by_name(type->cpu_name);

    if (!cpu || (strcasecmp(name, cpu->name) != 0 && strcasecmp(name, cpu->directory) != 0))
        return false;
    if (!pmu)
        return true;
    const struct name_section *section = core_section(cpu, type->pmu);
    return section && strcasecmp(section->pmu, pmu) == 0;
}

const char *cpu_name_after(const char *name)
{
    const char *next = NULL;

    for (size_t i = 0; known_cpu_at(i); i++) {
        const char *candidate = known_cpu_at(i)->name;
        if ((!name || strcmp(candidate, name) > 0) && (!next || strcmp(candidate, next) < 0))
            next = candidate;
    }
    return next;
}
