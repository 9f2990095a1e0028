#include "handshake.h"

#include <arpa/inet.h>
#include <gnutls/x509.h>
#include <string.h>

DEFINE_CLEANUP(gnutls_x509_crt_t, gnutls_x509_crt_deinit);

/* libmicrohttpd has the session's usual pointer, and no session database. */
static struct handshake *handshake_of(gnutls_session_t session)
{
    return gnutls_db_get_ptr(session);
}

static bool is_allowed(const struct web_tls *tls, int type, const char *name, size_t length)
{
    char address[INET6_ADDRSTRLEN];

    if (type == GNUTLS_SAN_IPADDRESS &&
        (length == sizeof(struct in_addr) || length == sizeof(struct in6_addr))) {
        name =
            inet_ntop(length == sizeof(struct in_addr) ? AF_INET : AF_INET6, name, address, sizeof(address));
        length = strlen(address);
    } else if (type != GNUTLS_SAN_DNSNAME && type != GNUTLS_SAN_RFC822NAME && type != GNUTLS_SAN_URI) {
        return false;
    }
    FOREACH(allowed, tls->allowed_names, tls->n_allowed_names) {
        if (strlen(*allowed) == length && memcmp(*allowed, name, length) == 0)
            return true;
    }
    return false;
}

static bool has_allowed_name(const struct web_tls *tls, const gnutls_datum_t *der)
{
    CLEANUP(gnutls_x509_crt_deinitp) gnutls_x509_crt_t certificate = NULL;

    if (gnutls_x509_crt_init(&certificate) < 0 ||
        gnutls_x509_crt_import(certificate, der, GNUTLS_X509_FMT_DER) < 0)
        return false;
    for (unsigned i = 0;; i++) {
        char name[2048];
        size_t length = sizeof(name);
        const int type = gnutls_x509_crt_get_subject_alt_name(certificate, i, name, &length, NULL);

        if (type < 0 && type != GNUTLS_E_SHORT_MEMORY_BUFFER)
            return false;
        if (is_allowed(tls, type, name, length))
            return true;
    }
}

static const char *fault_of_certificate(gnutls_session_t session)
{
    gnutls_typed_vdata_st purpose = { GNUTLS_DT_KEY_PURPOSE_OID, (unsigned char *)GNUTLS_KP_TLS_WWW_CLIENT,
                                      0 };
    unsigned faults = 0;

    if (gnutls_certificate_verify_peers(session, &purpose, 1, &faults) < 0)
        return "its certificate cannot be read";
    if (faults & GNUTLS_CERT_SIGNER_NOT_FOUND)
        return "its certificate is not from the client CA";
    if (faults & (GNUTLS_CERT_EXPIRED | GNUTLS_CERT_NOT_ACTIVATED))
        return "its certificate has expired, or is not valid yet";
    if (faults & GNUTLS_CERT_PURPOSE_MISMATCH)
        return "its certificate is not for client authentication";
    return faults ? "its certificate is not valid" : NULL;
}

/* Whether there has to be a certificate at all is GnuTLS's business. */
static int verify_client(gnutls_session_t session)
{
    struct handshake *handshake = handshake_of(session);
    const struct web_tls *tls = handshake->tls;
    unsigned n_certificates = 0;
    const gnutls_datum_t *chain = gnutls_certificate_get_peers(session, &n_certificates);

    if (!chain)
        return 0;
    const char *fault = tls->verifies_clients ? fault_of_certificate(session) : NULL;
    if (!fault && tls->n_allowed_names > 0 && !has_allowed_name(tls, chain))
        fault = "its certificate has none of the names in 'client_allowed_sans'";
    if (fault)
        handshake->failure = fault;
    handshake->verified = tls->verifies_clients && !fault;
    return fault ? GNUTLS_E_CERTIFICATE_ERROR : 0;
}

/* `cipher_suites` must not narrow TLS 1.3, but GnuTLS has one list of ciphers for all versions. */
static int choose_suites(gnutls_session_t session)
{
    const struct web_tls *tls = handshake_of(session)->tls;

    if (gnutls_protocol_get_version(session) != GNUTLS_TLS1_2)
        return 0;
    return tls->tls12_priorities ? gnutls_priority_set(session, tls->tls12_priorities)
                                 : GNUTLS_E_NO_CIPHER_SUITES;
}

static int follow(gnutls_session_t session, unsigned type, unsigned when, unsigned incoming,
                  const gnutls_datum_t *message)
{
    struct handshake *handshake = handshake_of(session);

    (void)message;
    if (type == GNUTLS_HANDSHAKE_CLIENT_HELLO && when == GNUTLS_HOOK_PRE)
        handshake->failure = "it offers no TLS version, cipher suite or curve that the web config allows";
    else if (type == GNUTLS_HANDSHAKE_SERVER_HELLO)
        handshake->failure = "it broke off; it may not trust our certificate";
    else if (type == GNUTLS_HANDSHAKE_CERTIFICATE_PKT && incoming && when == GNUTLS_HOOK_PRE)
        handshake->failure = "it sent no usable certificate";
    if (type == GNUTLS_HANDSHAKE_FINISHED && incoming && when == GNUTLS_HOOK_POST) {
        handshake->failure = NULL;
        intake_end_handshake(handshake->intake);
    }
    return 0;
}

bool handshake_prepare(struct handshake *handshake, const struct web_tls *tls, struct intake *intake)
{
    gnutls_session_t session = intake->session;

    *handshake =
        (struct handshake){ .tls = tls, .intake = intake, .failure = "it sent no whole ClientHello" };
    gnutls_db_set_ptr(session, handshake);
    gnutls_handshake_set_hook_function(session, GNUTLS_HANDSHAKE_ANY, GNUTLS_HOOK_BOTH, follow);
    gnutls_handshake_set_post_client_hello_function(session, choose_suites);
    gnutls_certificate_server_set_request(session, tls->client_certificate);
    gnutls_session_set_verify_function(session, verify_client);
    return gnutls_priority_set(session, tls->priorities) == 0 &&
           gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, tls->credentials) == 0;
}
