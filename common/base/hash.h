/* hash.h - a fast 64-bit hash, the same in every process. Not for secrets. */
#pragma once

#include "base/macros.h"

/* The SplitMix64 finaliser over the seed and the value. */
static inline uint64_t hash_number(uint64_t seed, uint64_t value)
{
    uint64_t mixed = (seed ^ value) + 0x9e3779b97f4a7c15U + (seed << 7);
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31);
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t length);
/* NULL hashes unlike "". */
uint64_t hash_text(uint64_t seed, const char *text);
