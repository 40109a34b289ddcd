/* Just enough of the protocol buffer encoding to write a message front to back. */
#pragma once

#include "export/quote.h"
#include "render/number.h"

/* What one field takes, with what tc_pb_put_field scribbles after it. */
#define TC_PB_FIELD_ROOM ((size_t)16)

enum {
	TC_PB_VARINT = 0,
	TC_PB_SIZED = 2
};

static inline char *tc_pb_put_varint(char *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at = (char)value;
	return at + 1;
}

/* The low 56 bits of VALUE, seven to a byte. */
static inline uint64_t tc_pb_spread(uint64_t value)
{
	value = (value & 0xfffffff) | (value >> 28 & 0xfffffff) << 32;
	value = (value & UINT64_C(0x00003fff00003fff)) | (value & UINT64_C(0x0fffc0000fffc000))
								 << 2;
	return (value & UINT64_C(0x007f007f007f007f)) | (value & UINT64_C(0x3f803f803f803f80)) << 1;
}

/* Times and addresses take many bytes, so those are made at once. */
static inline __attribute__((always_inline)) char *
tc_pb_put_field(char *at, uint32_t field, unsigned wire_type, uint64_t value)
{
	const uint64_t continued = UINT64_C(0x8080808080808080);
	unsigned more;

	at = tc_pb_put_varint(at, field << 3 | wire_type);
	if (value < 0x80) {
		*at = (char)value;
		return at + 1;
	}
	if (value >> 56) {
		tc_put_word(at, tc_pb_spread(value) | continued);
		return tc_pb_put_varint(at + 8, value >> 56);
	}
	more = (unsigned)(63 - __builtin_clzll(value)) / 7;
	tc_put_word(at, tc_pb_spread(value) | continued >> (64 - 8 * more));
	return at + more + 1;
}

static inline void tc_pb_field(struct tc_buf *out, uint32_t field, unsigned wire_type,
			       uint64_t value)
{
	char *at = tc_buf_reserve(out, TC_PB_FIELD_ROOM);

	if (TC_LIKELY(at))
		tc_buf_commit(out, tc_pb_put_field(at, field, wire_type, value));
}

static inline void tc_pb_number(struct tc_buf *out, uint32_t field, uint64_t value)
{
	tc_pb_field(out, field, TC_PB_VARINT, value);
}

static inline void tc_pb_string(struct tc_buf *out, uint32_t field, struct tc_bytes text)
{
	TC_AUTO_BUF struct tc_buf scratch = { 0 };

	text = tc_clean_text(text, &scratch);
	tc_pb_field(out, field, TC_PB_SIZED, text.size);
	tc_buf_add(out, text.data, text.size);
}

/* Starts a nested message, leaving one byte for its size. The result goes to tc_pb_end. */
static inline size_t tc_pb_begin(struct tc_buf *out, uint32_t field)
{
	tc_pb_field(out, field, TC_PB_SIZED, 0);
	return out->size;
}

/* Ends a message of under 128 bytes that was put from START to END, after a size of 0. */
static inline void tc_pb_end_short(struct tc_buf *out, char *start, const char *end)
{
	start[-1] = (char)(end - start);
	tc_buf_commit(out, end);
}

static inline void tc_pb_end(struct tc_buf *out, size_t start)
{
	const size_t size = out->size - start;
	const size_t wider = size < 0x80 ? 0 : (size_t)(63 - __builtin_clzll(size)) / 7;

	if (TC_UNLIKELY(out->failed || (wider && !tc_buf_reserve(out, wider))))
		return;
	if (wider)
		memmove(out->data + start + wider, out->data + start, size);
	tc_pb_put_varint(out->data + start - 1, size);
	out->size += wider;
}
