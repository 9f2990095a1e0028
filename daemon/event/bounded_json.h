/* bounded_json.h: parses JSON in bounded memory. Its tree can take 80 times the size of the text. */
#pragma once
#include <jansson.h>

#include "pmustatd/base/error.h"

enum { JSON_MAX_TREE_BYTES = 128 * 1024 * 1024 };

/* `path` is for messages. Returns 0 or -EINVAL. The caller owns *ret. */
int bounded_json_parse(const char *text, const char *path, json_t **ret, struct error *err);
