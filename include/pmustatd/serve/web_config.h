/* web_config.h: the file of --web.config.file, in the format of Prometheus's exporter-toolkit, with its
 * certificates and keys read and checked. */
#pragma once
#include <gnutls/gnutls.h>

#include "pmustatd/base/arena.h"
#include "pmustatd/base/buffer.h"
#include "pmustatd/base/error.h"
#include "pmustatd/base/rate_limit.h"

enum { WEB_MAX_HEADER_BYTES = 32 * 1024 }; /* of all the headers that it adds to a reply */

struct web_pair {
    const char *name, *value;
};

struct web_tls {
    gnutls_certificate_credentials_t credentials; /* NULL for plain HTTP */
    gnutls_priority_t priorities;
    gnutls_priority_t tls12_priorities; /* for a client that has no later version; NULL refuses it */
    gnutls_certificate_request_t client_certificate;
    bool verifies_clients;
    const char **allowed_names; /* `client_allowed_sans` */
    size_t n_allowed_names;
};

struct web_config {
    struct arena arena;
    unsigned n_references; /* a TLS session needs its credentials for as long as it lasts */
    const char *path;
    struct buffer sources; /* every file that went into it, for web_config_rebuild() */
    struct web_tls tls;
    struct web_pair *users; /* each with its bcrypt hash */
    size_t n_users;
    struct web_pair *headers; /* for every reply */
    size_t n_headers, n_header_bytes;
    struct rate_limit rate_limit; /* of all requests together */
};

/* The caller owns one reference to *ret. */
int web_config_load(const char *path, struct web_config **ret, struct error *err);
/* Refuses also what web_config_load() only warns of: a header that the toolkit would refuse. */
int web_config_check(const char *path, struct error *err);
/* The same config again from its `sources`, without opening a file. */
int web_config_rebuild(const struct buffer *sources, struct web_config **ret, struct error *err);
/* Drops a reference. */
void web_config_free(struct web_config *web);
DEFINE_CLEANUP(struct web_config *, web_config_free);

/* Refuses a change that takes a restart: turning TLS on, and dropping a kind of protection altogether. A file
 * that is being written looks like the latter. */
int web_config_check_change(const struct web_config *running, const struct web_config *next,
                            struct error *err);
