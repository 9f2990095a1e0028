/* file.h: reads a file that a user named. */
#pragma once
#include "pmustatd/base/arena.h"
#include "pmustatd/base/buffer.h"
#include "pmustatd/base/error.h"

/* Appends the whole file to `out`. One of more than `limit` bytes, an endless one included, gives -EFBIG.
 * Pipes work, but one that stays silent is given up within a second. Messages name the path. */
int file_read(const char *path, size_t limit, struct buffer *out, struct error *err);

/* Where `path` leads when the file `referrer`, which may be NULL, names it. NULL if memory runs out. */
const char *path_beside(struct arena *arena, const char *referrer, const char *path);
