/* requests.h: takes a request through the limits and authentication to its route. */
#pragma once
#include "clients.h"

/* Of a request's line and headers together, and of the number of its headers and arguments. */
enum { REQUEST_MAX_BYTES = 32 * 1024, REQUEST_MAX_FIELDS = 100 };

/* libmicrohttpd's callbacks, with the server as their context. */
void *requests_on_start(void *context, const char *uri, struct MHD_Connection *connection);
enum MHD_Result requests_handle(void *context, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *body,
                                size_t *body_length, void **request_context);
void requests_on_end(void *context, struct MHD_Connection *connection, void **request_context,
                     enum MHD_RequestTerminationCode code);

void requests_end_password_check(struct server *server);
/* Resumes the clients whose verdict is known, and starts the next check. Returns whether it resumed any. */
bool requests_check_passwords(struct server *server);
