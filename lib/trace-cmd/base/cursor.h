/*
 * The checked way through foreign bytes. A read past the end gives 0 or NULL and sets `overrun`,
 * which stays set, and `at` stays where the read began: a parser checks once per structure.
 */
#pragma once

#include "base/bytes.h"

struct tc_cursor {
	const uint8_t *data;
	size_t size;
	size_t at;
	bool big_endian;
	bool overrun;
};

/* Member by member: gcc builds a literal on the stack, and to copy that stalls the processor. */
static inline struct tc_cursor tc_cursor(const void *data, size_t size, bool big_endian)
{
	struct tc_cursor cursor;

	cursor.data = data ? data : (const void *)"";
	cursor.size = size;
	cursor.at = 0;
	cursor.big_endian = big_endian;
	cursor.overrun = false;
	return cursor;
}

static inline size_t tc_cursor_left(const struct tc_cursor *cursor)
{
	return cursor->overrun ? 0 : cursor->size - cursor->at;
}

/* Lends the next SIZE bytes. */
static inline const void *tc_cursor_bytes(struct tc_cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = cursor->data + cursor->at;

	if (TC_UNLIKELY(cursor->overrun || size > cursor->size - cursor->at)) {
		cursor->overrun = true;
		return NULL;
	}
	cursor->at += (size_t)size;
	return bytes;
}

static inline uint64_t tc_cursor_integer(struct tc_cursor *cursor, size_t size)
{
	const void *bytes = tc_cursor_bytes(cursor, size);

	return bytes ? tc_load(bytes, size, cursor->big_endian) : 0;
}

static inline uint8_t tc_cursor_u8(struct tc_cursor *cursor)
{
	return (uint8_t)tc_cursor_integer(cursor, 1);
}

static inline uint16_t tc_cursor_u16(struct tc_cursor *cursor)
{
	return (uint16_t)tc_cursor_integer(cursor, 2);
}

static inline uint32_t tc_cursor_u32(struct tc_cursor *cursor)
{
	return (uint32_t)tc_cursor_integer(cursor, 4);
}

static inline uint64_t tc_cursor_u64(struct tc_cursor *cursor)
{
	return tc_cursor_integer(cursor, 8);
}

/* Lends the next NUL-terminated string; "" after an overrun. */
static inline const char *tc_cursor_string(struct tc_cursor *cursor)
{
	const size_t length =
		strnlen((const char *)cursor->data + cursor->at, tc_cursor_left(cursor));
	const char *text = tc_cursor_bytes(cursor, length + 1);

	return text ? text : "";
}
