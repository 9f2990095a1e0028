/* headers.h: content negotiation, which libmicrohttpd leaves to us. No I/O. A NULL header is one not sent. */
#pragma once
#include <stdbool.h>

/* Whether `Accept` ranks OpenMetrics 1.0.0 at least as high as the Prometheus format. Wildcards stand
 * for the latter. */
bool header_prefers_openmetrics(const char *accept);
/* Whether `Accept` names text/html, and ranks it at least as high as plain text. */
bool header_prefers_html(const char *accept);
bool header_allows_gzip(const char *accept_encoding);
