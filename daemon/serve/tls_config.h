/* tls_config.h: reads `tls_server_config`. */
#pragma once
#include "pmustatd/base/yaml_tree.h"
#include "pmustatd/serve/web_config.h"
#include "web_sources.h"

/* Fills web->tls, or leaves it off. Relative paths start at the directory of the node's file. Release it
 * after a failure too. */
int tls_config_read(const struct tree_node *node, struct web_sources *sources, bool http2,
                    struct web_config *web, struct error *err);
void tls_config_release(struct web_tls *tls);
