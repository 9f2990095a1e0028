/* handshake.h: a connection's TLS handshake. libmicrohttpd runs it and keeps its errors to itself, so we
 * follow how far it came. */
#pragma once
#include "pmustatd/serve/web_config.h"

struct handshake {
    const struct web_tls *tls;
    const char *failure; /* the reason, if it were to end now; NULL once it has succeeded */
    bool verified;       /* the client has a certificate from `client_ca` */
};

/* Call it before the handshake. `handshake` and `tls` must outlive the session. Returns whether it worked. */
bool handshake_prepare(struct handshake *handshake, const struct web_tls *tls, gnutls_session_t session);
