/* tls.h: `tls_server_config`, and what it means for a connection. */
#pragma once
#include "pmustatd/base/yaml_tree.h"
#include "pmustatd/serve/web_config.h"

/* Relative paths start at the directory of the node's file. Release *tls after a failure too. */
int tls_read(const struct tree_node *node, struct web_tls *tls, struct error *err);
void tls_release(struct web_tls *tls);
/* Call it before the handshake. Returns whether it worked. */
bool tls_apply(const struct web_tls *tls, gnutls_session_t session);
