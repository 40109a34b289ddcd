#include "remote/agent/client.h"

#include <stdio.h>

#include "base/guest.h"
#include "container/head.h"
#include "remote/agent/request.h"
#include "remote/agent/sync.h"
#include "remote/server_session.h"
#include "transport/virtio.h"

/* A stock agent does not say when it has begun to trace. */
#define STOCK_START_MS 1000

struct agent_client {
	const struct tc_agent_client_plan *plan;
	struct tc_server server;
	struct tc_channel channel;
	struct tc_server_session session;
	struct tc_trace_response response;
	struct tc_helper sync;
	struct tc_metadata first_shift;
	struct tc_buf head;
	struct tc_metadata ours; /* options for this machine's file */
	char output[PATH_MAX], fifo_folder[PATH_MAX];
	int fifo_claim;
};

/* trace.dat becomes trace-NAME.dat. */
static void name_output(struct agent_client *client)
{
	const char *path = client->plan->plan->output.path ?: "trace.dat";
	const char *dot = strrchr(basename(path), '.') ?: path + strlen(path);

	snprintf(client->output, sizeof(client->output), "%.*s-%s%s", (int)(dot - path), path,
		 client->plan->machine->name, dot);
}

static int open_fifo(const struct agent_client *client, uint32_t cpu, struct tc_error *err)
{
	char port[32];

	snprintf(port, sizeof(port), TC_AGENT_PAGE_PORT, cpu);
	return tc_fifo_open(client->fifo_folder, port, err);
}

/* True if the guest has any. */
static bool empty_fifos(const struct agent_client *client)
{
	for (uint32_t cpu = 0;; cpu++) {
		struct tc_error ignored;
		TC_AUTO_CLOSE int fd = open_fifo(client, cpu, &ignored);
		char stale[4096];

		if (fd < 0)
			return cpu > 0;
		for (int i = 0; i < 4096 && read(fd, stale, sizeof(stale)) > 0; i++)
			;
	}
}

/* An agent of ours refuses with a receipt; a stock one just hangs up. */
static int hear_agent(struct agent_client *client, struct tc_message *message, struct tc_error *err)
{
	struct tc_receipt receipt;

	if (tc_channel_receive(&client->channel, message, err)) {
		if (err->code == EPIPE)
			tc_error_set_hint(err,
					  "The agent is busy, or refuses this machine or these "
					  "options: see what it printed.");
		else if (err->code == EPROTO)
			tc_error_set_hint(err,
					  "What answers on that port is not 'trace-cmd agent'.");
		return tc_context(err, "waiting for the agent");
	}
	if (tc_extension_kind(message) != TC_EXTENSION_RECEIPT)
		return 0;
	if (tc_receipt_decode(&message->rest, &receipt, err))
		return -1;
	return tc_fail(err, EIO, "the agent says: %s", receipt.trouble);
}

static int await_ready(struct agent_client *client, struct tc_error *err)
{
	struct tc_message message;

	if (!client->session.setup.terms.version) {
		tc_is_readable(client->server.stop_fd, STOCK_START_MS);
		return 0;
	}
	do {
		if (hear_agent(client, &message, err))
			return -1;
		if (!tc_extension_kind(&message) ||
		    tc_extension_kind(&message) == TC_EXTENSION_ENDING)
			return tc_fail(err, EPIPE, "the agent ended before it began to trace");
	} while (tc_extension_kind(&message) != TC_EXTENSION_READY);
	return 0;
}

static int connect_to(const struct agent_client *client, uint32_t port, struct tc_error *err)
{
	struct tc_address address;

	if (tc_address_peer(client->channel.link.fd, &address, err))
		return -1;
	tc_address_set_port(&address, port);
	return tc_connect_address(&address, SOCK_STREAM, &client->channel.link.timeouts, err);
}

static int start_sync(struct agent_client *client, struct tc_error *err)
{
	const struct tc_agent_client_plan *plan = client->plan;
	const struct tc_sync_plan sync = {
		.method = client->response.sync_method,
		.instance = plan->buffer ? plan->buffer->name : TC_TOP,
		.clock = tc_request_clock(plan),
		.timeouts = client->channel.link.timeouts,
		.guest_cpus = plan->agent->proxy ? 0 : client->session.setup.cpus,
		.vcpus = &plan->machine->vcpus,
		.interval_ms = plan->plan->remote.tsync_interval_ms,
		.host_trace_id = tc_metadata_trace_id(plan->meta),
		.log = plan->log,
		.first = &client->first_shift,
	};

	if (!sync.method)
		return 0;
	if (!sync.clock)
		return tc_fail(err, EPROTO, "the agent compares clocks unasked");
	return tc_sync_start(&client->sync, connect_to(client, client->response.sync_port, err),
			     &sync, err);
}

static int open_channels(struct agent_client *client, struct tc_error *err)
{
	struct tc_server_session *session = &client->session;

	for (uint32_t cpu = 0; cpu < session->setup.cpus; cpu++) {
		const bool fifo = client->response.fifos;
		const int fd = fifo ? open_fifo(client, cpu, err)
				    : connect_to(client, session->setup.ports[cpu], err);

		if (fd < 0 && fifo)
			return tc_hint(err,
				       "Run 'trace-cmd setup-guest -c %u %s', or use --nofifos.",
				       session->setup.cpus, client->plan->machine->name);
		if (fd < 0 || (fifo ? tc_page_receiver_add_fifo
				    : tc_page_receiver_add_stream)(session->receiver, cpu, fd, err))
			return -1;
	}
	return 0;
}

/* The agent's head may come in any form, but the file has the one that this user chose. */
static int take_head(struct agent_client *client, bool is_whole, struct tc_error *err)
{
	const struct tc_output_plan *output = &client->plan->plan->output;

	if (tc_channel_receive_data(&client->channel, &client->head, err))
		return -1;
	if (tc_server_session_take_head(&client->session, &client->head, err) && is_whole)
		return -1;
	return tc_file_format_choose(&client->session.format, output->file_version,
				     output->compression, err);
}

/* Times that are moved to this machine's clock go by its rate, or like it by none. */
static void adopt_clock(struct agent_client *client)
{
	const struct tc_buf *rate = tc_metadata_option(client->plan->meta, TC_OPTION_TSC2NSEC);
	struct tc_metadata *meta = &client->session.meta;
	struct tc_error ignored;

	if (!tc_metadata_option(meta, TC_OPTION_TIME_SHIFT))
		return;
	if (meta->big_endian != TC_HOST_BIG_ENDIAN) {
		tc_metadata_remove_options(meta, TC_OPTION_TIME_SHIFT);
		tc_metadata_remove_options(meta, TC_OPTION_SHIFT_BOUND);
		tc_warn(client->plan->log, "%s has another byte order, and keeps its own times",
			client->plan->machine->name);
		return;
	}
	tc_metadata_remove_options(meta, TC_OPTION_TSC2NSEC);
	if (rate)
		tc_metadata_add_option(meta, TC_OPTION_TSC2NSEC, rate->data, rate->size, &ignored);
}

/* An interim or recovered file has only the first round to go by. */
static int open_spool(struct agent_client *client, struct tc_error *err)
{
	if (client->session.meta.big_endian == TC_HOST_BIG_ENDIAN) {
		tc_sync_copy_shift(&client->first_shift, &client->session.meta);
		adopt_clock(client);
	}
	return tc_server_session_open_spool(&client->session, err);
}

static int start(struct agent_client *client, struct tc_error *err)
{
	const struct tc_agent_machine *machine = client->plan->machine;
	const bool proxy = client->plan->agent->proxy;
	const bool fifos = !proxy && !client->plan->plan->remote.no_fifos;
	struct tc_server_session *session = &client->session;
	struct tc_link *link = &client->channel.link;
	struct tc_message message;

	tc_agent_machine_folder(machine->name, client->fifo_folder);
	if (fifos && tc_fifos_claim(client->fifo_folder, &client->fifo_claim, err))
		return -1;
	tc_link_init(link, tc_connect(&machine->agent, &link->timeouts, err), link->timeouts);
	if (link->fd < 0)
		return tc_hint(
			err, err->code == EHOSTUNREACH
				     ? "Give a host, a CID, or a running guest with a vsock device."
				     : "Start 'trace-cmd agent' there.");
	/* A stock proxy's first run is no head without its second. */
	if (tc_request_send(client->plan, fifos && empty_fifos(client), &client->channel, err) ||
	    hear_agent(client, &message, err) ||
	    tc_response_decode(&message, &client->response, &session->setup, err) ||
	    tc_server_session_admit(session, err) || start_sync(client, err) ||
	    take_head(client, !proxy, err) || open_channels(client, err) ||
	    open_spool(client, err) || await_ready(client, err))
		return -1;
	if (proxy)
		return 0;
	return tc_agent_machine_describe(machine, client->response.trace_id, session->setup.cpus,
					 &client->ours, err);
}

/* The proxy sends the rest of its head and then, when asked, the options for this guest's file. */
static int hear_proxy_out(struct agent_client *client, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf options = { 0 };

	if (tc_server_session_collect(&client->session, err) || take_head(client, true, err) ||
	    tc_channel_send(&client->channel, TC_MESSAGE_CONTINUE, NULL, NULL, err) ||
	    tc_channel_receive_data(&client->channel, &options, err))
		return -1;
	return tc_options_decode(options.data, options.size, &client->ours, err);
}

static int close_recording(struct agent_client *client, struct tc_error *err)
{
	if (client->server.timeout_ms != TC_FOREVER)
		client->server.max_idle_s = TC_TIMEOUT_MS / 1000;
	/* A ping that the agent never reads would turn its close into a reset. */
	client->session.liveness.ping_gap_ns = client->session.liveness.silence_ns = 0;
	tc_helper_ask_to_end(&client->sync);
	if (tc_channel_send(&client->channel, TC_MESSAGE_CLOSE, NULL, NULL, err) ||
	    (client->plan->agent->proxy && hear_proxy_out(client, err)))
		return -1;
	return tc_server_session_follow(&client->session, err);
}

static int record_and_close(const struct tc_helper *self, struct agent_client *client,
			    struct tc_error *err)
{
	const int result = tc_server_session_follow(&client->session, err);

	client->server.stop_fd = client->channel.link.timeouts.stop_fd = self->hurry_fd;
	if (result == 0)
		return tc_fail(err, EPIPE, "the agent ended its recording: %s",
			       client->session.ending.cut_short ?: "it was stopped");
	if (err->code != ECANCELED)
		return -1;
	if (close_recording(client, err) == 0)
		return 0;
	if (err->code == ECANCELED)
		tc_error_set(err, ECANCELED, "a signal ended the wait for the agent");
	return -1;
}

/* After a failure the last round gets only a moment, and its loss is not worth a second message. */
static void finish_sync(struct agent_client *client, bool failed)
{
	struct tc_timeouts timeouts = client->channel.link.timeouts;
	struct tc_error err;

	if (failed)
		timeouts.timeout_ms = TC_GRACE_MS;
	if (tc_sync_finish(&client->sync, &timeouts, &client->session.meta, &err) && !failed)
		tc_warn(client->plan->log, "%s: %s", client->plan->machine->name, err.message);
}

static void report(const struct tc_helper *self, struct agent_client *client, bool ended,
		   const struct tc_error *failure)
{
	const struct tc_agent_client_news news = { ended, client->session.receipt.summary };
	TC_AUTO_BUF struct tc_buf bytes = { 0 }, options = { 0 };
	struct tc_error ignored;

	tc_options_encode(&client->ours, &options, &ignored);
	tc_buf_add(&bytes, &news, sizeof(news));
	tc_buf_add(&bytes, options.data, options.size);
	tc_helper_report(self, failure, &bytes);
	tc_metadata_remove_options(&client->ours, TC_OPTION_GUEST);
}

void tc_agent_client_run(const struct tc_helper *self, const struct tc_agent_client_plan *plan)
{
	struct agent_client client = {
		.plan = plan,
		.server = { .max_cpus = TC_WIRE_MAX_CPUS,
			    .timeout_ms =
				    plan->plan->remote.no_timeout ? TC_FOREVER : TC_TIMEOUT_MS,
			    .stop_fd = self->fd },
		.ours.big_endian = TC_HOST_BIG_ENDIAN,
		.fifo_claim = -1,
	};
	const char *trouble = client.session.receipt.trouble;
	struct tc_error err = { 0 };
	int failed;

	name_output(&client);
	tc_channel_init(&client.channel, -1, TC_PROTOCOL_3, (struct tc_timeouts){ 0 });
	tc_server_session_init(&client.session, &client.server, &client.channel,
			       plan->machine->name, 0);
	client.channel.link.timeouts.deadline_ns = 0;
	client.session.sender = "the agent";
	client.session.idle_option = "--notimeout";
	*strrchr(client.session.name, ':') = '\0'; /* an agent has no number */
	client.session.silence_log = plan->log;
	client.session.output = client.output;
	client.session.temp_dir = plan->plan->output.temp_dir;
	failed = start(&client, &err);
	client.session.unwanted = failed;
	if (!failed) {
		report(self, &client, false, NULL);
		failed = record_and_close(self, &client, &err);
		finish_sync(&client, failed);
		adopt_clock(&client);
		client.session.unwanted = tc_helper_is_cancelled(self);
	}
	tc_server_session_end(&client.session, failed ? &err : NULL);
	if (!failed && trouble[0])
		failed = tc_fail(&err, EIO, "%s", trouble);
	report(self, &client, true, failed ? &err : NULL);
	_exit(EXIT_SUCCESS);
}
