/* requests.c: takes a request through authentication to its route. */
#include <string.h>

#include "clients.h"

void *requests_on_start(void *context, const char *uri, struct MHD_Connection *connection)
{
    struct client *client = client_of(connection);

    (void)context;
    (void)uri;
    if (client->state == CLIENT_IDLE)
        client_enter(client, CLIENT_ASKING);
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

static const char *authorization_of(const struct client *client)
{
    return MHD_lookup_connection_value(client->connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_AUTHORIZATION);
}

static enum password_verdict verdict_on(const struct client *client)
{
    const struct server *server = client->server;

    if (!server->web || server->web->n_users == 0)
        return PASSWORD_RIGHT;
    return passwords_recall(&server->passwords, server->web, authorization_of(client));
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
    /* A reply from the first call ends keep-alive, and spares us the body. That suits only a refusal. */
    if (!*request_context &&
        (strcmp(method, MHD_HTTP_METHOD_GET) == 0 || strcmp(method, MHD_HTTP_METHOD_HEAD) == 0)) {
        *request_context = client;
        return MHD_YES;
    }
    if (*body_length > 0) {
        *body_length = 0;
        return MHD_YES;
    }

    const enum password_verdict verdict = verdict_on(client);
    client_enter(client, verdict == PASSWORD_UNKNOWN ? CLIENT_SUSPENDED : CLIENT_RECEIVING);
    if (verdict == PASSWORD_RIGHT)
        return routes_answer(&server->routes, server->web, connection, method, path);
    if (verdict == PASSWORD_WRONG)
        return routes_answer_briefly(server->web, connection, MHD_HTTP_UNAUTHORIZED, "Unauthorized.\n");
    MHD_suspend_connection(connection);
    return MHD_YES;
}

static size_t peer_bucket(const struct client *client)
{
    const uint8_t *address = NULL;
    size_t length = 0, hash = 0;

    if (client->peer.ss_family == AF_INET) {
        address = (const uint8_t *)&((const struct sockaddr_in *)&client->peer)->sin_addr;
        length = sizeof(struct in_addr);
    } else if (client->peer.ss_family == AF_INET6) {
        address = ((const struct sockaddr_in6 *)&client->peer)->sin6_addr.s6_addr;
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
    if (passwords_start_check(&server->passwords, server->web, authorization_of(next)) == 0)
        return resumed;
    client_drop(next);
    return true;
}
