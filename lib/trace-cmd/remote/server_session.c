#include "remote/server_session.h"

#include <ctype.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>

#include "base/io.h"
#include "container/head.h"
#include "remote/synthetic.h"

/* However slowly it trickles, a set-up takes no more than so many timeouts. */
#define SETUP_TIMEOUTS 20
#define MAX_IDLE_S (7 * 24 * 3600)
#define MAX_IDLE_WITH_HEARTBEAT_S 600
#define LONGEST_HOST 100
#define LAST_PAGES_NS (5 * TC_NS_PER_SECOND)
#define RECEIPT_MS 1000

void tc_client_name(const char *host, uint32_t number, char name[static TC_HOST_SIZE])
{
	snprintf(name, TC_HOST_SIZE, "%.*s:%u", LONGEST_HOST, host, number);
	for (char *c = name; *c; c++)
		if (!(isascii(*c) && isalnum(*c)) && !strchr(".:-", *c))
			*c = '_';
}

void tc_server_session_init(struct tc_server_session *session, const struct tc_server *server,
			    struct tc_channel *channel, const char *host, uint32_t number)
{
	*session = (struct tc_server_session){ .server = server,
					       .channel = channel,
					       .sender = "the client",
					       .idle_option = "--max-idle",
					       .silence_log = server->log };
	tc_client_name(host, number, session->name);
	channel->link.timeouts = (struct tc_timeouts){
		server->timeout_ms, server->stop_fd,
		tc_monotonic_ns() + SETUP_TIMEOUTS * (uint64_t)server->timeout_ms * TC_NS_PER_MS
	};
}

int tc_server_session_admit(struct tc_server_session *session, struct tc_error *err)
{
	const struct tc_server *server = session->server;
	const struct tc_wire_setup *setup = &session->setup;

	tc_log(server->log, TC_LOG_INFO, "cpus=%u", setup->cpus);
	tc_log(server->log, TC_LOG_INFO, "pagesize=%u", setup->page_size);
	tc_log(server->log, TC_LOG_DEBUG, "%s: protocol %d, extension %u", session->name,
	       session->channel->protocol, setup->terms.version);
	if (setup->cpus > server->max_cpus)
		return tc_fail(err, E2BIG, "%u CPUs are over the server's limit of %u (--max-cpus)",
			       setup->cpus, server->max_cpus);
	session->receiver = tc_page_receiver_create(setup->cpus, setup->page_size, err);
	if (!session->receiver)
		return -1;
	if (setup->terms.version)
		tc_page_receiver_expect_token(session->receiver, setup->terms.token);
	return 0;
}

/* Leaves in the terms what this server can give. */
static void choose_features(struct tc_server_session *session, struct tc_host_facts *facts)
{
	struct tc_terms *terms = &session->setup.terms;
	const bool inquires = terms->features & TC_FEATURE_INQUIRY;
	uint32_t features = TC_FEATURE_HEARTBEAT | TC_FEATURE_PING | TC_FEATURE_SYNTHETIC;
	struct tc_error why = { 0 };

	if (session->host) {
		features |= TC_FEATURE_INQUIRY;
		if ((inquires ? tc_host_helper_ask : tc_host_helper_begin)(session->host, facts,
									   &why) == 0)
			features |= tc_host_clock_features(facts, terms);
	}
	if (facts->clock[0])
		tc_error_set(&why, EINVAL,
			     "the guest's clock %s cannot be moved to the host's clock %s",
			     terms->clock, facts->clock);
	if (why.code && !inquires && terms->features & ~features & TC_FEATURE_CLOCK_SYNC)
		tc_warn(session->server->log, "%s keeps its own times: %s", session->name,
			why.message);
	terms->features &= features;
}

static int send_rinit(struct tc_server_session *session, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf rinit = { 0 };

	if (tc_rinit_encode(session->channel->protocol, &session->setup, &rinit, err))
		return -1;
	return tc_channel_write(session->channel, &rinit, err);
}

int tc_server_session_greet(struct tc_server_session *session, struct tc_error *err)
{
	struct tc_wire_setup *setup = &session->setup;
	struct tc_host_facts facts = { 0 };
	struct tc_message message;

	if (tc_channel_expect(session->channel, TC_MESSAGE_TINIT, &message, err) ||
	    tc_tinit_decode(session->channel->protocol, &message, setup, err))
		return -1;
	setup->terms.version = TC_MIN(setup->terms.version, TC_EXTENSION_VERSION);
	if (session->host && setup->terms.features & TC_FEATURE_INQUIRY) {
		setup->cpus = 1;
		choose_features(session, &facts);
		return send_rinit(session, err) ? -1 : 1;
	}
	if (session->host)
		tc_log(session->server->log, TC_LOG_INFO, "Connected with %s", session->name);
	if (tc_server_session_admit(session, err))
		return -1;
	choose_features(session, &facts);
	return tc_host_clock_open(&session->clock, session->host, &facts, setup,
				  session->server->log, err);
}

int tc_server_session_take_head(struct tc_server_session *session, const struct tc_buf *head,
				struct tc_error *err)
{
	TC_AUTO(tc_metadata_free) struct tc_metadata meta = { 0 };

	if (tc_head_decode(head->data, head->size, &meta, &session->format, err))
		return tc_context(err, "%s's metadata", session->sender);
	/* An instance's pages may differ in size from the top buffer's, which the head gives. */
	meta.page_size = session->setup.page_size;
	meta.cpus = session->setup.cpus;
	tc_metadata_free(&session->meta);
	session->meta = meta;
	meta = (struct tc_metadata){ 0 };
	return 0;
}

/* A stock client sends the kernel's list of clocks, with the one in use in brackets. */
static void find_clock(const struct tc_server_session *session, char clock[static 32])
{
	const struct tc_buf *list = tc_metadata_option(&session->meta, TC_OPTION_TRACECLOCK);
	const char *chosen = list ? strchr(tc_buf_text(list), '[') : NULL;

	if (session->clock.by_kvm)
		snprintf(clock, 32, session->clock.facts.rate.multiplier ? "tsc2nsec" : "x86-tsc");
	else if (sscanf(session->setup.terms.clock, "%31[a-z0-9_-]", clock) != 1 &&
		 (!chosen || sscanf(chosen, "[%31[a-z0-9_-]", clock) != 1))
		snprintf(clock, 32, "local");
}

static int create_spool(struct tc_server_session *session, struct tc_error *err)
{
	char path[PATH_MAX], clock[32];
	struct tc_buffer_info buffers[1 + TC_MAX_SYNTHETIC_BUFFERS] = {
		{ "", clock, session->setup.page_size, session->setup.cpus }
	};
	const ssize_t count = tc_synthetic_buffers(&session->meta, buffers, err);
	const struct tc_spool_options options = {
		.output = session->output ? session->output : path,
		.temp_dir = session->temp_dir,
		.file_version = session->format.version,
		.compression = tc_compression_name(session->format.compression),
		.never_replace = !session->output,
		.mode = session->server->mode,
	};

	snprintf(path, sizeof(path), "%s.%s.dat", session->server->stem, session->name);
	find_clock(session, clock);
	if (count < 0)
		return -1;
	session->buffer_count = (size_t)count;
	session->spool = tc_spool_create(&options, buffers, session->buffer_count, err);
	return session->spool ? 0 : -1;
}

int tc_server_session_open_spool(struct tc_server_session *session, struct tc_error *err)
{
	const struct tc_disk_limits *disk = &session->server->disk;

	session->channel->link.timeouts.deadline_ns = 0;
	session->liveness = tc_liveness_start(&session->setup.terms, tc_monotonic_ns());
	/* A quiet client must be asked in time to show that it lives. */
	if (session->server->max_idle_s)
		session->liveness.quiet_gap_ns =
			TC_MIN(session->liveness.quiet_gap_ns,
			       session->server->max_idle_s * TC_NS_PER_SECOND / 2);
	if (create_spool(session, err) == 0 &&
	    tc_check_free_space(tc_spool_path(session->spool), disk, err) == 0 &&
	    tc_spool_save_metadata(session->spool, &session->meta, err) == 0 &&
	    tc_page_receiver_start(session->receiver, session->spool, &session->meta, disk, err) ==
		    0)
		return 0;
	if (session->spool) {
		tc_spool_discard(session->spool);
		session->spool = NULL;
	}
	session->store_failed = true;
	return -1;
}

/* A client that answers pings gets an interim file, so it may stay paused for long. */
static uint64_t idle_limit_s(const struct tc_server_session *session)
{
	const uint32_t signs = TC_FEATURE_HEARTBEAT | TC_FEATURE_PING;

	if (session->server->max_idle_s)
		return session->server->max_idle_s;
	return (session->setup.terms.features & signs) == TC_FEATURE_HEARTBEAT
		       ? MAX_IDLE_WITH_HEARTBEAT_S
		       : MAX_IDLE_S;
}

static void notify_host(const struct tc_server_session *session, enum tc_host_notice notice)
{
	if (session->host)
		tc_host_helper_notify(session->host, notice);
}

static int note_silence(struct tc_server_session *session, struct tc_error *err)
{
	char reason[128];
	const struct tc_ending ending = { .meta = &session->meta, .cut_short = reason };

	session->liveness.is_silent = session->has_fallen_silent = true;
	snprintf(reason, sizeof(reason), "%s fell silent: its machine has crashed, or is paused",
		 session->sender);
	tc_warn(session->silence_log,
		"%s has been silent for %d s. What has arrived is saved, and the recording stays "
		"open in case it is only paused",
		session->name,
		(int)((tc_monotonic_ns() - session->liveness.heard_at) / TC_NS_PER_SECOND));
	if (tc_host_clock_store(&session->clock, &session->meta, true, err))
		return -1;
	notify_host(session, TC_HOST_GUEST_SILENT);
	tc_interim_start(&session->interim, session->spool, &ending, &session->server->disk,
			 session->silence_log);
	return 0;
}

static void note_sign_of_life(struct tc_server_session *session)
{
	session->liveness.heard_at = tc_monotonic_ns();
	session->liveness.is_silent = false;
}

/* The file is only taken back for an answer: a guest that has rebooted also makes a sound. */
static void withdraw_interim(struct tc_server_session *session)
{
	if (!session->has_fallen_silent)
		return;
	session->has_fallen_silent = false;
	tc_log(session->silence_log, TC_LOG_INFO, "%s has gone on", session->name);
	tc_interim_withdraw(&session->interim);
	notify_host(session, TC_HOST_GUEST_BACK);
}

static uint64_t idle_time(const struct tc_server_session *session)
{
	return session->liveness.heard_at + idle_limit_s(session) * TC_NS_PER_SECOND;
}

static int ping_if_due(struct tc_server_session *session, struct tc_error *err)
{
	struct tc_liveness *liveness = &session->liveness;
	const uint64_t now = tc_monotonic_ns();
	TC_AUTO_BUF struct tc_buf flags = { 0 };

	if (now < tc_liveness_ping_time(liveness))
		return 0;
	tc_liveness_pinged(liveness, now);
	tc_add_be32(&flags, liveness->is_quiet ? TC_PING_QUIET : 0);
	/* If the client has gone, its last messages are still to be read. */
	if (tc_channel_send_extension(session->channel, TC_EXTENSION_PING, &flags, err))
		return err->code == EPIPE ? 0 : -1;
	return 0;
}

static int await_activity(struct tc_server_session *session, struct pollfd *watched, nfds_t count,
			  struct tc_error *err)
{
	const uint64_t silence = tc_liveness_silence_time(&session->liveness);
	const uint64_t due = TC_MIN(TC_MIN(tc_liveness_ping_time(&session->liveness), silence),
				    idle_time(session));
	uint64_t now = tc_monotonic_ns();
	const int wait_ms = due > now ? (int)TC_MIN((due - now) / TC_NS_PER_MS + 1, INT_MAX) : 0;
	const long ready = TEMP_FAILURE_RETRY(poll(watched, count, wait_ms));

	if (ready)
		return ready < 0 ? tc_fail_errno(err, "cannot wait for pages") : 0;
	now = tc_monotonic_ns();
	if (now >= idle_time(session))
		return tc_fail(err, ETIMEDOUT, "%s was silent for %d s (%s)", session->sender,
			       (int)idle_limit_s(session), session->idle_option);
	return now >= silence ? note_silence(session, err) : 0;
}

int tc_server_session_collect(struct tc_server_session *session, struct tc_error *err)
{
	enum {
		STOP,
		PAGES,
		CONTROL,
		INTERIM
	};

	note_sign_of_life(session);
	while (!tc_channel_pending(session->channel)) {
		const struct tc_helper *writer = &session->interim.writer;
		struct pollfd watched[] = {
			[STOP] = { session->server->stop_fd, POLLIN },
			[PAGES] = { tc_page_receiver_fd(session->receiver), POLLIN },
			[CONTROL] = { session->channel->link.fd, POLLIN },
			[INTERIM] = { writer->pid ? writer->fd : -1, POLLIN },
		};

		if (ping_if_due(session, err) ||
		    await_activity(session, watched, TC_COUNT(watched), err))
			return -1;
		if (watched[STOP].revents)
			return tc_fail(err, ECANCELED, "the server was stopped");
		if (watched[INTERIM].revents)
			tc_interim_await(&session->interim);
		if (watched[PAGES].revents) {
			note_sign_of_life(session);
			session->liveness.stirred_at = session->liveness.heard_at;
			if (tc_page_receiver_pump(session->receiver, err)) {
				session->store_failed = true;
				return -1;
			}
		}
		if (watched[CONTROL].revents)
			break;
	}
	return 0;
}

static int take_ending(struct tc_server_session *session, const struct tc_cursor *payload,
		       struct tc_error *err)
{
	struct tc_buf *bytes = &session->ending_bytes;
	struct tc_cursor copy;

	tc_buf_add(bytes, payload->data, payload->size);
	session->cpu_endings = calloc(session->setup.cpus, sizeof(struct tc_cpu_ending));
	if (!session->cpu_endings || bytes->failed)
		return tc_fail_memory(err);
	copy = tc_cursor(bytes->data, bytes->size, true);
	return tc_ending_decode(&copy, session->cpu_endings, session->setup.cpus, &session->ending,
				err);
}

static int take_pong(struct tc_server_session *session, struct tc_cursor *payload,
		     struct tc_error *err)
{
	struct tc_liveness *liveness = &session->liveness;
	const bool was_asked = liveness->awaits_answer;
	const uint64_t now = tc_monotonic_ns();
	const struct tc_clock_answer answer = { .time = tc_cursor_u64(payload),
						.heard_at = now,
						.delay = tc_liveness_answered(liveness, now),
						.ends_quiet = liveness->was_quiet };

	if (tc_host_clock_note_answer(&session->clock, &session->meta, &answer))
		liveness->stirred_at = now;
	/* So a guest cannot set the pace of the privileged helper. */
	return was_asked ? tc_host_clock_follow(&session->clock, &session->meta, err) : 0;
}

static int take_extension(struct tc_server_session *session, struct tc_message *message,
			  struct tc_error *err)
{
	switch (tc_extension_kind(message)) {
	case TC_EXTENSION_UPDATE:
		return tc_update_apply(&message->rest, &session->meta, err);
	case TC_EXTENSION_PAGE:
		session->liveness.stirred_at = tc_monotonic_ns();
		return tc_synthetic_take_page(&message->rest,
					      tc_page_receiver_store(session->receiver),
					      &session->setup, session->buffer_count, err);
	case TC_EXTENSION_ENDING:
		if (take_ending(session, &message->rest, err))
			return -1;
		return tc_host_clock_follow(&session->clock, &session->meta, err) ? -1 : 1;
	case TC_EXTENSION_PONG:
		withdraw_interim(session);
		return take_pong(session, &message->rest, err);
	case TC_EXTENSION_HEARTBEAT:
		withdraw_interim(session);
		return 0;
	default:
		return tc_host_clock_take(&session->clock, session->channel, message, err);
	}
}

/* 1 if the message ends the recording. */
static int take_message(struct tc_server_session *session, struct tc_error *err)
{
	struct tc_channel *channel = session->channel;
	struct tc_message message;

	if (tc_channel_receive(channel, &message, err))
		return err->code == EPIPE ? tc_fail(err, EPIPE, "%s went away", session->sender)
					  : -1;
	if (message.type == TC_MESSAGE_CLOSE || message.type == TC_MESSAGE_CLOSE_RESPONSE)
		return 1;
	if (message.type == TC_MESSAGE_EXTENSION && session->setup.terms.version)
		return take_extension(session, &message, err);
	if (channel->protocol == TC_PROTOCOL_2)
		return tc_fail(err, EPROTO, "%s came in place of CLOSE",
			       tc_message_name(message.type));
	if (message.type == TC_MESSAGE_NOT_SUPPORTED)
		return 0;
	return tc_channel_send(channel, TC_MESSAGE_NOT_SUPPORTED, NULL, NULL, err);
}

/* A client of ours names the file's form, and sends what its head had no place for. */
static int take_first_update(struct tc_server_session *session, struct tc_error *err)
{
	const struct tc_terms *terms = &session->setup.terms;
	struct tc_message message;

	if (tc_file_format_choose(&session->format, terms->file_version,
				  terms->compression[0] ? terms->compression : NULL, err))
		return -1;
	do {
		if (tc_channel_expect(session->channel, TC_MESSAGE_EXTENSION, &message, err) ||
		    tc_host_clock_take(&session->clock, session->channel, &message, err))
			return -1;
		if (tc_extension_kind(&message) == TC_EXTENSION_ENDING)
			return tc_fail(err, EPROTO, "no update followed the metadata");
	} while (tc_extension_kind(&message) != TC_EXTENSION_UPDATE);
	if (tc_update_apply(&message.rest, &session->meta, err) ||
	    tc_host_clock_follow(&session->clock, &session->meta, err))
		return -1;
	return tc_host_clock_store(&session->clock, &session->meta, false, err);
}

static int set_up(struct tc_server_session *session, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf head = { 0 };
	struct tc_channel *channel = session->channel;

	if (send_rinit(session, err) || tc_channel_receive_data(channel, &head, err) ||
	    tc_server_session_take_head(session, &head, err))
		return -1;
	if (!session->setup.terms.version)
		return tc_server_session_open_spool(session, err);
	if (take_first_update(session, err) || tc_server_session_open_spool(session, err))
		return -1;
	return tc_channel_send_extension(channel, TC_EXTENSION_READY, NULL, err);
}

int tc_server_session_follow(struct tc_server_session *session, struct tc_error *err)
{
	int result = 0;

	while (result == 0)
		result = tc_server_session_collect(session, err) ? -1 : take_message(session, err);
	return result < 0 ? -1 : 0;
}

int tc_server_session_run(struct tc_server_session *session, struct tc_error *err)
{
	return set_up(session, err) ? -1 : tc_server_session_follow(session, err);
}

static void note_trouble(const struct tc_server_session *session, const struct tc_error *trouble,
			 struct tc_receipt *receipt)
{
	tc_log(session->server->log, TC_LOG_ERROR, "%s: %s%s%s", session->name, trouble->message,
	       trouble->hint[0] ? ". " : "", trouble->hint);
	if (!receipt->trouble[0])
		snprintf(receipt->trouble, sizeof(receipt->trouble), "%s", trouble->message);
}

static void take_last_pages(struct tc_server_session *session, struct tc_receipt *receipt)
{
	const struct tc_ending *ending = session->ending.cpus ? &session->ending : NULL;
	struct tc_timeouts timeouts = session->channel->link.timeouts;
	struct tc_error err = { 0 };
	int result;

	/* A client that has not ended may go on sending. */
	if (receipt->trouble[0])
		timeouts.deadline_ns = tc_monotonic_ns() + LAST_PAGES_NS;
	result = tc_page_receiver_drain(session->receiver, ending, &timeouts, &err);
	session->store_failed = result < 0;
	if (result < 0 || (result && !receipt->trouble[0]))
		note_trouble(session, &err, receipt);
}

/* A limit that the operator set is no fault of the server. */
static void judge_store(struct tc_server_session *session)
{
	const enum tc_store_state state = tc_store_state(tc_page_receiver_store(session->receiver));

	if (state != TC_STORE_WHOLE)
		session->store_failed = state == TC_STORE_FAILED;
}

static void finish_file(struct tc_server_session *session, struct tc_receipt *receipt)
{
	const struct tc_log *log = session->server->log;
	TC_AUTO_BUF struct tc_buf line = { 0 };
	struct tc_ending ending = session->ending;
	struct tc_error err = { 0 };

	if (tc_host_clock_store(&session->clock, &session->meta, true, &err))
		note_trouble(session, &err, receipt);
	tc_host_clock_describe(&session->clock, &session->meta);
	ending.meta = &session->meta;
	if (!ending.cut_short && receipt->trouble[0])
		ending.cut_short = receipt->trouble;
	if (tc_finish(session->spool, &ending, log, &receipt->summary, &err)) {
		session->store_failed = true;
		receipt->summary = (struct tc_recording_result){ .cut_short = true };
		note_trouble(session, &err, receipt);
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

bool tc_server_session_end(struct tc_server_session *session, const struct tc_error *failure)
{
	const bool replaced = failure && failure->code == ECONNABORTED;
	struct tc_receipt *receipt = &session->receipt;

	if (failure)
		note_trouble(session, failure, receipt);
	notify_host(session, session->spool ? TC_HOST_STOP : TC_HOST_CANCEL);
	if (session->spool && !session->store_failed)
		take_last_pages(session, receipt);
	if (session->spool)
		judge_store(session);
	tc_page_receiver_free(session->receiver);
	tc_interim_await(&session->interim);
	tc_interim_withdraw(&session->interim);
	if (session->spool && session->unwanted) {
		tc_spool_discard(session->spool);
	} else if (session->spool) {
		finish_file(session, receipt);
		tc_spool_free(session->spool);
	}
	notify_host(session, TC_HOST_AWAIT);
	if (session->setup.terms.version && !replaced)
		send_receipt(session->channel, receipt);
	tc_metadata_free(&session->meta);
	tc_host_clock_close(&session->clock);
	tc_buf_free(&session->ending_bytes);
	free(session->cpu_endings);
	return !session->store_failed;
}
