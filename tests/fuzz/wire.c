/*
 * The first byte picks a protocol or datagrams. The rest is what a peer sends: it goes through a
 * channel, and each message to the decoder that either end would use.
 */
#include <fcntl.h>

#include "base/io.h"
#include "container/head.h"
#include "remote/channel.h"
#include "remote/host_clock.h"
#include "wire/agent.h"
#include "wire/extension.h"
#include "wire/pages.h"
#include "wire/setup.h"

#define CPUS 4
#define PIPE_HOLDS 65536

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void take_datagrams(uint8_t mode, const uint8_t *data, size_t size)
{
	const size_t step = TC_MIN_PAGE_SIZE + TC_TRAILER_SIZE;
	struct tc_sequence sequence = { { TC_MIN_PAGE_SIZE, mode & 4 ? 4 : 8, mode & 8 } };
	TC_AUTO_BUF struct tc_buf pages = { 0 };

	for (size_t at = 0; at + step <= size; at += step)
		tc_sequence_receive(&sequence, data + at, &pages);
	if (pages.size % TC_MIN_PAGE_SIZE)
		abort();
}

static void take_extension(struct tc_message *message, struct tc_metadata *meta)
{
	struct tc_cpu_ending cpus[CPUS];
	struct tc_receipt receipt;
	struct tc_ending ending;
	struct tc_error err;

	if (tc_extension_kind(message) == TC_EXTENSION_UPDATE)
		tc_update_apply(&message->rest, meta, &err);
	else if (tc_extension_kind(message) == TC_EXTENSION_RECEIPT)
		tc_receipt_decode(&message->rest, &receipt, &err);
	else if (tc_ending_decode(&message->rest, cpus, CPUS, &ending, &err) == 0)
		for (size_t i = 0; i < ending.cpu_count; i++)
			if (cpus[i].cpu >= CPUS || strlen(cpus[i].stats) >= message->rest.size)
				abort();
}

static void take_request(struct tc_message *message)
{
	struct tc_trace_request request;
	struct tc_error err;

	tc_request_decode(message, &request, &err);
	tc_strings_free(&request.arguments);
}

static void take_head(struct tc_channel *channel, struct tc_metadata *meta)
{
	TC_AUTO_BUF struct tc_buf head = { 0 };
	struct tc_error err;

	tc_metadata_free(meta);
	*meta = (struct tc_metadata){ 0 };
	if (tc_channel_receive_data(channel, &head, &err) == 0)
		tc_head_decode(head.data, head.size, meta, NULL, &err);
}

static void take_messages(struct tc_channel *channel)
{
	TC_AUTO(tc_metadata_free) struct tc_metadata meta = { 0 };
	static struct tc_wire_setup setup;
	struct tc_message message;
	struct tc_host_clock clock = { 0 };
	struct tc_error err;

	setup = (struct tc_wire_setup){ .cpus = CPUS, .terms.features = TC_FEATURE_CLOCK_SYNC };
	tc_host_clock_open(&clock, NULL, &(struct tc_host_facts){ "mono" }, &setup, NULL, &err);
	while (tc_channel_receive(channel, &message, &err) == 0) {
		setup.cpus = CPUS;
		if (tc_host_clock_take(&clock, channel, &message, &err))
			continue;
		if (message.type == TC_MESSAGE_RINIT)
			tc_rinit_decode(channel->protocol, &message, &setup, &err);
		else if (message.type == TC_MESSAGE_TRACE_RESPONSE)
			tc_response_decode(&message, &(struct tc_trace_response){ 0 }, &setup,
					   &err);
		else if (message.type == TC_MESSAGE_TRACE_REQUEST ||
			 message.type == TC_MESSAGE_TRACE_PROXY)
			take_request(&message);
		else if (message.type == TC_MESSAGE_EXTENSION)
			take_extension(&message, &meta);
		else if (message.type == TC_MESSAGE_TINIT &&
			 tc_tinit_decode(channel->protocol, &message, &setup, &err) == 0)
			take_head(channel, &meta);
	}
	meta.cpus = CPUS;
	tc_host_clock_store(&clock, &meta, true, &err);
	tc_host_clock_close(&clock);
	if (tc_link_skip_to(&channel->link, TC_TCONNECT, TC_TCONNECT_SIZE, &err) == 0)
		tc_link_word(&channel->link, 32, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct tc_channel channel;
	int ends[2];

	if (!size || size > PIPE_HOLDS)
		return 0;
	if (data[0] & 2) {
		take_datagrams(data[0], data + 1, size - 1);
		return 0;
	}
	if (pipe2(ends, O_NONBLOCK) || tc_write_all(ends[1], data + 1, size - 1))
		abort();
	close(ends[1]);
	tc_channel_init(&channel, ends[0], data[0] & 1 ? TC_PROTOCOL_3 : TC_PROTOCOL_2,
			(struct tc_timeouts){ 0, -1 });
	channel.clients_share = data[0] & 4;
	take_messages(&channel);
	tc_channel_close(&channel);
	return 0;
}
