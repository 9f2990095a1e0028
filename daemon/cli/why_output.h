/* why_output.h: what `pmustatd why` prints. No I/O. */
#pragma once
#include "pmustatd/base/buffer.h"
#include "why_places.h"

/* Each appends to `out`. Check out->failed. */

/* One tree for all the places that have the same path, the most common first. Reorders the places. */
void why_write_text(struct why_places *places, struct buffer *out);
void why_write_json(const struct why_places *places, struct buffer *out);
