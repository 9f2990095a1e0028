#include "pmustatd/count/monitor.h"

#include <string.h>

#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"
#include "pmustatd/count/report.h"

#define MAX_WARM_UP_NS (500 * NS_PER_MSEC)
#define MAX_SNAPSHOT_AGE_NS (100 * NS_PER_MSEC)
/* Upkeep shares the first wake-up after the shorter interval, and has one of its own after the longer. */
#define MIN_UPKEEP_INTERVAL_NS (800 * NS_PER_MSEC)
#define MAX_UPKEEP_INTERVAL_NS (1100 * NS_PER_MSEC)
#define UPKEEP_BREAK_NS (5 * NS_PER_MSEC)
/* Well above the error in reading two clocks. */
#define MIN_SUSPEND_NS (20 * NS_PER_MSEC)

/* A config, and what was found out about the host for it. */
struct setup {
    struct config *config;
    struct machine *machine;
    struct resolver *resolver;
};

struct run {
    struct engine *engine;
    struct report *report;
};

struct monitor {
    struct setup setup;
    struct run run;
    struct cgroups *cgroups; /* NULL unless the config has the key */
    bool paused, outdated;   /* the latter: the engine has to be replaced */
    uint64_t n_rejected;     /* by earlier engines */
    uint64_t generation, snapshot_ns;
    bool has_snapshot;
    uint64_t upkeep_from_ns, upkeep_due_ns, collected_ns, slept_ns;
};

static void setup_release(struct setup *setup)
{
    resolver_free(setup->resolver);
    machine_free(setup->machine);
    config_free(setup->config);
}

static int setup_discover(struct setup *setup, struct error *err)
{
    int r = machine_discover(&setup->machine, err);

    return r < 0 ? r : resolver_new(setup->machine, setup->config->catalogs, &setup->resolver, err);
}

static void run_release(struct run *run)
{
    report_free(run->report);
    engine_free(run->engine);
}

static int run_make(struct run *run, const struct setup *setup, const struct run *old, struct error *err)
{
    int r = engine_new(setup->config, setup->resolver, old->engine, &run->engine, err);

    if (r == 0 && report_new(run->engine, &run->report) < 0)
        return error_oom(err);
    return r;
}

static void read_everything(struct monitor *monitor, bool hurried)
{
    if (monitor->cgroups)
        cgroups_collect(monitor->cgroups);
    engine_sweep(monitor->run.engine, hurried);
    if (monitor->cgroups)
        cgroups_pay(monitor->cgroups);
    monitor->collected_ns = kernel_now_ns();
}

static void release(struct monitor *monitor, enum reason reason)
{
    monitor->has_snapshot = false;
    read_everything(monitor, false);
    engine_release(monitor->run.engine, reason);
    availability_update(&monitor->run.report->availability, monitor->run.engine);
    if (monitor->cgroups)
        cgroups_collect(monitor->cgroups);
}

static void acquire(struct monitor *monitor)
{
    struct error err;

    if (engine_acquire(monitor->run.engine, &err) < 0)
        log_error("%s", err.message);
}

/* So that the next scrape has a value or a lasting reason for everything. */
static void warm_up(struct monitor *monitor)
{
    struct engine *engine = monitor->run.engine;
    const uint64_t end_ns = kernel_now_ns() + MAX_WARM_UP_NS;

    while (engine_is_starting(engine) && engine_deadline_ns(engine) < end_ns) {
        const uint64_t now_ns = kernel_now_ns(), due_ns = engine_deadline_ns(engine);

        if (due_ns > now_ns)
            kernel_sleep_ns(due_ns - now_ns);
        engine_tick(engine, kernel_now_ns());
    }
    availability_update(&monitor->run.report->availability, engine);
    monitor->has_snapshot = false;
}

/* Makes `run` the monitor's, and leaves the old one in it. */
static void swap_run(struct monitor *monitor, struct run *run)
{
    const struct run old = monitor->run;

    if (old.engine) {
        monitor->n_rejected += engine_n_rejected(old.engine);
        availability_inherit(&run->report->availability, &old.report->availability);
    }
    monitor->run = *run;
    *run = old;
}

int monitor_reload(struct monitor *monitor, struct config *config, struct error *err)
{
    CLEANUP(setup_release) struct setup setup = { .config = config };
    CLEANUP(cgroups_freep) struct cgroups *spare = NULL;
    CLEANUP(run_release) struct run run = { 0 };
    struct engine *old = monitor->run.engine;

    int r = setup_discover(&setup, err);
    if (r < 0 || (r = run_make(&run, &setup, &monitor->run, err)) < 0)
        return r;
    if (config->cgroups.enabled && !monitor->cgroups && !(spare = cgroups_new()))
        return error_oom(err);

    /* Going back is of no use if the old config fares no better. */
    const bool can_go_back = old && !engine_has_failures(old);
    if (old && !monitor->paused)
        release(monitor, REASON_STARTING);
    if (old)
        ledger_inherit(&run.engine->ledger, &old->ledger);
    if (monitor->paused) {
        engine_release(run.engine, REASON_PAUSED);
    } else if ((r = engine_acquire(run.engine, err)) < 0 && can_go_back) {
        engine_release(run.engine, REASON_STARTING);
        acquire(monitor);
        warm_up(monitor);
        return r;
    } else if (r < 0) {
        log_error("%s", err->message);
    }

    const struct setup old_setup = monitor->setup;
    monitor->setup = setup;
    setup = old_setup;
    swap_run(monitor, &run);
    if (spare)
        monitor->cgroups = TAKE_PTR(spare);
    if (config->cgroups.enabled)
        cgroups_configure(monitor->cgroups, &config->cgroups);
    else
        cgroups_free(TAKE_PTR(monitor->cgroups));
    engine_attach_cgroups(monitor->run.engine, monitor->cgroups);
    monitor->outdated = false;
    warm_up(monitor);
    return 0;
}

static void schedule_upkeep(struct monitor *monitor, uint64_t from_ns, uint64_t due_ns)
{
    const uint64_t now_ns = kernel_now_ns();

    monitor->upkeep_from_ns = now_ns + from_ns;
    monitor->upkeep_due_ns = now_ns + due_ns;
}

int monitor_new(struct config *config, struct monitor **ret, struct error *err)
{
    CLEANUP(monitor_freep) struct monitor *monitor = calloc(1, sizeof(*monitor));

    if (!monitor) {
        config_free(config);
        return error_oom(err);
    }
    monitor->slept_ns = kernel_slept_ns();
    int r = monitor_reload(monitor, config, err);
    if (r < 0)
        return r;
    schedule_upkeep(monitor, MIN_UPKEEP_INTERVAL_NS, MAX_UPKEEP_INTERVAL_NS);
    *ret = TAKE_PTR(monitor);
    return 0;
}

void monitor_free(struct monitor *monitor)
{
    if (!monitor)
        return;
    run_release(&monitor->run);
    cgroups_free(monitor->cgroups);
    setup_release(&monitor->setup);
    free(monitor);
}

const struct config *monitor_config(const struct monitor *monitor)
{
    return monitor->setup.config;
}

/* Counts on the CPUs that there are now. If that cannot be arranged, it is tried again at the next upkeep. */
static void replace_engine(struct monitor *monitor)
{
    CLEANUP(run_release) struct run run = { 0 };
    struct error err;

    if (machine_refresh(monitor->setup.machine, &err) < 0 ||
        run_make(&run, &monitor->setup, &monitor->run, &err) < 0) {
        if (!monitor->outdated)
            log_error("cannot follow a change of CPUs: %s", err.message);
        monitor->outdated = true;
        if (monitor->run.engine->acquired)
            return;
    } else {
        if (monitor->run.engine->acquired)
            release(monitor, REASON_STARTING);
        ledger_inherit(&run.engine->ledger, &monitor->run.engine->ledger);
        swap_run(monitor, &run);
        engine_attach_cgroups(monitor->run.engine, monitor->cgroups);
        monitor->outdated = false;
    }
    acquire(monitor);
    warm_up(monitor);
}

/* What the counters hold after a suspend depends on the firmware, so it is not read. */
static void notice_suspend(struct monitor *monitor)
{
    const uint64_t before_ns = monitor->slept_ns;

    monitor->slept_ns = kernel_slept_ns();
    if (monitor->paused || monitor->slept_ns < before_ns + MIN_SUSPEND_NS)
        return;
    log_info("the host was suspended; opening the counters anew");
    engine_release(monitor->run.engine, REASON_STARTING);
    replace_engine(monitor);
}

static bool cpus_have_changed(const struct monitor *monitor)
{
    struct cpulist online;

    if (topology_online(&online) < 0 ||
        memcmp(&online, &monitor->run.engine->selection.online, sizeof(online)) == 0)
        return false;
    if (!monitor->outdated)
        log_info("%zu CPUs are online now", cpulist_size(&online));
    return true;
}

/* Returns whether there is more to do. */
static bool keep_up(struct monitor *monitor)
{
    if (cpus_have_changed(monitor) || monitor->outdated) {
        replace_engine(monitor);
        if (!monitor->outdated)
            return false;
    }
    const enum upkeep upkeep = engine_upkeep(monitor->run.engine);
    if (upkeep == UPKEEP_REPLACE_ENGINE)
        replace_engine(monitor);
    if (monitor->cgroups && kernel_now_ns() - monitor->collected_ns >= MIN_UPKEEP_INTERVAL_NS / 2)
        read_everything(monitor, true);
    availability_update(&monitor->run.report->availability, monitor->run.engine);
    return upkeep == UPKEEP_MORE_TO_DO;
}

uint64_t monitor_deadline_ns(const struct monitor *monitor)
{
    const uint64_t tick_ns = engine_deadline_ns(monitor->run.engine);

    return tick_ns < monitor->upkeep_due_ns ? tick_ns : monitor->upkeep_due_ns;
}

void monitor_tick(struct monitor *monitor)
{
    notice_suspend(monitor);

    const uint64_t now_ns = kernel_now_ns();
    engine_tick(monitor->run.engine, now_ns);
    if (now_ns < monitor->upkeep_from_ns)
        return;
    if (!monitor->paused && keep_up(monitor))
        schedule_upkeep(monitor, UPKEEP_BREAK_NS, UPKEEP_BREAK_NS);
    else
        schedule_upkeep(monitor, MIN_UPKEEP_INTERVAL_NS, MAX_UPKEEP_INTERVAL_NS);
}

void monitor_pause(struct monitor *monitor)
{
    notice_suspend(monitor);
    if (!monitor->paused)
        release(monitor, REASON_PAUSED);
    monitor->paused = true;
}

void monitor_resume(struct monitor *monitor)
{
    if (!monitor->paused)
        return;
    monitor->paused = false;
    monitor->slept_ns = kernel_slept_ns();
    replace_engine(monitor);
}

bool monitor_ready(const struct monitor *monitor)
{
    const struct availability *availability = &monitor->run.report->availability;

    for (size_t i = 0; i < availability->n_subjects; i++) {
        if (availability->subjects[i].reason == REASON_STARTING)
            return false;
    }
    return true;
}

const struct snapshot *monitor_snapshot(struct monitor *monitor)
{
    const uint64_t slice_ns = monitor->setup.config->slice_ns;

    notice_suspend(monitor);

    struct report *report = monitor->run.report;
    const uint64_t now_ns = kernel_now_ns();
    if (monitor->has_snapshot &&
        now_ns - monitor->snapshot_ns < (slice_ns < MAX_SNAPSHOT_AGE_NS ? slice_ns : MAX_SNAPSHOT_AGE_NS))
        return &report->snapshot;
    read_everything(monitor, true);
    availability_update(&report->availability, monitor->run.engine);
    monitor->has_snapshot =
        report_make(report, monitor->n_rejected + engine_n_rejected(monitor->run.engine)) == 0;
    monitor->snapshot_ns = now_ns;
    report->snapshot.generation = ++monitor->generation;
    report->snapshot.paused = monitor->paused;
    /* The process is awake anyway. */
    if (now_ns >= monitor->upkeep_from_ns && now_ns < monitor->upkeep_due_ns)
        monitor->upkeep_due_ns = now_ns;
    return monitor->has_snapshot ? &report->snapshot : NULL;
}
