/* clients.h: the connections of a server, and the state that its parts share. */
#pragma once
#include <netinet/in.h>
#include <systemd/sd-event.h>

#include "handshake.h"
#include "passwords.h"
#include "peers.h"
#include "pmustatd/serve/trusted_users.h"
#include "routes.h"

/* One that has been dropped keeps its place until libmicrohttpd has noticed. */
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
    struct sockaddr_storage address;
    socklen_t address_length;
    bool identified; /* `peer` is set */
    struct peer peer;
    struct intake intake;
    uint64_t n_request_bytes; /* of the intake, those that belong to whole requests */
    sd_event_source *first_bytes;
    struct MHD_Connection *connection;
    struct web_config *web; /* the one that its TLS session uses */
    struct handshake handshake;
};

struct server {
    sd_event *loop;
    struct upstream *upstream;
    struct peers *peers;

    uint64_t settings_version;
    struct web_config *web; /* NULL is plain HTTP for anyone */
    size_t header_room;     /* for the web config's headers, in each connection's memory */
    struct trusted_users trusted_users;

    struct routes routes;
    struct MHD_Daemon *http;
    sd_event_source *timer, *password_checked, *listeners[CHANNEL_MAX_LISTENERS];
    size_t n_listeners;
    uint64_t accept_again_us; /* 0 unless accepting is put off */

    struct client clients[CLIENT_PLACES];
    size_t max_clients; /* below MAX_CLIENTS if fds are short */
    uint64_t next_idle_check_us;
    struct rate_limit handshake_log;
    unsigned long n_unlogged_handshakes;
    bool was_crowded;
    struct client *arriving; /* during MHD_add_connection() */

    struct passwords passwords;
    uint8_t wrong_passwords[PEER_BUCKETS]; /* lately, by a hash of the peer's address */
    size_t checked_bucket;
};

bool server_uses_tls(const struct server *server);
uint64_t server_now_us(const struct server *server);
/* A free place, or NULL if there is none for now. At the limit, whoever has been idle or stalled for the
 * longest makes room. */
struct client *clients_make_room(struct server *server);
/* Takes over `fd`. `on_first_bytes` is given the client, and should call client_hand_over(). */
void client_admit(struct client *client, struct server *server, int fd,
                  const struct sockaddr_storage *address, socklen_t address_length,
                  sd_event_io_handler_t on_first_bytes);
/* Gives a client that has spoken to libmicrohttpd, or refuses it. */
void client_hand_over(struct client *client);
/* Drops those that are overdue, and returns the next deadline, or UINT64_MAX. */
uint64_t clients_enforce_deadlines(struct server *server);
/* For MHD_OPTION_NOTIFY_CONNECTION. */
void clients_on_connection(void *context, struct MHD_Connection *connection, void **socket_context,
                           enum MHD_ConnectionNotificationCode code);
struct client *client_of(struct MHD_Connection *connection);
void client_enter(struct client *client, enum client_state state);
void client_drop(struct client *client);
/* Answers with `status`, such as "400 Bad Request", and drops the client. It goes past libmicrohttpd, which
 * may have no memory left for a reply. */
void client_refuse(struct client *client, const char *status, const char *text);
