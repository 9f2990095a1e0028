/* other_cpu.c: events that are meant for another CPU than the resolver's. */
#include <stdio.h>
#include <string.h>

#include "pmustatd/event/cpus.h"
#include "resolver.h"

static int find_resolver(const struct resolver *resolver, const char *name, const struct resolver **ret,
                         struct error *err)
{
    const struct cpu_file *file = cpu_file_by_name(name);

    if (!file)
        return error_set(err, -EINVAL, "unknown CPU '%s'", name);
    struct other_cpu *other = &resolver->others[file - cpu_files];
    int r = other->machine ? 0 : cpu_describe(file->name, &other->machine, err);
    if (r == 0 && !other->resolver)
        r = (resolver->forgives ? resolver_new_forgiving : resolver_new)(other->machine, resolver->catalogs,
                                                                         &other->resolver, err);
    if (r < 0)
        return r == -ENOMEM ? r : -EINVAL;
    *ret = other->resolver;
    return 0;
}

int event_resolve_on_cpu(const struct resolver *resolver, const char *pattern, const char *spec,
                         struct event *ret, struct error *err)
{
    const struct resolver *other = NULL;
    char name[EVENT_NAME_MAX];

    (void)snprintf(name, sizeof(name), "%.*s", (int)strcspn(pattern, "/"), pattern);
    int r = find_resolver(resolver, name, &other, err);
    if (r < 0)
        return r;
    r = -EINVAL;
    for (size_t i = 0; i < other->n_cores && r == -EINVAL; i++)
        r = event_resolve(other, &other->cores[i].type, spec, ret, err);
    ret->pmu = NULL;
    return r;
}
