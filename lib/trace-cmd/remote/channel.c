#include "remote/channel.h"

#include "wire/setup.h"

/* A client that has sent TCONNECT waits; the rest of a message would have come by then. */
#define NEW_CLIENT_QUIET_MS 1000

void tc_channel_init(struct tc_channel *channel, int fd, enum tc_protocol protocol,
		     struct tc_timeouts timeouts)
{
	tc_link_init(&channel->link, fd, timeouts);
	channel->protocol = protocol;
	channel->clients_share = false;
	channel->extension = (struct tc_buf){ 0 };
}

void tc_channel_close(struct tc_channel *channel)
{
	tc_link_close(&channel->link);
	tc_buf_free(&channel->extension);
}

int tc_add_metadata_bytes(struct tc_buf *out, const void *bytes, size_t size, struct tc_error *err)
{
	if (out->size + size > TC_MAX_SENT_METADATA)
		return tc_fail(err, EMSGSIZE, "the metadata is over the limit of %u MiB",
			       (unsigned)(TC_MAX_SENT_METADATA / TC_MIB));
	tc_buf_add(out, bytes, size);
	return tc_buf_check(out, err);
}

static int fail_new_client(struct tc_error *err)
{
	return tc_fail(err, ECONNABORTED, "the client died, and another took its place");
}

static bool ends_in_tconnect(const struct tc_link *link)
{
	const size_t size = tc_link_available(link);

	return size >= TC_TCONNECT_SIZE && memcmp(tc_link_data(link) + size - TC_TCONNECT_SIZE,
						  TC_TCONNECT, TC_TCONNECT_SIZE) == 0;
}

static int need_message(struct tc_channel *channel, size_t size, struct tc_error *err)
{
	struct tc_link *link = &channel->link;

	while (tc_link_available(link) < size) {
		if (channel->clients_share && ends_in_tconnect(link) &&
		    !tc_is_readable(link->fd, NEW_CLIENT_QUIET_MS))
			return fail_new_client(err);
		if (tc_link_need(link, tc_link_available(link) + 1, err))
			return -1;
	}
	return 0;
}

static int receive_one(struct tc_channel *channel, struct tc_message *message, struct tc_error *err)
{
	struct tc_link *link = &channel->link;
	int size;

	if (tc_link_need(link, TC_MESSAGE_SIZE_BYTES, err))
		return -1;
	size = tc_message_size(channel->protocol, tc_link_data(link), err);
	if (size < 0 || need_message(channel, (size_t)size, err) ||
	    tc_message_decode(channel->protocol, tc_link_data(link), (size_t)size, message, err))
		return -1;
	if (channel->clients_share && message->type == TC_MESSAGE_TCONNECT)
		return fail_new_client(err);
	tc_link_consume(link, (size_t)size);
	return 0;
}

static int fail_unexpected(const struct tc_message *message, enum tc_message_type wanted,
			   struct tc_error *err)
{
	return tc_fail(err, EPROTO, "%s came in place of %s", tc_message_name(message->type),
		       tc_message_name(wanted));
}

/* MESSAGE is the first piece of an extension, and becomes the whole. */
static int join_extension(struct tc_channel *channel, struct tc_message *message,
			  struct tc_error *err)
{
	channel->extension.size = 0;
	for (;;) {
		if (tc_add_metadata_bytes(&channel->extension, message->rest.data,
					  message->rest.size, err))
			return -1;
		if (!(tc_load32(message->fixed.data, true) & TC_EXTENSION_MORE))
			break;
		if (receive_one(channel, message, err))
			return -1;
		if (message->type != TC_MESSAGE_EXTENSION)
			return fail_unexpected(message, TC_MESSAGE_EXTENSION, err);
	}
	message->rest = tc_cursor(channel->extension.data, channel->extension.size, true);
	return 0;
}

int tc_channel_receive(struct tc_channel *channel, struct tc_message *message, struct tc_error *err)
{
	if (receive_one(channel, message, err))
		return -1;
	return message->type == TC_MESSAGE_EXTENSION ? join_extension(channel, message, err) : 0;
}

int tc_channel_expect(struct tc_channel *channel, enum tc_message_type type,
		      struct tc_message *message, struct tc_error *err)
{
	if (tc_channel_receive(channel, message, err))
		return tc_context(err, "waiting for %s", tc_message_name(type));
	return message->type == type ? 0 : fail_unexpected(message, type, err);
}

int tc_channel_receive_data(struct tc_channel *channel, struct tc_buf *out, struct tc_error *err)
{
	for (struct tc_message message;;) {
		if (receive_one(channel, &message, err))
			return tc_context(err, "waiting for the metadata");
		if (message.type == TC_MESSAGE_DATA_END)
			return 0;
		if (message.type != TC_MESSAGE_DATA)
			return fail_unexpected(&message, TC_MESSAGE_DATA, err);
		if (tc_add_metadata_bytes(out, message.rest.data, message.rest.size, err))
			return -1;
	}
}

int tc_channel_write(struct tc_channel *channel, const struct tc_buf *bytes, struct tc_error *err)
{
	if (tc_buf_check(bytes, err))
		return -1;
	return tc_link_write(&channel->link, bytes->data, bytes->size, err);
}

int tc_channel_send(struct tc_channel *channel, enum tc_message_type type,
		    const struct tc_buf *fixed, const struct tc_buf *rest, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf bytes = { 0 };

	if (tc_message_encode(channel->protocol, type, fixed, rest, &bytes, err))
		return -1;
	return tc_channel_write(channel, &bytes, err);
}

int tc_channel_send_data(struct tc_channel *channel, const struct tc_buf *data,
			 struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf bytes = { 0 };

	if (tc_message_encode_data(channel->protocol, data, &bytes, err))
		return -1;
	return tc_channel_write(channel, &bytes, err);
}

int tc_channel_send_extension(struct tc_channel *channel, uint32_t kind,
			      const struct tc_buf *payload, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf bytes = { 0 };

	if (tc_message_encode_extension(channel->protocol, kind,
					payload ? payload : &(struct tc_buf){ 0 }, &bytes, err))
		return -1;
	return tc_channel_write(channel, &bytes, err);
}
