/* tls_priorities.h: the toolkit's versions, cipher suites and curves, as GnuTLS's priorities. */
#pragma once
#include "pmustatd/base/yaml_tree.h"
#include "pmustatd/serve/web_config.h"

/* `node` is `tls_server_config`, and `key` the kind of the certificate's key. */
int tls_priorities_read(const struct tree_node *node, gnutls_pk_algorithm_t key, bool http2,
                        struct web_tls *tls, struct error *err);
