/* server.c: joins libmicrohttpd and the listening sockets to the event loop. */
#include <string.h>
#include <sys/epoll.h>

#include "clients.h"
#include "listener.h"
#include "pmustatd/base/log.h"

/* The limit on a request's line and headers together. */
enum { CONNECTION_MEMORY = 32 * 1024 };
enum { ACCEPT_PAUSE_US = 10 * 1000 };

static void enable_listeners(const struct server *server, int enabled)
{
    for (size_t i = 0; i < server->n_listeners; i++)
        (void)sd_event_source_set_enabled(server->listeners[i], enabled);
}

void server_run(struct server *server)
{
    const uint64_t now_us = server_now_us(server);
    MHD_UNSIGNED_LONG_LONG timeout_ms = 0;
    uint64_t armed_us = 0;

    (void)MHD_run(server->http);
    const bool resumed = requests_check_passwords(server);
    uint64_t due_us = clients_enforce_deadlines(server);
    if (resumed)
        due_us = now_us;
    if (MHD_get_timeout(server->http, &timeout_ms) == MHD_YES && now_us + timeout_ms * 1000 < due_us)
        due_us = now_us + timeout_ms * 1000;
    if (server->accept_again_us && server->accept_again_us < due_us)
        due_us = server->accept_again_us;

    (void)sd_event_source_get_time(server->timer, &armed_us);
    if (due_us != armed_us)
        (void)sd_event_source_set_time(server->timer, due_us);
}

static int on_http_events(sd_event_source *source, int fd, uint32_t events, void *context)
{
    struct server *server = context;

    (void)fd;
    (void)events;
    if (source == server->password_checked)
        requests_end_password_check(server);
    server_run(server);
    return 0;
}

static int on_timer(sd_event_source *source, uint64_t due_us, void *context)
{
    struct server *server = context;

    (void)source;
    if (server->accept_again_us && server->accept_again_us <= due_us) {
        server->accept_again_us = 0;
        enable_listeners(server, SD_EVENT_ON);
    }
    server_run(server);
    return 0;
}

static int on_connection(sd_event_source *source, int listen_fd, uint32_t events, void *context)
{
    struct server *server = context;
    struct sockaddr_storage peer;
    socklen_t length = sizeof(peer);

    (void)source;
    (void)events;
    struct client *place = clients_make_room(server);
    int fd = place ? accept4(listen_fd, (struct sockaddr *)&peer, &length, SOCK_NONBLOCK | SOCK_CLOEXEC) : -1;
    if (fd >= 0) {
        client_admit(place, server, fd, &peer, length);
    } else if (!place || errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
        /* The socket stays readable, so the loop would spin. */
        enable_listeners(server, SD_EVENT_OFF);
        server->accept_again_us = server_now_us(server) + ACCEPT_PAUSE_US;
    }
    server_run(server);
    return 0;
}

/* libmicrohttpd does not start TLS without a source of certificates. Each session is given its own. */
static int no_certificate(void)
{
    return -1;
}

static struct MHD_Daemon *start_http(struct server *server)
{
    const bool tls = server_uses_tls(server);
    const unsigned flags =
        MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME | (tls ? MHD_USE_TLS : 0);

    /* clang-format off */
    return MHD_start_daemon(flags, 0, NULL, NULL, requests_handle, server,
                            MHD_OPTION_CONNECTION_LIMIT, (unsigned)CLIENT_PLACES,
                            MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
                            MHD_OPTION_NOTIFY_CONNECTION, clients_on_connection, server,
                            MHD_OPTION_URI_LOG_CALLBACK, requests_on_start, server,
                            MHD_OPTION_NOTIFY_COMPLETED, requests_on_end, server,
                            tls ? MHD_OPTION_HTTPS_CERT_CALLBACK : MHD_OPTION_END, no_certificate,
                            MHD_OPTION_END);
    /* clang-format on */
}

static int join_loop(struct server *server)
{
    const int http_fd = MHD_get_daemon_info(server->http, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;

    int r = sd_event_add_io(server->loop, &server->http_events, http_fd, EPOLLIN, on_http_events, server);
    if (r >= 0)
        r = sd_event_add_io(server->loop, &server->password_checked, server->passwords.done_fd, EPOLLIN,
                            on_http_events, server);
    /* An accuracy of 0 would mean 250 ms. */
    if (r >= 0)
        r = sd_event_add_time(server->loop, &server->timer, CLOCK_MONOTONIC, UINT64_MAX, 1, on_timer, server);
    return r < 0 ? r : sd_event_source_set_enabled(server->timer, SD_EVENT_ON);
}

int server_new(sd_event *loop, struct server_source source, struct web_config *web, struct server **ret,
               struct error *err)
{
    CLEANUP(server_freep) struct server *server = calloc(1, sizeof(*server));

    if (!server) {
        web_config_free(web);
        return error_oom(err);
    }
    server->loop = loop;
    server->web = web;
    routes_open(&server->routes, source);
    int r = passwords_open(&server->passwords);
    if (r >= 0 && !(server->http = start_http(server)))
        return error_set(err, -EIO, "cannot start libmicrohttpd%s",
                         server_uses_tls(server) ? " with TLS" : "");
    if (r < 0 || (r = join_loop(server)) < 0)
        return error_set(err, r, "cannot start the HTTP server: %s", strerror(-r));
    *ret = TAKE_PTR(server);
    return 0;
}

void server_free(struct server *server)
{
    if (!server)
        return;
    for (size_t i = 0; i < server->n_listeners; i++)
        (void)sd_event_source_disable_unref(server->listeners[i]);
    (void)sd_event_source_disable_unref(server->http_events);
    (void)sd_event_source_disable_unref(server->password_checked);
    (void)sd_event_source_disable_unref(server->timer);
    for (size_t i = 0; i < CLIENT_PLACES; i++)
        client_drop(&server->clients[i]);
    if (server->http)
        MHD_stop_daemon(server->http);
    passwords_close(&server->passwords);
    routes_close(&server->routes);
    web_config_free(server->web);
    arena_release(&server->arena);
    free(server);
}

/* Takes over `fd`, which may be a negative errno. */
static int serve_on(struct server *server, int fd, struct error *err)
{
    char name[LISTENER_NAME_SIZE];

    if (fd < 0)
        return fd;
    sd_event_source **listener = ARENA_APPEND(&server->arena, server->listeners, server->n_listeners);
    int r = listener ? sd_event_add_io(server->loop, listener, fd, EPOLLIN, on_connection, server) : -ENOMEM;
    if (r < 0) {
        (void)close(fd);
        return error_set(err, r, "cannot watch a listening socket: %s", strerror(-r));
    }
    (void)sd_event_source_set_io_fd_own(*listener, true);
    listener_name(fd, name);
    log_info("listening on %s://%s/metrics", server_uses_tls(server) ? "https" : "http", name);
    return 0;
}

int server_listen(struct server *server, const char *address, struct error *err)
{
    return serve_on(server, listener_open(address, err), err);
}

int server_adopt(struct server *server, int fd, struct error *err)
{
    return serve_on(server, listener_duplicate(fd, err), err);
}

int server_check_web_config(const struct server *server, const struct web_config *web, struct error *err)
{
    if (server_uses_tls(server) == (web->tls.credentials != NULL))
        return 0;
    return error_at(err, -EINVAL, (struct location){ .file = web->path },
                    "turning TLS %s takes a restart and not a reload", web->tls.credentials ? "on" : "off");
}

void server_set_web_config(struct server *server, struct web_config *web)
{
    web_config_free(server->web);
    server->web = web;
    routes_forget_replies(&server->routes);
    FOREACH(client, server->clients, CLIENT_PLACES) {
        if (client->web && client->state == CLIENT_IDLE)
            client_drop(client);
    }
    server_run(server);
}
