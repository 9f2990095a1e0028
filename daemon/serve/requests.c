#include "requests.h"

#include <string.h>

#include "server_settings.h"

#define TOO_LARGE "The limit is 32 KiB, and 100 headers and arguments."

static size_t count_arguments(const char *uri)
{
    size_t n = 0;

    for (const char *next = strchr(uri, '?'); next; next = strchr(next + 1, '&'))
        n++;
    return n;
}

/* libmicrohttpd would copy the first Cookie header and split it up, so it is given an empty one first. Room
 * for that copy would cost every request, since the connection's memory is cleared after each. The second
 * value is for 1.0, which takes a header at the end of the list to lie in its own buffer. */
static void leave_cookies_unparsed(struct MHD_Connection *connection)
{
    (void)MHD_set_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_COOKIE, "");
    (void)MHD_set_connection_value(connection, MHD_FOOTER_KIND, "", "");
}

void *requests_on_start(void *context, const char *uri, struct MHD_Connection *connection)
{
    struct client *client = client_of(connection);

    server_settings_follow(context);
    if (client->state == CLIENT_IDLE)
        client_enter(client, CLIENT_ASKING);
    if (uri && (strlen(uri) > REQUEST_MAX_BYTES || count_arguments(uri) > REQUEST_MAX_FIELDS))
        client_refuse(client, "414 URI Too Long", TOO_LARGE);
    else
        leave_cookies_unparsed(connection);
    return NULL;
}

void requests_on_end(void *context, struct MHD_Connection *connection, void **request_context,
                     enum MHD_RequestTerminationCode code)
{
    const struct server *server = context;
    struct client *client = client_of(connection);

    (void)request_context;
    (void)code;
    /* Its certificate was checked against authorities that may have been withdrawn. */
    if (client->web && client->web != server->web)
        client_drop(client);
    else
        client_enter(client, CLIENT_IDLE);
}

static enum password_verdict verdict_on(const struct client *client)
{
    const struct server *server = client->server;

    if (!server->web || server->web->n_users == 0)
        return PASSWORD_RIGHT;
    return passwords_recall(&server->passwords, server->web, client->connection);
}

/* Whether a client that has passed the web config's checks may have fresh counts. */
static bool is_trusted(struct client *client)
{
    const struct server *server = client->server;

    if (client->handshake.verified || (server->web && server->web->n_users > 0))
        return true;
    if (!client->identified)
        client->peer = peers_identify(server->peers, client->fd);
    client->identified = true;
    return client->peer.kind == PEER_OTHER_HOST ||
           (client->peer.kind == PEER_LOCAL_USER &&
            trusted_users_include(&server->trusted_users, client->peer.uid));
}

/* libmicrohttpd's only limit is its memory, which a request shares with its reply. */
static bool is_within_limits(struct client *client)
{
    const size_t n_bytes =
        MHD_get_connection_info(client->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size;
    const int n_fields =
        MHD_get_connection_values(client->connection, MHD_HEADER_KIND | MHD_GET_ARGUMENT_KIND, NULL, NULL) -
        1; /* our empty cookie */

    client->n_request_bytes += n_bytes;
    return n_bytes <= REQUEST_MAX_BYTES && n_fields <= REQUEST_MAX_FIELDS;
}

enum MHD_Result requests_handle(void *context, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *body,
                                size_t *body_length, void **request_context)
{
    struct server *server = context;
    struct client *client = client_of(connection);

    (void)version;
    (void)body;
    if (client->state == CLIENT_DROPPED)
        return MHD_NO;
    if (!*request_context) {
        *request_context = client;
        if (!is_within_limits(client)) {
            client_refuse(client, "431 Request Header Fields Too Large", TOO_LARGE);
            return MHD_NO;
        }
        if (server->web && !rate_limit_take(&server->web->rate_limit, server_now_us(server) * NS_PER_USEC))
            return routes_answer_briefly(server->web, connection, MHD_HTTP_TOO_MANY_REQUESTS,
                                         "Too many requests.\n");
        /* A reply from the first call ends keep-alive, and spares us the body. That suits only a refusal. */
        if (strcmp(method, MHD_HTTP_METHOD_GET) == 0 || strcmp(method, MHD_HTTP_METHOD_HEAD) == 0)
            return MHD_YES;
    }
    if (*body_length > 0) {
        client->n_request_bytes += *body_length;
        *body_length = 0;
        return MHD_YES;
    }

    const enum password_verdict verdict = verdict_on(client);
    client_enter(client, verdict == PASSWORD_UNKNOWN ? CLIENT_SUSPENDED : CLIENT_RECEIVING);
    if (verdict == PASSWORD_RIGHT)
        return routes_answer(&server->routes, server->web, connection, method, path, is_trusted(client));
    if (verdict == PASSWORD_WRONG)
        return routes_answer_briefly(server->web, connection, MHD_HTTP_UNAUTHORIZED, "Unauthorized.\n");
    MHD_suspend_connection(connection);
    return MHD_YES;
}

static size_t peer_bucket(const struct client *client)
{
    const uint8_t *address = NULL;
    size_t length = 0, hash = 0;

    if (client->address.ss_family == AF_INET) {
        address = (const uint8_t *)&((const struct sockaddr_in *)&client->address)->sin_addr;
        length = sizeof(struct in_addr);
    } else if (client->address.ss_family == AF_INET6) {
        address = ((const struct sockaddr_in6 *)&client->address)->sin6_addr.s6_addr;
        length = sizeof(struct in6_addr);
    }
    for (size_t i = 0; i < length; i++)
        hash = 31 * hash + address[i];
    return hash % PEER_BUCKETS;
}

void requests_end_password_check(struct server *server)
{
    uint8_t *n_wrong = &server->wrong_passwords[server->checked_bucket];

    if (passwords_end_check(&server->passwords) == PASSWORD_RIGHT || ++*n_wrong < UINT8_MAX)
        return;
    for (size_t i = 0; i < PEER_BUCKETS; i++)
        server->wrong_passwords[i] /= 2;
}

/* Those who keep getting it wrong wait for those who do not. */
static bool goes_before(const struct client *a, const struct client *b)
{
    const uint8_t *n_wrong = a->server->wrong_passwords;

    if (n_wrong[peer_bucket(a)] != n_wrong[peer_bucket(b)])
        return n_wrong[peer_bucket(a)] < n_wrong[peer_bucket(b)];
    return a->since_us < b->since_us;
}

bool requests_check_passwords(struct server *server)
{
    struct client *next = NULL;
    bool resumed = false;

    FOREACH(client, server->clients, CLIENT_PLACES) {
        if (client->state != CLIENT_SUSPENDED || server->passwords.checking)
            continue;
        if (verdict_on(client) != PASSWORD_UNKNOWN) {
            client_enter(client, CLIENT_ASKING);
            MHD_resume_connection(client->connection);
            resumed = true;
        } else if (!next || goes_before(client, next)) {
            next = client;
        }
    }
    if (!next)
        return resumed;
    server->checked_bucket = peer_bucket(next);
    if (passwords_start_check(&server->passwords, server->web, next->connection) == 0)
        return resumed;
    client_drop(next);
    return true;
}
