#include "wire/message.h"

#define ABSENT UINT32_MAX
#define EXTENSION_CODE 0x7463
/* Fits every receiver: the first virt-server takes no more in one message. */
#define PIECE_SIZE 8172

static const struct {
	const char *name;
	uint32_t code2, code3;
	uint32_t fixed2, fixed3;
} types[] = {
	[TC_MESSAGE_UNKNOWN] = { "an unknown message", ABSENT, ABSENT },
	[TC_MESSAGE_CLOSE] = { "CLOSE", 1, 0 },
	[TC_MESSAGE_TINIT] = { "TINIT", 4, 1, 12, 12 },
	[TC_MESSAGE_RINIT] = { "RINIT", 5, 2, 4, 4 },
	[TC_MESSAGE_DATA] = { "SEND_DATA", 6, 3, 4, 0 },
	[TC_MESSAGE_DATA_END] = { "FIN_DATA", 7, 4 },
	[TC_MESSAGE_ERROR] = { "ERROR", 0, ABSENT },
	[TC_MESSAGE_TCONNECT] = { "TCONNECT", 2, ABSENT },
	[TC_MESSAGE_RCONNECT] = { "RCONNECT", 3, ABSENT, 4 },
	[TC_MESSAGE_NOT_SUPPORTED] = { "NOT_SUPP", ABSENT, 5 },
	[TC_MESSAGE_TRACE_REQUEST] = { "TRACE_REQ", ABSENT, 6, 0, 16 },
	[TC_MESSAGE_TRACE_RESPONSE] = { "TRACE_RESP", ABSENT, 7, 0, 40 },
	[TC_MESSAGE_CLOSE_RESPONSE] = { "CLOSE_RESP", ABSENT, 8 },
	[TC_MESSAGE_TIME_SYNC] = { "TIME_SYNC", ABSENT, 9, 0, 20 },
	[TC_MESSAGE_TRACE_PROXY] = { "TRACE_PROXY", ABSENT, 10, 0, 24 },
	[TC_MESSAGE_CONTINUE] = { "CONT", ABSENT, 11 },
	[TC_MESSAGE_EXTENSION] = { "EXTENSION", EXTENSION_CODE, EXTENSION_CODE, 4, 4 },
};

static uint32_t header_size(enum tc_protocol protocol)
{
	return protocol == TC_PROTOCOL_2 ? 8 : 12;
}

static uint32_t code_of(enum tc_protocol protocol, enum tc_message_type type)
{
	return protocol == TC_PROTOCOL_2 ? types[type].code2 : types[type].code3;
}

static enum tc_message_type type_of(enum tc_protocol protocol, uint32_t code)
{
	for (enum tc_message_type type = 0; type < TC_COUNT(types); type++)
		if (code_of(protocol, type) == code)
			return type;
	return TC_MESSAGE_UNKNOWN;
}

const char *tc_message_name(enum tc_message_type type)
{
	return types[type].name;
}

int tc_wire_check(const struct tc_cursor *cursor, const char *what, struct tc_error *err)
{
	return cursor->overrun ? tc_fail(err, EPROTO, "%s is too short", what) : 0;
}

int tc_message_size(enum tc_protocol protocol, const void *start, struct tc_error *err)
{
	const uint32_t size = tc_load32(start, true);

	if (size < header_size(protocol) || size > TC_MESSAGE_MAX)
		return tc_fail(err, EPROTO, "a message claims %u bytes; the limits are %u and %u",
			       size, header_size(protocol), TC_MESSAGE_MAX);
	return (int)size;
}

static struct tc_cursor take(struct tc_cursor *from, size_t size)
{
	const void *bytes = tc_cursor_bytes(from, size);

	return tc_cursor(bytes, bytes ? size : 0, true);
}

struct tc_cursor tc_take_sized(struct tc_cursor *from)
{
	return take(from, tc_cursor_u32(from));
}

void tc_add_sized(struct tc_buf *out, const struct tc_buf *bytes)
{
	tc_add_be32(out, (uint32_t)bytes->size);
	tc_buf_add(out, bytes->data, bytes->size);
	out->failed |= bytes->failed;
}

int tc_message_decode(enum tc_protocol protocol, const void *data, size_t size,
		      struct tc_message *message, struct tc_error *err)
{
	struct tc_cursor whole = tc_cursor(data, size, true);
	const bool second = protocol == TC_PROTOCOL_2;
	enum tc_message_type type;
	uint32_t least, fixed;

	tc_cursor_u32(&whole);
	type = type_of(protocol, tc_cursor_u32(&whole));
	least = second ? types[type].fixed2 : types[type].fixed3;
	fixed = second ? least : tc_cursor_u32(&whole);
	whole.overrun |= fixed < least;
	message->type = type;
	message->fixed = take(&whole, fixed);
	/* In protocol 2 the data says how long it is, and filler may follow. */
	message->rest =
		take(&whole, second && type == TC_MESSAGE_DATA ? tc_cursor_u32(&message->fixed)
							       : tc_cursor_left(&whole));
	return tc_wire_check(&whole, types[type].name, err);
}

int tc_message_encode(enum tc_protocol protocol, enum tc_message_type type,
		      const struct tc_buf *fixed, const struct tc_buf *rest, struct tc_buf *out,
		      struct tc_error *err)
{
	static const struct tc_buf nothing;
	size_t size;

	fixed = fixed ? fixed : &nothing;
	rest = rest ? rest : &nothing;
	size = header_size(protocol) + fixed->size + rest->size;
	if (size > TC_MESSAGE_MAX)
		return tc_fail(err, EMSGSIZE, "%s would take %zu bytes; the protocol allows %u",
			       types[type].name, size, TC_MESSAGE_MAX);
	tc_add_be32(out, (uint32_t)size);
	tc_add_be32(out, code_of(protocol, type));
	if (protocol != TC_PROTOCOL_2)
		tc_add_be32(out, (uint32_t)fixed->size);
	tc_buf_add(out, fixed->data, fixed->size);
	tc_buf_add(out, rest->data, rest->size);
	out->failed |= fixed->failed || rest->failed;
	return tc_buf_check(out, err);
}

/* Appends a message that carries the next piece of WHOLE. WORD, unless NULL, is its fixed part. */
static int encode_piece(enum tc_protocol protocol, enum tc_message_type type, const uint32_t *word,
			const struct tc_buf *whole, size_t at, struct tc_buf *out,
			struct tc_error *err)
{
	char bytes[sizeof(*word)];
	const struct tc_buf fixed = { bytes, word ? sizeof(bytes) : 0 };
	const struct tc_buf piece = { whole->size ? whole->data + at : NULL,
				      TC_MIN(whole->size - at, PIECE_SIZE) };

	tc_store(bytes, sizeof(bytes), true, word ? *word : 0);
	out->failed |= whole->failed;
	return tc_message_encode(protocol, type, &fixed, &piece, out, err);
}

int tc_message_encode_data(enum tc_protocol protocol, const struct tc_buf *data, struct tc_buf *out,
			   struct tc_error *err)
{
	for (size_t at = 0; at < data->size; at += PIECE_SIZE) {
		const uint32_t size = (uint32_t)TC_MIN(data->size - at, PIECE_SIZE);

		if (encode_piece(protocol, TC_MESSAGE_DATA,
				 protocol == TC_PROTOCOL_2 ? &size : NULL, data, at, out, err))
			return -1;
	}
	return tc_message_encode(protocol, TC_MESSAGE_DATA_END, NULL, NULL, out, err);
}

int tc_message_encode_extension(enum tc_protocol protocol, uint32_t kind,
				const struct tc_buf *payload, struct tc_buf *out,
				struct tc_error *err)
{
	for (size_t at = 0;; at += PIECE_SIZE) {
		const bool more = payload->size - at > PIECE_SIZE;
		const uint32_t word = more ? kind | TC_EXTENSION_MORE : kind;

		if (encode_piece(protocol, TC_MESSAGE_EXTENSION, &word, payload, at, out, err))
			return -1;
		if (!more)
			return 0;
	}
}
