#include "remote/agent/serve.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>

#include "base/io.h"
#include "kernel/journal.h"
#include "remote/agent/machine.h"
#include "remote/agent/sync.h"
#include "remote/extension.h"
#include "remote/peer_head.h"
#include "session/followed.h"
#include "sources/record.h"
#include "transport/socket.h"
#include "transport/virtio.h"
#include "wire/pages.h"

#define FIRST_PORT 1500

struct agent {
	struct tc_destination destination;
	struct tc_channel *channel;
	const struct tc_trace_request *request;
	const struct tc_plan *plan;
	const struct tc_log *log;
	const struct tc_metadata *meta;
	struct tc_address local, peer;
	struct tc_trace_response response;
	struct tc_wire_setup setup;
	int listeners[TC_WIRE_MAX_CPUS];
	uint32_t next_port;
	struct tc_sent_metadata told;
	struct tc_helper sync;
	struct tc_agent_machine guest;	  /* the requester, if this is its proxy */
	struct tc_metadata guest_options; /* for that guest's file */
	bool started;
	bool closed, abandoned; /* by the requester */
};

static struct agent *agent_of(struct tc_destination *destination)
{
	return (struct agent *)destination;
}

static int open_page_port(uint32_t cpu, struct tc_error *err)
{
	char name[32];

	snprintf(name, sizeof(name), TC_AGENT_PAGE_PORT, cpu);
	return tc_virtio_open(name, O_WRONLY, err);
}

static bool has_page_ports(uint32_t cpus)
{
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		struct tc_error ignored;
		TC_AUTO_CLOSE int port = open_page_port(cpu, &ignored);

		if (port < 0)
			return false;
	}
	return true;
}

static int listen_next(struct agent *agent, uint32_t *port, struct tc_error *err)
{
	const int fd = tc_listen_from(&agent->local, SOCK_STREAM, &agent->next_port, err);

	*port = agent->next_port++;
	return fd;
}

/* It fails with EAGAIN if a connection came from another host. */
static int accept_one(const struct agent *agent, int listener, struct tc_error *err)
{
	const struct tc_link *control = &agent->channel->link;
	struct pollfd watched[] = { { listener, POLLIN },
				    { control->fd, POLLRDHUP },
				    { agent->destination.stop_fd, POLLIN } };

	TEMP_FAILURE_RETRY(poll(watched, TC_COUNT(watched), control->timeouts.timeout_ms));
	if (watched[0].revents)
		return tc_accept(listener, &agent->peer, err);
	if (watched[1].revents)
		return tc_fail(err, EPIPE, "it went away");
	if (watched[2].revents)
		return tc_fail(err, ECANCELED, "stopped by a signal");
	return tc_fail(err, ETIMEDOUT, "it was silent for %d s",
		       control->timeouts.timeout_ms / 1000);
}

static int accept_requester(const struct agent *agent, int listener, struct tc_error *err)
{
	int fd;

	while ((fd = accept_one(agent, listener, err)) < 0 && err->code == EAGAIN)
		;
	return fd < 0 ? tc_context(err, "waiting for the requester to connect") : fd;
}

static enum tc_sync_method choose_method(const struct agent *agent, const char *clock)
{
	const unsigned offered = agent->request->sync_methods;

	if ((offered & TC_SYNC_KVM) && strcmp(tc_now_source(clock), "x86-tsc") == 0 &&
	    (!agent->request->proxy_cpus || agent->guest.vcpus.folders.count))
		return TC_SYNC_KVM;
	return offered & TC_SYNC_PTP;
}

/* A requester of ours packs the file itself. A stock one keeps the head as it comes. */
static int encode_head(struct agent *agent, struct tc_metadata *meta, struct tc_buf *head,
		       struct tc_error *err)
{
	const struct tc_output_plan *output = &agent->plan->output;
	const bool ours = agent->setup.terms.version;
	struct tc_file_format format;

	if (tc_file_format_choose(&format, output->file_version,
				  ours ? "none" : output->compression, err) ||
	    tc_sent_metadata_of_head(&agent->told, meta, err))
		return -1;
	return tc_peer_head_encode(meta, agent->setup.page_size,
				   format.version == 6 ? TC_HEAD_V6_OPTIONS : TC_HEAD_V7_STRINGS,
				   format.compression, head, err);
}

static int respond(struct agent *agent, const struct tc_buffer_info *buffer, struct tc_error *err)
{
	const struct tc_trace_request *request = agent->request;
	struct tc_trace_response *response = &agent->response;
	const struct tc_sync_plan sync = { .method = response->sync_method,
					   .instance = buffer->name,
					   .clock = tc_now_source(buffer->clock),
					   .timeouts = agent->channel->link.timeouts,
					   .guest_cpus = request->proxy_cpus,
					   .vcpus = &agent->guest.vcpus,
					   .interval_ms = agent->plan->remote.tsync_interval_ms,
					   .host_trace_id = response->trace_id,
					   .log = agent->log };
	TC_AUTO_BUF struct tc_buf bytes = { 0 };
	TC_AUTO_CLOSE int listener = -1;

	for (uint32_t cpu = 0; cpu < buffer->cpus && !response->fifos; cpu++)
		if ((agent->listeners[cpu] = listen_next(agent, &agent->setup.ports[cpu], err)) < 0)
			return -1;
	if (sync.method && (listener = listen_next(agent, &response->sync_port, err)) < 0)
		return -1;
	if (tc_response_encode(response, &agent->setup, &bytes, err) ||
	    tc_channel_write(agent->channel, &bytes, err))
		return -1;
	if (!sync.method)
		return 0;
	return tc_sync_start(&agent->sync, accept_requester(agent, listener, err), &sync, err);
}

static int begin(struct tc_destination *self, struct tc_metadata *meta,
		 const struct tc_buffer_info *buffers, size_t buffer_count, struct tc_error *err)
{
	struct agent *agent = agent_of(self);
	const struct tc_trace_request *request = agent->request;
	TC_AUTO_BUF struct tc_buf head = { 0 };

	if (buffer_count != 1 || buffers->cpus > TC_WIRE_MAX_CPUS)
		return tc_fail(err, E2BIG, "an agent records one buffer of at most %d CPUs",
			       TC_WIRE_MAX_CPUS);
	agent->setup = (struct tc_wire_setup){ buffers->cpus, buffers->page_size,
					       .terms = request->terms };
	agent->setup.terms.version = TC_MIN(request->terms.version, TC_EXTENSION_VERSION);
	agent->setup.terms.features &= TC_FEATURE_PING;
	agent->meta = meta;
	snprintf(agent->setup.terms.clock, sizeof(agent->setup.terms.clock), "%s", buffers->clock);
	agent->response = (struct tc_trace_response){
		.fifos = request->fifos && has_page_ports(buffers->cpus),
		.trace_id = tc_metadata_trace_id(meta),
		.sync_method = choose_method(agent, buffers->clock),
	};
	if (request->proxy_cpus && tc_agent_machine_describe(&agent->guest, request->trace_id,
							     request->proxy_cpus, meta, err))
		return -1;
	if (encode_head(agent, meta, &head, err) || respond(agent, buffers, err))
		return -1;
	self->helper = agent->sync.pid;
	return tc_channel_send_data(agent->channel, &head, err);
}

static int open_sink(struct tc_destination *self, size_t buffer TC_UNUSED, uint32_t cpu,
		     struct tc_sink *sink, struct tc_error *err)
{
	struct agent *agent = agent_of(self);
	uint8_t mark[TC_START_MARK_SIZE];

	*sink = (struct tc_sink){ .room = UINT64_MAX };
	sink->fd = agent->response.fifos ? open_page_port(cpu, err)
					 : accept_requester(agent, agent->listeners[cpu], err);
	if (sink->fd < 0)
		return -1;
	fcntl(sink->fd, F_SETFL, 0);
	tc_start_mark(agent->setup.terms.token, mark);
	if (agent->response.fifos && agent->setup.terms.version &&
	    tc_write_all(sink->fd, mark, sizeof(mark)))
		return tc_fail_errno(err, "cannot write to the port of CPU %u", cpu);
	return 0;
}

static void announce_start(void *context)
{
	struct agent *agent = context;
	struct tc_error ignored;

	agent->started = true;
	if (agent->setup.terms.version)
		tc_channel_send_extension(agent->channel, TC_EXTENSION_READY, NULL, &ignored);
}

/* 1 for CLOSE, and 0 for an extension of a kind that a later release may send. */
static int take_message(struct agent *agent, struct tc_error *err)
{
	struct tc_message message;
	struct tc_receipt receipt;

	if (tc_channel_receive(agent->channel, &message, err))
		return err->code == EPIPE ? tc_fail(err, EPIPE, "the requester went away") : -1;
	if (message.type == TC_MESSAGE_CLOSE)
		return 1;
	if (message.type != TC_MESSAGE_EXTENSION)
		return tc_fail(err, EPROTO, "%s came in place of CLOSE",
			       tc_message_name(message.type));
	if (tc_extension_kind(&message) == TC_EXTENSION_PING)
		return tc_channel_send_extension(agent->channel, TC_EXTENSION_PONG, NULL, err);
	if (tc_extension_kind(&message) != TC_EXTENSION_RECEIPT)
		return 0;
	if (tc_receipt_decode(&message.rest, &receipt, err))
		return -1;
	return tc_fail(err, EIO, "the requester says: %s", receipt.trouble);
}

static int attend(struct tc_destination *self, struct tc_error *err)
{
	struct agent *agent = agent_of(self);
	int result;

	while ((result = take_message(agent, err)) == 0 && tc_channel_pending(agent->channel))
		;
	agent->abandoned = result < 0;
	if (result <= 0)
		return result;
	agent->closed = true;
	tc_helper_ask_to_end(&agent->sync);
	/* A proxy's first run of the head was whole, so its second is empty. */
	if (agent->request->proxy_cpus &&
	    tc_channel_send(agent->channel, TC_MESSAGE_DATA_END, NULL, NULL, err))
		return -1;
	return 1;
}

/* A stock guest waits only five seconds for the options, so they do not wait for its CONT. */
static int finish_proxy(struct agent *agent, const struct tc_metadata *meta, struct tc_error *err)
{
	const struct tc_buf *rate = tc_metadata_option(meta, TC_OPTION_TSC2NSEC);
	TC_AUTO_BUF struct tc_buf options = { 0 };
	struct tc_message message;

	if (rate && tc_metadata_add_option(&agent->guest_options, TC_OPTION_TSC2NSEC, rate->data,
					   rate->size, err))
		return -1;
	if (tc_options_encode(&agent->guest_options, &options, err) ||
	    tc_channel_send_data(agent->channel, &options, err))
		return -1;
	return tc_channel_expect(agent->channel, TC_MESSAGE_CONTINUE, &message, err);
}

static bool followed_have_ended(const struct tc_plan *plan)
{
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };
	struct tc_error ignored;

	return tc_followed_any(plan) && tc_tracefs_open(&fs, &ignored) == 0 &&
	       !tc_followed_alive(&fs, plan);
}

/* The end of the tasks of -P stops the tracing, but the recording is the requester's to end. */
static int await_close(struct agent *agent, struct tc_error *err)
{
	const struct tc_timeouts until_stopped = { TC_FOREVER, agent->destination.stop_fd };

	while (!agent->closed && !agent->abandoned)
		if (tc_wait_for(agent->channel->link.fd, POLLIN, &until_stopped, err) < 0 ||
		    attend(&agent->destination, err) < 0)
			return -1;
	return 0;
}

static int drain(struct tc_destination *self, struct tc_error *err)
{
	struct agent *agent = agent_of(self);
	const struct tc_timeouts *timeouts = &agent->channel->link.timeouts;
	struct tc_error trouble;

	if (agent->started && followed_have_ended(agent->plan) && await_close(agent, err))
		return -1;
	if (agent->closed &&
	    tc_sync_finish(&agent->sync, timeouts, &agent->guest_options, &trouble))
		tc_warn(agent->log, "%s", trouble.message);
	tc_helper_reap(&agent->sync, true);
	return agent->closed && agent->request->proxy_cpus ? finish_proxy(agent, agent->meta, err)
							   : 0;
}

static void await_hang_up(const struct tc_channel *channel)
{
	poll(&(struct pollfd){ channel->link.fd, POLLRDHUP }, 1, TC_GRACE_MS);
}

static int finish(struct tc_destination *self, const struct tc_ending *ending,
		  struct tc_recording_result *summary, struct tc_error *err)
{
	struct agent *agent = agent_of(self);
	TC_AUTO_BUF struct tc_buf update = { 0 }, counts = { 0 };

	*summary = (struct tc_recording_result){ 0 };
	if (agent->abandoned)
		return 0;
	if (!agent->setup.terms.version)
		return tc_channel_send(agent->channel, TC_MESSAGE_CLOSE_RESPONSE, NULL, NULL, err);
	tc_ending_encode(ending, 0, &counts);
	if (tc_update_encode(ending->meta, &agent->told, &update, err) ||
	    tc_channel_send_extension(agent->channel, TC_EXTENSION_UPDATE, &update, err) ||
	    tc_channel_send_extension(agent->channel, TC_EXTENSION_ENDING, &counts, err))
		return -1;
	/* Closing over an unread ping would reset the connection, and drop what is on its way. */
	if (!agent->closed && agent->setup.terms.features & TC_FEATURE_PING)
		await_hang_up(agent->channel);
	return 0;
}

static int save_options(struct tc_destination *self, struct tc_metadata *meta, struct tc_error *err)
{
	struct agent *agent = agent_of(self);
	TC_AUTO_BUF struct tc_buf update = { 0 };

	if (!agent->setup.terms.version || !agent->started || agent->closed || agent->abandoned)
		return 0;
	if (tc_update_encode_options(meta, &update, err))
		return -1;
	return tc_channel_send_extension(agent->channel, TC_EXTENSION_UPDATE, &update, err);
}

static void free_agent(struct tc_destination *self)
{
	struct agent *agent = agent_of(self);

	for (size_t i = 0; i < TC_COUNT(agent->listeners); i++)
		tc_close(&agent->listeners[i]);
	tc_helper_reap(&agent->sync, true);
	tc_agent_machine_free(&agent->guest);
	tc_metadata_free(&agent->guest_options);
}

static int find_requester(struct agent *agent, struct tc_error *err)
{
	const int fd = agent->channel->link.fd;
	char cid[16];

	if (tc_address_local(fd, &agent->local, err) || tc_address_peer(fd, &agent->peer, err))
		return -1;
	if (!agent->request->proxy_cpus)
		return 0;
	snprintf(cid, sizeof(cid), "%u", agent->peer.vsock.svm_cid);
	return tc_agent_machine_find(&agent->guest, cid, err);
}

int tc_agent_record(struct tc_channel *channel, const struct tc_trace_request *request,
		    const struct tc_plan *plan, const struct tc_log *log, struct tc_error *err)
{
	static const struct tc_destination_ops ops = { begin,
						       open_sink,
						       attend,
						       finish,
						       free_agent,
						       .drain = drain,
						       .save_options = save_options };
	struct agent agent = {
		.destination = { &ops, channel->link.fd, -1 },
		.channel = channel,
		.request = request,
		.plan = plan,
		.log = log,
		.next_port = FIRST_PORT,
		.guest_options.big_endian = TC_HOST_BIG_ENDIAN,
	};
	const struct tc_session_options options = { .started = announce_start, .context = &agent };
	struct tc_session_result result;
	int failed;

	for (size_t i = 0; i < TC_COUNT(agent.listeners); i++)
		agent.listeners[i] = -1;
	failed = find_requester(&agent, err) ||
		 tc_record(plan, &agent.destination, &options, log, &result, err);
	free_agent(&agent.destination);
	return failed ? -1 : 0;
}

void tc_agent_refuse(struct tc_channel *channel, const struct tc_trace_request *request,
		     const struct tc_error *why)
{
	TC_AUTO_BUF struct tc_buf payload = { 0 };
	struct tc_receipt receipt = { 0 };
	struct tc_error ignored;

	snprintf(receipt.trouble, sizeof(receipt.trouble), "%s%s%s", why->message,
		 why->hint[0] ? ". " : "", why->hint);
	tc_receipt_encode(&receipt, &payload);
	if (request->terms.version)
		tc_channel_send_extension(channel, TC_EXTENSION_RECEIPT, &payload, &ignored);
}

void tc_agent_undo(const struct tc_log *log)
{
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };
	struct tc_error err;

	if (tc_tracefs_open(&fs, &err) || tc_journal_recover(&fs, log, &err) < 0)
		tc_warn(log, "%s; 'trace-cmd recover' puts the kernel's settings back",
			err.message);
}
