/* routes.h: the reply to each request. A page is rendered and compressed once for each snapshot. */
#pragma once
#include <microhttpd.h>

#include "pmustatd/host/process.h"
#include "pmustatd/serve/server.h"

enum page { PAGE_PROMETHEUS, PAGE_OPENMETRICS, PAGE_STATUS_TEXT, PAGE_STATUS_HTML, N_PAGES };

struct routes {
    struct server_source source;
    struct process_meter meter;
    struct libdeflate_compressor *compressor; /* made when first needed */
    size_t last_length[N_PAGES];
    /* What the cached replies show. */
    uint64_t generation;
    bool last_reload_successful;
    struct MHD_Response *cached[N_PAGES][2]; /* plain, gzip */
};

void routes_open(struct routes *routes, struct server_source source);
void routes_close(struct routes *routes);
void routes_forget_replies(struct routes *routes);

/* In both, `web` gives further headers, and may be NULL. */
enum MHD_Result routes_answer(struct routes *routes, const struct web_config *web,
                              struct MHD_Connection *connection, const char *method, const char *path);
/* `text` is a constant. */
enum MHD_Result routes_answer_briefly(const struct web_config *web, struct MHD_Connection *connection,
                                      unsigned status, const char *text);
