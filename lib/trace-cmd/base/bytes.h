/* Integers of either byte order at any alignment. The caller has checked the bounds. */
#pragma once

#include <string.h>

#include "base/common.h"

#define TC_HOST_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline uint16_t tc_load16(const void *at, bool big_endian)
{
	uint16_t value;

	memcpy(&value, at, sizeof(value));
	return big_endian == TC_HOST_BIG_ENDIAN ? value : __builtin_bswap16(value);
}

static inline uint32_t tc_load32(const void *at, bool big_endian)
{
	uint32_t value;

	memcpy(&value, at, sizeof(value));
	return big_endian == TC_HOST_BIG_ENDIAN ? value : __builtin_bswap32(value);
}

static inline uint64_t tc_load64(const void *at, bool big_endian)
{
	uint64_t value;

	memcpy(&value, at, sizeof(value));
	return big_endian == TC_HOST_BIG_ENDIAN ? value : __builtin_bswap64(value);
}

/* Any size but 1, 2, 4 and 8 reads as 0. */
static inline uint64_t tc_load(const void *at, size_t size, bool big_endian)
{
	if (size == 8)
		return tc_load64(at, big_endian);
	if (size == 4)
		return tc_load32(at, big_endian);
	if (size == 2)
		return tc_load16(at, big_endian);
	return size == 1 ? *(const uint8_t *)at : 0;
}

static inline void tc_store(void *at, size_t size, bool big_endian, uint64_t value)
{
	for (size_t i = 0; i < size; i++, value >>= 8)
		((uint8_t *)at)[big_endian ? size - 1 - i : i] = (uint8_t)value;
}

/* SIZE is 1 to 8 bytes. */
static inline int64_t tc_sign_extend(uint64_t value, size_t size)
{
	const size_t unused = (64 - 8 * size) % 64;

	return (int64_t)(value << unused) >> unused;
}
