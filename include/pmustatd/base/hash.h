/* hash.h: 64-bit names for things, so well mixed that a sum of them names a set. Not for hostile input. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Each continues from `hash`, which starts at 0. */
uint64_t hash_number(uint64_t hash, uint64_t number);
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length);
/* NULL is like the empty text. */
uint64_t hash_text(uint64_t hash, const char *text);
