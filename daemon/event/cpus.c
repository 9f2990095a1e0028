#include "pmustatd/event/cpus.h"

#include <stdio.h>
#include <string.h>

#include "cpu_facts.h"
#include "pmustatd/base/buffer.h"
#include "wording.h"

enum { CPU_NAME_MAX = 64 };

/* Copies the part before any slash, and returns the part after it or NULL. */
static const char *split_pattern(const char *pattern, char name[static CPU_NAME_MAX])
{
    const char *slash = strchr(pattern, '/');

    (void)snprintf(name, CPU_NAME_MAX, "%.*s", (int)strcspn(pattern, "/"), pattern);
    return slash ? slash + 1 : NULL;
}

static int check_core_type(const struct cpu_file *file, const char *pmu, struct error *err)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    CLEANUP(buffer_release) struct buffer types = { 0 };
    struct cpu_facts cpu;

    int r = cpu_facts_read(file, &arena, &cpu, err);
    if (r < 0)
        return r;
    for (size_t i = 0; cpu.n_cores > 1 && i < cpu.n_cores; i++) {
        if (strcasecmp(cpu.cores[i].pmu.name, pmu) == 0)
            return 0;
    }
    for (size_t i = 0; cpu.n_cores > 1 && i < cpu.n_cores; i++)
        buffer_printf(&types, "%s%s",
                      i == 0                ? ""
                      : i + 1 < cpu.n_cores ? ", "
                                            : " and ",
                      cpu.cores[i].pmu.name);
    return error_set(err, -EINVAL, "'%s' is not a core type of %s; it has %s", pmu, file->name,
                     cpu.n_cores > 1 ? buffer_text(&types) : "only one, so give its name alone");
}

int cpu_pattern_check(const char *pattern, struct error *err)
{
    char name[CPU_NAME_MAX];
    const char *pmu = split_pattern(pattern, name);
    const struct cpu_file *file = cpu_file_by_name(name);

    if (!file) {
        struct suggestions near = { .word = name };
        for (size_t i = 0; i < n_cpu_files; i++)
            suggestions_offer(&near, cpu_files[i].name);
        return error_set(err, -EINVAL, "unknown CPU '%s'; %s", name,
                         did_you_mean(&near, "`pmustatd list --cpus` prints the names").text);
    }
    return pmu ? check_core_type(file, pmu, err) : 0;
}

bool cpu_pattern_matches(const char *pattern, const struct core_type *type)
{
    char name[CPU_NAME_MAX];
    const char *pmu = split_pattern(pattern, name);
    const struct cpu_file *file = cpu_file_by_name(type->cpu_name);

    return file && cpu_file_is_called(file, name) &&
           (!pmu || (type->core_name && strcasecmp(type->core_name, pmu) == 0));
}

const char *cpu_name_after(const char *name)
{
    const char *next = NULL;

    for (size_t i = 0; i < n_cpu_files; i++) {
        const char *candidate = cpu_files[i].name;
        if ((!name || strcmp(candidate, name) > 0) && (!next || strcmp(candidate, next) < 0))
            next = candidate;
    }
    return next;
}
