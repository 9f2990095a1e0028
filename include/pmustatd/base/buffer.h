/* buffer.h: growing text. A zeroed struct is an empty buffer.
 * A failed allocation sets `failed` and turns later calls into no-ops, so check once, at the end. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "pmustatd/base/cleanup.h"

struct buffer {
    char *data; /* NUL-terminated; NULL until the first append */
    size_t length, capacity;
    bool failed;
};

/* Makes room for `extra` more bytes and a NUL. */
bool buffer_reserve(struct buffer *buffer, size_t extra);
void buffer_append(struct buffer *buffer, const void *bytes, size_t length);
void buffer_add(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* Never NULL. */
const char *buffer_text(const struct buffer *buffer);
/* Usable as CLEANUP(buffer_release). */
void buffer_release(struct buffer *buffer);
