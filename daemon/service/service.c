#include "pmustatd/service/service.h"

#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "config_watch.h"
#include "control.h"
#include "notifier.h"
#include "pmustatd/base/log.h"
#include "pmustatd/count/monitor.h"
#include "pmustatd/host/kernel.h"
#include "pmustatd/service/control_client.h"
#include "pmustatd/service/privileges.h"
#include "ports.h"
#include "supervisor.h"

/* monitor_snapshot() gives the same one again for this long, or for a slice if that is shorter. */
#define SNAPSHOT_LIFETIME_NS (100 * NS_PER_MSEC)
/* For how long start-up waits, before it listens, so that the first scrape has everything. */
#define FIRST_RESULTS_NS (500 * NS_PER_MSEC)
/* A wait this short may end a shove, which works only if it is on time (count/hand_over.h). */
#define EXACT_WAIT_NS (5 * NS_PER_MSEC)

static const int handled_signals[] = { SIGHUP, SIGINT, SIGTERM };

struct service {
    const struct service_options *options;
    sd_event *loop;
    struct monitor *monitor;
    struct offer offer;
    struct supervisor *supervisor;
    struct control *control; /* NULL if the default socket could not be made */
    struct config_watch config_watch;
    struct notifier notifier;
    struct process_meter meter;
    bool listens_by_config, reload_failed, announced, has_been_ready, stopping, hears_news;
    bool is_starting; /* some metric was, at the last change that was shown */
};

static void service_release(struct service *service)
{
    /* The counters go first, so that whoever finds the control socket gone finds them free. */
    monitor_free(service->monitor);
    supervisor_free(service->supervisor);
    control_free(service->control);
    publisher_release(&service->offer.publisher);
    web_config_free(service->offer.web);
    trusted_users_release(&service->offer.trusted_users);
    process_meter_close(&service->meter);
    (void)sd_event_unref(service->loop);
}

static const struct snapshot *take_snapshot(void *context, uint64_t *ret_lifetime_ns)
{
    struct service *service = context;
    const struct snapshot *snapshot = monitor_snapshot(service->monitor);

    *ret_lifetime_ns = MIN(monitor_config(service->monitor)->slice_ns, SNAPSHOT_LIFETIME_NS);
    if (snapshot)
        notifier_show_status(&service->notifier, snapshot, service->reload_failed);
    return snapshot;
}

static struct daemon_facts gather_facts(void *context)
{
    struct service *service = context;
    struct daemon_facts facts = {
        .last_reload_successful = !service->reload_failed,
        .usage = process_meter_read(&service->meter),
        .n_dropped_log_lines = log_n_dropped(),
    };

    supervisor_add_facts(service->supervisor, &facts);
    return facts;
}

/* Makes a change of state show at once, to trusted clients and in systemd's status line. */
static void show_change(struct service *service)
{
    if (service->notifier.enabled) {
        (void)publisher_snapshot(&service->offer.publisher);
        monitor_drop_snapshot(service->monitor);
    }
    service->is_starting = !monitor_ready(service->monitor);
    /* One CPU that starts again is no reason to take the host out of service. */
    service->offer.ready |= !service->is_starting;
    supervisor_answers_changed(service->supervisor);
}

static void announce_ready(struct service *service)
{
    /* A vendor catalog can take tens of megabytes to parse, which glibc would keep. */
    (void)malloc_trim(0);
    show_change(service);
    notifier_ready();
    service->announced = true;
}

static void set_paused(void *context, bool whole_host, const struct cpulist *cpus)
{
    struct service *service = context;

    monitor_pause_cpus(service->monitor, cpus);
    if (whole_host)
        monitor_pause(service->monitor);
    else
        monitor_resume(service->monitor);
    show_change(service);
}

static struct shared_text *metrics_page(void *context, bool fresh)
{
    struct service *service = context;

    return publisher_page(&service->offer.publisher, PAGE_PROMETHEUS, fresh, &(uint64_t){ 0 });
}

static bool needs_login(void *context)
{
    const struct web_config *web = ((const struct service *)context)->offer.web;

    return web && (web->n_users > 0 || web->tls.client_certificate == GNUTLS_CERT_REQUIRE);
}

static int find_trusted_users(const struct service_options *options, struct trusted_users *users,
                              struct error *err)
{
    trusted_users_add_defaults(users);
    if (options->control_group != CONTROL_NO_GROUP)
        trusted_users_add_group(users, options->control_group);
    return users->ranges.failed ? error_oom(err) : 0;
}

/* Each output is set as soon as it is loaded, so the caller frees both even after a failure. */
static int load_files(const struct service_options *options, struct config **config, struct web_config **web,
                      struct error *err)
{
    int r = config_load(options->config_file, config, err);

    return r < 0 || !options->web_config_file ? r : web_config_load(options->web_config_file, web, err);
}

/* `cp` and editors empty a file before they write it. The defaults would then end most series. */
static int check_not_emptied(const struct config *running, const struct config *next, struct error *err)
{
    if (running->is_empty || !next->is_empty)
        return 0;
    return error_at(err, -EINVAL, (struct location){ .file = running->path },
                    "the file %s; reload once it is written, or write {} in it for the defaults",
                    next->path ? "has become empty" : "is gone");
}

static int apply_files(struct service *service, struct error *err)
{
    const struct config *running = monitor_config(service->monitor);
    struct offer *offer = &service->offer;
    CLEANUP(config_freep) struct config *config = NULL;
    CLEANUP(web_config_freep) struct web_config *web = NULL;
    CLEANUP(trusted_users_release) struct trusted_users users = { 0 };

    int r = load_files(service->options, &config, &web, err);
    if (r >= 0)
        r = check_not_emptied(running, config, err);
    if (r >= 0 && service->listens_by_config)
        r = ports_check_same_addresses(running, config, err);
    if (r >= 0 && web)
        r = web_config_check_change(offer->web, web, err);
    if (r >= 0)
        r = find_trusted_users(service->options, &users, err);
    if (r >= 0)
        r = monitor_reload(service->monitor, TAKE_PTR(config), err);
    if (r < 0)
        return r;

    web_config_free(offer->web);
    offer->web = TAKE_PTR(web);
    trusted_users_release(&offer->trusted_users);
    offer->trusted_users = users;
    users = (struct trusted_users){ 0 };
    supervisor_settings_changed(service->supervisor);
    return 0;
}

static int reload(void *context, struct error *err)
{
    struct service *service = context;

    notifier_reloading();
    int r = apply_files(service, err);
    service->reload_failed = r < 0;
    if (r < 0)
        log_error("reload failed, and the old config goes on: %s", err->message);
    else
        log_info("reloaded the config");
    announce_ready(service);
    return r;
}

static int on_signal(sd_event_source *source, const struct signalfd_siginfo *info, void *context)
{
    struct service *service = context;
    struct error err;

    (void)source;
    if (info->ssi_signo == SIGHUP) {
        (void)reload(service, &err);
    } else {
        log_info("stopping on %s", info->ssi_signo == SIGINT ? "SIGINT" : "SIGTERM");
        service->stopping = true;
    }
    return 0;
}

static int open_loop(struct service *service, struct error *err)
{
    sigset_t signals;

    (void)signal(SIGPIPE, SIG_IGN);
    (void)sigemptyset(&signals);
    for (size_t i = 0; i < ARRAY_LEN(handled_signals); i++)
        (void)sigaddset(&signals, handled_signals[i]);
    (void)sigprocmask(SIG_BLOCK, &signals, NULL);

    int r = sd_event_new(&service->loop);
    for (size_t i = 0; i < ARRAY_LEN(handled_signals) && r >= 0; i++)
        r = sd_event_add_signal(service->loop, NULL, handled_signals[i], on_signal, service);
    return r < 0 ? error_set(err, r, "cannot set up the event loop: %s", strerror(-r)) : 0;
}

static int open_control(struct service *service, struct error *err)
{
    const struct service_options *options = service->options;
    const struct control_actions actions = {
        service, set_paused, reload, metrics_page, &service->offer.trusted_users, needs_login
    };
    const char *path = options->control_socket ? options->control_socket : CONTROL_DEFAULT_PATH;

    if (!options->control_socket && mkdir(CONTROL_DEFAULT_DIRECTORY, 0755) == 0)
        (void)chmod(CONTROL_DEFAULT_DIRECTORY, 0755); /* whatever the umask */
    int r = control_new(service->loop, path, options->control_group, actions, &service->control, err);
    if (r >= 0 || options->control_socket)
        return r;
    log_warn("%s; `pmustatd pause` and `pmustatd reload` need one, so give --control.socket", err->message);
    return 0;
}

static int start(struct service *service, struct error *err)
{
    const struct service_options *options = service->options;
    struct offer *offer = &service->offer;
    CLEANUP(config_freep) struct config *config = NULL;
    CLEANUP(ports_close) struct ports ports = { 0 };

    int r = open_loop(service, err);
    if (r >= 0 && options->watch_config)
        r = config_watch_start(&service->config_watch, service->loop, options, err);
    if (r >= 0)
        r = load_files(options, &config, &offer->web, err);
    if (r >= 0)
        r = find_trusted_users(options, &offer->trusted_users, err);
    if (r < 0)
        return r;

    log_info("pmustatd " PMUSTATD_VERSION " starting with %s", config->path ? config->path : "the defaults");
    (void)kernel_raise_fd_limit();
    privileges_drop_sys_admin(config);

    r = monitor_new(TAKE_PTR(config), &service->monitor, err);
    if (r >= 0)
        monitor_wait(service->monitor, FIRST_RESULTS_NS);
    if (r >= 0)
        r = ports_open(&ports, options->listen, options->n_listen, monitor_config(service->monitor), err);
    if (r >= 0)
        r = open_control(service, err);
    if (r >= 0)
        r = supervisor_new(service->loop, offer, ports.fds, ports.n, &service->supervisor, err);
    if (r < 0)
        return r;
    service->listens_by_config = ports.by_config;
    ports_log(&ports, offer->web && offer->web->tls.credentials);
    return 0;
}

/* Returns when it is due again. */
static uint64_t count_and_publish(struct service *service)
{
    struct publisher *publisher = &service->offer.publisher;
    const uint64_t now_ns = kernel_now_ns(), deadline_ns = monitor_deadline_ns(service->monitor);

    if (now_ns >= deadline_ns) {
        monitor_tick(service->monitor);
        if (monitor_deadline_ns(service->monitor) > deadline_ns)
            notifier_feed_watchdog(&service->notifier, now_ns);
    }
    if (monitor_ready(service->monitor) == service->is_starting)
        show_change(service);
    /* Whoever has waited for /-/ready should not find only `starting`. */
    if (now_ns >= publisher->renewal_due_ns || (service->offer.ready && !service->has_been_ready)) {
        publisher_renew(publisher);
        /* A scrape has no timestamps, so counts from a moment before it would bend its rates. */
        monitor_drop_snapshot(service->monitor);
    }
    service->has_been_ready |= service->offer.ready;
    return MIN(monitor_deadline_ns(service->monitor), publisher->renewal_due_ns);
}

static int on_news(sd_event_source *source, int fd, uint32_t events, void *context)
{
    (void)source, (void)fd, (void)events;
    monitor_take_news(((struct service *)context)->monitor);
    return 0;
}

/* The fd may first come with a reload. */
static int listen_for_news(struct service *service, struct error *err)
{
    const int fd = service->hears_news ? -1 : monitor_news_fd(service->monitor);
    const int r = fd < 0 ? 0 : sd_event_add_io(service->loop, NULL, fd, EPOLLIN, on_news, service);

    service->hears_news |= fd >= 0;
    return r < 0 ? error_set(err, r, "cannot watch for profilers: %s", strerror(-r)) : 0;
}

/* sd-event rounds a timeout up to whole milliseconds. */
static int run_turn(sd_event *loop, uint64_t timeout_ns)
{
    if (timeout_ns == 0 || timeout_ns > EXACT_WAIT_NS)
        return sd_event_run(loop, (timeout_ns + NS_PER_USEC - 1) / NS_PER_USEC);
    const int r = sd_event_run(loop, 0);
    if (r == 0)
        (void)ppoll(&(struct pollfd){ sd_event_get_fd(loop), POLLIN, 0 }, 1,
                    &(struct timespec){ .tv_nsec = (long)timeout_ns }, NULL);
    return r;
}

/* The tick is the timeout of the wait, not a timer source. So a wake-up costs one system call where a
 * timerfd costs three. Each turn runs at most one tick and one handler, so neither starves the other. */
static int run_loop(struct service *service, struct error *err)
{
    while (!service->stopping) {
        const uint64_t counting_due_ns = count_and_publish(service);
        uint64_t due_ns = 0;

        int r = supervisor_tend(service->supervisor, &due_ns, err);
        if (r < 0 || (r = listen_for_news(service, err)) < 0)
            return r;
        if (!service->announced && supervisor_has_served(service->supervisor)) {
            announce_ready(service);
            continue;
        }
        const uint64_t now_ns = kernel_now_ns();
        due_ns = MAX(MIN(due_ns, counting_due_ns), now_ns);
        r = run_turn(service->loop, due_ns - now_ns);
        if (r < 0)
            return error_set(err, r, "the event loop failed: %s", strerror(-r));
        /* A source that exits on failure asks for this, and systemd then restarts us. */
        if (sd_event_get_exit_code(service->loop, &r) == 0)
            return error_set(err, -EIO, "a part of the daemon failed: %s", strerror(abs(r)));
    }
    return 0;
}

int service_run(const struct service_options *options, struct error *err)
{
    CLEANUP(service_release)
    struct service service = {
        .options = options,
        .offer.publisher.source = { &service, take_snapshot, gather_facts },
        .notifier = notifier_from_environment(),
        .is_starting = true,
    };

    process_meter_open(&service.meter, getpid());
    int r = start(&service, err);
    if (r < 0)
        return r;
    r = run_loop(&service, err);
    notifier_stopping();
    return r;
}
