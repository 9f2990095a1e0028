#include "tls.h"

#include <gnutls/x509.h>
#include <stdio.h>
#include <string.h>

#include "pmustatd/base/file.h"

enum { PEM_MAX_BYTES = 4 * 1024 * 1024 };

/* PEM text that stands under `key`, or in the file under `key`_file. */
struct pem {
    struct buffer text;
    const struct tree_node *node; /* NULL if neither is given */
};

static void pem_release(struct pem *pem)
{
    if (pem->text.data)
        explicit_bzero(pem->text.data, pem->text.length);
    buffer_release(&pem->text);
}

static gnutls_datum_t pem_datum(const struct pem *pem)
{
    return (gnutls_datum_t){ (unsigned char *)pem->text.data, (unsigned)pem->text.length };
}

static const struct tree_node *find_setting(const struct tree_node *map, const char *key)
{
    const struct tree_node *node = tree_get(map, key);

    return node && node->kind == TREE_SCALAR && !*node->text ? NULL : node;
}

static int pem_read(const struct tree_node *map, const char *key, struct pem *pem, struct error *err)
{
    CLEANUP(arena_release) struct arena scratch = { 0 };
    char file_key[32];

    (void)snprintf(file_key, sizeof(file_key), "%s_file", key);
    const struct tree_node *text = find_setting(map, key), *file = find_setting(map, file_key);
    if (text && file)
        return error_at(err, -EINVAL, file->where, "both '%s' and '%s' are given; keep one", key, file_key);
    pem->node = text ? text : file;
    if (!pem->node)
        return 0;
    int r = tree_expect(pem->node, text ? key : file_key, TREE_SCALAR, err);
    if (r < 0)
        return r;
    if (text) {
        buffer_add(&pem->text, text->text);
        return pem->text.failed ? error_oom(err) : 0;
    }
    const char *path = path_beside(&scratch, file->where.file, file->text);
    if (!path)
        return error_oom(err);
    r = file_read(path, PEM_MAX_BYTES, &pem->text, err);
    return r < 0 ? error_at(err, r, file->where, "%s", err->message) : 0;
}

static int read_identity(const struct tree_node *node, struct web_tls *tls, struct error *err)
{
    CLEANUP(pem_release) struct pem cert = { 0 };
    CLEANUP(pem_release) struct pem key = { 0 };

    int r = pem_read(node, "cert", &cert, err);
    if (r < 0 || (r = pem_read(node, "key", &key, err)) < 0)
        return r;
    if (!cert.node || !key.node)
        return error_at(err, -EINVAL, node->where, "'tls_server_config' needs '%s'",
                        cert.node ? "key_file" : "cert_file");
    const gnutls_datum_t cert_datum = pem_datum(&cert), key_datum = pem_datum(&key);
    r = gnutls_certificate_set_x509_key_mem(tls->credentials, &cert_datum, &key_datum, GNUTLS_X509_FMT_PEM);
    if (r < 0)
        return error_at(err, -EINVAL, cert.node->where,
                        "the certificate and the key must be a matching pair in PEM, with no passphrase: %s",
                        gnutls_strerror(r));
    return 0;
}

static int read_client_policy(const struct tree_node *node, struct web_tls *tls, struct error *err)
{
    enum { NONE, REQUEST, REQUIRE, VERIFY_IF_GIVEN, REQUIRE_AND_VERIFY };
    static const char *const names[] = {
        "NoClientCert",
        "RequestClientCert",
        "RequireAnyClientCert",
        "VerifyClientCertIfGiven",
        "RequireAndVerifyClientCert",
        NULL,
    };
    const struct tree_node *type = find_setting(node, "client_auth_type");
    CLEANUP(pem_release) struct pem authority = { 0 };
    unsigned policy = NONE;

    int r = pem_read(node, "client_ca", &authority, err);
    if (r < 0 || (type && (r = tree_to_choice(type, "'client_auth_type'", names, &policy, err)) < 0))
        return r;
    tls->verifies_clients = policy >= VERIFY_IF_GIVEN;
    if (policy == REQUIRE || policy == REQUIRE_AND_VERIFY)
        tls->client_certificate = GNUTLS_CERT_REQUIRE;
    else if (policy != NONE)
        tls->client_certificate = GNUTLS_CERT_REQUEST;

    if (authority.node && !tls->verifies_clients)
        return error_at(err, -EINVAL, authority.node->where,
                        "a client CA is given, but no client would be checked against it; "
                        "set 'client_auth_type: RequireAndVerifyClientCert'");
    if (!authority.node && type && tls->verifies_clients)
        return error_at(err, -EINVAL, type->where, "'%s' needs 'client_ca_file'", type->text);
    const gnutls_datum_t datum = pem_datum(&authority);
    if (authority.node &&
        gnutls_certificate_set_x509_trust_mem(tls->credentials, &datum, GNUTLS_X509_FMT_PEM) <= 0)
        return error_at(err, -EINVAL, authority.node->where, "the client CA holds no certificate in PEM");
    return 0;
}

static int read_versions(const struct tree_node *node, struct web_tls *tls, struct error *err)
{
    static const char *const names[] = { "TLS12", "TLS13", NULL };
    const struct tree_node *min = find_setting(node, "min_version"), *max = find_setting(node, "max_version");
    unsigned lowest = 0, highest = 1;
    char priorities[64];
    int r = 0;

    if ((min && (r = tree_to_choice(min, "'min_version'", names, &lowest, err)) < 0) ||
        (max && (r = tree_to_choice(max, "'max_version'", names, &highest, err)) < 0))
        return r;
    if (lowest > highest)
        return error_at(err, -EINVAL, node->where, "'min_version' is above 'max_version'");
    (void)snprintf(priorities, sizeof(priorities), "NORMAL:-RSA:-VERS-ALL%s%s",
                   highest == 1 ? ":+VERS-TLS1.3" : "", lowest == 0 ? ":+VERS-TLS1.2" : "");
    r = gnutls_priority_init(&tls->priorities, priorities, NULL);
    return r < 0 ? error_set(err, -EINVAL, "cannot set up TLS: %s", gnutls_strerror(r)) : 0;
}

int tls_read(const struct tree_node *node, struct web_tls *tls, struct error *err)
{
    static const char *const keys[] = { "cert_file", "key_file",         "cert",
                                        "key",       "client_auth_type", "client_ca_file",
                                        "client_ca", "min_version",      "max_version",
                                        NULL };

    int r = tree_check_keys(node, "'tls_server_config'", keys, err);
    if (r < 0)
        return r;
    if (gnutls_certificate_allocate_credentials(&tls->credentials) < 0)
        return error_oom(err);
    if ((r = read_identity(node, tls, err)) < 0 || (r = read_client_policy(node, tls, err)) < 0)
        return r;
    return read_versions(node, tls, err);
}

void tls_release(struct web_tls *tls)
{
    if (tls->credentials)
        gnutls_certificate_free_credentials(tls->credentials);
    if (tls->priorities)
        gnutls_priority_deinit(tls->priorities);
}

/* Whether there has to be a certificate at all is GnuTLS's business. */
static int verify_client(gnutls_session_t session)
{
    gnutls_typed_vdata_st purpose = { GNUTLS_DT_KEY_PURPOSE_OID, (unsigned char *)GNUTLS_KP_TLS_WWW_CLIENT,
                                      0 };
    unsigned n_certificates = 0, faults = 0;

    if (!gnutls_certificate_get_peers(session, &n_certificates))
        return 0;
    return gnutls_certificate_verify_peers(session, &purpose, 1, &faults) < 0 || faults
               ? GNUTLS_E_CERTIFICATE_ERROR
               : 0;
}

bool tls_apply(const struct web_tls *tls, gnutls_session_t session)
{
    gnutls_certificate_server_set_request(session, tls->client_certificate);
    if (tls->verifies_clients)
        gnutls_session_set_verify_function(session, verify_client);
    return gnutls_priority_set(session, tls->priorities) == 0 &&
           gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, tls->credentials) == 0;
}
