/* server.h: the HTTP server and its event loop. It lasts as long as the process. */
#pragma once
#include "peers.h"
#include "pmustatd/base/error.h"
#include "upstream.h"

struct server;

/* Takes over the listening sockets, and fetches its settings from `upstream`. */
int server_new(struct upstream *upstream, struct peers *peers, const int *listeners, size_t n_listeners,
               uint64_t fd_limit, struct server **ret, struct error *err);
/* Returns only for a failure. */
int server_serve(struct server *server, struct error *err);
