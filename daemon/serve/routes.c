#include "routes.h"

#include <libdeflate.h>
#include <string.h>

#include "exposition.h"
#include "headers.h"
#include "status.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"

/* Higher levels take several times as long, for a few percent. */
enum { GZIP_LEVEL = 1 };

static const char *const content_types[N_PAGES] = {
    [PAGE_PROMETHEUS] = "text/plain; version=0.0.4; charset=utf-8",
    [PAGE_OPENMETRICS] = "application/openmetrics-text; version=1.0.0; charset=utf-8",
    [PAGE_STATUS_TEXT] = PLAIN_TEXT,
    [PAGE_STATUS_HTML] = "text/html; charset=utf-8",
};

void routes_open(struct routes *routes, struct server_source source)
{
    *routes = (struct routes){ .source = source };
    process_meter_open(&routes->meter);
}

void routes_forget_replies(struct routes *routes)
{
    for (size_t i = 0; i < N_PAGES; i++) {
        for (size_t j = 0; j < ARRAY_LEN(routes->cached[i]); j++) {
            if (routes->cached[i][j])
                MHD_destroy_response(TAKE_PTR(routes->cached[i][j]));
        }
    }
}

void routes_close(struct routes *routes)
{
    routes_forget_replies(routes);
    libdeflate_free_compressor(routes->compressor);
    process_meter_close(&routes->meter);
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

static void render(struct routes *routes, const struct snapshot *snapshot, enum page page, struct buffer *out)
{
    (void)buffer_reserve(out, routes->last_length[page] + routes->last_length[page] / 16);
    if (page == PAGE_STATUS_HTML) {
        status_render_html(snapshot, routes->last_reload_successful, out);
    } else if (page == PAGE_STATUS_TEXT) {
        status_render_text(snapshot, routes->last_reload_successful, out);
    } else {
        const struct daemon_facts facts = { routes->last_reload_successful,
                                            process_meter_read(&routes->meter) };
        exposition_render(snapshot, &facts,
                          page == PAGE_OPENMETRICS ? EXPOSITION_OPENMETRICS : EXPOSITION_PROMETHEUS, out);
    }
    routes->last_length[page] = out->length;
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

static struct MHD_Response *make_page(struct routes *routes, const struct web_config *web,
                                      const struct snapshot *snapshot, enum page page, bool gzip)
{
    CLEANUP(buffer_release) struct buffer body = { 0 };

    render(routes, snapshot, page, &body);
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
                                   struct MHD_Connection *connection, enum page page)
{
    const struct snapshot *snapshot = routes->source.snapshot(routes->source.context);
    const bool reloaded = routes->source.last_reload_successful(routes->source.context);
    const bool gzip = header_allows_gzip(request_header(connection, MHD_HTTP_HEADER_ACCEPT_ENCODING));
    struct MHD_Response **response = &routes->cached[page][gzip];

    if (!snapshot || snapshot->generation != routes->generation || reloaded != routes->last_reload_successful)
        routes_forget_replies(routes);
    routes->last_reload_successful = reloaded;
    if (snapshot && !*response) {
        routes->generation = snapshot->generation;
        *response = make_page(routes, web, snapshot, page, gzip);
    }
    return *response
               ? MHD_queue_response(connection, MHD_HTTP_OK, *response)
               : routes_answer_briefly(web, connection, MHD_HTTP_SERVICE_UNAVAILABLE, "Out of memory.\n");
}

enum MHD_Result routes_answer(struct routes *routes, const struct web_config *web,
                              struct MHD_Connection *connection, const char *method, const char *path)
{
    const char *accept = request_header(connection, MHD_HTTP_HEADER_ACCEPT);

    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return routes_answer_briefly(web, connection, MHD_HTTP_METHOD_NOT_ALLOWED,
                                     "Only GET and HEAD are served.\n");
    if (strcmp(path, "/metrics") == 0)
        return answer_page(routes, web, connection,
                           header_prefers_openmetrics(accept) ? PAGE_OPENMETRICS : PAGE_PROMETHEUS);
    if (strcmp(path, "/") == 0)
        return answer_page(routes, web, connection,
                           header_prefers_html(accept) ? PAGE_STATUS_HTML : PAGE_STATUS_TEXT);
    if (strcmp(path, "/-/healthy") == 0)
        return routes_answer_briefly(web, connection, MHD_HTTP_OK, "Healthy.\n");
    if (strcmp(path, "/-/ready") != 0)
        return routes_answer_briefly(web, connection, MHD_HTTP_NOT_FOUND, "Not found. Try /metrics or /.\n");
    return routes->source.ready(routes->source.context)
               ? routes_answer_briefly(web, connection, MHD_HTTP_OK, "Ready.\n")
               : routes_answer_briefly(web, connection, MHD_HTTP_SERVICE_UNAVAILABLE, "Starting.\n");
}
