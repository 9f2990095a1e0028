/* server.h: the HTTP server, inside the caller's sd-event loop. */
#pragma once
#include <systemd/sd-event.h>

#include "pmustatd/count/snapshot.h"
#include "pmustatd/serve/web_config.h"

/* What the server asks of the daemon, once per request at most. */
struct server_source {
    void *context;
    const struct snapshot *(*snapshot)(void *context); /* NULL gives a 503 */
    bool (*ready)(void *context);
    bool (*last_reload_successful)(void *context);
};

struct server;

/* Takes over `web`, even on failure. NULL is plain HTTP for anyone. The caller owns *ret. */
int server_new(sd_event *loop, struct server_source source, struct web_config *web, struct server **ret,
               struct error *err);
void server_free(struct server *server);
DEFINE_CLEANUP(struct server *, server_free);

/* Listens on HOST:PORT, [HOST]:PORT or :PORT, and logs the URL, with the real port if PORT is 0. */
int server_listen(struct server *server, const char *address, struct error *err);
/* Serves on a listening socket from systemd. The server works on a duplicate of `fd`. */
int server_adopt(struct server *server, int fd, struct error *err);

/* A reload in two steps, so that a failure elsewhere changes nothing. The check refuses what needs a
 * restart, such as turning TLS on or off. The change takes over `web` and cannot fail. */
int server_check_web_config(const struct server *server, const struct web_config *web, struct error *err);
void server_set_web_config(struct server *server, struct web_config *web);
