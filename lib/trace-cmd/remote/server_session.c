#include "remote/server_session.h"

#include <ctype.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>

#include "base/io.h"
#include "container/head.h"

/* However slowly it trickles, a set-up takes no more than so many timeouts. */
#define SETUP_TIMEOUTS 20
#define MAX_IDLE_S (7 * 24 * 3600)
#define MAX_IDLE_WITH_HEARTBEAT_S 600
#define MISSED_HEARTBEATS_S 45
#define LONGEST_HOST 100
#define LAST_PAGES_NS (5 * TC_NS_PER_SECOND)
#define RECEIPT_MS 1000

void tc_server_session_init(struct tc_server_session *reception, const struct tc_server *server,
			    struct tc_channel *channel, const char *host, uint32_t number)
{
	*reception = (struct tc_server_session){ .server = server,
						 .channel = channel,
						 .sender = "the client",
						 .ignored_option = "--max-idle" };
	snprintf(reception->name, sizeof(reception->name), "%.*s:%u", LONGEST_HOST, host, number);
	for (char *c = reception->name; *c; c++)
		if (!(isascii(*c) && isalnum(*c)) && !strchr(".:-", *c))
			*c = '_';
	channel->link.timeouts = (struct tc_timeouts){
		server->timeout_ms, server->stop_fd,
		tc_monotonic_ns() + SETUP_TIMEOUTS * (uint64_t)server->timeout_ms * TC_NS_PER_MS
	};
	tc_log(server->log, TC_LOG_INFO, "Connected with %s", reception->name);
}

int tc_server_session_admit(struct tc_server_session *reception, struct tc_error *err)
{
	const struct tc_server *server = reception->server;
	const struct tc_wire_setup *setup = &reception->setup;

	tc_log(server->log, TC_LOG_INFO, "cpus=%u", setup->cpus);
	tc_log(server->log, TC_LOG_INFO, "pagesize=%u", setup->page_size);
	tc_log(server->log, TC_LOG_DEBUG, "%s: protocol %d, extension %u", reception->name,
	       reception->channel->protocol, setup->terms.version);
	if (setup->cpus > server->max_cpus)
		return tc_fail(err, E2BIG, "%u CPUs are over the server's limit of %u (--max-cpus)",
			       setup->cpus, server->max_cpus);
	reception->collector = tc_page_receiver_create(setup->cpus, setup->page_size, err);
	if (!reception->collector)
		return -1;
	if (setup->terms.version)
		tc_page_receiver_expect_token(reception->collector, setup->terms.token);
	return 0;
}

static bool can_synchronise(struct tc_server_session *reception)
{
	const struct tc_server *server = reception->server;
	const struct tc_terms *terms = &reception->setup.terms;
	struct tc_error why;

	if (!server->synchronises || !(terms->features & TC_FEATURE_CLOCK_SYNC))
		return false;
	if (tc_host_clock_open(&reception->clock, server->clock, terms->clock, &why) == 0)
		return true;
	tc_warn(server->log, "%s keeps its own times: %s", reception->name, why.message);
	return false;
}

int tc_server_session_greet(struct tc_server_session *reception, struct tc_error *err)
{
	struct tc_terms *terms = &reception->setup.terms;
	struct tc_message message;

	if (tc_channel_expect(reception->channel, TC_MESSAGE_TINIT, &message, err) ||
	    tc_tinit_decode(reception->channel->protocol, &message, &reception->setup, err))
		return -1;
	terms->version = TC_MIN(terms->version, TC_EXTENSION_VERSION);
	terms->features &=
		TC_FEATURE_HEARTBEAT | (can_synchronise(reception) ? TC_FEATURE_CLOCK_SYNC : 0);
	return tc_server_session_admit(reception, err);
}

int tc_server_session_take_head(struct tc_server_session *reception, const struct tc_buf *head,
				struct tc_error *err)
{
	TC_AUTO(tc_metadata_free) struct tc_metadata meta = { 0 };

	if (tc_head_decode(head->data, head->size, &meta, &reception->format, err))
		return tc_context(err, "%s's metadata", reception->sender);
	/* An instance's pages may differ in size from the top buffer's, which the head gives. */
	meta.page_size = reception->setup.page_size;
	meta.cpus = reception->setup.cpus;
	tc_metadata_free(&reception->meta);
	reception->meta = meta;
	meta = (struct tc_metadata){ 0 };
	return 0;
}

/* A stock client sends the kernel's list of clocks, with the one in use in brackets. */
static void find_clock(const struct tc_server_session *reception, char clock[static 32])
{
	const struct tc_buf *list = tc_metadata_option(&reception->meta, TC_OPTION_TRACECLOCK);
	const char *chosen = list ? strchr(tc_buf_text(list), '[') : NULL;

	if (sscanf(reception->setup.terms.clock, "%31[a-z0-9_-]", clock) != 1 &&
	    (!chosen || sscanf(chosen, "[%31[a-z0-9_-]", clock) != 1))
		snprintf(clock, 32, "local");
}

static int create_spool(struct tc_server_session *reception, struct tc_error *err)
{
	char path[PATH_MAX], clock[32];
	const struct tc_buffer_info buffer = { "", clock, reception->setup.page_size,
					       reception->setup.cpus };
	const struct tc_spool_options options = {
		.output = reception->output ? reception->output : path,
		.temp_dir = reception->temp_dir,
		.file_version = reception->format.version,
		.compression = tc_compression_name(reception->format.compression),
		.never_replace = !reception->output,
	};

	snprintf(path, sizeof(path), "%s.%s.dat", reception->server->stem, reception->name);
	find_clock(reception, clock);
	reception->spool = tc_spool_create(&options, &buffer, 1, err);
	return reception->spool ? 0 : -1;
}

int tc_server_session_open_spool(struct tc_server_session *reception, struct tc_error *err)
{
	const struct tc_disk_limits *disk = &reception->server->disk;

	reception->channel->link.timeouts.deadline_ns = 0;
	if (create_spool(reception, err) == 0 &&
	    tc_check_free_space(tc_spool_path(reception->spool), disk, err) == 0 &&
	    tc_spool_save_metadata(reception->spool, &reception->meta, err) == 0 &&
	    tc_page_receiver_start(reception->collector, reception->spool, &reception->meta, disk,
				   err) == 0)
		return 0;
	if (reception->spool) {
		tc_spool_discard(reception->spool);
		reception->spool = NULL;
	}
	reception->store_failed = true;
	return -1;
}

static int idle_limit_s(const struct tc_server_session *reception)
{
	if (reception->server->max_idle_s)
		return (int)reception->server->max_idle_s;
	return reception->setup.terms.features & TC_FEATURE_HEARTBEAT ? MAX_IDLE_WITH_HEARTBEAT_S
								      : MAX_IDLE_S;
}

/* Missed heartbeats show a dead guest long before the limit, which leaves time for a paused one. */
static int await_activity(const struct tc_server_session *reception, struct pollfd *watched,
			  nfds_t count, struct tc_error *err)
{
	const int idle_s = idle_limit_s(reception);
	const bool beats = reception->setup.terms.features & TC_FEATURE_HEARTBEAT;
	const int first_s = beats ? TC_MIN(MISSED_HEARTBEATS_S, idle_s) : idle_s;
	long ready = TEMP_FAILURE_RETRY(poll(watched, count, first_s * 1000));

	if (ready == 0 && first_s < idle_s) {
		tc_warn(reception->server->log,
			"%s has been silent for %d s. Its file is finished in %d s, or as soon as "
			"its machine or this server is stopped",
			reception->name, first_s, idle_s - first_s);
		ready = TEMP_FAILURE_RETRY(poll(watched, count, (idle_s - first_s) * 1000));
	}
	if (ready < 0)
		return tc_fail_errno(err, "cannot wait for pages");
	if (ready == 0)
		return tc_fail(err, ETIMEDOUT, "%s was silent for %d s (%s)", reception->sender,
			       idle_s, reception->ignored_option);
	return 0;
}

int tc_server_session_collect(struct tc_server_session *reception, struct tc_error *err)
{
	while (!tc_channel_pending(reception->channel)) {
		struct pollfd watched[] = { { reception->server->stop_fd, POLLIN },
					    { tc_page_receiver_fd(reception->collector), POLLIN },
					    { reception->channel->link.fd, POLLIN } };

		if (await_activity(reception, watched, TC_COUNT(watched), err))
			return -1;
		if (watched[0].revents)
			return tc_fail(err, ECANCELED, "the server was stopped");
		if (watched[1].revents && tc_page_receiver_pump(reception->collector, err)) {
			reception->store_failed = true;
			return -1;
		}
		if (watched[2].revents)
			break;
	}
	return 0;
}

static int take_ending(struct tc_server_session *reception, const struct tc_cursor *payload,
		       struct tc_error *err)
{
	struct tc_buf *bytes = &reception->ending_bytes;
	struct tc_cursor copy;

	tc_buf_add(bytes, payload->data, payload->size);
	reception->cpu_endings = calloc(reception->setup.cpus, sizeof(struct tc_cpu_ending));
	if (!reception->cpu_endings || bytes->failed)
		return tc_fail_memory(err);
	copy = tc_cursor(bytes->data, bytes->size, true);
	return tc_ending_decode(&copy, reception->cpu_endings, reception->setup.cpus,
				&reception->ending, err);
}

static int take_clock_extension(struct tc_server_session *reception, struct tc_message *message,
				struct tc_error *err)
{
	return tc_host_clock_take(&reception->clock, reception->channel, message,
				  reception->setup.cpus, reception->server->log, err);
}

/* 1 if the message ends the recording. */
static int take_message(struct tc_server_session *reception, struct tc_error *err)
{
	struct tc_channel *channel = reception->channel;
	struct tc_message message;

	if (tc_channel_receive(channel, &message, err))
		return err->code == EPIPE ? tc_fail(err, EPIPE, "%s went away", reception->sender)
					  : -1;
	if (message.type == TC_MESSAGE_CLOSE || message.type == TC_MESSAGE_CLOSE_RESPONSE)
		return 1;
	if (message.type == TC_MESSAGE_EXTENSION && reception->setup.terms.version) {
		if (tc_extension_kind(&message) == TC_EXTENSION_UPDATE)
			return tc_update_apply(&message.rest, &reception->meta, err);
		if (tc_extension_kind(&message) == TC_EXTENSION_ENDING)
			return take_ending(reception, &message.rest, err) ? -1 : 1;
		return take_clock_extension(reception, &message, err);
	}
	if (channel->protocol == TC_PROTOCOL_2)
		return tc_fail(err, EPROTO, "%s came in place of CLOSE",
			       tc_message_name(message.type));
	if (message.type == TC_MESSAGE_NOT_SUPPORTED)
		return 0;
	return tc_channel_send(channel, TC_MESSAGE_NOT_SUPPORTED, NULL, NULL, err);
}

/* A client of ours names the file's form, and sends what its head had no place for. */
static int take_first_update(struct tc_server_session *reception, struct tc_error *err)
{
	const struct tc_terms *terms = &reception->setup.terms;
	struct tc_message message;

	if (tc_file_format_choose(&reception->format, terms->file_version,
				  terms->compression[0] ? terms->compression : NULL, err))
		return -1;
	do {
		if (tc_channel_expect(reception->channel, TC_MESSAGE_EXTENSION, &message, err) ||
		    take_clock_extension(reception, &message, err))
			return -1;
		if (tc_extension_kind(&message) == TC_EXTENSION_ENDING)
			return tc_fail(err, EPROTO, "no update followed the metadata");
	} while (tc_extension_kind(&message) != TC_EXTENSION_UPDATE);
	if (tc_update_apply(&message.rest, &reception->meta, err))
		return -1;
	return tc_host_clock_store(&reception->clock, &reception->meta, err);
}

static int set_up(struct tc_server_session *reception, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf rinit = { 0 }, head = { 0 };
	struct tc_channel *channel = reception->channel;

	if (tc_rinit_encode(channel->protocol, &reception->setup, &rinit, err) ||
	    tc_channel_write(channel, &rinit, err) ||
	    tc_channel_receive_data(channel, &head, err) ||
	    tc_server_session_take_head(reception, &head, err))
		return -1;
	if (!reception->setup.terms.version)
		return tc_server_session_open_spool(reception, err);
	if (take_first_update(reception, err) || tc_server_session_open_spool(reception, err))
		return -1;
	return tc_channel_send_extension(channel, TC_EXTENSION_READY, NULL, err);
}

int tc_server_session_follow(struct tc_server_session *reception, struct tc_error *err)
{
	int result = 0;

	while (result == 0)
		result = tc_server_session_collect(reception, err) ? -1
								   : take_message(reception, err);
	return result < 0 ? -1 : 0;
}

int tc_server_session_run(struct tc_server_session *reception, struct tc_error *err)
{
	return set_up(reception, err) ? -1 : tc_server_session_follow(reception, err);
}

static void note_trouble(const struct tc_server_session *reception, const struct tc_error *trouble,
			 struct tc_receipt *receipt)
{
	tc_log(reception->server->log, TC_LOG_ERROR, "%s: %s%s%s", reception->name,
	       trouble->message, trouble->hint[0] ? ". " : "", trouble->hint);
	if (!receipt->trouble[0])
		snprintf(receipt->trouble, sizeof(receipt->trouble), "%s", trouble->message);
}

static void take_last_pages(struct tc_server_session *reception, struct tc_receipt *receipt)
{
	const struct tc_ending *ending = reception->ending.cpus ? &reception->ending : NULL;
	struct tc_timeouts timeouts = reception->channel->link.timeouts;
	struct tc_error err = { 0 };
	int result;

	/* A client that has not ended may go on sending. */
	if (receipt->trouble[0])
		timeouts.deadline_ns = tc_monotonic_ns() + LAST_PAGES_NS;
	result = tc_page_receiver_drain(reception->collector, ending, &timeouts, &err);
	reception->store_failed = result < 0;
	if (result < 0 || (result && !receipt->trouble[0]))
		note_trouble(reception, &err, receipt);
}

static void finish_file(struct tc_server_session *reception, struct tc_receipt *receipt)
{
	const struct tc_log *log = reception->server->log;
	TC_AUTO_BUF struct tc_buf line = { 0 };
	struct tc_ending ending = reception->ending;
	struct tc_error err = { 0 };

	if (tc_host_clock_store(&reception->clock, &reception->meta, &err))
		note_trouble(reception, &err, receipt);
	tc_host_clock_describe(&reception->clock, log);
	ending.meta = &reception->meta;
	if (!ending.cut_short && receipt->trouble[0])
		ending.cut_short = receipt->trouble;
	if (tc_finish(reception->spool, &ending, log, &receipt->summary, &err)) {
		reception->store_failed = true;
		receipt->summary = (struct tc_recording_result){ .cut_short = true };
		note_trouble(reception, &err, receipt);
		return;
	}
	tc_recording_result_describe(&receipt->summary, &line);
	tc_log(log, TC_LOG_INFO, "%s", tc_buf_text(&line));
}

static void send_receipt(struct tc_channel *channel, const struct tc_receipt *receipt)
{
	TC_AUTO_BUF struct tc_buf payload = { 0 };
	struct tc_error ignored;

	channel->link.timeouts = (struct tc_timeouts){ RECEIPT_MS, -1 };
	tc_receipt_encode(receipt, &payload);
	tc_channel_send_extension(channel, TC_EXTENSION_RECEIPT, &payload, &ignored);
}

bool tc_server_session_end(struct tc_server_session *reception, const struct tc_error *failure)
{
	const bool replaced = failure && failure->code == ECONNABORTED;
	struct tc_receipt *receipt = &reception->receipt;

	if (failure)
		note_trouble(reception, failure, receipt);
	if (reception->spool && !reception->store_failed)
		take_last_pages(reception, receipt);
	/* A limit that the operator set is no fault of the server. */
	if (failure && failure->code == EDQUOT && reception->server->disk.max_bytes)
		reception->store_failed = false;
	tc_page_receiver_free(reception->collector);
	if (reception->spool && reception->unwanted) {
		tc_spool_discard(reception->spool);
	} else if (reception->spool) {
		finish_file(reception, receipt);
		tc_spool_free(reception->spool);
	}
	if (reception->setup.terms.version && !replaced)
		send_receipt(reception->channel, receipt);
	tc_metadata_free(&reception->meta);
	tc_host_clock_close(&reception->clock);
	tc_buf_free(&reception->ending_bytes);
	free(reception->cpu_endings);
	return !reception->store_failed;
}
