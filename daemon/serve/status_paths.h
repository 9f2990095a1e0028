/* status_paths.h: the places of each bottleneck, for the status page. No I/O. */
#pragma once
#include "pmustatd/base/buffer.h"
#include "pmustatd/count/snapshot.h"

/* Each appends its section, or nothing if no place has a bottleneck. */
void status_paths_add_html(const struct snapshot *snapshot, struct buffer *out);
void status_paths_add_text(const struct snapshot *snapshot, struct buffer *out);
