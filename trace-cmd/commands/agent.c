#include <fcntl.h>
#include <sys/ioctl.h>

#include "base/io.h"
#include "record/agents.h"
#include "remote/agent/serve.h"
#include "servers/service.h"
#include "transport/socket.h"

#define PID_FILE "/var/run/trace-cmd-agent.pid"

enum {
	OPTION_DEBUG = CLI_LONG_ONLY,
	OPTION_NO_TIMEOUT,
	OPTION_BIND,
};

static const struct cli_option options[] = {
	{ 'p', "port", "PORT", "listen on this port (823); 0 takes a free one" },
	{ 'N', NULL, "HOST", "listen on TCP, not vsock, and serve only this host" },
	{ OPTION_BIND, "bind", "ADDRESS", "with -N, listen on this address alone" },
	{ 'P', NULL, "CID", "be the proxy of this guest, and serve only it" },
	{ 'D', NULL, NULL, "detach, and run as a daemon" },
	{ OPTION_NO_TIMEOUT, "notimeout", NULL, "wait for the requester without a time limit" },
	{ OPTION_DEBUG, "debug", NULL, "log each request's arguments" },
	{ 0 },
};

struct settings {
	struct service service;
	struct tc_endpoint endpoint;
	struct tc_endpoint requester; /* its host is "" if any may ask */
	struct tc_address allowed[TC_MAX_ADDRESSES];
	int allowed_count;
};

static int check_requester(const struct settings *settings, int connection, struct tc_error *err)
{
	char host[TC_HOST_SIZE];
	struct tc_address peer;

	if (tc_address_peer(connection, &peer, err))
		return -1;
	for (int i = 0; i < settings->allowed_count; i++)
		if (tc_address_same_host(&peer, &settings->allowed[i]))
			return 0;
	tc_address_host(&peer, false, host);
	return settings->allowed_count ? tc_fail(err, EPERM, "refused %s", host) : 0;
}

static int serve_request(const struct settings *settings, struct tc_channel *channel,
			 struct tc_trace_request *request, struct tc_error *err)
{
	const struct tc_server *server = &settings->service.server;
	TC_AUTO(tc_strings_free) struct tc_strings words = { 0 };
	TC_AUTO_PLAN struct tc_plan plan = { 0 };
	struct tc_message message;

	if (check_requester(settings, channel->link.fd, err) ||
	    tc_channel_receive(channel, &message, err) || tc_request_decode(&message, request, err))
		return -1;
	if (request->proxy_cpus && !settings->requester.vsock)
		return tc_fail(err, EPERM, "this agent is not a proxy: start it with -P CID");
	for (size_t i = 0; i < request->arguments.count; i++)
		tc_log(server->log, TC_LOG_DEBUG, "argument: %s", request->arguments.items[i]);
	if (agents_read_request(&request->arguments, &words, &plan, err))
		return -1;
	plan.remote.no_timeout = server->timeout_ms == TC_FOREVER;
	/* After a signal the ending is still told, to a requester that listens. */
	channel->link.timeouts = (struct tc_timeouts){ server->timeout_ms, server->stop_fd,
						       .grace_ms = TC_GRACE_MS };
	return tc_agent_record(channel, request, &plan, server->log, err);
}

static bool serve_requester(const struct tc_server *server, int connection, const void *settings)
{
	struct tc_trace_request request = { 0 };
	struct tc_channel channel;
	struct tc_error err = { 0 };

	tc_channel_init(&channel, connection, TC_PROTOCOL_3,
			(struct tc_timeouts){ server->timeout_ms, server->stop_fd });
	/* A request that trickles in would keep everybody else out. */
	if (server->timeout_ms != TC_FOREVER)
		channel.link.timeouts.deadline_ns =
			tc_monotonic_ns() + (uint64_t)server->timeout_ms * TC_NS_PER_MS;
	if (serve_request(settings, &channel, &request, &err)) {
		tc_log(server->log, TC_LOG_ERROR, "%s", err.message);
		tc_agent_refuse(&channel, &request, &err);
	}
	tc_strings_free(&request.arguments);
	tc_channel_close(&channel);
	return true;
}

static int parse(struct cli *cli, struct settings *settings)
{
	struct tc_endpoint *requester = &settings->requester, *endpoint = &settings->endpoint;
	uint64_t port = TC_AGENT_PORT;

	for (int id; (id = cli_next(cli)) != CLI_END;) {
		if (id == 'p' && cli_unsigned(cli, 0, UINT16_MAX, &port))
			return -1;
		if ((id == 'N' || id == 'P') && (requester->host[0] || !cli->value[0]))
			return cli_usage_error(cli,
					       "an agent serves one machine: -N HOST or -P CID");
		if (id == 'N' || id == 'P') {
			snprintf(requester->host, sizeof(requester->host), "%s", cli->value);
			endpoint->vsock = requester->vsock = id == 'P';
		} else if (id == OPTION_BIND) {
			snprintf(endpoint->host, sizeof(endpoint->host), "%s", cli->value);
		} else if (id == OPTION_NO_TIMEOUT) {
			settings->service.server.timeout_ms = TC_FOREVER;
		} else if (id == OPTION_DEBUG) {
			cli->log.level = TC_LOG_DEBUG;
		}
		settings->service.detach |= id == 'D';
	}
	endpoint->port = endpoint->vsock && !port ? VMADDR_PORT_ANY : (uint32_t)port;
	if (requester->host[0])
		settings->allowed_count =
			tc_endpoint_resolve(requester, false, settings->allowed, &cli->err);
	return settings->allowed_count < 0 ? -1 : cli_limit_operands(cli, 0);
}

static unsigned own_cid(void)
{
	TC_AUTO_CLOSE int device = open("/dev/vsock", O_RDONLY | O_CLOEXEC);
	unsigned cid = VMADDR_CID_LOCAL;

	ioctl(device, IOCTL_VM_SOCKETS_GET_LOCAL_CID, &cid);
	return cid;
}

static int serve(struct cli *cli, struct settings *settings)
{
	TC_AUTO_CLOSE int listener = tc_listen(&settings->endpoint, &cli->err);
	struct tc_address local;
	char where[64];

	if (listener < 0 || tc_address_local(listener, &local, &cli->err))
		return -1;
	if (settings->endpoint.vsock)
		snprintf(where, sizeof(where), "@%u:%u", own_cid(), tc_address_port(&local));
	else
		snprintf(where, sizeof(where), "port %u", tc_address_port(&local));
	if (service_start(&settings->service, cli, where, PID_FILE))
		return -1;
	/* A request that failed has been logged, and is no failure of the agent. */
	return tc_server_run(&settings->service.server, listener, serve_requester, settings,
			     &cli->err) &&
	       cli->err.code != EIO;
}

static int run(struct cli *cli)
{
	struct settings settings = { .endpoint.vsock = true };
	int failed;

	service_init(&settings.service, cli);
	settings.service.stem = NULL;
	settings.service.server.max_clients = 1;
	settings.service.server.undo = tc_agent_undo;
	failed = parse(cli, &settings) || service_prepare(&settings.service, cli) ||
		 serve(cli, &settings);
	service_end(&settings.service);
	return failed ? -1 : 0;
}

const struct cli_command agent_command = {
	.name = "agent",
	.group = CLI_GROUP_REMOTE,
	.summary = "let another machine record this one, with record -A",
	.options = { options, cli_verbose_options },
	.run = run,
};
