#include "routes.h"

#include <libdeflate.h>
#include <string.h>

#include "headers.h"
#include "pmustatd/host/kernel.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"

/* Higher levels take several times as long, for a few percent. */
enum { GZIP_LEVEL = 1 };

static const char *const content_types[N_PAGES] = {
    [PAGE_PROMETHEUS] = "text/plain; version=0.0.4; charset=utf-8",
    [PAGE_OPENMETRICS] = "application/openmetrics-text; version=1.0.0; charset=utf-8",
    [PAGE_STATUS_TEXT] = PLAIN_TEXT,
    [PAGE_STATUS_HTML] = "text/html; charset=utf-8",
};

static void forget_reply(struct cached_reply *reply)
{
    if (reply->response)
        MHD_destroy_response(TAKE_PTR(reply->response));
}

void routes_forget_replies(struct routes *routes)
{
    routes->readiness.expires_ns = 0;
    for (size_t i = 0; i < ARRAY_LEN(routes->cached); i++) {
        for (size_t page = 0; page < N_PAGES; page++) {
            FOREACH(reply, routes->cached[i][page], ARRAY_LEN(routes->cached[i][page]))
                forget_reply(reply);
        }
    }
}

static bool add_header(struct MHD_Response *response, const char *name, const char *value)
{
    return MHD_add_response_header(response, name, value) == MHD_YES;
}

static bool add_common_headers(struct MHD_Response *response, const struct web_config *web,
                               const char *content_type)
{
    bool added = add_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);

    for (size_t i = 0; web && i < web->n_headers && added; i++)
        added = add_header(response, web->headers[i].name, web->headers[i].value);
    return added;
}

enum MHD_Result routes_answer_briefly(const struct web_config *web, struct MHD_Connection *connection,
                                      unsigned status, const char *text)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_PERSISTENT);
    enum MHD_Result result = MHD_NO;

    if (!response)
        return MHD_NO;
    if (add_common_headers(response, web, PLAIN_TEXT) &&
        (status != MHD_HTTP_METHOD_NOT_ALLOWED || add_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD")) &&
        (status != MHD_HTTP_UNAUTHORIZED ||
         add_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Basic realm=\"pmustatd\"")))
        result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static void compress(struct routes *routes, struct buffer *body)
{
    struct buffer packed = { .failed = true };

    if (!routes->compressor)
        routes->compressor = libdeflate_alloc_compressor(GZIP_LEVEL);
    if (routes->compressor && !body->failed) {
        const size_t bound = libdeflate_gzip_compress_bound(routes->compressor, body->length);

        packed.data = malloc(bound);
        if (packed.data)
            packed.length =
                libdeflate_gzip_compress(routes->compressor, body->data, body->length, packed.data, bound);
        packed.failed = packed.length == 0;
    }
    buffer_release(body);
    *body = packed;
}

static struct MHD_Response *make_page(struct routes *routes, const struct web_config *web, enum page page,
                                      bool fresh, bool gzip, uint64_t *ret_expires_ns)
{
    CLEANUP(buffer_release) struct buffer body = { 0 };
    const struct channel_answer answer =
        upstream_ask(routes->upstream, fresh ? CHANNEL_FRESH_PAGE : CHANNEL_PUBLIC_PAGE, page, &body);

    if (!answer.ok)
        return NULL;
    *ret_expires_ns = answer.expires_ns;
    if (gzip)
        compress(routes, &body);
    struct MHD_Response *response =
        body.failed ? NULL : MHD_create_response_from_buffer(body.length, body.data, MHD_RESPMEM_MUST_FREE);
    if (!response)
        return NULL;
    body.data = NULL;
    if (add_common_headers(response, web, content_types[page]) &&
        add_header(response, MHD_HTTP_HEADER_VARY, "Accept, Accept-Encoding") &&
        (!gzip || add_header(response, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip")))
        return response;
    MHD_destroy_response(response);
    return NULL;
}

static const char *request_header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result answer_page(struct routes *routes, const struct web_config *web,
                                   struct MHD_Connection *connection, enum page page, bool fresh)
{
    const bool gzip = header_allows_gzip(request_header(connection, MHD_HTTP_HEADER_ACCEPT_ENCODING));
    struct cached_reply *reply = &routes->cached[fresh][page][gzip];

    if (kernel_now_ns() >= reply->expires_ns)
        forget_reply(reply);
    if (!reply->response)
        reply->response = make_page(routes, web, page, fresh, gzip, &reply->expires_ns);
    return reply->response
               ? MHD_queue_response(connection, MHD_HTTP_OK, reply->response)
               : routes_answer_briefly(web, connection, MHD_HTTP_SERVICE_UNAVAILABLE, "Out of memory.\n");
}

static bool ask_readiness(struct routes *routes)
{
    CLEANUP(buffer_release) struct buffer nothing = { 0 };

    if (kernel_now_ns() >= routes->readiness.expires_ns)
        routes->readiness = upstream_ask(routes->upstream, CHANNEL_READINESS, 0, &nothing);
    return routes->readiness.ok;
}

enum MHD_Result routes_answer(struct routes *routes, const struct web_config *web,
                              struct MHD_Connection *connection, const char *method, const char *path,
                              bool trusted)
{
    const char *accept = request_header(connection, MHD_HTTP_HEADER_ACCEPT);
    const uint64_t version = routes->upstream->board->answers_version;

    if (version != routes->answers_version)
        routes_forget_replies(routes);
    routes->answers_version = version;

    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return routes_answer_briefly(web, connection, MHD_HTTP_METHOD_NOT_ALLOWED,
                                     "Only GET and HEAD are served.\n");
    if (strcmp(path, "/metrics") == 0)
        return answer_page(routes, web, connection,
                           header_prefers_openmetrics(accept) ? PAGE_OPENMETRICS : PAGE_PROMETHEUS, trusted);
    if (strcmp(path, "/") == 0)
        return answer_page(routes, web, connection,
                           header_prefers_html(accept) ? PAGE_STATUS_HTML : PAGE_STATUS_TEXT, trusted);
    if (strcmp(path, "/-/healthy") == 0) {
        (void)ask_readiness(routes); /* any answer shows that the counting process is at work too */
        return routes_answer_briefly(web, connection, MHD_HTTP_OK, "Healthy.\n");
    }
    if (strcmp(path, "/-/ready") != 0)
        return routes_answer_briefly(web, connection, MHD_HTTP_NOT_FOUND, "Not found. Try /metrics or /.\n");
    return ask_readiness(routes)
               ? routes_answer_briefly(web, connection, MHD_HTTP_OK, "Ready.\n")
               : routes_answer_briefly(web, connection, MHD_HTTP_SERVICE_UNAVAILABLE, "Starting.\n");
}
