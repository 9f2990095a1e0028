#include "pmustatd/plan/selection.h"

#include <string.h>

struct selector {
    const struct binding *binding;
    struct arena *arena;
    struct selection *selection;
    struct cpulist shunned; /* isolated, and not asked for */
    struct error *err;
};

static int find_place(const struct selector *selector, int cpu, struct cpu_place *ret)
{
    int r = topology_place(cpu, ret);

    return r < 0 ? error_set(selector->err, r, "cannot read the topology of CPU %d: %s", cpu, strerror(-r))
                 : 0;
}

static int select_cpus(struct selector *selector, const struct domain *domain)
{
    struct selection *selection = selector->selection;
    struct cpulist cpus = selection->online;

    cpulist_intersect(&cpus, &selection->allowed);
    if (domain->type->pmu && selector->binding->n_domains > 2)
        cpulist_intersect(&cpus, &domain->type->pmu->cpus);
    CPULIST_FOREACH(cpu, &cpus) {
        struct post *post = ARENA_APPEND(selector->arena, selection->posts, selection->n_posts);

        if (!post || !(post->openings = ARENA_NEW(selector->arena, struct opening, domain->n_counters)))
            return error_oom(selector->err);
        post->domain = domain;
        post->cpu = cpu;
        for (size_t i = 0; i < domain->n_counters; i++)
            post->openings[post->n_openings++] =
                (struct opening){ i, domain->counters[i].event.attr.type, cpu };
        selection->n_cpus++;
        selection->n_fds += post->n_openings;
        int r = find_place(selector, cpu, &post->place);
        if (r < 0)
            return r;
    }
    return 0;
}

static struct post *socket_post(struct selector *selector, const struct domain *domain, int socket)
{
    struct selection *selection = selector->selection;

    for (size_t i = selection->n_cpus; i < selection->n_posts; i++) {
        if (selection->posts[i].place.socket == socket)
            return &selection->posts[i];
    }
    struct post *post = ARENA_APPEND(selector->arena, selection->posts, selection->n_posts);
    if (post)
        *post = (struct post){ .domain = domain, .cpu = -1, .place.socket = socket };
    return post;
}

/* Only the CPUs of the cpumask: the kernel sends any other to one of them, and it would count twice. */
static int select_box(struct selector *selector, const struct domain *domain, size_t counter,
                      const struct pmu *box)
{
    CPULIST_FOREACH(cpu, &box->cpus) {
        struct cpu_place place;

        if (!cpulist_has(&selector->selection->online, cpu))
            continue;
        int r = find_place(selector, cpu, &place);
        if (r < 0)
            return r;
        struct post *post = socket_post(selector, domain, place.socket);
        struct opening *opening =
            post ? ARENA_APPEND(selector->arena, post->openings, post->n_openings) : NULL;
        if (!opening)
            return error_oom(selector->err);
        /* It stays in the list, so that the socket's sum is withheld and not short. */
        *opening = (struct opening){ counter, box->type, cpulist_has(&selector->shunned, cpu) ? -1 : cpu };
        selector->selection->n_fds++;
    }
    return 0;
}

static int compare_openings(const void *a, const void *b)
{
    const struct opening *x = a, *y = b;

    if (x->type != y->type)
        return x->type < y->type ? -1 : 1;
    return x->cpu != y->cpu ? x->cpu - y->cpu : (int)x->counter - (int)y->counter;
}

static int select_sockets(struct selector *selector, const struct domain *domain)
{
    struct selection *selection = selector->selection;

    for (size_t i = 0; i < domain->n_counters; i++) {
        const struct event *event = &domain->counters[i].event;

        for (const struct pmu *box = event->pmu; box;
             box = event_next_box(selector->binding->resolver, event, box)) {
            int r = select_box(selector, domain, i, box);
            if (r < 0)
                return r;
        }
    }
    for (size_t i = selection->n_cpus; i < selection->n_posts; i++) {
        struct post *post = &selection->posts[i];

        qsort(post->openings, post->n_openings, sizeof(*post->openings), compare_openings);
    }
    return 0;
}

int selection_make(const struct config *config, const struct binding *binding, struct arena *arena,
                   struct selection *ret, struct error *err)
{
    struct selector selector = { .binding = binding, .arena = arena, .selection = ret, .err = err };

    *ret = (struct selection){ .allowed = config->cpus };
    int r = topology_online(&ret->online);
    if (r == 0 && config->cpu_choice != CPUS_ALL)
        r = topology_isolated(&selector.shunned);
    if (r < 0)
        return error_set(err, r, "cannot read the lists of online and isolated CPUs: %s", strerror(-r));
    if (config->cpu_choice == CPUS_LISTED)
        cpulist_subtract(&selector.shunned, &config->cpus);
    else
        memset(&ret->allowed, 0xff, sizeof(ret->allowed));
    cpulist_subtract(&ret->allowed, &selector.shunned);

    for (size_t i = 0; i < binding->n_domains && r == 0; i++) {
        const struct domain *domain = &binding->domains[i];

        if (domain->type)
            r = select_cpus(&selector, domain);
        else if (domain->n_counters > 0)
            r = select_sockets(&selector, domain);
    }
    return r;
}

int post_place_id(const struct post *post, enum aggregate aggregate)
{
    if (post->cpu < 0)
        return post->place.socket;
    switch (aggregate) {
    case AGGREGATE_CPU:
        return post->cpu;
    case AGGREGATE_CORE:
        return post->place.core;
    case AGGREGATE_NUMA:
        return post->place.numa;
    case AGGREGATE_SOCKET:
        return post->place.socket;
    default:
        return 0;
    }
}
