/* clients.c: the life of a connection. We accept them ourselves, and give each to libmicrohttpd only once it
 * has spoken, one for each turn of the loop. So a crowd of TLS handshakes cannot hold up a tick. */
#include "clients.h"

#include <malloc.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/epoll.h>

#include "tls.h"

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

struct client *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void clients_on_connection(void *context, struct MHD_Connection *connection, void **socket_context,
                           enum MHD_ConnectionNotificationCode code)
{
    struct server *server = context;

    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        forget(*socket_context);
        return;
    }
    struct client *client = *socket_context = server->arriving;
    client->connection = connection;
    if (!server_uses_tls(server))
        return;
    client->web = server->web;
    client->web->n_references++;
    if (!tls_apply(&client->web->tls,
                   MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session))
        client_drop(client);
}

/* libmicrohttpd would wait for the end of a line, or hang up without a word. */
static const char *refusal_of(const struct server *server, const char *bytes, size_t length)
{
#define BAD_REQUEST "HTTP/1.0 400 Bad Request\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n"
    enum { TLS_HANDSHAKE = 0x16 };

    if (server_uses_tls(server))
        return bytes[0] == TLS_HANDSHAKE ? NULL : BAD_REQUEST "This port speaks HTTPS.\n";
    return request_can_start_with(bytes, length) ? NULL : BAD_REQUEST "This port speaks plain HTTP.\n";
}

static int on_first_bytes(sd_event_source *source, int fd, uint32_t events, void *context)
{
    struct client *client = context;
    struct server *server = client->server;
    char bytes[4096];

    (void)source;
    (void)events;
    const ssize_t length = recv(fd, bytes, sizeof(bytes), MSG_PEEK);
    if (length < 0 && errno == EAGAIN)
        return 0;
    const char *refusal = length > 0 ? refusal_of(server, bytes, (size_t)length) : NULL;
    if (refusal) {
        /* Closing with unread input would reset the connection, and lose the reply. */
        (void)recv(fd, bytes, sizeof(bytes), 0);
        (void)send(fd, refusal, strlen(refusal), MSG_NOSIGNAL);
    }
    if (refusal || length <= 0) {
        client_drop(client);
        return 0;
    }
    client->first_bytes = sd_event_source_disable_unref(client->first_bytes);
    client->state = CLIENT_ASKING;
    server->arriving = client;
    if (MHD_add_connection(server->http, fd, (struct sockaddr *)&client->peer, client->peer_length) !=
        MHD_YES)
        forget(client);
    server_run(server);
    return 0;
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
    if (n_live < MAX_CLIENTS)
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

void client_admit(struct client *client, struct server *server, int fd, const struct sockaddr_storage *peer,
                  socklen_t peer_length)
{
    /* For a reply that fits into the socket's buffer, only the kernel knows that it is not being read. */
    const unsigned unread_ms = allowed_seconds[CLIENT_RECEIVING] * 1000;

    *client = (struct client){ .server = server, .fd = fd, .peer = *peer, .peer_length = peer_length };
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
