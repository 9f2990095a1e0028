#include "pmustatd/service/service.h"

#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include "notifier.h"
#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"
#include "pmustatd/count/monitor.h"
#include "pmustatd/host/kernel.h"
#include "pmustatd/serve/server.h"
#include "pmustatd/service/control.h"
#include "pmustatd/service/privileges.h"

/* The status line takes a snapshot. It shares those of scrapes, and asks for its own only this often. */
#define STATUS_INTERVAL_NS (60 * NS_PER_SEC)

static const int handled_signals[] = { SIGHUP, SIGINT, SIGTERM };

struct service {
    const struct service_options *options;
    sd_event *loop;
    struct monitor *monitor;
    struct server *server;
    struct control *control; /* NULL if the default socket could not be made */
    struct notifier notifier;
    uint64_t status_due_ns;
    bool listens_by_config, reload_failed, stopping;
};

static void service_release(struct service *service)
{
    /* The counters go first, so that whoever finds the control socket gone finds them free. */
    monitor_free(service->monitor);
    server_free(service->server);
    control_free(service->control);
    (void)sd_event_unref(service->loop);
}

static const struct snapshot *take_snapshot(void *context)
{
    struct service *service = context;
    const struct snapshot *snapshot = monitor_snapshot(service->monitor);

    if (snapshot)
        notifier_show_status(&service->notifier, snapshot, service->reload_failed);
    return snapshot;
}

static bool is_ready(void *context)
{
    const struct service *service = context;
    return monitor_ready(service->monitor);
}

static bool last_reload_successful(void *context)
{
    const struct service *service = context;
    return !service->reload_failed;
}

static void refresh_status(struct service *service)
{
    if (!service->notifier.enabled)
        return;
    (void)take_snapshot(service);
    service->status_due_ns =
        kernel_now_ns() + (monitor_ready(service->monitor) ? STATUS_INTERVAL_NS : NS_PER_SEC);
}

static void announce_ready(struct service *service)
{
    /* A vendor catalog can take tens of megabytes to parse, which glibc would keep. */
    (void)malloc_trim(0);
    refresh_status(service);
    notifier_ready();
}

static void set_paused(void *context, bool paused)
{
    struct service *service = context;

    if (paused)
        monitor_pause(service->monitor);
    else
        monitor_resume(service->monitor);
    refresh_status(service);
}

/* Each output is set as soon as it is loaded, so the caller frees both even after a failure. */
static int load_files(const struct service_options *options, struct config **config, struct web_config **web,
                      struct error *err)
{
    int r = config_load(options->config_file, config, err);

    return r < 0 || !options->web_config_file ? r : web_config_load(options->web_config_file, web, err);
}

static const struct config_text *address_missing_from(const struct config *config, const struct config *other)
{
    for (size_t i = 0; i < config->n_listen; i++) {
        bool found = false;

        for (size_t j = 0; j < other->n_listen && !found; j++)
            found = strcmp(config->listen[i].text, other->listen[j].text) == 0;
        if (!found)
            return &config->listen[i];
    }
    return NULL;
}

/* A reload that succeeded and left an address open that the file no longer names would be a trap. */
static int check_same_addresses(const struct config *running, const struct config *next, struct error *err)
{
    const struct config_text *added = address_missing_from(next, running);
    const struct config_text *removed = address_missing_from(running, next);

    if (!added && !removed)
        return 0;
    return error_at(err, -EINVAL, added ? added->where : (struct location){ .file = next->path },
                    "'listen' %s %s, which takes a restart and not a reload", added ? "gains" : "loses",
                    added ? added->text : removed->text);
}

static int apply_files(struct service *service, struct error *err)
{
    CLEANUP(config_freep) struct config *config = NULL;
    CLEANUP(web_config_freep) struct web_config *web = NULL;

    int r = load_files(service->options, &config, &web, err);
    if (r >= 0 && service->listens_by_config)
        r = check_same_addresses(monitor_config(service->monitor), config, err);
    if (r >= 0 && web)
        r = server_check_web_config(service->server, web, err);
    if (r >= 0)
        r = monitor_reload(service->monitor, TAKE_PTR(config), err);
    if (r >= 0 && web)
        server_set_web_config(service->server, TAKE_PTR(web));
    return r;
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

static int adopt_sockets(struct service *service, int n_sockets, struct error *err)
{
    if (service->options->n_listen > 0)
        log_warn("--web.listen-address is not used, since systemd has passed sockets");
    for (int fd = SD_LISTEN_FDS_START; fd < SD_LISTEN_FDS_START + n_sockets; fd++) {
        if (sd_is_socket(fd, AF_UNSPEC, SOCK_STREAM, 1) <= 0)
            return error_set(err, -EINVAL,
                             "fd %d from systemd is not a listening stream socket; "
                             "the socket unit needs ListenStream= and Accept=no",
                             fd);
        int r = server_adopt(service->server, fd, err);
        if (r < 0)
            return r;
        (void)close(fd);
    }
    return 0;
}

static int start_listening(struct service *service, struct error *err)
{
    const struct service_options *options = service->options;
    const struct config *config = monitor_config(service->monitor);

    int r = sd_listen_fds(0);
    if (r < 0)
        return error_set(err, r, "cannot take the sockets that LISTEN_FDS names: %s", strerror(-r));
    if (r > 0)
        return adopt_sockets(service, r, err);

    service->listens_by_config = options->n_listen == 0;
    size_t n = service->listens_by_config ? config->n_listen : options->n_listen;
    for (size_t i = 0; i < n && r >= 0; i++)
        r = server_listen(service->server,
                          service->listens_by_config ? config->listen[i].text : options->listen[i], err);
    return r;
}

static int open_control(struct service *service, struct error *err)
{
    const struct service_options *options = service->options;
    const struct control_actions actions = { service, set_paused, reload };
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
    const struct server_source source = { service, take_snapshot, is_ready, last_reload_successful };
    CLEANUP(config_freep) struct config *config = NULL;
    CLEANUP(web_config_freep) struct web_config *web = NULL;

    int r = open_loop(service, err);
    if (r >= 0)
        r = load_files(service->options, &config, &web, err);
    if (r < 0)
        return r;

    log_info("pmustatd " PMUSTATD_VERSION " starting with %s", config->path ? config->path : "the defaults");
    (void)kernel_raise_fd_limit();
    privileges_drop_sys_admin(config);

    r = monitor_new(TAKE_PTR(config), &service->monitor, err);
    if (r >= 0)
        r = server_new(service->loop, source, TAKE_PTR(web), &service->server, err);
    if (r >= 0)
        r = start_listening(service, err);
    if (r >= 0)
        r = open_control(service, err);
    return r;
}

/* Returns how long the loop may sleep. */
static uint64_t tick_if_due(struct service *service)
{
    uint64_t now_ns = kernel_now_ns(), deadline_ns = monitor_deadline_ns(service->monitor);

    if (now_ns < deadline_ns)
        return deadline_ns - now_ns;

    monitor_tick(service->monitor);
    if (monitor_deadline_ns(service->monitor) > deadline_ns)
        notifier_feed_watchdog(&service->notifier, now_ns);
    if (now_ns >= service->status_due_ns)
        refresh_status(service);

    now_ns = kernel_now_ns();
    deadline_ns = monitor_deadline_ns(service->monitor);
    return now_ns < deadline_ns ? deadline_ns - now_ns : 0;
}

/* The tick is the timeout of the wait, not a timer source. So a wake-up costs one system call where a
 * timerfd costs three. Each turn runs at most one tick and one handler, so neither starves the other. */
static int run_loop(struct service *service, struct error *err)
{
    while (!service->stopping) {
        int r = sd_event_run(service->loop, (tick_if_due(service) + NS_PER_USEC - 1) / NS_PER_USEC);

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
        .notifier = notifier_from_environment(),
    };

    int r = start(&service, err);
    if (r < 0)
        return r;
    announce_ready(&service);
    r = run_loop(&service, err);
    notifier_stopping();
    return r;
}
