/* The messages of protocols 2 and 3, in memory. Documentation/protocols.md gives their bytes. */
#pragma once

#include "base/buf.h"
#include "base/cursor.h"

#define TC_MESSAGE_MAX 8192
/* Every message starts with its size, in this many bytes. */
#define TC_MESSAGE_SIZE_BYTES 4

/* Protocol 1 has no messages; virtio-serial uses those of 2, and the agent those of 3. */
enum tc_protocol {
	TC_PROTOCOL_1 = 1,
	TC_PROTOCOL_2,
	TC_PROTOCOL_3,
};

/* The protocols number these differently, and neither has them all. */
enum tc_message_type {
	TC_MESSAGE_UNKNOWN,
	TC_MESSAGE_CLOSE,
	TC_MESSAGE_TINIT,
	TC_MESSAGE_RINIT,
	TC_MESSAGE_DATA,
	TC_MESSAGE_DATA_END,
	TC_MESSAGE_ERROR,
	TC_MESSAGE_TCONNECT,
	TC_MESSAGE_RCONNECT,
	TC_MESSAGE_NOT_SUPPORTED,
	TC_MESSAGE_TRACE_REQUEST,
	TC_MESSAGE_TRACE_RESPONSE,
	TC_MESSAGE_CLOSE_RESPONSE,
	TC_MESSAGE_TIME_SYNC,
	TC_MESSAGE_TRACE_PROXY,
	TC_MESSAGE_CONTINUE,
	TC_MESSAGE_EXTENSION,
};

/* The cursors are big-endian, over the bytes that were decoded. */
struct tc_message {
	enum tc_message_type type;
	struct tc_cursor fixed; /* at least as long as the type needs */
	struct tc_cursor rest;
};

const char *tc_message_name(enum tc_message_type type);

/* The size of the message that starts with these TC_MESSAGE_SIZE_BYTES, or -1 if none may be. */
int tc_message_size(enum tc_protocol protocol, const void *start, struct tc_error *err);
/* DATA is one whole message, of a SIZE that tc_message_size gave. */
int tc_message_decode(enum tc_protocol protocol, const void *data, size_t size,
		      struct tc_message *message, struct tc_error *err);

/* Appends one message. FIXED and REST may be NULL. */
int tc_message_encode(enum tc_protocol protocol, enum tc_message_type type,
		      const struct tc_buf *fixed, const struct tc_buf *rest, struct tc_buf *out,
		      struct tc_error *err);
/* Appends DATA as a series of TC_MESSAGE_DATA, and then TC_MESSAGE_DATA_END. */
int tc_message_encode_data(enum tc_protocol protocol, const struct tc_buf *data, struct tc_buf *out,
			   struct tc_error *err);

/* An extension's fixed part is its kind, with this bit on every piece but the last. */
#define TC_EXTENSION_MORE (UINT32_C(1) << 31)
/* Appends an extension of any size, as a series of TC_MESSAGE_EXTENSION. */
int tc_message_encode_extension(enum tc_protocol protocol, uint32_t kind,
				const struct tc_buf *payload, struct tc_buf *out,
				struct tc_error *err);

static inline void tc_add_be32(struct tc_buf *out, uint32_t value)
{
	tc_buf_add_integer(out, value, sizeof(value), true);
}

static inline void tc_add_be64(struct tc_buf *out, uint64_t value)
{
	tc_buf_add_integer(out, value, sizeof(value), true);
}

/* A 32-bit size, and so many bytes. */
void tc_add_sized(struct tc_buf *out, const struct tc_buf *bytes);
struct tc_cursor tc_take_sized(struct tc_cursor *from);

/* Fails with EPROTO if a read went past the end of WHAT. */
int tc_wire_check(const struct tc_cursor *cursor, const char *what, struct tc_error *err);
