/* clients.h: the inside of a server, for daemon/serve/ alone. */
#pragma once
#include <netinet/in.h>

#include "passwords.h"
#include "routes.h"

/* Well within SPARE_FDS. One that has been dropped keeps its place until libmicrohttpd has noticed. */
enum { MAX_CLIENTS = 128, CLIENT_PLACES = MAX_CLIENTS + 16, PEER_BUCKETS = 256 };

enum client_state {
    CLIENT_NONE,
    CLIENT_SILENT, /* accepted, and not yet given to libmicrohttpd */
    CLIENT_ASKING,
    CLIENT_SUSPENDED, /* waiting for its password to be checked */
    CLIENT_RECEIVING,
    CLIENT_IDLE,
    CLIENT_DROPPED,
};

struct client {
    struct server *server;
    enum client_state state;
    uint64_t since_us; /* when it entered the state */
    int fd;
    struct sockaddr_storage peer;
    socklen_t peer_length;
    sd_event_source *first_bytes;
    struct MHD_Connection *connection;
    struct web_config *web; /* the one that its TLS session uses */
};

struct server {
    sd_event *loop;
    struct arena arena;
    struct web_config *web;
    struct routes routes;
    struct MHD_Daemon *http;
    sd_event_source *http_events, *timer, *password_checked;
    sd_event_source **listeners;
    size_t n_listeners;
    uint64_t accept_again_us; /* 0 unless accepting is put off */

    struct client clients[CLIENT_PLACES];
    bool was_crowded;
    struct client *arriving; /* during MHD_add_connection() */

    struct passwords passwords;
    uint8_t wrong_passwords[PEER_BUCKETS]; /* lately, by a hash of the peer's address */
    size_t checked_bucket;
};

/* clients.c */
bool server_uses_tls(const struct server *server);
uint64_t server_now_us(const struct server *server);
/* A free place, or NULL if there is none for now. At the limit, whoever has been idle or stalled for the
 * longest makes room. */
struct client *clients_make_room(struct server *server);
/* Takes over `fd`. */
void client_admit(struct client *client, struct server *server, int fd, const struct sockaddr_storage *peer,
                  socklen_t peer_length);
/* Drops those that are overdue, and returns the next deadline, or UINT64_MAX. */
uint64_t clients_enforce_deadlines(struct server *server);
/* For MHD_OPTION_NOTIFY_CONNECTION. */
void clients_on_connection(void *context, struct MHD_Connection *connection, void **socket_context,
                           enum MHD_ConnectionNotificationCode code);
struct client *client_of(struct MHD_Connection *connection);
void client_enter(struct client *client, enum client_state state);
void client_drop(struct client *client);

/* requests.c. The first three are libmicrohttpd's callbacks. */
void *requests_on_start(void *context, const char *uri, struct MHD_Connection *connection);
enum MHD_Result requests_handle(void *context, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *body,
                                size_t *body_length, void **request_context);
void requests_on_end(void *context, struct MHD_Connection *connection, void **request_context,
                     enum MHD_RequestTerminationCode code);
void requests_end_password_check(struct server *server);
/* Resumes the clients whose verdict is known, and starts the next check. Returns whether it resumed any. */
bool requests_check_passwords(struct server *server);

/* server.c */
/* Lets libmicrohttpd work, and sets the timer. Not from inside its callbacks. */
void server_run(struct server *server);
