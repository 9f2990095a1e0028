/* escape.h: users' text, made safe for where it is printed. No I/O.
 *
 * The output is valid UTF-8, and distinct texts stay distinct: a byte that is not UTF-8 becomes U+FFFD and
 * two hex digits, and a real U+FFFD is doubled. "\xff" would not do, since systemd's unit names are full of
 * such sequences already, and have to come out as they are. Where people read the text, control characters
 * are treated like bytes that are not UTF-8. */
#pragma once
#include "pmustatd/base/buffer.h"

enum escape {
    ESCAPE_QUOTED,   /* a label's value, and HELP in OpenMetrics */
    ESCAPE_HELP,     /* HELP in the Prometheus format */
    ESCAPE_HTML,     /* an element's text or a quoted attribute */
    ESCAPE_TERMINAL, /* one line */
};

void escape_append(struct buffer *out, const char *text, enum escape where);
