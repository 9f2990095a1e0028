/* why_advice.h: what to try about a bottleneck. */
#pragma once

/* For the deepest node of `path`, such as backend_bound/memory_bound, that has a sentence. NULL if none has.
 */
const char *why_advice(const char *path);
