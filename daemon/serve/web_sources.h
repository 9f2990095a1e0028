/* web_sources.h: where the files of a web config come from. The counting process reads them and keeps a copy.
 * The HTTP process, which can open none, takes them from that copy in the same order. */
#pragma once
#include "pmustatd/base/buffer.h"
#include "pmustatd/base/error.h"

/* Set one of the pointers. */
struct web_sources {
    struct buffer *record;
    const struct buffer *replay;
    size_t offset;
    bool is_strict; /* refuses a header that a daemon would only warn of */
};

/* Appends a file to `out`, as file_read() does. */
int web_sources_read(struct web_sources *sources, const char *path, size_t limit, struct buffer *out,
                     struct error *err);
/* Logs a doubt about the web config, when the files are first read. */
void web_sources_warn(const struct web_sources *sources, struct location where, const char *text);
