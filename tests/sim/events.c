/* perf_event_open() and the calls on its fds. */
#include <math.h>

#include "sim/state.h"

enum { FIRST_FD = 3 };

static bool is_metric(const struct sim_event *event)
{
    return event->constraint.counters >> METRIC_SHIFT;
}

static bool is_slots(const struct sim_event *event)
{
    return event->constraint.counters == UINT32_C(1) << (FIXED_SHIFT + 3);
}

/* As the drivers' validate_group(): on an empty PMU, blind to every other user. */
static bool may_join(const struct sim_event *event, const struct sim_event *leader)
{
    const struct core_model *model = &sim.cpus[event->cpu].pmu->model;
    struct constraint constraints[GROUP_MAX_EVENTS];
    size_t n_members = 0;

    if (leader->leader != leader || leader->cpu != event->cpu || (is_metric(event) && !is_slots(leader)))
        return false;
    for (const struct sim_event *member = leader; member; member = member->next) {
        if (member->home != HOME_SOFTWARE && event->home != HOME_SOFTWARE && member->type != event->type)
            return false;
        n_members++;
    }
    if (n_members == GROUP_MAX_EVENTS)
        sim_abort("a group of more than %d events cannot be read", GROUP_MAX_EVENTS);
    if (event->home != HOME_CORE)
        return event->home == HOME_SOFTWARE || n_members < COUNTERS_PER_BOX || sim.host.lax_uncore;

    /* Arm's validate_event() skips a disabled leader, so a group that is one too large gets through. */
    const bool skips_leader = model->family == CORE_ARM && !leader->group.enabled;
    size_t n = group_constraints(skips_leader ? leader->next : leader, constraints, 0);
    constraints[n++] = event->constraint;
    /* Haswell's halving depends on what is scheduled, so validation does not see it either. */
    for (size_t i = 0; i < n; i++)
        constraints[i].halves = false;
    return constraints_fit(model, constraints, n);
}

static void join(struct sim_event *event, struct sim_event *leader)
{
    const bool was_enabled = leader->group.enabled;
    struct sim_event *last = leader;

    group_set_enabled(leader, false);
    while (last->next)
        last = last->next;
    last->next = event;
    event->leader = leader;
    /* It counts from now on, though its group may have run before. */
    event->count = event->exact = event_count(event, leader->group.counted);
    event->jump = -(uint64_t)event->count;
    if (event->home != HOME_SOFTWARE)
        leader->group.home = event->home;
    group_set_enabled(leader, was_enabled);
}

int event_open(const struct event_attr *attr, int cpu, struct sim_event *leader, struct sim_event **ret)
{
    struct sim_event wanted = { .open = true, .cpu = cpu };
    int r = event_initialise(&wanted, attr, cpu);

    if (r < 0)
        return r;
    wanted.counts_guests = wanted.home == HOME_CORE && !(attr->exclude & EXCLUDE_GUEST);
    if (wanted.counts_guests && sim.has_mediated_vm)
        return -EOPNOTSUPP;
    if (!sim.cpus[cpu].online || (leader && leader->group.dissolved))
        return -ENODEV;
    if (wanted.home == HOME_UNCORE) /* silently, as uncore_pmu_event_init() does */
        wanted.cpu = sim.uncore_cpus[sim.cpus[cpu].socket];
    if (leader ? !may_join(&wanted, leader) : is_metric(&wanted))
        return -EINVAL;
    if (!sim.free_events && sim.n_events == MAX_EVENTS)
        return -ENFILE;

    struct sim_event *event = sim.free_events ? sim.free_events : &sim.events[sim.n_events++];
    sim.free_events = event->next;
    *event = wanted;
    if (leader) {
        join(event, leader);
    } else {
        event->leader = event;
        event->group = (struct group){ .home = event->home, .turn = sim.cpus[event->cpu].next_turn++ };
    }
    *ret = event;
    return 0;
}

void group_dissolve(struct sim_event *leader)
{
    group_set_enabled(leader, false);
    leader->group.dissolved = true;
    while (leader->next) {
        struct sim_event *sibling = leader->next;

        leader->next = TAKE_PTR(sibling->next);
        sibling->leader = sibling;
        sibling->group = leader->group;
    }
}

void event_close(struct sim_event *event)
{
    if (event->leader == event) {
        group_dissolve(event);
    } else {
        struct sim_event **link = &event->leader->next;

        scheduler_catch_up(&sim.cpus[event->cpu]);
        while (*link != event)
            link = &(*link)->next;
        *link = event->next;
        sim.cpus[event->cpu].generation++;
    }
    *event = (struct sim_event){ .next = sim.free_events };
    sim.free_events = event;
}

static struct sim_event *event_of(int fd)
{
    const size_t index = (size_t)fd - FIRST_FD;

    if (index >= sim.n_events || !sim.events[index].open || sim.events[index].foreign)
        sim_abort("fd %d is not open", fd);
    return &sim.events[index];
}

static struct sim_event *leader_of(int fd)
{
    struct sim_event *event = event_of(fd);

    if (event->leader != event)
        sim_abort("fd %d does not lead its group", fd);
    return event;
}

int kernel_event_open(const struct event_attr *attr, int cpu, int leader_fd)
{
    struct sim_event *event = NULL;

    ensure_booted();
    if (cpu < 0 || cpu >= SIM_MAX_CPUS || !sim.cpus[cpu].present)
        return -EINVAL;
    sim.cpus[cpu].costs.n_opens++;
    int r = injected_failure();
    if (r == 0)
        r = sim.open_error ? sim.open_error : out_of_fds() ? -EMFILE : 0;
    if (r == 0 && attr->config[0] == sim.refused_config)
        r = sim.event_error;
    if (r == 0)
        r = event_open(attr, cpu, leader_fd < 0 ? NULL : event_of(leader_fd), &event);
    if (r != 0)
        return r;

    if (event->leader->group.enabled || sim.cpus[event->cpu].costs.n_fds == 0)
        interrupt_cpu(event->cpu);
    sim.cpus[event->cpu].costs.n_fds++;
    sim.n_fds++;
    return FIRST_FD + (int)(event - sim.events);
}

void kernel_event_close(int fd)
{
    struct sim_event *event = event_of(fd);
    struct sim_cpu *cpu = &sim.cpus[event->cpu];

    cpu->costs.n_closes++;
    cpu->costs.n_fds--;
    sim.n_fds--;
    if (cpu->online)
        interrupt_cpu(event->cpu);
    event_close(event);
}

static int switch_group(struct sim_event *leader, bool enabled)
{
    int r = injected_failure();

    if (r == 0 && !leader->group.dissolved && leader->group.enabled != enabled) {
        interrupt_cpu(leader->cpu);
        group_set_enabled(leader, enabled);
        sim_advance(enabled); /* the return takes some time, so the next read shows whether it runs */
    }
    return r;
}

int kernel_group_enable(int leader_fd)
{
    struct sim_event *leader = leader_of(leader_fd);

    sim.cpus[leader->cpu].costs.n_enables++;
    return switch_group(leader, true);
}

int kernel_group_disable(int leader_fd)
{
    struct sim_event *leader = leader_of(leader_fd);

    sim.cpus[leader->cpu].costs.n_disables++;
    return switch_group(leader, false);
}

/* Nothing holds on to a simulated event once it is closed. */
void kernel_event_disable(int fd)
{
    (void)event_of(fd);
}

/* `new_slots` is what the leader has counted since the last read. */
static uint64_t read_event(struct sim_event *event, double new_slots)
{
    const double count = event_count(event, event->leader->group.counted);

    if (!is_metric(event)) {
        event->count = count > event->count ? count : event->count; /* rounding must not make it fall */
    } else if (new_slots > 0 && !sim.host.blank_topdown) {
        /* PERF_METRICS holds an 8-bit fraction of the slots. */
        event->count += new_slots * round(255 * fmax(count - event->exact, 0) / new_slots) / 255;
        event->exact = count;
    }
    return (uint64_t)(event->count < 0x1p64 ? event->count : fmod(event->count, 0x1p64)) + event->jump;
}

int kernel_group_read(int leader_fd, struct group_reading *ret)
{
    struct sim_event *leader = leader_of(leader_fd);

    sim.cpus[leader->cpu].costs.n_reads++;
    int r = injected_failure();
    if (r < 0)
        return r;
    scheduler_catch_up(&sim.cpus[leader->cpu]);
    if (leader->group.running)
        interrupt_cpu(leader->cpu);
    group_update(leader);

    const double new_slots = event_count(leader, leader->group.counted) - leader->count;
    ret->enabled_ns = leader->group.enabled_ns;
    ret->running_ns = leader->group.running_ns;
    ret->n_events = 0;
    for (struct sim_event *event = leader; event; event = event->next)
        ret->values[ret->n_events++] = read_event(event, new_slots);
    return 0;
}

uint64_t event_peek(int fd, uint64_t *ret_running_ns)
{
    const struct sim_event *event = event_of(fd);

    scheduler_catch_up(&sim.cpus[event->cpu]);
    group_update(event->leader);
    *ret_running_ns = event->leader->group.running_ns;
    return (uint64_t)event_count(event, event->leader->group.counted);
}
