/* intake.h: how many bytes of HTTP a client has sent. libmicrohttpd tells of a request only once its first
 * line is whole, so nothing else shows that one has begun. */
#pragma once
#include <gnutls/gnutls.h>
#include <stdbool.h>
#include <stdint.h>

struct intake {
    int fd;
    bool is_unix;
    gnutls_session_t session; /* NULL for plain HTTP */
    uint64_t n_tls_bytes;     /* read from the socket since the handshake */
    uint64_t first_record;    /* the sequence number of the first after the handshake */
};

/* Call it before anything is read from `fd`, and after the last peek. `intake` must outlive `session`. */
void intake_start(struct intake *intake, int fd, bool is_unix, gnutls_session_t session);
/* Call it when the client's Finished has been read. */
void intake_end_handshake(struct intake *intake);
/* Too high for a client that pads its TLS records or changes its keys, and never too low. */
uint64_t intake_n_bytes(const struct intake *intake);
