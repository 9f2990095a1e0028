#include "pmustatd/base/hash.h"

#include <string.h>

/* One step of SplitMix64. */
uint64_t hash_number(uint64_t hash, uint64_t number)
{
    uint64_t mixed = (hash ^ number) + UINT64_C(0x9e3779b97f4a7c15);

    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = hash_number(hash, ((const unsigned char *)bytes)[i]);
    return hash_number(hash, length);
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, text ? strlen(text) : 0);
}
