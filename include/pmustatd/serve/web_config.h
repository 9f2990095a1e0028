/* web_config.h: the file of --web.config.file, in the format of Prometheus's exporter-toolkit, with its
 * certificates and keys read and checked. */
#pragma once
#include <gnutls/gnutls.h>
#include <stdbool.h>

#include "pmustatd/base/arena.h"
#include "pmustatd/base/error.h"

struct web_pair {
    const char *name, *value;
};

struct web_tls {
    gnutls_certificate_credentials_t credentials; /* NULL for plain HTTP */
    gnutls_priority_t priorities;
    gnutls_certificate_request_t client_certificate;
    bool verifies_clients;
};

struct web_config {
    struct arena arena;
    unsigned n_references; /* a TLS session needs its credentials for as long as it lasts */
    const char *path;
    struct web_tls tls;
    struct web_pair *users; /* each with its bcrypt hash */
    size_t n_users;
    struct web_pair *headers; /* for every reply */
    size_t n_headers;
};

/* The caller owns one reference to *ret. */
int web_config_load(const char *path, struct web_config **ret, struct error *err);
/* Drops a reference. */
void web_config_free(struct web_config *web);
DEFINE_CLEANUP(struct web_config *, web_config_free);
