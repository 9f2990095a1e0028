#include "pmustatd/count/monitor.h"

#include <malloc.h>
#include <string.h>
#include <sys/param.h>

#include "offline_watch.h"
#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"
#include "report.h"
#include "rotation.h"
#include "schedule.h"
#include "second_opinion.h"
#include "upkeep.h"
#include "yield.h"

#define MAX_SNAPSHOT_AGE_NS (100 * NS_PER_MSEC)
/* A look at the host shares the first wake-up after the shorter interval, and has its own after the longer.
 */
#define MIN_LOOK_INTERVAL_NS (800 * NS_PER_MSEC)
#define MAX_LOOK_INTERVAL_NS (1100 * NS_PER_MSEC)
/* A CPU that comes and goes between two looks is never counted, so after one change the next are watched for.
 */
#define ALERT_LOOK_INTERVAL_NS (50 * NS_PER_MSEC)
#define ALERT_NS (10 * NS_PER_SEC)
/* PMUs and isolated CPUs take more calls to look for, and change more seldom. */
#define CLOSE_LOOK_INTERVAL_NS (4 * NS_PER_SEC)
/* Between two runs of upkeep, while it has more to do. */
#define UPKEEP_BREAK_NS NS_PER_MSEC
/* Well above the error in reading two clocks. */
#define MIN_SUSPEND_NS (20 * NS_PER_MSEC)

/* What was found out about the host, for one config. */
struct discovered {
    struct machine *machine;
    struct resolver *resolver;
};

struct monitor {
    /* These last as long as the process. */
    struct totals totals;
    struct planner *planner;
    struct cgroups *cgroups;
    struct schedule schedule;
    struct upkeep upkeep;
    struct yield yield;
    struct second_opinion opinion;
    struct offline_watch offline;
    uint64_t n_rejected; /* under earlier countings */

    struct config *config;
    struct discovered host;
    struct counting *counting;
    struct report *report;

    bool paused, outdated; /* the latter: the host has changed, and that could not be followed yet */
    struct cpulist paused_cpus;
    uint64_t generation, snapshot_ns;
    bool has_snapshot;
    uint64_t upkeep_due_ns; /* UINT64_MAX while it has nothing to do */
    uint64_t looked_ns, look_due_ns, looked_closely_ns, alert_until_ns;
    uint64_t collected_ns, slept_ns;
};

static void discovered_release(struct discovered *host)
{
    resolver_free(host->resolver);
    machine_free(host->machine);
}

static int discover(const struct config *config, struct discovered *host, struct error *err)
{
    int r = machine_discover(&host->machine, err);

    return r < 0 ? r : resolver_new_forgiving(host->machine, config->catalogs, &host->resolver, err);
}

/* NULL unless the config has the key. */
static struct cgroups *cgroups_of(const struct monitor *monitor)
{
    return monitor->counting->binding->cgroups ? monitor->cgroups : NULL;
}

static void update_availability(struct monitor *monitor)
{
    availability_update(&monitor->report->availability, monitor->counting, cgroups_of(monitor));
}

static void read_everything(struct monitor *monitor, bool for_scrape)
{
    if (cgroups_of(monitor))
        cgroups_collect(monitor->cgroups);
    schedule_sweep(&monitor->schedule, monitor->counting, for_scrape);
    if (cgroups_of(monitor))
        cgroups_pay(monitor->cgroups);
    monitor->collected_ns = kernel_now_ns();
}

static void close_everything(struct monitor *monitor, enum reason reason)
{
    upkeep_close_all(monitor->counting, monitor->planner, cgroups_of(monitor), reason);
    monitor->upkeep = (struct upkeep){ 0 };
    monitor->has_snapshot = false;
    update_availability(monitor);
}

static void run_upkeep(struct monitor *monitor)
{
    if (!monitor->paused)
        upkeep_pause(monitor->counting, monitor->planner, cgroups_of(monitor), &monitor->paused_cpus);
    const enum progress progress = monitor->paused ? PROGRESS_DONE
                                                   : upkeep_run(&monitor->upkeep, monitor->counting,
                                                                monitor->planner, cgroups_of(monitor));

    if (progress == PROGRESS_DONE)
        yield_note_upkeep_done(&monitor->yield);
    if (progress == PROGRESS_DONE && !monitor->paused)
        second_opinion_on_arithmetic(&monitor->opinion, monitor->counting);
    monitor->upkeep_due_ns = progress == PROGRESS_DONE ? UINT64_MAX : kernel_now_ns() + UPKEEP_BREAK_NS;
    if (monitor->upkeep.has_changed)
        schedule_hurry(&monitor->schedule, monitor->counting);
    monitor->upkeep.has_changed = false;
}

/* Cannot fail. Takes over both. */
static void switch_over(struct monitor *monitor, struct counting *counting, struct report *report)
{
    if (monitor->counting) {
        planner_stop(monitor->planner);
        read_everything(monitor, false);
        (void)offline_watch_check(&monitor->offline, monitor->counting);
        update_availability(monitor);
        availability_inherit(&report->availability, &monitor->report->availability);
        monitor->n_rejected += counting_n_rejected(monitor->counting);
    }
    cgroups_before_change(monitor->cgroups, counting);
    counting_take_over(counting, monitor->counting);
    cgroups_after_change(monitor->cgroups, counting);
    counting_budget_fds(counting, cgroups_may_need_clocks(monitor->cgroups));
    report_free(monitor->report);
    counting_free(monitor->counting);
    planner_rebind(monitor->planner, counting);
    yield_configure(&monitor->yield, counting);
    offline_watch_start(&monitor->offline, counting);

    monitor->counting = counting;
    monitor->report = report;
    monitor->upkeep = (struct upkeep){ .has_changed = true };
    monitor->schedule.pass = (struct pass){ 0 };
    monitor->schedule.next_swept = 0;
    monitor->outdated = monitor->has_snapshot = false;
    log_debug("counting %zu metrics on %zu CPUs takes %zu fds", counting->binding->n_metrics,
              counting->selection.n_cpus, counting->selection.n_fds);
    if (monitor->paused)
        close_everything(monitor, REASON_PAUSED);
    run_upkeep(monitor);
    update_availability(monitor);
}

/* The one way in which the config, the PMUs or the CPUs change. After a failure, nothing has. */
static int change(struct monitor *monitor, const struct config *config, const struct resolver *resolver,
                  struct error *err)
{
    CLEANUP(counting_freep) struct counting *counting = NULL;
    CLEANUP(report_freep) struct report *report = NULL;
    const bool is_reload = config != monitor->config;

    int r = counting_new(config, resolver, &monitor->totals, monitor->counting,
                         is_reload ? kernel_now_ns() : monitor->looked_ns, &counting, err);
    if (r < 0)
        return r;
    if (report_new(counting, &monitor->totals, &report) < 0 ||
        planner_prepare(monitor->planner, counting) < 0 ||
        second_opinion_prepare(&monitor->opinion, counting) < 0)
        return error_oom(err);
    counting_budget_fds(counting, cgroups_may_need_clocks(monitor->cgroups));
    /* Keeping the old config is of no use if it fares no better. */
    if (is_reload && monitor->counting && counting_check_fds(monitor->counting, &(struct error){ "" }) == 0 &&
        (r = counting_check_fds(counting, err)) < 0)
        return r;
    struct report *new_report = TAKE_PTR(report);
    switch_over(monitor, TAKE_PTR(counting), new_report);
    /* Only now is it known whether BPF needs clocks. */
    if (counting_check_fds(monitor->counting, err) < 0)
        log_error("%s", err->message);
    return 0;
}

static int rediscover(struct monitor *monitor, const struct config *config, struct error *err)
{
    CLEANUP(discovered_release) struct discovered host = { 0 };

    int r = discover(config, &host, err);
    if (r < 0 || (r = change(monitor, config, host.resolver, err)) < 0)
        return r;
    const struct discovered old = monitor->host;
    if (host.machine->has_mediated_pmu && !(old.machine && old.machine->has_mediated_pmu))
        log_info("KVM mediates the PMU, so core events count the host alone, and not its guests");
    monitor->host = host;
    host = old;
    /* Parsing a catalog takes many times the memory that its names keep. */
    if (config->catalogs.n > 0) {
        discovered_release(&host);
        host = (struct discovered){ 0 };
        (void)malloc_trim(0);
    }
    return 0;
}

int monitor_reload(struct monitor *monitor, struct config *config, struct error *err)
{
    const int r = rediscover(monitor, config, err);

    config_free(r < 0 ? config : monitor->config);
    if (r == 0)
        monitor->config = config;
    return r;
}

int monitor_new(struct config *config, struct monitor **ret, struct error *err)
{
    CLEANUP(monitor_freep) struct monitor *monitor = calloc(1, sizeof(*monitor));

    if (!monitor || !(monitor->planner = planner_new()) || !(monitor->cgroups = cgroups_new())) {
        config_free(config);
        return error_oom(err);
    }
    monitor->schedule =
        (struct schedule){ kernel_random_seed(), .due_ns = UINT64_MAX, .hurry_due_ns = UINT64_MAX };
    second_opinion_init(&monitor->opinion);
    monitor->slept_ns = kernel_slept_ns();
    monitor->looked_ns = monitor->looked_closely_ns = kernel_now_ns();
    monitor->look_due_ns = monitor->looked_ns + MAX_LOOK_INTERVAL_NS;
    int r = monitor_reload(monitor, config, err);
    if (r == 0)
        *ret = TAKE_PTR(monitor);
    return r;
}

void monitor_free(struct monitor *monitor)
{
    if (!monitor)
        return;
    second_opinion_release(&monitor->opinion);
    offline_watch_release(&monitor->offline);
    yield_release(&monitor->yield);
    planner_free(monitor->planner);
    cgroups_free(monitor->cgroups);
    report_free(monitor->report);
    counting_free(monitor->counting);
    discovered_release(&monitor->host);
    config_free(monitor->config);
    totals_release(&monitor->totals);
    free(monitor);
}

const struct config *monitor_config(const struct monitor *monitor)
{
    return monitor->config;
}

static bool has_changed(int (*read)(struct cpulist *ret), const struct cpulist *known, const char *what,
                        bool quietly)
{
    struct cpulist now;

    if (read(&now) < 0 || memcmp(&now, known, sizeof(now)) == 0)
        return false;
    if (!quietly)
        log_info("%zu CPUs are %s now", cpulist_size(&now), what);
    return true;
}

/* The CPUs that count for a socket may be others by now. */
static bool has_dead_socket(const struct counting *counting)
{
    for (size_t i = counting->selection.n_cpus; i < counting->n_sets; i++) {
        if (counting->sets[i].dead)
            return true;
    }
    return false;
}

/* What cannot be followed now is tried again at the next look. */
static void follow_host(struct monitor *monitor, uint64_t now_ns)
{
    const struct topology *topology = &monitor->counting->topology;
    const bool closely = monitor->outdated || now_ns - monitor->looked_closely_ns >= CLOSE_LOOK_INTERVAL_NS;
    const bool is_hotplug = has_changed(topology_online, &topology->online, "online", monitor->outdated);
    struct error err;
    int r = 0;

    if (is_hotplug && !monitor->outdated)
        monitor->alert_until_ns = now_ns + ALERT_NS;
    if (closely && machine_pmus_changed(monitor->host.machine)) {
        if (!monitor->outdated)
            log_info("the kernel's PMUs have changed");
        r = rediscover(monitor, monitor->config, &err);
    } else if (is_hotplug ||
               (closely &&
                has_changed(topology_isolated, &topology->isolated, "isolated", monitor->outdated)) ||
               monitor->outdated || has_dead_socket(monitor->counting)) {
        if ((r = machine_refresh(monitor->host.machine, &err)) == 0)
            r = change(monitor, monitor->config, monitor->host.resolver, &err);
    }
    if (r < 0 && !monitor->outdated)
        log_error("cannot follow a change of CPUs or PMUs: %s", err.message);
    monitor->outdated = r < 0;
    monitor->looked_ns = now_ns;
    monitor->looked_closely_ns = closely ? now_ns : monitor->looked_closely_ns;
}

static bool may_look(const struct monitor *monitor, uint64_t now_ns)
{
    return monitor->schedule.needs_upkeep || now_ns >= monitor->looked_ns + MIN_LOOK_INTERVAL_NS;
}

static void drill_down(struct monitor *monitor, uint64_t now_ns)
{
    struct counting *counting = monitor->counting;

    if (!bottlenecks_step(&counting->bottlenecks, now_ns))
        return;
    FOREACH(set, counting->sets, counting->n_sets) {
        if (!bottlenecks_weigh(&counting->bottlenecks, set, set->groups, set->n_groups))
            continue;
        if (set->active)
            cgroups_flush(cgroups_of(monitor), set);
        rotation_follow_weights(set, kernel_now_ns());
        schedule_hurry(&monitor->schedule, counting);
    }
}

static void look(struct monitor *monitor, uint64_t now_ns)
{
    monitor->look_due_ns = now_ns + MAX_LOOK_INTERVAL_NS;
    monitor->schedule.needs_upkeep = false;
    if (offline_watch_check(&monitor->offline, monitor->counting))
        monitor->alert_until_ns = now_ns + ALERT_NS;
    if (monitor->paused) {
        monitor->looked_ns = now_ns;
        if (cgroups_of(monitor))
            read_everything(monitor, true);
        return;
    }
    follow_host(monitor, now_ns);
    if (now_ns < monitor->alert_until_ns)
        monitor->look_due_ns = now_ns + ALERT_LOOK_INTERVAL_NS;
    run_upkeep(monitor);
    drill_down(monitor, now_ns);
    if (cgroups_of(monitor) && now_ns >= monitor->collected_ns + MIN_LOOK_INTERVAL_NS / 2)
        read_everything(monitor, true);
    update_availability(monitor);
}

/* What the counters hold after a suspend depends on the firmware, so it is not read. */
static void notice_suspend(struct monitor *monitor)
{
    const uint64_t before_ns = monitor->slept_ns;

    monitor->slept_ns = kernel_slept_ns();
    if (monitor->paused || monitor->slept_ns < before_ns + MIN_SUSPEND_NS)
        return;
    log_info("the host was suspended; opening the counters anew");
    close_everything(monitor, REASON_STARTING);
    monitor->outdated = true;
    look(monitor, kernel_now_ns());
}

uint64_t monitor_deadline_ns(const struct monitor *monitor)
{
    return MIN(MIN(schedule_deadline_ns(&monitor->schedule), yield_deadline_ns(&monitor->yield)),
               MIN(monitor->look_due_ns, monitor->upkeep_due_ns));
}

int monitor_news_fd(const struct monitor *monitor)
{
    return yield_fd(&monitor->yield);
}

void monitor_take_news(struct monitor *monitor)
{
    yield_take_news(&monitor->yield);
}

void monitor_tick(struct monitor *monitor)
{
    notice_suspend(monitor);
    if (yield_tick(&monitor->yield, monitor->counting)) {
        monitor->upkeep.next = 0;
        monitor->has_snapshot = false;
        run_upkeep(monitor);
    } else if (monitor->upkeep_due_ns == UINT64_MAX) {
        yield_note_upkeep_done(&monitor->yield);
    }

    const uint64_t now_ns = kernel_now_ns();
    const bool was_ready = monitor_ready(monitor);
    schedule_tick(&monitor->schedule, monitor->counting, cgroups_of(monitor), now_ns);
    second_opinion_on_idleness(&monitor->opinion, monitor->counting, now_ns);
    if (now_ns >= monitor->look_due_ns || may_look(monitor, now_ns))
        look(monitor, now_ns);
    else if (now_ns >= monitor->upkeep_due_ns)
        run_upkeep(monitor);
    if (was_ready || monitor->schedule.pass.resume_ns)
        return;
    monitor->has_snapshot = false;
    update_availability(monitor);
}

void monitor_pause(struct monitor *monitor)
{
    notice_suspend(monitor);
    if (monitor->paused)
        return;
    monitor->paused = true;
    planner_stop(monitor->planner);
    read_everything(monitor, false);
    close_everything(monitor, REASON_PAUSED);
}

void monitor_pause_cpus(struct monitor *monitor, const struct cpulist *cpus)
{
    notice_suspend(monitor);
    if (memcmp(cpus, &monitor->paused_cpus, sizeof(*cpus)) == 0)
        return;
    read_everything(monitor, false);
    monitor->paused_cpus = *cpus;
    monitor->upkeep.next = 0;
    monitor->has_snapshot = false;
    run_upkeep(monitor);
    update_availability(monitor);
}

void monitor_resume(struct monitor *monitor)
{
    if (!monitor->paused)
        return;
    monitor->paused = false;
    monitor->slept_ns = kernel_slept_ns();
    close_everything(monitor, REASON_STARTING);
    monitor->outdated = true;
    look(monitor, kernel_now_ns());
}

bool monitor_ready(const struct monitor *monitor)
{
    return !monitor->report->availability.is_starting;
}

void monitor_wait(struct monitor *monitor, uint64_t max_ns)
{
    const uint64_t end_ns = kernel_now_ns() + max_ns;

    while (!monitor_ready(monitor) && monitor_deadline_ns(monitor) < end_ns) {
        const uint64_t now_ns = kernel_now_ns(), due_ns = monitor_deadline_ns(monitor);

        if (due_ns > now_ns)
            kernel_sleep_ns(due_ns - now_ns);
        monitor_tick(monitor);
    }
}

const struct snapshot *monitor_snapshot(struct monitor *monitor)
{
    const uint64_t slice_ns = monitor->config->slice_ns;

    notice_suspend(monitor);

    struct report *report = monitor->report;
    const uint64_t now_ns = kernel_now_ns();
    if (monitor->has_snapshot &&
        now_ns - monitor->snapshot_ns < (slice_ns < MAX_SNAPSHOT_AGE_NS ? slice_ns : MAX_SNAPSHOT_AGE_NS))
        return &report->snapshot;
    read_everything(monitor, true);
    monitor->has_snapshot = report_make(report, cgroups_of(monitor),
                                        monitor->n_rejected + counting_n_rejected(monitor->counting)) == 0;
    monitor->snapshot_ns = now_ns;
    report->snapshot.generation = ++monitor->generation;
    report->snapshot.paused = monitor->paused;
    /* The process is awake anyway. */
    if (may_look(monitor, now_ns) && now_ns < monitor->look_due_ns)
        monitor->look_due_ns = now_ns;
    return monitor->has_snapshot ? &report->snapshot : NULL;
}

void monitor_drop_snapshot(struct monitor *monitor)
{
    monitor->has_snapshot = false;
}

size_t monitor_raw_counts(const struct monitor *monitor, int cpu, struct raw_count *ret, size_t capacity)
{
    size_t n = 0;

    FOREACH(set, monitor->counting->sets, monitor->counting->selection.n_cpus) {
        FOREACH_GROUP(group, set)
        {
            FOREACH(member, set->source->cpu == cpu ? group->members : NULL, group->n_members) {
                const struct counter *counter =
                    member->counter == NO_COUNTER ? NULL : &set->source->scope->counters[member->counter];

                if (counter && n < capacity)
                    ret[n++] = (struct raw_count){ counter->name, counter->event.attr.config[0],
                                                   member->value, group->enabled_ns, group->running_ns };
            }
        }
    }
    return n;
}
