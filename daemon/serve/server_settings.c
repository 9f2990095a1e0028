#include "server_settings.h"

enum { USUAL_HEADER_BYTES = 1024 };

/* It cannot change while libmicrohttpd runs, and to allow for the limit from the start would slow each
 * request. */
static void reserve_header_room(struct server *server)
{
    const size_t needed = server->web ? server->web->n_header_bytes : 0;

    if (!server->http)
        server->header_room = needed > USUAL_HEADER_BYTES ? WEB_MAX_HEADER_BYTES : USUAL_HEADER_BYTES;
    else if (needed > server->header_room)
        upstream_fail(server->upstream, "it needs more room for the web config's headers");
}

static struct web_config *fetch_web_config(struct upstream *upstream)
{
    CLEANUP(buffer_release) struct buffer sources = { 0 };
    struct web_config *web = NULL;
    struct error err;

    /* To go on with the old one would admit those whom the new one shuts out. */
    if (!upstream_ask(upstream, CHANNEL_WEB_CONFIG, 0, &sources).ok)
        upstream_fail(upstream, "out of memory");
    if (sources.length > 0 && web_config_rebuild(&sources, &web, &err) < 0)
        upstream_fail(upstream, err.message);
    return web;
}

void server_settings_follow(struct server *server)
{
    const uint64_t version = server->upstream->board->settings_version;

    if (version == server->settings_version)
        return;
    server->settings_version = version;

    trusted_users_release(&server->trusted_users);
    if (!upstream_ask(server->upstream, CHANNEL_TRUSTED_USERS, 0, &server->trusted_users.ranges).ok)
        upstream_fail(server->upstream, "out of memory");
    web_config_free(server->web);
    server->web = fetch_web_config(server->upstream);
    reserve_header_room(server);

    routes_forget_replies(&server->routes);
    FOREACH(client, server->clients, CLIENT_PLACES) {
        if (client->web && client->state == CLIENT_IDLE)
            client_drop(client);
    }
}
