#include "remote/listen.h"
#include "servers/service.h"
#include "transport/socket.h"

#define PID_FILE "/var/run/trace-cmd-net.pid"
#define FIRST_DATA_PORT 1500

enum {
	OPTION_BIND = CLI_LONG_ONLY,
	OPTION_ALLOW,
	OPTION_DATA_PORT,
};

static const struct cli_option options[] = {
	{ 'p', "port", "PORT", "listen on this port; 0 takes a free one" },
	{ OPTION_BIND, "bind", "ADDRESS", "listen on this address alone" },
	{ OPTION_ALLOW, "allow", "PEERS",
	  "let these in too, beside loopback, private and link-local addresses" },
	{ 'V', NULL, NULL, "listen on vsock, not TCP" },
	{ OPTION_DATA_PORT, "data-port", "PORT",
	  "take the pages on ports from this one up (1500)" },
	{ 0 },
};

struct request {
	struct service service;
	struct tc_endpoint endpoint;
	uint64_t data_port;
};

static int parse(struct cli *cli, struct request *request)
{
	struct tc_endpoint *endpoint = &request->endpoint;
	uint64_t port = UINT64_MAX;
	int failed = 0;

	for (int id; !failed && (id = cli_next(cli)) != CLI_END;) {
		if (id == 'p')
			failed = cli_unsigned(cli, 0, UINT32_MAX - 1, &port);
		else if (id == 'V')
			endpoint->vsock = true;
		else if (id == OPTION_BIND)
			snprintf(endpoint->host, sizeof(endpoint->host), "%s", cli->value);
		else if (id == OPTION_ALLOW)
			failed = service_take_allowed(&request->service, cli);
		else if (id == OPTION_DATA_PORT)
			failed = cli_unsigned(cli, 1, UINT16_MAX, &request->data_port);
		else
			failed = service_take_option(&request->service, cli, id);
	}
	if (failed || cli_limit_operands(cli, 0))
		return -1;
	if (port == UINT64_MAX)
		return cli_usage_error(cli, "listen needs a port: -p PORT");
	if (port > UINT16_MAX && !endpoint->vsock)
		return cli_usage_error(cli, "-p needs a TCP port, from 0 to %d", UINT16_MAX);
	endpoint->port = endpoint->vsock && !port ? VMADDR_PORT_ANY : (uint32_t)port;
	/* vsock reaches no further than this machine's host and guests. */
	if (endpoint->vsock && request->service.allowed.count)
		return cli_usage_error(cli, "--allow is for TCP: with -V every peer is let in");
	if (endpoint->vsock)
		return 0;
	if (tc_peers_add_local(&request->service.peers, &cli->err))
		return -1;
	return service_admit_allowed(&request->service, cli, false);
}

static int serve(struct cli *cli, struct request *request)
{
	TC_AUTO_CLOSE int listener = tc_listen(&request->endpoint, &cli->err);
	char where[TC_HOST_SIZE + 32];
	struct tc_address local;

	if (listener < 0 || tc_address_local(listener, &local, &cli->err))
		return -1;
	snprintf(where, sizeof(where), "%s port %u",
		 request->endpoint.host[0] ? request->endpoint.host : "every address,",
		 tc_address_port(&local));
	if (service_start(&request->service, cli, where, PID_FILE))
		return -1;
	return tc_listen_serve(&request->service.server, listener, (uint32_t)request->data_port,
			       &cli->err);
}

static int run(struct cli *cli)
{
	struct request request = { .data_port = FIRST_DATA_PORT };
	int failed;

	service_init(&request.service, cli);
	failed = parse(cli, &request) || service_prepare(&request.service, cli) ||
		 serve(cli, &request);
	service_end(&request.service);
	return failed ? -1 : 0;
}

const struct cli_command listen_command = {
	.name = "listen",
	.group = CLI_GROUP_REMOTE,
	.summary = "receive recordings from other machines",
	.options = { options, service_options, cli_verbose_options },
	.run = run,
};
