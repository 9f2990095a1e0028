/* site_open.c: turns a layout into perf groups. */
#include <math.h>
#include <string.h>

#include "pmustatd/count/site.h"

/* Several times what any CPU can do in a nanosecond. Some events add up a queue's length in each cycle. */
#define MAX_CYCLES_PER_NS 20.0
#define MAX_INSTRUCTIONS_PER_NS 100.0
#define MAX_CORE_EVENTS_PER_NS 5000.0
#define MAX_UNCORE_EVENTS_PER_NS 1e5

int site_init(struct site *site, const struct post *post, struct site_family *family, uint64_t window_ns,
              struct arena *arena)
{
    const struct domain *domain = post->domain;

    *site = (struct site){
        .post = post,
        .family = family,
        .members = ARENA_NEW(arena, struct member, post->n_openings),
        .member_of = ARENA_NEW(arena, struct member *, domain->n_counters),
        .groups = ARENA_NEW(arena, struct group, post->n_openings),
        .turns = ARENA_NEW(arena, struct turn, post->n_openings),
        .open_reasons = ARENA_NEW(arena, enum reason, domain->n_counters),
        .reasons = ARENA_NEW(arena, enum reason, domain->n_counters),
        .debts = ARENA_NEW(arena, double, domain->n_counters),
        .topic_reasons = ARENA_NEW(arena, enum reason, domain->n_topics),
    };
    if (!site->members || !site->member_of || !site->groups || !site->turns || !site->open_reasons ||
        !site->reasons || !site->debts || !site->topic_reasons ||
        layout_init(&site->layout, domain, arena) < 0 ||
        window_init(&site->window, window_ns, domain->n_counters, arena) < 0)
        return -ENOMEM;
    site_withhold(site, REASON_STARTING);
    return 0;
}

void site_withhold(struct site *site, enum reason reason)
{
    const struct domain *domain = site->post->domain;

    site->withheld = reason;
    window_clear(&site->window);
    for (size_t i = 0; i < domain->n_counters; i++) {
        site->reasons[i] = reason;
        site->debts[i] = 0;
    }
    for (size_t i = 0; i < domain->n_topics; i++)
        site->topic_reasons[i] = domain->topics[i].reason == REASON_OK ? reason : domain->topics[i].reason;
}

static double max_per_ns(const struct domain *domain, size_t counter)
{
    if (domain->anchored && counter == domain->cycles)
        return MAX_CYCLES_PER_NS;
    if (domain->anchored && counter == domain->instructions)
        return MAX_INSTRUCTIONS_PER_NS;
    if (counter_is_core(&domain->counters[counter]))
        return MAX_CORE_EVENTS_PER_NS;
    return domain->type ? (double)INFINITY : MAX_UNCORE_EVENTS_PER_NS;
}

/* Joins *group, which must be the site's last, or with NULL there starts one. */
static int open_member(struct site *site, const struct opening *opening, struct group **group)
{
    const struct domain *domain = site->post->domain;
    const struct counter *counter = &domain->counters[opening->counter];
    struct event_attr attr = counter->event.attr;

    attr.type = opening->type;
    int fd = kernel_event_open(&attr, opening->cpu, *group ? (*group)->members[0].fd : -1);
    if (fd < 0)
        return fd;

    struct member *member = &site->members[site->n_members++];
    if (!*group) {
        *group = &site->groups[site->n_groups++];
        **group = (struct group){ .members = member,
                                  .shares_counters = counter_is_core(counter) || !domain->type,
                                  .health = REASON_STARTING };
    }
    (*group)->n_members++;
    *member = (struct member){ .counter = counter,
                               .index = opening->counter,
                               .group = *group,
                               .fd = fd,
                               .max_per_ns = max_per_ns(domain, opening->counter) };
    site->member_of[opening->counter] = member;
    return 0;
}

static void note_failure(struct site *site, size_t counter, int error)
{
    const enum reason reason = reason_from_open_error(error);

    site->open_reasons[counter] = reason_worst(site->open_reasons[counter], reason);
    if (!site->error && (reason == REASON_OPEN_FAILED || reason == REASON_FD_LIMIT))
        site->error = error;
}

static struct group *open_core_group(struct site *site, int turn)
{
    const struct post *post = site->post;
    struct group *group = NULL;

    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < post->n_openings; i++) {
            const size_t index = post->openings[i].counter;
            const struct counter *counter = &post->domain->counters[index];
            const struct placement *placement = &site->layout.of[index];

            if (!counter_is_core(counter) || placement->reason != REASON_OK || placement->turn != turn ||
                (counter->event.role == EVENT_SLOTS) != (pass == 0))
                continue;
            int r = open_member(site, &post->openings[i], &group);
            if (r < 0)
                note_failure(site, index, r);
        }
    }
    return group;
}

/* A read costs the same for one event as for many, so these share a group wherever the kernel lets them. */
static void open_other_groups(struct site *site)
{
    const struct post *post = site->post;
    const struct opening *leader = NULL;
    struct group *last = NULL;

    FOREACH(opening, post->openings, post->n_openings) {
        if (counter_is_core(&post->domain->counters[opening->counter]))
            continue;
        if (opening->cpu < 0) {
            site->open_reasons[opening->counter] =
                reason_worst(site->open_reasons[opening->counter], REASON_NO_CPUS);
            continue;
        }
        const bool may_join = last && last->n_members < GROUP_MAX_EVENTS && leader->cpu == opening->cpu &&
                              (post->cpu >= 0 || leader->type == opening->type);
        int r = may_join ? open_member(site, opening, &last) : -EINVAL;
        if (r < 0 && reason_from_open_error(r) == REASON_UNSUPPORTED_EVENT) {
            struct group *fresh = NULL;

            if ((r = open_member(site, opening, &fresh)) == 0) {
                last = fresh;
                leader = opening;
            }
        }
        if (r < 0)
            note_failure(site, opening->counter, r);
    }
}

static void enable(struct site *site, struct group *group)
{
    int r = kernel_group_enable(group->members[0].fd);

    group->enabled = true;
    if (r < 0) {
        site->dead = true;
        site->error = site->error ? site->error : r;
    }
}

void site_open(struct site *site, bool kernel_rotates)
{
    const struct domain *domain = site->post->domain;

    site->open = true;
    site->error = 0;
    site->kernel_rotates = kernel_rotates;
    for (size_t i = 0; i < domain->n_counters; i++)
        site->open_reasons[i] = site->layout.of[i].reason;

    struct group *steady = open_core_group(site, TURN_ALWAYS);
    if (domain->anchored && steady && site->member_of[domain->cycles] &&
        site->member_of[domain->instructions])
        site->anchors = steady;
    open_other_groups(site);
    const size_t n_steady = site->n_groups;
    for (size_t i = 0; i < site->layout.n_turns; i++) {
        struct group *group = open_core_group(site, (int)i);
        unsigned weight = 1;

        for (size_t j = 0; group && j < group->n_members; j++)
            weight = group->members[j].counter->weight > weight ? group->members[j].counter->weight : weight;
        if (group)
            site->turns[site->n_turns++] = (struct turn){ group, (int)weight, 0 };
    }

    /* Neighbouring CPUs start on different turns, so that a sum over CPUs misses no phase altogether. */
    if (site->n_turns > 0 && !kernel_rotates)
        site->active = &site->turns[(size_t)site->post->cpu % site->n_turns];
    for (size_t i = 0; i < site->n_groups; i++) {
        if (i < n_steady || kernel_rotates || &site->groups[i] == site->active->group)
            enable(site, &site->groups[i]);
    }
    site->visited_ns = kernel_now_ns();
    site->pace = (struct stretch){ 1, 1, 1 };
    site->unsettled_ns = 0;
}

void site_close(struct site *site)
{
    /* Leaders go last: without its leader, each sibling would start to count on its own. */
    while (site->n_members > 0)
        kernel_event_close(site->members[--site->n_members].fd);
    memset(site->member_of, 0, site->post->domain->n_counters * sizeof(*site->member_of));
    site->n_groups = site->n_turns = 0;
    site->anchors = NULL;
    site->active = NULL;
    site->open = site->dead = false;
}
