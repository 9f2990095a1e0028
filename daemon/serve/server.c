/* server.c: joins libmicrohttpd and the listening sockets to the event loop. */
#include "server.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>

#include "requests.h"
#include "server_settings.h"

/* Room for the largest request, libmicrohttpd's note of each field, and our own headers. */
enum { CONNECTION_MEMORY = REQUEST_MAX_BYTES + 64 * REQUEST_MAX_FIELDS + 1024 };
/* The standard streams, the channel, netlink, /proc/net, and those of the loop and of libmicrohttpd. */
enum { OWN_FDS = 16 };
enum { LOGGED_HANDSHAKES = 5, LOGGED_HANDSHAKE_INTERVAL_SECONDS = 10 };
enum { ACCEPT_PAUSE_US = 10 * 1000 };

static void enable_listeners(const struct server *server, int enabled)
{
    for (size_t i = 0; i < server->n_listeners; i++)
        (void)sd_event_source_set_enabled(server->listeners[i], enabled);
}

/* Lets libmicrohttpd work, and sets the timer. Not from inside its callbacks. */
static void server_run(struct server *server)
{
    const uint64_t now_us = server_now_us(server);
    MHD_UNSIGNED_LONG_LONG timeout_ms = 0;
    uint64_t armed_us = 0;

    upstream_show_life(server->upstream);
    server_settings_follow(server);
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
    /* Each request puts its client's deadline off. To wake early once is cheaper than to follow that. */
    if (due_us < armed_us || armed_us <= now_us)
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

static int on_first_bytes(sd_event_source *source, int fd, uint32_t events, void *context)
{
    struct client *client = context;
    struct server *server = client->server;

    (void)source;
    (void)fd;
    (void)events;
    server_settings_follow(server);
    client_hand_over(client);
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
        client_admit(place, server, fd, &peer, length, on_first_bytes);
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
                            MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY + server->header_room,
                            MHD_OPTION_NOTIFY_CONNECTION, clients_on_connection, server,
                            MHD_OPTION_URI_LOG_CALLBACK, requests_on_start, server,
                            MHD_OPTION_NOTIFY_COMPLETED, requests_on_end, server,
                            tls ? MHD_OPTION_HTTPS_CERT_CALLBACK : MHD_OPTION_END, no_certificate,
                            MHD_OPTION_END);
    /* clang-format on */
}

static int join_loop(struct server *server, const int *listeners)
{
    const int http_fd = MHD_get_daemon_info(server->http, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;

    int r = sd_event_add_io(server->loop, NULL, http_fd, EPOLLIN, on_http_events, server);
    if (r >= 0)
        r = sd_event_add_io(server->loop, &server->password_checked, server->passwords.done_fd, EPOLLIN,
                            on_http_events, server);
    for (size_t i = 0; i < server->n_listeners && r >= 0; i++)
        r = sd_event_add_io(server->loop, &server->listeners[i], listeners[i], EPOLLIN, on_connection,
                            server);
    /* An accuracy of 0 would mean 250 ms. */
    if (r >= 0)
        r = sd_event_add_time(server->loop, &server->timer, CLOCK_MONOTONIC, UINT64_MAX, 1, on_timer, server);
    return r < 0 ? r : sd_event_source_set_enabled(server->timer, SD_EVENT_ON);
}

/* Were the fds to run out first, nobody would be displaced, and idle clients would lock out the rest. */
static size_t clients_that_fit(uint64_t fd_limit, size_t n_listeners)
{
    const uint64_t n_others = OWN_FDS + n_listeners + (CLIENT_PLACES - MAX_CLIENTS);

    return fd_limit > n_others ? MIN(fd_limit - n_others, MAX_CLIENTS) : 1;
}

int server_new(struct upstream *upstream, struct peers *peers, const int *listeners, size_t n_listeners,
               uint64_t fd_limit, struct server **ret, struct error *err)
{
    struct server *server = calloc(1, sizeof(*server));

    if (!server)
        return error_oom(err);
    server->upstream = server->routes.upstream = upstream;
    server->peers = peers;
    server->n_listeners = n_listeners;
    server->max_clients = clients_that_fit(fd_limit, n_listeners);
    server->handshake_log =
        (struct rate_limit){ .interval_ns = LOGGED_HANDSHAKE_INTERVAL_SECONDS * NS_PER_SEC,
                             .burst = LOGGED_HANDSHAKES };
    server_settings_follow(server);

    int r = sd_event_new(&server->loop);
    if (r >= 0)
        r = passwords_open(&server->passwords);
    if (r >= 0 && !(server->http = start_http(server)))
        return error_set(err, -EIO, "cannot start libmicrohttpd%s",
                         server_uses_tls(server) ? " with TLS" : "");
    if (r < 0 || (r = join_loop(server, listeners)) < 0)
        return error_set(err, r, "cannot start its event loop: %s", strerror(-r));
    *ret = server;
    return 0;
}

int server_serve(struct server *server, struct error *err)
{
    for (;;) {
        upstream_show_life(server->upstream);
        const int r = sd_event_run(server->loop, CHANNEL_HEARTBEAT_NS / NS_PER_USEC);

        if (r < 0)
            return error_set(err, r, "its event loop failed: %s", strerror(-r));
        if (r == 0)
            server_run(server);
    }
}
