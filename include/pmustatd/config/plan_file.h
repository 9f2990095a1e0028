/* plan_file.h: turns a plan of `index;event;name;groups` lines into a config. */
#pragma once
#include "pmustatd/base/buffer.h"
#include "pmustatd/event/event.h"

enum { PLAN_FILE_MAX_BYTES = 1024 * 1024 };

/* Overwrites `text`, which ends with a NUL after `length`. `path` is for messages. Events that `resolver`,
 * which may be NULL, takes for mistakes are logged. */
int plan_file_convert(char *text, size_t length, const char *path, const struct resolver *resolver,
                      struct buffer *out, struct error *err);
