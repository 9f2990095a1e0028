/* clients.c: the life of a connection. We accept them ourselves, and give each to libmicrohttpd only once it
 * has spoken, one for each turn of the loop. So a crowd of TLS handshakes cannot pass for a hang. */
#include "clients.h"

#include <linux/tcp.h>
#include <malloc.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>

#define US_PER_SEC UINT64_C(1000000)

/* libmicrohttpd's own timeout measures silence, which a client that trickles never reaches. */
static const unsigned allowed_seconds[] = {
    [CLIENT_SILENT] = 10,    [CLIENT_ASKING] = 10, [CLIENT_SUSPENDED] = 30,
    [CLIENT_RECEIVING] = 20, [CLIENT_IDLE] = 150, /* over Prometheus's longest useful interval */
};
/* Each may hold a copy of the page in memory. */
enum { MAX_SLOW_RECEIVERS = 8 };
enum { GRACE_US = 100 * 1000, CROWD = 16 };

bool server_uses_tls(const struct server *server)
{
    return server->web && server->web->tls.credentials;
}

uint64_t server_now_us(const struct server *server)
{
    uint64_t now_us = 0;

    (void)sd_event_now(server->loop, CLOCK_MONOTONIC, &now_us);
    return now_us;
}

static bool is_live(const struct client *client)
{
    return client->state != CLIENT_NONE && client->state != CLIENT_DROPPED;
}

static uint64_t deadline_us(const struct client *client)
{
    return client->since_us + allowed_seconds[client->state] * US_PER_SEC;
}

void client_enter(struct client *client, enum client_state state)
{
    if (client->state == CLIENT_DROPPED)
        return;
    client->state = state;
    client->since_us = server_now_us(client->server);
}

static void forget(struct client *client)
{
    (void)sd_event_source_disable_unref(client->first_bytes);
    web_config_free(client->web);
    *client = (struct client){ 0 };
}

void client_drop(struct client *client)
{
    const int fd = client->fd;

    if (client->state == CLIENT_SILENT) {
        forget(client);
        (void)close(fd);
    } else if (is_live(client)) {
        if (client->state == CLIENT_SUSPENDED)
            MHD_resume_connection(client->connection);
        client->state = CLIENT_DROPPED;
        (void)shutdown(fd, SHUT_RDWR);
    }
}

void client_refuse(struct client *client, const char *status, const char *text)
{
    char reply[256];
    const size_t length = (size_t)snprintf(
        reply, sizeof(reply), "HTTP/1.0 %s\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n%s\n",
        status, text);

    if (client->web)
        (void)gnutls_record_send(client->intake.session, reply, length);
    else
        (void)send(client->fd, reply, length, MSG_NOSIGNAL);
    client_drop(client);
}

static void log_failed_handshake(const struct client *client, const char *reason)
{
    struct server *server = client->server;
    char host[NI_MAXHOST] = "a local client", others[64] = "";

    if (!rate_limit_take(&server->handshake_log, server_now_us(server) * NS_PER_USEC)) {
        server->n_unlogged_handshakes++;
        return;
    }
    if (client->address.ss_family != AF_UNIX)
        (void)getnameinfo((const struct sockaddr *)&client->address, client->address_length, host,
                          sizeof(host), NULL, 0, NI_NUMERICHOST);
    if (server->n_unlogged_handshakes > 0)
        (void)snprintf(others, sizeof(others), " (and %lu more were not logged)",
                       server->n_unlogged_handshakes);
    server->n_unlogged_handshakes = 0;
    upstream_warn(server->upstream, "the TLS handshake with %s failed: %s%s", host, reason, others);
}

struct client *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void clients_on_connection(void *context, struct MHD_Connection *connection, void **socket_context,
                           enum MHD_ConnectionNotificationCode code)
{
    struct server *server = context;
    struct client *client = code == MHD_CONNECTION_NOTIFY_CLOSED ? *socket_context : server->arriving;

    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        if (client->handshake.failure)
            log_failed_handshake(client, client->handshake.failure);
        forget(client);
        return;
    }
    *socket_context = client;
    client->connection = connection;
    gnutls_session_t session =
        server_uses_tls(server)
            ? MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session
            : NULL;
    intake_start(&client->intake, client->fd, client->address.ss_family == AF_UNIX, session);
    if (!session)
        return;
    client->web = server->web;
    client->web->n_references++;
    if (!handshake_prepare(&client->handshake, &client->web->tls, &client->intake))
        client_drop(client);
}

/* If the first word is no method, libmicrohttpd waits for the end of a line, or hangs up without a word. */
static bool may_start_with_method(const char *text, size_t length)
{
    const size_t n = strspn(text, "\r\n");
    const size_t end = n + strspn(text + n, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-");

    return end == length || (end > n && text[end] == ' ');
}

void client_hand_over(struct client *client)
{
    enum { TLS_HANDSHAKE = 0x16 };
    struct server *server = client->server;
    const bool tls = server_uses_tls(server);
    char bytes[4096];

    const ssize_t length = recv(client->fd, bytes, sizeof(bytes) - 1, MSG_PEEK);
    if (length <= 0) {
        if (length == 0 || errno != EAGAIN)
            client_drop(client);
        return;
    }
    bytes[length] = '\0';
    if (tls ? bytes[0] != TLS_HANDSHAKE : !may_start_with_method(bytes, (size_t)length)) {
        /* Closing with unread input would reset the connection, and lose the reply. */
        (void)recv(client->fd, bytes, sizeof(bytes), 0);
        if (tls)
            log_failed_handshake(client, "it does not speak TLS");
        client_refuse(client, "400 Bad Request",
                      tls ? "This port speaks HTTPS." : "This port speaks plain HTTP.");
        return;
    }
    client->first_bytes = sd_event_source_disable_unref(client->first_bytes);
    client->state = CLIENT_ASKING;
    server->arriving = client;
    if (MHD_add_connection(server->http, client->fd, (struct sockaddr *)&client->address,
                           client->address_length) != MHD_YES)
        forget(client);
}

static void notice_started_requests(struct server *server, uint64_t now_us)
{
    if (now_us < server->next_idle_check_us)
        return;
    server->next_idle_check_us = now_us + US_PER_SEC / 2;
    FOREACH(client, server->clients, CLIENT_PLACES) {
        if (client->state == CLIENT_IDLE && now_us > client->since_us &&
            intake_n_bytes(&client->intake) > client->n_request_bytes)
            client_enter(client, CLIENT_ASKING);
    }
}

static bool may_be_displaced(const struct client *client, uint64_t now_us)
{
    char byte = 0;

    if (client->state == CLIENT_IDLE)
        return true;
    return now_us >= client->since_us + GRACE_US &&
           !(client->state == CLIENT_SILENT && recv(client->fd, &byte, 1, MSG_PEEK) > 0);
}

struct client *clients_make_room(struct server *server)
{
    const uint64_t now_us = server_now_us(server);
    struct client *place = NULL, *victim = NULL;
    size_t n_live = 0;

    FOREACH(client, server->clients, CLIENT_PLACES) {
        place = !place && client->state == CLIENT_NONE ? client : place;
        n_live += is_live(client);
    }
    server->was_crowded |= n_live > CROWD;
    if (n_live < server->max_clients)
        return place;
    FOREACH(client, server->clients, CLIENT_PLACES) {
        if (is_live(client) && (!victim || client->since_us < victim->since_us) &&
            may_be_displaced(client, now_us))
            victim = client;
    }
    if (victim)
        client_drop(victim);
    return victim ? place : NULL;
}

void client_admit(struct client *client, struct server *server, int fd,
                  const struct sockaddr_storage *address, socklen_t address_length,
                  sd_event_io_handler_t on_first_bytes)
{
    /* For a reply that fits into the socket's buffer, only the kernel knows that it is not being read. */
    const unsigned unread_ms = allowed_seconds[CLIENT_RECEIVING] * 1000;

    *client =
        (struct client){ .server = server, .fd = fd, .address = *address, .address_length = address_length };
    client_enter(client, CLIENT_SILENT);
    (void)setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &unread_ms, sizeof(unread_ms));
    if (sd_event_add_io(server->loop, &client->first_bytes, fd, EPOLLIN, on_first_bytes, client) < 0)
        client_drop(client);
}

uint64_t clients_enforce_deadlines(struct server *server)
{
    const uint64_t now_us = server_now_us(server);
    uint64_t next_us = UINT64_MAX;
    size_t n_slow = 0, n_present = 0;

    notice_started_requests(server, now_us);
    FOREACH(client, server->clients, CLIENT_PLACES) {
        n_present += client->state != CLIENT_NONE;
        if (!is_live(client))
            continue;
        n_slow += client->state == CLIENT_RECEIVING && now_us > client->since_us + US_PER_SEC;
        if (deadline_us(client) <= now_us || n_slow > MAX_SLOW_RECEIVERS) {
            n_slow -= n_slow > MAX_SLOW_RECEIVERS;
            client_drop(client);
            next_us = now_us;
        } else if (deadline_us(client) < next_us) {
            next_us = deadline_us(client);
        }
    }
    /* glibc would keep the memory of a crowd that has left. */
    if (server->was_crowded && n_present < CROWD / 2) {
        server->was_crowded = false;
        (void)malloc_trim(0);
    }
    return next_us;
}
