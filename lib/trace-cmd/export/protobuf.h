/* Just enough of the protocol buffer encoding to write a message front to back. */
#pragma once

#include "export/quote.h"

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

static inline void tc_pb_field(struct tc_buf *out, uint32_t field, unsigned wire_type,
			       uint64_t value)
{
	char *at = tc_buf_reserve(out, 16);

	if (TC_LIKELY(at))
		out->size = (size_t)(tc_pb_put_varint(tc_pb_put_varint(at, field << 3 | wire_type),
						      value) -
				     out->data);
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

static inline void tc_pb_end(struct tc_buf *out, size_t start)
{
	const size_t size = out->size - start;
	const size_t wider = (size_t)(63 - __builtin_clzll(size | 1)) / 7;

	if (TC_UNLIKELY(out->failed || (wider && !tc_buf_reserve(out, wider))))
		return;
	if (wider)
		memmove(out->data + start + wider, out->data + start, size);
	tc_pb_put_varint(out->data + start - 1, size);
	out->size += wider;
}
