#include "tls_config.h"

#include <gnutls/x509.h>
#include <stdio.h>
#include <string.h>

#include "pmustatd/base/file.h"
#include "tls_priorities.h"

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

static int pem_read(const struct tree_node *map, struct web_sources *sources, const char *key,
                    struct pem *pem, struct error *err)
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
    r = web_sources_read(sources, path, PEM_MAX_BYTES, &pem->text, err);
    return r < 0 ? error_at(err, r, file->where, "%s", err->message) : 0;
}

static int read_identity(const struct tree_node *node, struct web_sources *sources, struct web_tls *tls,
                         struct error *err)
{
    CLEANUP(pem_release) struct pem cert = { 0 };
    CLEANUP(pem_release) struct pem key = { 0 };

    int r = pem_read(node, sources, "cert", &cert, err);
    if (r < 0 || (r = pem_read(node, sources, "key", &key, err)) < 0)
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

static gnutls_pk_algorithm_t kind_of_key(const struct web_tls *tls)
{
    gnutls_x509_privkey_t key = NULL;

    if (gnutls_certificate_get_x509_key(tls->credentials, 0, &key) < 0)
        return GNUTLS_PK_UNKNOWN;
    const int kind = gnutls_x509_privkey_get_pk_algorithm(key);
    gnutls_x509_privkey_deinit(key);
    return (gnutls_pk_algorithm_t)kind;
}

static int read_client_policy(const struct tree_node *node, struct web_sources *sources, struct web_tls *tls,
                              struct error *err)
{
    enum { NONE, REQUEST, REQUIRE, REQUIRE_BY_OLD_NAME, VERIFY_IF_GIVEN, REQUIRE_AND_VERIFY };
    static const char *const names[] = {
        "NoClientCert",
        "RequestClientCert",
        "RequireAnyClientCert",
        "RequireClientCert",
        "VerifyClientCertIfGiven",
        "RequireAndVerifyClientCert",
        NULL,
    };
    const struct tree_node *type = find_setting(node, "client_auth_type");
    CLEANUP(pem_release) struct pem authority = { 0 };
    unsigned policy = NONE;

    int r = pem_read(node, sources, "client_ca", &authority, err);
    if (r < 0 || (type && (r = tree_to_choice(type, "'client_auth_type'", names, &policy, err)) < 0))
        return r;
    tls->verifies_clients = policy >= VERIFY_IF_GIVEN;
    if (policy != NONE)
        tls->client_certificate =
            policy == REQUEST || policy == VERIFY_IF_GIVEN ? GNUTLS_CERT_REQUEST : GNUTLS_CERT_REQUIRE;

    /* Without a CA the toolkit trusts the system's, and so anyone who can get a public certificate. */
    if (!authority.node && type && policy == REQUIRE_AND_VERIFY)
        return error_at(err, -EINVAL, type->where, "'%s' needs 'client_ca_file'", type->text);
    if (!authority.node && type && policy == VERIFY_IF_GIVEN)
        web_sources_warn(sources, type->where,
                         "without 'client_ca_file', every client certificate is refused");
    if (!authority.node)
        return 0;

    static const char unused[] = "a client CA is given, but no client would be checked against it; "
                                 "set 'client_auth_type: RequireAndVerifyClientCert'";
    if (policy == NONE)
        return error_at(err, -EINVAL, authority.node->where, "%s", unused);
    if (!tls->verifies_clients)
        web_sources_warn(sources, authority.node->where, unused);
    const gnutls_datum_t datum = pem_datum(&authority);
    if (gnutls_certificate_set_x509_trust_mem(tls->credentials, &datum, GNUTLS_X509_FMT_PEM) <= 0)
        return error_at(err, -EINVAL, authority.node->where, "the client CA holds no certificate in PEM");
    return 0;
}

static int read_allowed_names(const struct tree_node *list, const struct web_sources *sources,
                              struct web_config *web, struct error *err)
{
    struct web_tls *tls = &web->tls;

    int r = tree_expect(list, "'client_allowed_sans'", TREE_LIST, err);
    if (r < 0)
        return r;
    if (list->n == 0)
        return error_at(
            err, -EINVAL, list->where,
            "'client_allowed_sans' is empty, so nobody would be served; add a name, or remove it");
    if (tls->client_certificate == GNUTLS_CERT_IGNORE)
        return error_at(err, -EINVAL, list->where,
                        "'client_allowed_sans' needs 'client_auth_type: RequireAndVerifyClientCert'");
    if (!tls->verifies_clients)
        web_sources_warn(sources, list->where,
                         "anyone can make a certificate with these names; "
                         "set 'client_auth_type: RequireAndVerifyClientCert'");
    tls->client_certificate = GNUTLS_CERT_REQUIRE; /* a client without one has none of the names */
    tls->allowed_names = ARENA_NEW(&web->arena, const char *, list->n);
    if (!tls->allowed_names)
        return error_oom(err);
    for (size_t i = 0; i < list->n && r >= 0; i++) {
        r = tree_expect(list->items[i], "a name in 'client_allowed_sans'", TREE_SCALAR, err);
        tls->allowed_names[tls->n_allowed_names++] = list->items[i]->text;
    }
    return r;
}

static bool sets_any(const struct tree_node *node, const char *const *keys, size_t n_keys)
{
    FOREACH(key, keys, n_keys) {
        if (find_setting(node, *key))
            return true;
    }
    return false;
}

int tls_config_read(const struct tree_node *node, struct web_sources *sources, bool http2,
                    struct web_config *web, struct error *err)
{
    enum { N_KEYS_THAT_TURN_IT_ON = 8 };
    static const char *const keys[] = { "cert_file",
                                        "key_file",
                                        "cert",
                                        "key",
                                        "client_auth_type",
                                        "client_ca_file",
                                        "client_ca",
                                        "client_allowed_sans",
                                        "min_version",
                                        "max_version",
                                        "cipher_suites",
                                        "curve_preferences",
                                        "prefer_server_cipher_suites",
                                        NULL };
    const struct tree_node *names = tree_get(node, "client_allowed_sans");
    struct web_tls *tls = &web->tls;

    int r = tree_check_keys(node, "'tls_server_config'", keys, err);
    if (r < 0)
        return r;
    if (!sets_any(node, keys, N_KEYS_THAT_TURN_IT_ON)) {
        if (node->n > 0)
            web_sources_warn(sources, node->where, "TLS is off, since there is no 'cert_file'");
        return 0;
    }
    if (gnutls_certificate_allocate_credentials(&tls->credentials) < 0)
        return error_oom(err);
    if ((r = read_identity(node, sources, tls, err)) < 0 ||
        (r = read_client_policy(node, sources, tls, err)) < 0 ||
        (names && (r = read_allowed_names(names, sources, web, err)) < 0))
        return r;
    return tls_priorities_read(node, kind_of_key(tls), http2, tls, err);
}

void tls_config_release(struct web_tls *tls)
{
    if (tls->credentials)
        gnutls_certificate_free_credentials(tls->credentials);
    if (tls->priorities)
        gnutls_priority_deinit(tls->priorities);
    if (tls->tls12_priorities)
        gnutls_priority_deinit(tls->tls12_priorities);
}
