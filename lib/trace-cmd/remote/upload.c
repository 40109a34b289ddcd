#include "remote/upload.h"

#include <limits.h>
#include <stdio.h>

#include "base/io.h"
#include "base/random.h"
#include "remote/peer_head.h"
#include "session/clock.h"
#include "transport/socket.h"

#define MAX_STALE_MESSAGES 16
#define SLOWEST_FILING_BYTES_PER_MS 5000
#define LAST_WORD_MS 200
/* A round ends once so many probes in a row have not cut its error by a tenth. */
#define FRUITLESS_PROBES 32
#define FRUITLESS_PROBES_ON_PING 6
#define REST_PER_ROUND 20
#define LONGEST_REST_NS (10 * TC_NS_PER_SECOND)
/* While one probe shows no step in the offset, a whole round is made only so often. */
#define STEADY_ROUND_GAP_NS (8 * TC_NS_PER_SECOND)
/* With no events to place, rounds only keep the drift known. The server looks for steps. */
#define QUIET_ROUND_GAP_NS (60 * TC_NS_PER_SECOND)
#define MOST_PROBES 256
/* A pause starts a round again. More probes would not help a clock that steps all the time. */
#define MOST_RESTARTS 2
/* In nanoseconds or ticks: more than rounding and drift can do in one round. */
#define LEAST_STEP 1000000

/* With --date the times are those of the day already, which a shift would spoil. */
static bool wants_host_clock(const struct tc_client_options *options,
			     const struct tc_metadata *meta, const char *clock)
{
	return options->virt && options->sync_interval_ms >= 0 && tc_now_comparable(clock, clock) &&
	       !tc_metadata_option(meta, TC_OPTION_DATE);
}

int tc_upload_prepare(struct tc_upload *upload, const struct tc_client_options *options,
		      const struct tc_metadata *meta, const struct tc_buffer_info *buffer,
		      struct tc_error *err)
{
	struct tc_wire_setup *setup = &upload->setup;
	struct tc_terms *terms = &setup->terms;

	if (buffer->cpus > TC_WIRE_MAX_CPUS)
		return tc_fail(err, E2BIG, "the protocol carries at most %d CPUs, not %u",
			       TC_WIRE_MAX_CPUS, buffer->cpus);
	*setup = (struct tc_wire_setup){ .cpus = buffer->cpus, .page_size = buffer->page_size };
	if (options->server.vsock)
		setup->carrier = TC_CARRIER_VSOCK;
	else if (!options->virt && (!options->udp || setup->page_size > TC_MAX_DATAGRAM))
		setup->carrier = TC_CARRIER_TCP;
	terms->version = TC_EXTENSION_VERSION;
	terms->features = TC_FEATURE_PING | TC_FEATURE_SYNTHETIC |
			  (options->no_timeout ? 0 : TC_FEATURE_HEARTBEAT);
	if (wants_host_clock(options, meta, buffer->clock)) {
		if (tc_now_open(&upload->clock, buffer->name, tc_now_source(buffer->clock), err))
			return -1;
		terms->features |= TC_FEATURE_CLOCK_SYNC;
		if (upload->clock.is_tsc)
			terms->features |= TC_FEATURE_KVM_OFFSETS;
		upload->rate = tc_clock_rate_of(meta);
		upload->samples_on_ping = options->samples_on_ping;
	}
	terms->file_version = options->file_version;
	snprintf(terms->compression, sizeof(terms->compression), "%s",
		 options->compression ? options->compression : "");
	snprintf(terms->clock, sizeof(terms->clock), "%s", buffer->clock);
	terms->token = tc_random_id();
	upload->sequence = (struct tc_sequence){
		{ setup->page_size, tc_metadata_kernel_long_size(meta), meta->big_endian },
		terms->token,
	};
	return 0;
}

void tc_upload_prepare_inquiry(struct tc_upload *upload)
{
	upload->setup = (struct tc_wire_setup){
		.cpus = 1,
		.page_size = (uint32_t)getpagesize(),
		.terms = { .version = TC_EXTENSION_VERSION,
			   .features = TC_FEATURE_INQUIRY | TC_FEATURE_CLOCK_SYNC |
				       TC_FEATURE_KVM_OFFSETS,
			   .token = tc_random_id(),
			   .clock = "tsc2nsec" },
	};
	upload->sequence.token = upload->setup.terms.token;
}

/* If this machine was paused, the ping has waited, and the time tells the server when it went on.
 */
static void answer_ping(struct tc_upload *upload, struct tc_message *ping)
{
	TC_AUTO_BUF struct tc_buf pong = { 0 };
	struct tc_error ignored; /* the next read tells why the server has gone */
	uint64_t time = 0;

	if (upload->clock.name[0])
		tc_now_read(&upload->clock, &time, &ignored);
	tc_add_be64(&pong, time);
	tc_channel_send_extension(&upload->channel, TC_EXTENSION_PONG, &pong, &ignored);
	upload->was_pinged = true;
	upload->is_quiet = tc_cursor_u32(&ping->rest) & TC_PING_QUIET;
}

static int take_receipt(struct tc_upload *upload, struct tc_message *message, struct tc_error *err)
{
	upload->ended = true;
	if (tc_receipt_decode(&message->rest, &upload->receipt, err))
		return -1;
	upload->has_receipt = true;
	if (upload->receipt.trouble[0])
		return tc_fail(err, EIO, "the server says: %s", upload->receipt.trouble);
	return 0;
}

/* The next message; a receipt is taken here, and fails if it tells of trouble. */
static int listen_to_server(struct tc_upload *upload, struct tc_message *message,
			    struct tc_error *err)
{
	if (tc_channel_receive(&upload->channel, message, err)) {
		upload->ended = true;
		return err->code == EPIPE ? tc_fail(err, EPIPE, "the server went away") : -1;
	}
	if (tc_extension_kind(message) == TC_EXTENSION_RECEIPT)
		return take_receipt(upload, message, err);
	if (tc_extension_kind(message) == TC_EXTENSION_PING && !upload->has_said_all)
		answer_ping(upload, message);
	return 0;
}

static int await_extension(struct tc_upload *upload, enum tc_extension_kind kind,
			   struct tc_message *message, struct tc_error *err)
{
	for (int i = 0; i < MAX_STALE_MESSAGES && !upload->ended; i++) {
		if (listen_to_server(upload, message, err))
			return -1;
		if (tc_extension_kind(message) == kind)
			return 0;
	}
	return tc_fail(err, EPROTO, "the server's answer is not the one expected");
}

/* A write has failed. A server that hung up may have said why before it did. */
static int fail_with_last_word(struct tc_upload *upload, struct tc_error *err)
{
	struct tc_message message;
	struct tc_error said;

	upload->channel.link.timeouts.timeout_ms = LAST_WORD_MS;
	if (await_extension(upload, TC_EXTENSION_RECEIPT, &message, &said) && upload->has_receipt)
		*err = said;
	upload->ended = true;
	return -1;
}

int tc_upload_agree(struct tc_upload *upload, struct tc_error *err)
{
	struct tc_channel *channel = &upload->channel;
	TC_AUTO_BUF struct tc_buf tinit = { 0 };
	const struct tc_terms *terms = &upload->setup.terms;
	struct tc_message message;

	if (tc_tinit_encode(channel->protocol, &upload->setup, &tinit, err) ||
	    tc_channel_write(channel, &tinit, err))
		return -1;
	/* A virtio-serial port may still hold what the server said to an earlier client. */
	for (int i = 0; i < MAX_STALE_MESSAGES; i++) {
		if (listen_to_server(upload, &message, err))
			return upload->has_receipt ? -1 : tc_context(err, "waiting for RINIT");
		if (message.type != TC_MESSAGE_RINIT)
			continue;
		if (tc_rinit_decode(channel->protocol, &message, &upload->setup, err))
			return -1;
		if (!terms->version || terms->token == upload->sequence.token)
			return 0;
	}
	return tc_fail(err, EPROTO, "the server did not answer with RINIT");
}

/* Nothing tells whether a stock server knows version 7, so it gets that only on request. */
static int choose_head(const struct tc_upload *upload, const struct tc_client_options *options,
		       enum tc_head_form *form, struct tc_file_format *format, struct tc_error *err)
{
	const bool asked = options->file_version || options->compression;

	if (tc_file_format_choose(format, asked ? options->file_version : 6, options->compression,
				  err))
		return -1;
	*form = TC_HEAD_V6_TASKS;
	if (upload->setup.terms.version)
		return 0;
	if (upload->channel.protocol == TC_PROTOCOL_3)
		*form = format->version == 7 ? TC_HEAD_V7 : TC_HEAD_V6_OPTIONS;
	else if (format->version == 7)
		return tc_fail(err, ENOTSUP, "the server is too old for a file of version 7");
	return 0;
}

static int check_options_survive(const struct tc_upload *upload,
				 const struct tc_client_options *options,
				 const struct tc_metadata *meta, struct tc_error *err)
{
	if (upload->setup.terms.version || upload->channel.protocol == TC_PROTOCOL_3)
		return 0;
	if (tc_metadata_option(meta, TC_OPTION_DATE) ||
	    tc_metadata_option(meta, TC_OPTION_OFFSET) ||
	    tc_metadata_option(meta, TC_OPTION_TSC2NSEC))
		return tc_fail(err, ENOTSUP,
			       "the server speaks protocol %d, which cannot carry --date, "
			       "--ts-offset or --tsc2nsec",
			       upload->channel.protocol);
	tc_warn(options->log, "the server speaks protocol %d: its file will not name the clock",
		upload->channel.protocol);
	return 0;
}

static int send_update(struct tc_upload *upload, struct tc_metadata *meta, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf update = { 0 };

	if (tc_update_encode(meta, &upload->sent_metadata, &update, err))
		return -1;
	return tc_channel_send_extension(&upload->channel, TC_EXTENSION_UPDATE, &update, err);
}

int tc_upload_metadata(struct tc_upload *upload, const struct tc_client_options *options,
		       struct tc_metadata *meta, struct tc_error *err)
{
	struct tc_channel *channel = &upload->channel;
	TC_AUTO_BUF struct tc_buf head = { 0 };
	struct tc_file_format format;
	struct tc_message ready;
	enum tc_head_form form;

	/* At the server an instance is the top buffer of its own file. */
	if (check_options_survive(upload, options, meta, err) ||
	    choose_head(upload, options, &form, &format, err) ||
	    tc_peer_head_encode(meta, upload->setup.page_size, form, format.compression, &head,
				err))
		return -1;
	if (channel->protocol == TC_PROTOCOL_1)
		return tc_channel_write(channel, &head, err);
	if (!upload->setup.terms.version)
		return tc_channel_send_data(channel, &head, err);
	if (tc_sent_metadata_of_head(&upload->sent_metadata, meta, err) ||
	    tc_channel_send_data(channel, &head, err) || tc_upload_sample_clock(upload, err) ||
	    send_update(upload, meta, err))
		return fail_with_last_word(upload, err);
	return await_extension(upload, TC_EXTENSION_READY, &ready, err);
}

int tc_upload_options(struct tc_upload *upload, const struct tc_metadata *meta,
		      struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf update = { 0 };

	if (upload->ended || !upload->setup.terms.version)
		return 0;
	if (tc_update_encode_options(meta, &update, err))
		return -1;
	return tc_channel_send_extension(&upload->channel, TC_EXTENSION_UPDATE, &update, err);
}

int tc_upload_heartbeat(struct tc_upload *upload, struct tc_error *err)
{
	const uint32_t signs = TC_FEATURE_HEARTBEAT | TC_FEATURE_PING;

	if (upload->ended || (upload->setup.terms.features & signs) != TC_FEATURE_HEARTBEAT)
		return 0;
	if (tc_channel_send_extension(&upload->channel, TC_EXTENSION_HEARTBEAT, NULL, err))
		return fail_with_last_word(upload, err);
	return 0;
}

static int exchange_times(struct tc_upload *upload, struct tc_bracket *bracket,
			  struct tc_error *err)
{
	struct tc_message reply;
	uint64_t sent, received;

	if (tc_now_read(&upload->clock, &sent, err))
		return -1;
	if (tc_channel_send_extension(&upload->channel, TC_EXTENSION_CLOCK_PROBE, NULL, err))
		return fail_with_last_word(upload, err);
	if (await_extension(upload, TC_EXTENSION_CLOCK_REPLY, &reply, err) ||
	    tc_now_read(&upload->clock, &received, err))
		return -1;
	tc_bracket_add(bracket, sent, tc_ns_to_ticks(tc_cursor_u64(&reply.rest), &upload->rate),
		       received);
	return tc_wire_check(&reply.rest, "the server's time", err);
}

static int probe_clock(struct tc_upload *upload, struct tc_bracket *bracket, struct tc_error *err)
{
	if (exchange_times(upload, bracket, err) == 0)
		return 0;
	return upload->has_receipt ? -1 : tc_context(err, "synchronising the clocks");
}

static bool measures_clock(const struct tc_upload *upload)
{
	const uint32_t ways = TC_FEATURE_CLOCK_SYNC | TC_FEATURE_KVM_OFFSETS;

	return !upload->ended && upload->clock.name[0] &&
	       (upload->setup.terms.features & ways) == TC_FEATURE_CLOCK_SYNC;
}

static int run_round(struct tc_upload *upload, int fruitless, struct tc_error *err)
{
	uint64_t error_to_beat = UINT64_MAX;
	TC_AUTO_BUF struct tc_buf sample = { 0 };
	struct tc_bracket bracket = { 0 };

	if (!measures_clock(upload))
		return 0;
	for (int left = fruitless, sent = 0, restarts = 0; left && sent < MOST_PROBES;
	     left--, sent++) {
		if (probe_clock(upload, &bracket, err))
			return -1;
		if (tc_bracket_has_step(&bracket, LEAST_STEP)) {
			if (restarts++ == MOST_RESTARTS || sent >= MOST_PROBES - fruitless)
				break;
			bracket = (struct tc_bracket){ 0 };
			error_to_beat = UINT64_MAX;
			left = fruitless;
		} else if (tc_bracket_error(&bracket) < error_to_beat) {
			error_to_beat = tc_bracket_error(&bracket) / 10 * 9;
			left = fruitless;
		}
	}
	upload->last_round = bracket;
	upload->last_round_ns = tc_monotonic_ns();
	upload->first_round_ns = upload->first_round_ns ?: upload->last_round_ns;
	tc_add_be64(&sample, tc_bracket_time(&bracket));
	tc_add_be64(&sample, (uint64_t)tc_bracket_offset(&bracket));
	tc_add_be64(&sample, tc_bracket_error(&bracket));
	return tc_channel_send_extension(&upload->channel, TC_EXTENSION_CLOCK_SAMPLE, &sample, err);
}

int tc_upload_sample_clock(struct tc_upload *upload, struct tc_error *err)
{
	return run_round(upload, FRUITLESS_PROBES, err);
}

/* Where the port is slow, rounds become rarer, so that they do not disturb what is traced. */
static int sample_on_ping(struct tc_upload *upload, struct tc_error *err)
{
	const uint64_t start = tc_monotonic_ns();
	/* After a crash the drift is extended over the gap, so it must be known for as long. */
	const uint64_t gap = TC_MIN(upload->last_round_ns - upload->first_round_ns,
				    upload->is_quiet ? QUIET_ROUND_GAP_NS : STEADY_ROUND_GAP_NS);
	struct tc_bracket check = upload->last_round;

	if (!upload->samples_on_ping || !measures_clock(upload) || start < upload->rests_until)
		return 0;
	if (start - upload->last_round_ns < gap) {
		if (upload->is_quiet)
			return 0;
		if (probe_clock(upload, &check, err))
			return -1;
		if (!tc_bracket_has_step(&check, LEAST_STEP))
			return 0;
	}
	if (run_round(upload, FRUITLESS_PROBES_ON_PING, err))
		return -1;
	/* The guest may have been paused within the round. */
	upload->rests_until =
		start + TC_MIN(REST_PER_ROUND * (tc_monotonic_ns() - start), LONGEST_REST_NS);
	return 0;
}

int tc_upload_attend(struct tc_upload *upload, struct tc_error *err)
{
	struct tc_message message;

	do {
		upload->was_pinged = false;
		if (listen_to_server(upload, &message, err))
			return -1;
		if (upload->ended)
			return tc_fail(err, EPIPE, "the server ended the recording");
		if (upload->was_pinged && sample_on_ping(upload, err))
			return -1;
	} while (tc_channel_pending(&upload->channel));
	return 0;
}

int tc_upload_end(struct tc_upload *upload, const struct tc_ending *ending, size_t buffer,
		  struct tc_error *err)
{
	struct tc_channel *channel = &upload->channel;
	TC_AUTO_BUF struct tc_buf payload = { 0 };

	if (upload->ended)
		return 0;

	if (!upload->setup.terms.version) {
		if (tc_is_readable(channel->link.fd, 0) && tc_upload_attend(upload, err))
			return -1;
		upload->ended = true;
		if (channel->protocol == TC_PROTOCOL_1)
			return 0;
		return tc_channel_send(channel, TC_MESSAGE_CLOSE, NULL, NULL, err);
	}
	upload->has_said_all = true;
	tc_ending_encode(ending, buffer, &payload);
	if ((ending->meta && send_update(upload, ending->meta, err)) ||
	    tc_channel_send_extension(channel, TC_EXTENSION_ENDING, &payload, err))
		return fail_with_last_word(upload, err);
	return 0;
}

int tc_upload_await_receipt(struct tc_upload *upload, uint64_t bytes, struct tc_error *err)
{
	int *timeout_ms = &upload->channel.link.timeouts.timeout_ms;
	struct tc_message message;

	if (upload->ended)
		return 0;
	if (*timeout_ms != TC_FOREVER)
		*timeout_ms += (int)TC_MIN(bytes / SLOWEST_FILING_BYTES_PER_MS, INT_MAX / 2);
	if (await_extension(upload, TC_EXTENSION_RECEIPT, &message, err) == 0)
		return 0;
	return upload->has_receipt ? -1 : tc_context(err, "the recording was not acknowledged");
}
