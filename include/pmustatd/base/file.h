/* file.h: reads a file that a user named. */
#pragma once
#include "pmustatd/base/buffer.h"
#include "pmustatd/base/error.h"

/* Appends the whole file to `out`. One of more than `limit` bytes, an endless one included, gives -EFBIG.
 * Pipes work, but one that stays silent is given up within a second. Messages name the path. */
int file_read(const char *path, size_t limit, struct buffer *out, struct error *err);
