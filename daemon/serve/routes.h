/* routes.h: the reply to each request. A page is fetched and compressed once for each snapshot. */
#pragma once
#include <microhttpd.h>

#include "pmustatd/serve/pages.h"
#include "pmustatd/serve/web_config.h"
#include "upstream.h"

struct cached_reply {
    struct MHD_Response *response; /* or NULL */
    uint64_t expires_ns;
};

/* Set `upstream`, and zero the rest. */
struct routes {
    struct upstream *upstream;
    struct libdeflate_compressor *compressor; /* made when first needed */
    uint64_t answers_version;
    struct channel_answer readiness;
    struct cached_reply cached[2][N_PAGES][2]; /* public or fresh; plain or gzip */
};

void routes_forget_replies(struct routes *routes);

/* In both, `web` gives further headers, and may be NULL. Only a `trusted` client can cause a read of the
 * counters. */
enum MHD_Result routes_answer(struct routes *routes, const struct web_config *web,
                              struct MHD_Connection *connection, const char *method, const char *path,
                              bool trusted);
/* `text` is a constant. */
enum MHD_Result routes_answer_briefly(const struct web_config *web, struct MHD_Connection *connection,
                                      unsigned status, const char *text);
