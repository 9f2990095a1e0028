#include "intake.h"

#include <endian.h>
#include <limits.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

static ssize_t pull(gnutls_transport_ptr_t context, void *data, size_t size)
{
    struct intake *intake = context;
    const ssize_t length = recv(intake->fd, data, size, 0);

    intake->n_tls_bytes += length > 0 ? (uint64_t)length : 0;
    return length;
}

void intake_start(struct intake *intake, int fd, bool is_unix, gnutls_session_t session)
{
    *intake = (struct intake){ .fd = fd, .is_unix = is_unix, .session = session };
    if (session) {
        gnutls_transport_set_ptr2(session, intake, gnutls_transport_get_ptr(session));
        gnutls_transport_set_pull_function(session, pull);
    } else if (is_unix) {
        /* A Unix socket keeps no count, but each read lowers this offset: see socket(7). */
        (void)setsockopt(fd, SOL_SOCKET, SO_PEEK_OFF, &(int){ INT_MAX }, sizeof(int));
    }
}

static uint64_t next_record(gnutls_session_t session)
{
    uint64_t number = 0;

    (void)gnutls_record_get_state(session, true, NULL, NULL, NULL, (unsigned char *)&number);
    return be64toh(number);
}

void intake_end_handshake(struct intake *intake)
{
    intake->n_tls_bytes = 0;
    /* TLS 1.3 is about to change its keys, and to count from 0 again. */
    if (gnutls_protocol_get_version(intake->session) == GNUTLS_TLS1_2)
        intake->first_record = next_record(intake->session);
}

/* A record that is not whole yet counts with all of its bytes. */
static uint64_t n_bytes_within_tls(const struct intake *intake)
{
    /* For CBC, GnuTLS gives only the most that a record may add. */
    if (gnutls_mac_get(intake->session) != GNUTLS_MAC_AEAD)
        return intake->n_tls_bytes;
    return intake->n_tls_bytes - (next_record(intake->session) - intake->first_record) *
                                     gnutls_record_overhead_size(intake->session);
}

uint64_t intake_n_bytes(const struct intake *intake)
{
    struct tcp_info info = { 0 };
    int offset = INT_MAX;

    if (intake->session)
        return n_bytes_within_tls(intake);
    if (intake->is_unix) {
        (void)getsockopt(intake->fd, SOL_SOCKET, SO_PEEK_OFF, &offset, &(socklen_t){ sizeof(offset) });
        return offset > 0 ? (uint64_t)(INT_MAX - offset) : UINT64_MAX;
    }
    (void)getsockopt(intake->fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){ sizeof(info) });
    return info.tcpi_bytes_received;
}
