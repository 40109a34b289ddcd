/*
 * Numbers and padding without printf. The tc_put_* functions write at AT, where the caller has
 * reserved TC_NUMBER_ROOM bytes beyond any width, and return the new end; they may scribble on the
 * rest of that room. The tc_add_* functions reserve for themselves.
 */
#pragma once

#include "base/buf.h"
#include "base/bytes.h"

#define TC_NUMBER_ROOM 32

/* The eight decimal digits of VALUE, which is below 10^8, as bytes 0 to 9 from the lowest up. */
static inline uint64_t tc_spread_decimal(uint32_t value)
{
	const uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	const uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
	const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
	const uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);

	return tens | (twos - tens * 10) << 8;
}

/* Stores eight characters, the lowest byte of WORD first. */
static inline void tc_put_word(char *at, uint64_t word)
{
	word = TC_HOST_BIG_ENDIAN ? __builtin_bswap64(word) : word;
	memcpy(at, &word, sizeof(word));
}

/* Exactly COUNT digits, 1 to 8, of a VALUE below 10^8. */
static inline char *tc_put_digits(char *at, uint32_t value, unsigned int count)
{
	tc_put_word(at,
		    (tc_spread_decimal(value) | UINT64_C(0x3030303030303030)) >> (64 - 8 * count));
	return at + count;
}

static inline char *tc_put_short_decimal(char *at, uint32_t value)
{
	const uint64_t digits = tc_spread_decimal(value);
	const unsigned int zero_bits =
		(unsigned int)__builtin_ctzll(digits | UINT64_C(1) << 56) & 56;

	tc_put_word(at, (digits | UINT64_C(0x3030303030303030)) >> zero_bits);
	return at + 8 - zero_bits / 8;
}

static inline char *tc_put_long_decimal(char *at, uint64_t value)
{
	const uint64_t group = 100000000;

	if (value < group * group) {
		at = tc_put_short_decimal(at, (uint32_t)(value / group));
	} else {
		at = tc_put_short_decimal(at, (uint32_t)(value / (group * group)));
		at = tc_put_digits(at, (uint32_t)(value / group % group), 8);
	}
	return tc_put_digits(at, (uint32_t)(value % group), 8);
}

/* Most numbers are below 10000. Their length is counted apart, so what follows need not wait. */
static inline char *tc_put_small_decimal(char *at, uint32_t value)
{
	const uint32_t hundreds = value * 5243 >> 19, twos = hundreds | (value - hundreds * 100)
										<< 16;
	const uint32_t tens = (twos * 103 >> 10) & 0x000f000f;
	const unsigned int count = 1U + (value > 9) + (value > 99) + (value > 999);

	tc_put_word(at, (tens | (twos - tens * 10) << 8 | 0x30303030) >> (32 - 8 * count));
	return at + count;
}

/* %llu */
static inline __attribute__((always_inline)) char *tc_put_unsigned(char *at, uint64_t value)
{
	if (value < 10000)
		return tc_put_small_decimal(at, (uint32_t)value);
	if (value < 100000000)
		return tc_put_short_decimal(at, (uint32_t)value);
	return tc_put_long_decimal(at, value);
}

/* %lld */
static inline __attribute__((always_inline)) char *tc_put_signed(char *at, int64_t value)
{
	*at = '-';
	return tc_put_unsigned(at + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* The eight hexadecimal characters of VALUE, the leading one in the lowest byte. */
static inline uint64_t tc_spread_hex(uint32_t value)
{
	uint64_t nibbles = value, letters;

	nibbles = (nibbles | nibbles << 16) & UINT64_C(0x0000ffff0000ffff);
	nibbles = (nibbles | nibbles << 8) & UINT64_C(0x00ff00ff00ff00ff);
	nibbles = __builtin_bswap64((nibbles | nibbles << 4) & UINT64_C(0x0f0f0f0f0f0f0f0f));
	letters = (nibbles + UINT64_C(0x0606060606060606)) >> 4 & UINT64_C(0x0101010101010101);
	return nibbles + UINT64_C(0x3030303030303030) + letters * ('a' - '0' - 10);
}

/* %0*llx, with LEAST from 0 to 16. */
static inline char *tc_put_hex_padded(char *at, uint64_t value, unsigned int least)
{
	const unsigned int needed = (67 - (unsigned int)__builtin_clzll(value | 1)) / 4;
	const unsigned int count = TC_MAX(needed, least);

	value <<= (64 - 4 * count) % 64;
	tc_put_word(at, tc_spread_hex((uint32_t)(value >> 32)));
	if (count > 8)
		tc_put_word(at + 8, tc_spread_hex((uint32_t)value));
	return at + count;
}

/* %llx */
static inline char *tc_put_hex(char *at, uint64_t value)
{
	return tc_put_hex_padded(at, value, 0);
}

/* Widens the text from START to END to WIDTH, with FILL before it. */
static inline char *tc_align_right(char *start, char *end, size_t width, char fill)
{
	const size_t size = (size_t)(end - start);

	if (size >= width)
		return end;
	memmove(start + width - size, start, size);
	memset(start, fill, width - size);
	return start + width;
}

/* The same, with spaces after it. */
static inline char *tc_align_left(char *start, char *end, size_t width)
{
	const size_t size = (size_t)(end - start);

	if (size >= width)
		return end;
	memset(end, ' ', width - size);
	return start + width;
}

/* %*llu or %0*llu */
static inline char *tc_put_unsigned_padded(char *at, uint64_t value, size_t width, char fill)
{
	static const uint32_t limits[] = { 0,	   10,	    100,      1000,	10000,
					   100000, 1000000, 10000000, 100000000 };

	if (fill == '0' && width < TC_COUNT(limits) && value < limits[width])
		return tc_put_digits(at, (uint32_t)value, (unsigned int)width);
	return tc_align_right(at, tc_put_unsigned(at, value), width, fill);
}

/* Takes the bytes up to END, which were written into reserved room, into the buffer. */
static inline void tc_buf_commit(struct tc_buf *buf, const char *end)
{
	buf->size = (size_t)(end - buf->data);
}

static inline void tc_add_unsigned(struct tc_buf *buf, uint64_t value)
{
	char *at = tc_buf_reserve(buf, TC_NUMBER_ROOM);

	if (TC_LIKELY(at))
		tc_buf_commit(buf, tc_put_unsigned(at, value));
}

static inline void tc_add_signed(struct tc_buf *buf, int64_t value)
{
	char *at = tc_buf_reserve(buf, TC_NUMBER_ROOM);

	if (TC_LIKELY(at))
		tc_buf_commit(buf, tc_put_signed(at, value));
}

static inline void tc_add_hex_padded(struct tc_buf *buf, uint64_t value, unsigned int least)
{
	char *at = tc_buf_reserve(buf, TC_NUMBER_ROOM);

	if (TC_LIKELY(at))
		tc_buf_commit(buf, tc_put_hex_padded(at, value, least));
}

static inline void tc_add_hex(struct tc_buf *buf, uint64_t value)
{
	tc_add_hex_padded(buf, value, 0);
}

static inline void tc_add_unsigned_padded(struct tc_buf *buf, uint64_t value, size_t width,
					  char fill)
{
	char *at = tc_buf_reserve(buf, TC_NUMBER_ROOM + width);

	if (TC_LIKELY(at))
		tc_buf_commit(buf, tc_put_unsigned_padded(at, value, width, fill));
}
