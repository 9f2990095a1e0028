/* handshake.h: a connection's TLS handshake. libmicrohttpd runs it and keeps its errors to itself, so we
 * follow how far it came. */
#pragma once
#include "intake.h"
#include "pmustatd/serve/web_config.h"

struct handshake {
    const struct web_tls *tls;
    struct intake *intake;
    const char *failure; /* the reason, if it were to end now; NULL once it has succeeded */
    bool verified;       /* the client has a certificate from `client_ca` */
};

/* Call it before the handshake. All three must outlive the intake's session. Returns whether it worked. */
bool handshake_prepare(struct handshake *handshake, const struct web_tls *tls, struct intake *intake);
