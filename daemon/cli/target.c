#include "target.h"

#include <string.h>

#include "pmustatd/event/cpus.h"

int target_open(struct target *target, struct catalog_list catalogs, struct error *err)
{
    CLEANUP(freep) char *name = target->cpu ? strndup(target->cpu, strcspn(target->cpu, "/")) : NULL;
    int r = 0;

    if (!target->cpu)
        r = machine_discover(&target->machine, err);
    else if (!name)
        r = error_oom(err);
    else if ((r = cpu_pattern_check(target->cpu, err)) == 0)
        r = cpu_describe(name, &target->machine, err);
    return r < 0 ? r : resolver_new(target->machine, catalogs, &target->resolver, err);
}

void target_release(struct target *target)
{
    resolver_free(target->resolver);
    machine_free(target->machine);
}

bool target_includes(const struct target *target, const struct core_type *type)
{
    return !target->cpu || !strchr(target->cpu, '/') || cpu_pattern_matches(target->cpu, type);
}
