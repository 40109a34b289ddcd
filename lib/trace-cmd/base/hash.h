/* Bytes to a number, for a tc_map's key or a colour. It is FNV-1a, and resists no attacker. */
#pragma once

#include "base/common.h"

/* SEED is any number, such as the hash of what came before. */
static inline uint64_t tc_hash(uint64_t seed, const void *bytes, size_t size)
{
	/* Spread over all bits, or the first byte could cancel the difference of two small seeds.
	 */
	uint64_t hash = seed * UINT64_C(0x9e3779b97f4a7c15) ^ UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
	return hash;
}

/* The same for whole numbers, a word at a time. */
static inline uint64_t tc_hash_numbers(uint64_t seed, const uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		seed = (seed ^ numbers[i]) * UINT64_C(0x9e3779b97f4a7c15) + 1;
		seed ^= seed >> 32;
	}
	return seed;
}
