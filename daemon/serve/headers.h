/* headers.h: the parts of a request that we parse ourselves. No I/O. A NULL header is one not sent. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Whether `Accept` ranks OpenMetrics 1.0.0 at least as high as the Prometheus format. Wildcards stand
 * for the latter. */
bool header_prefers_openmetrics(const char *accept);
/* Whether `Accept` names text/html, and ranks it at least as high as plain text. */
bool header_prefers_html(const char *accept);
bool header_allows_gzip(const char *accept_encoding);

enum { CREDENTIALS_MAX_LENGTH = 512 };

/* Decodes `Authorization: Basic ...` into two strings in `storage`. Returns the password, which follows
 * the user's name, or NULL if the header is anything else, or too long. */
const char *header_basic_credentials(const char *authorization,
                                     char storage[static CREDENTIALS_MAX_LENGTH + 1]);

/* Whether an HTTP/1 request can begin with these bytes. */
bool request_can_start_with(const char *bytes, size_t length);
