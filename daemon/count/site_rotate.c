/* site_rotate.c: one visit to a site: read the anchors, switch turns, read the turn that ended. */
#include "pmustatd/base/units.h"
#include "pmustatd/count/site.h"

/* A sweep predicts the active turn and saves an interrupt, unless the turn has been on for this long. */
#define LONG_TURN_NS (500 * NS_PER_MSEC)

static bool takes_turns(const struct site *site, const struct group *group)
{
    return !site->kernel_rotates && site->n_turns > 0 && group >= site->turns[0].group;
}

static void switch_group(struct site *site, struct group *group, bool on)
{
    const int fd = group->members[0].fd;

    group->enabled = on;
    if ((on ? kernel_group_enable(fd) : kernel_group_disable(fd)) < 0)
        site->dead = true;
}

static void absorb(struct site *site, struct group *group, enum group_verdict verdict)
{
    site->family->n_rejected += verdict == GROUP_REJECTED;
    if (verdict == GROUP_DEAD)
        site->dead = true;
    else
        group_absorb(group, verdict, takes_turns(site, group));
}

/* Reading a CPU interrupts it, so even an idle one shows some cycles, unless the kernel's are left out. */
static bool anchors_are_alive(const struct site *site)
{
    const struct domain *domain = site->post->domain;

    if (site->member_of[domain->cycles]->increase > 0 && site->member_of[domain->instructions]->increase > 0)
        return site->family->anchors_have_counted = true;
    return site->anchors->new_running_ns < NS_PER_MSEC ||
           (domain->counters[domain->cycles].event.attr.exclude != 0 && site->family->anchors_have_counted);
}

/* The anchors' own clock is the best one: it is read at the same instant as they are. */
static struct stretch measure_stretch(struct site *site, enum group_verdict verdict, uint64_t wall_ns)
{
    const struct domain *domain = site->post->domain;
    const struct group *anchors = site->anchors;

    if (verdict == GROUP_SAMPLED) {
        const double ns = (double)anchors->new_enabled_ns, factor = ns / (double)anchors->new_running_ns;

        return site->pace =
                   (struct stretch){ ns, factor * (double)site->member_of[domain->cycles]->increase,
                                     factor * (double)site->member_of[domain->instructions]->increase };
    }
    const double ns = (double)(anchors && verdict == GROUP_SILENT ? anchors->new_enabled_ns : wall_ns);
    return (struct stretch){ ns, ns * site->pace.cycles / site->pace.ns,
                             ns * site->pace.instructions / site->pace.ns };
}

static void let_time_pass(struct site *site, uint64_t now_ns)
{
    /* `now_ns` was taken before a whole pass over the sites, which may itself have taken some time. */
    const uint64_t wall_ns = now_ns > site->visited_ns ? now_ns - site->visited_ns : 0;
    enum group_verdict verdict = GROUP_SILENT;

    if (site->anchors) {
        site->anchors->due_ns += wall_ns;
        verdict = group_read(site->anchors);
        if (verdict == GROUP_SAMPLED && !anchors_are_alive(site))
            verdict = GROUP_REJECTED;
    }
    const struct stretch stretch = measure_stretch(site, verdict, wall_ns);
    site->visited_ns += wall_ns;
    site->unsettled_ns += stretch.ns;
    FOREACH(group, site->groups, site->n_groups) {
        if (group == site->anchors) {
            group_advance(group, (struct stretch){ stretch.ns, stretch.ns, stretch.ns }, 0);
            continue;
        }
        group_advance(group, stretch, wall_ns);
        /* On a PMU whose cycles are wrong, a count of 0 looks like any other. */
        if (verdict == GROUP_REJECTED && counter_is_core(group->members[0].counter))
            group_distrust(group);
    }
    if (site->anchors)
        absorb(site, site->anchors, verdict);
}

/* Turns that lack their first estimate go first. After that it is a smooth weighted round robin. */
static struct turn *next_turn(struct site *site)
{
    struct turn *best = site->turns;
    int total_weight = 0;

    if (site->active->group->in_doubt)
        return site->active;
    for (size_t i = 1; i < site->n_turns; i++) {
        struct turn *turn = &site->turns[((size_t)(site->active - site->turns) + i) % site->n_turns];

        if (turn->group->health == REASON_STARTING)
            return turn;
    }
    for (size_t i = 1; i <= site->n_turns; i++) {
        struct turn *turn = &site->turns[((size_t)(site->active - site->turns) + i) % site->n_turns];

        total_weight += turn->weight;
        turn->credit += turn->weight;
        if (i == 1 || turn->credit > best->credit)
            best = turn;
    }
    best->credit -= total_weight;
    return best;
}

static void end_turn(struct site *site)
{
    struct turn *next = next_turn(site);
    struct group *outgoing = site->active->group;
    /* Reading a disabled group interrupts nobody, but enabling a top-down group clears its register. */
    const bool read_first = outgoing->members[0].counter->event.role == EVENT_SLOTS;

    if (read_first)
        absorb(site, outgoing, group_read(outgoing));
    if (next != site->active) {
        /* In this order, since only enabling makes the kernel hand out the counters again. */
        switch_group(site, outgoing, false);
        switch_group(site, next->group, true);
        site->active = next;
    }
    if (!read_first)
        absorb(site, outgoing, group_read(outgoing));
}

static bool is_due(const struct site *site, const struct group *group, unsigned visit)
{
    if (group == site->anchors || !group->enabled)
        return false;
    if (takes_turns(site, group))
        return !(visit & VISIT_ROTATE) && group->unread.ns >= (double)LONG_TURN_NS;
    return (visit & VISIT_SWEEP) || counter_is_core(group->members[0].counter) || group->in_doubt ||
           group->health == REASON_STARTING;
}

void site_visit(struct site *site, unsigned visit, uint64_t now_ns)
{
    let_time_pass(site, now_ns);
    if (!site->dead && site->active && (visit & VISIT_ROTATE))
        end_turn(site);
    for (struct group *group = site->groups; group < site->groups + site->n_groups && !site->dead; group++) {
        if (is_due(site, group, visit))
            absorb(site, group, group_read(group));
    }
}

void site_set_kernel_rotates(struct site *site, bool kernel_rotates)
{
    if (site->active && site->active->group->unread.ns > 0)
        absorb(site, site->active->group, group_read(site->active->group));
    site->kernel_rotates = kernel_rotates;
    site->active = kernel_rotates ? NULL : site->turns;
    for (size_t i = 0; i < site->n_turns; i++)
        switch_group(site, site->turns[i].group, kernel_rotates);
    if (site->active)
        switch_group(site, site->active->group, true);
}

static void switch_core_groups(struct site *site, int (*action)(int leader_fd))
{
    FOREACH(group, site->groups, site->n_groups) {
        if (group->enabled && counter_is_core(group->members[0].counter) && action(group->members[0].fd) < 0)
            site->dead = true;
    }
}

bool site_counters_came_free(struct site *site, const struct resolver *resolver)
{
    struct trial trial = {
        .resolver = resolver, .domain = site->post->domain, .cpu = site->post->cpu, .impatient = true
    };

    switch_core_groups(site, kernel_group_disable);
    const bool ran = trial_run(&trial, &site->layout.witness) == REASON_OK;
    switch_core_groups(site, kernel_group_enable);
    return ran;
}
