/* plan_file.h: turns a plan of `index;event;name;groups` lines into a config. No I/O. */
#pragma once
#include "pmustatd/base/buffer.h"
#include "pmustatd/base/error.h"

enum { PLAN_FILE_MAX_BYTES = 1024 * 1024 };

/* Overwrites `text`, which ends with a NUL after `length`. `path` is for messages. */
int plan_file_convert(char *text, size_t length, const char *path, struct buffer *out, struct error *err);
