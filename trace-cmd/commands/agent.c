#include "wire/agent.h"
#include "record/agents.h"
#include "remote/agent/listener.h"
#include "servers/service.h"
#include "transport/socket.h"

#define PID_FILE "/var/run/trace-cmd-agent.pid"
#define HOST_CID "2"

enum {
	OPTION_DEBUG = CLI_LONG_ONLY,
	OPTION_NO_TIMEOUT,
	OPTION_BIND,
	OPTION_ALLOW,
};

static const struct cli_option options[] = {
	{ 'p', "port", "PORT", "listen on this port (823); 0 takes a free one" },
	{ 'N', NULL, "HOST", "listen on TCP, not vsock, and serve only this host" },
	{ OPTION_BIND, "bind", "ADDRESS", "with -N, listen on this address alone" },
	{ 'P', NULL, "CID", "be the proxy of this guest, and serve only it" },
	{ OPTION_ALLOW, "allow", "PEERS", "serve these CIDs too, or with -N these addresses" },
	{ 'D', NULL, NULL, "detach, and run as a daemon" },
	{ OPTION_NO_TIMEOUT, "notimeout", NULL, "wait for the requester without a time limit" },
	{ OPTION_DEBUG, "debug", NULL, "log each request's arguments" },
	{ 0 },
};

struct settings {
	struct service service;
	struct tc_endpoint endpoint;
	struct tc_agent_service agent;
};

static int parse(struct cli *cli, struct settings *settings)
{
	struct tc_endpoint *endpoint = &settings->endpoint;
	struct service *service = &settings->service;
	const char *requester = NULL;
	uint64_t port = TC_AGENT_PORT;

	for (int id; (id = cli_next(cli)) != CLI_END;) {
		if ((id == 'p' && cli_unsigned(cli, 0, UINT16_MAX, &port)) ||
		    (id == OPTION_ALLOW && service_take_allowed(service, cli)))
			return -1;
		if ((id == 'N' || id == 'P') && (requester || !cli->value[0]))
			return cli_usage_error(cli,
					       "an agent serves one machine: -N HOST or -P CID");
		if (id == 'N' || id == 'P') {
			requester = cli->value;
			endpoint->vsock = settings->agent.is_proxy = id == 'P';
		} else if (id == OPTION_BIND) {
			snprintf(endpoint->host, sizeof(endpoint->host), "%s", cli->value);
		} else if (id == OPTION_NO_TIMEOUT) {
			service->server.timeout_ms = TC_FOREVER;
		} else if (id == OPTION_DEBUG) {
			cli->log.level = TC_LOG_DEBUG;
		}
		service->detach |= id == 'D';
	}
	endpoint->port = endpoint->vsock && !port ? VMADDR_PORT_ANY : (uint32_t)port;
	if (cli_limit_operands(cli, 0) ||
	    tc_peers_add(&service->peers, requester ? requester : HOST_CID, endpoint->vsock,
			 &cli->err))
		return -1;
	return service_admit_allowed(service, cli, endpoint->vsock);
}

static int serve(struct cli *cli, struct settings *settings)
{
	TC_AUTO_CLOSE int listener = tc_listen(&settings->endpoint, &cli->err);
	struct tc_address local;
	char where[64];

	if (listener < 0 || tc_address_local(listener, &local, &cli->err))
		return -1;
	if (settings->endpoint.vsock)
		snprintf(where, sizeof(where), "@%u:%u", tc_own_cid(), tc_address_port(&local));
	else
		snprintf(where, sizeof(where), "port %u", tc_address_port(&local));
	if (service_start(&settings->service, cli, where, PID_FILE))
		return -1;
	return tc_agent_serve(&settings->service.server, listener, &settings->agent, &cli->err);
}

static int run(struct cli *cli)
{
	struct settings settings = { .endpoint.vsock = true,
				     .agent.read_options = agents_read_request };
	int failed;

	service_init(&settings.service, cli);
	settings.service.stem = NULL;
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
