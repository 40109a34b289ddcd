/* Bytes to a number, for a tc_map's key or a colour. It is FNV-1a, and resists no attacker. */
#pragma once

#include "base/common.h"

/* SEED is any number, such as the hash of what came before. */
static inline uint64_t tc_hash(uint64_t seed, const void *bytes, size_t size)
{
	uint64_t hash = seed ^ UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
	return hash;
}
