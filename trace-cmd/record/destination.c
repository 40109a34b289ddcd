#include "record/destination.h"

#include "container/format.h"
#include "remote/agent/sync.h"
#include "remote/client.h"

enum {
	OPTION_VIRT = CLI_IDS_DESTINATION,
	OPTION_UDP,
	OPTION_NO_TIMEOUT,
	OPTION_SYNC_INTERVAL,
};

const struct cli_option remote_options[] = {
	{ 'N', NULL, "HOST:PORT", "send the recording to 'trace-cmd listen' there" },
	{ 't', NULL, NULL, "with -N, send the pages by TCP, which is the default" },
	{ OPTION_UDP, "udp", NULL, "with -N, send the pages by UDP, which may lose some" },
	{ 'V', NULL, "CID:PORT", "like -N, over vsock" },
	{ OPTION_VIRT, "virt", NULL, "in a guest, send it to 'trace-cmd virt-server' on the host" },
	{ OPTION_NO_TIMEOUT, "notimeout", NULL, "wait for the other machine without a time limit" },
	{ OPTION_SYNC_INTERVAL, "tsync-interval", "MS",
	  "compare guest and host clocks so often; 0: at start and end; -1: never" },
	{ 0 },
};

int remote_take_option(struct cli *cli, int id, struct remote_request *request)
{
	switch (id) {
	case 'N':
		request->server = cli->value;
		break;
	case 'V':
		request->vsock_server = cli->value;
		break;
	case 't':
		request->tcp = true;
		break;
	case OPTION_UDP:
		request->udp = true;
		break;
	case OPTION_VIRT:
		request->virt = true;
		break;
	case OPTION_NO_TIMEOUT:
		request->no_timeout = true;
		break;
	case OPTION_SYNC_INTERVAL:
		request->has_sync_interval = true;
		return cli_signed(cli, &request->sync_interval_ms) ? -1 : 1;
	default:
		return 0;
	}
	return 1;
}

static int refuse_conflicts(struct cli *cli, const struct remote_request *request,
			    const struct remote_context *context)
{
	const char *chosen = request->virt ? "--virt" : request->server ? "-N" : "-V";
	const struct {
		bool given;
		const char *option, *value;
	} others[] = {
		{ request->virt && request->server, "-N" },
		{ (request->virt || request->server) && request->vsock_server, "-V" },
		{ context->has_agents, "-A" },
		{ context->file.output, "-o" },
		{ request->virt && request->tcp, "-t" },
		{ request->virt && context->has_instances, "-B" },
		{ context->latency_tracer, "-p ", context->latency_tracer },
		{ context->file.bytes_per_cpu, "-m" },
		{ context->file.temp_dir, "--temp" },
	};

	for (size_t i = 0; i < TC_COUNT(others); i++)
		if (others[i].given)
			return cli_usage_error(cli, "%s%s incompatible with %s", others[i].option,
					       others[i].value ? others[i].value : "", chosen);
	return 0;
}

int remote_destination(struct cli *cli, const struct remote_request *request,
		       const struct remote_context *context, struct tc_destination **destination)
{
	const char *server = request->server ? request->server : request->vsock_server;
	struct tc_client_options options = {
		.virt = request->virt,
		.udp = request->udp,
		.no_timeout = request->no_timeout,
		.sync_interval_ms = request->sync_interval_ms,
		.samples_on_ping = !request->has_sync_interval,
		.plan = context->plan,
		.file_version = context->file.file_version,
		.compression = context->file.compression,
		.log = &cli->log,
	};
	struct tc_file_format format;

	*destination = NULL;
	if (request->has_sync_interval && !request->virt && !context->has_agents)
		return cli_usage_error(cli, "--tsync-interval only available with --virt or -A");
	if (context->has_agents && !request->has_sync_interval)
		context->plan->remote.tsync_interval_ms = TC_SYNC_AS_NEEDED;
	if (request->udp && (!request->server || request->tcp))
		return cli_usage_error(cli, request->tcp ? "--udp incompatible with -t"
							 : "--udp only available with -N");
	if (!server && !request->virt)
		return request->tcp ? cli_usage_error(cli, "-t only available with -N") : 0;
	if (refuse_conflicts(cli, request, context) ||
	    tc_file_format_choose(&format, options.file_version, options.compression, &cli->err) ||
	    (server && tc_endpoint_parse(&options.server, server, !request->server, &cli->err)))
		return -1;
	*destination = tc_client_create(&options, &cli->err);
	return *destination ? 0 : -1;
}
