/* Messages of protocol 2 or 3 over a control connection. */
#pragma once

#include "transport/link.h"
#include "wire/message.h"

/* The most that a peer may send as metadata, or in one extension. */
#define TC_MAX_SENT_METADATA (64 * TC_MIB)

struct tc_channel {
	struct tc_link link;
	enum tc_protocol protocol;
	/* On virtio-serial, a new client's TCONNECT may follow a dead one's unfinished message. */
	bool clients_share;
	struct tc_buf extension;
};

/* Takes FD, which does not block. */
void tc_channel_init(struct tc_channel *channel, int fd, enum tc_protocol protocol,
		     struct tc_timeouts timeouts);
void tc_channel_close(struct tc_channel *channel);

/* Whether bytes have been read already that polling the descriptor would not show. */
static inline bool tc_channel_pending(const struct tc_channel *channel)
{
	return tc_link_available(&channel->link) > 0;
}

/*
 * The next message, lent until the one after. An extension comes whole, with its kind as the fixed
 * part. If `clients_share`, a TCONNECT stays unread and the call fails with ECONNABORTED.
 */
int tc_channel_receive(struct tc_channel *channel, struct tc_message *message,
		       struct tc_error *err);
/* The same, but it fails with EPROTO on any other type. */
int tc_channel_expect(struct tc_channel *channel, enum tc_message_type type,
		      struct tc_message *message, struct tc_error *err);
/* Appends a series of TC_MESSAGE_DATA, through its end. */
int tc_channel_receive_data(struct tc_channel *channel, struct tc_buf *out, struct tc_error *err);

/* FIXED, REST and PAYLOAD may be NULL. */
int tc_channel_send(struct tc_channel *channel, enum tc_message_type type,
		    const struct tc_buf *fixed, const struct tc_buf *rest, struct tc_error *err);
int tc_channel_send_data(struct tc_channel *channel, const struct tc_buf *data,
			 struct tc_error *err);
int tc_channel_send_extension(struct tc_channel *channel, uint32_t kind,
			      const struct tc_buf *payload, struct tc_error *err);
/* Sends what is encoded already. */
int tc_channel_write(struct tc_channel *channel, const struct tc_buf *bytes, struct tc_error *err);

/* Appends SIZE bytes from a peer, unless that takes OUT past TC_MAX_SENT_METADATA. */
int tc_add_metadata_bytes(struct tc_buf *out, const void *bytes, size_t size, struct tc_error *err);
