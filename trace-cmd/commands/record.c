/* trace-cmd record: traces into a file, here or on another machine. */
#include "record/agents.h"
#include "record/daemon.h"
#include "record/destination.h"
#include "record/options.h"
#include "record/outcome.h"
#include "remote/agent/destination.h"
#include "session/local.h"
#include "session/session.h"
#include "session/signals.h"

enum {
	OPTION_DAEMONIZE = CLI_LONG_ONLY,
	OPTION_ROTATE_SIZE,
	OPTION_ROTATE_TIME,
	OPTION_KEEP_FILES,
	OPTION_SNAPSHOT_ON,
	OPTION_SNAPSHOT_IF,
};

#define MOST_BYTES (UINT64_C(1) << 54)
#define SHORTEST_ROTATION_NS (100 * TC_NS_PER_MS)

static const struct cli_option own_options[] = {
	{ 'm', NULL, "KB", "keep only about the newest KB of each CPU" },
	{ OPTION_ROTATE_SIZE, "rotate-size", "KB",
	  "begin a new file after so many KB (or 10M, 1G) of pages" },
	{ OPTION_ROTATE_TIME, "rotate-time", "SECONDS", "begin a new file so often (or 10m, 1h)" },
	{ OPTION_SNAPSHOT_ON, "snapshot-on", "EVENT",
	  "save a copy when EVENT fires, as SIGUSR1 does" },
	{ OPTION_SNAPSHOT_IF, "snapshot-if", "FILTER", "only when that event matches FILTER" },
	{ OPTION_KEEP_FILES, "keep-files", "N",
	  "keep only the newest N rotated files and snapshots" },
	{ OPTION_DAEMONIZE, "daemonize", NULL, "go into the background once tracing is on" },
	{ 0 },
};

struct request {
	struct cli *cli;
	struct tc_plan plan;
	struct remote_request remote;
	struct tc_local_options local;
	struct tc_session_options session;
	const char *file_only; /* the name of an option that needs a local file */
	bool forwarding;       /* the options are an agent's */
	bool daemonize;
	struct daemon daemon;
};

static int take_flight_option(struct request *request, int id)
{
	struct tc_flight_plan *flight = &request->session.flight;
	struct cli *cli = request->cli;

	request->file_only = cli->option->name;
	switch (id) {
	case OPTION_ROTATE_SIZE:
		return cli_size(cli, TC_KIB, TC_KIB, MOST_BYTES, &flight->rotate_bytes);
	case OPTION_ROTATE_TIME:
		return cli_duration(cli, TC_NS_PER_SECOND, SHORTEST_ROTATION_NS, INT64_MAX,
				    &flight->rotate_ns);
	case OPTION_KEEP_FILES:
		return cli_unsigned(cli, 1, INT32_MAX, &request->local.keep_files);
	case OPTION_SNAPSHOT_ON:
		if (flight->snapshot_event)
			return cli_usage_error(cli, "--snapshot-on can be given only once");
		flight->snapshot_event = cli->value;
		return 0;
	default:
		if (!flight->snapshot_event || flight->snapshot_filter)
			return cli_usage_error(cli,
					       "--snapshot-if comes once, after --snapshot-on");
		flight->snapshot_filter = cli->value;
		return 0;
	}
}

static int take_option(struct request *request, int id)
{
	int remote = agents_take_option(request->cli, id, &request->plan, &request->forwarding);

	if (!remote)
		remote = remote_take_option(request->cli, id, &request->remote);
	if (remote)
		return remote < 0 ? -1 : 0;
	if (id == 'm')
		return cli_size(request->cli, TC_KIB, TC_KIB, MOST_BYTES,
				&request->local.bytes_per_cpu);
	if (id >= OPTION_ROTATE_SIZE && id <= OPTION_SNAPSHOT_IF)
		return take_flight_option(request, id);
	if (id != OPTION_DAEMONIZE)
		return recording_option(request->cli, &request->plan);
	request->daemonize = true;
	return 0;
}

static int parse(struct request *request)
{
	struct cli *cli = request->cli;
	int id;

	if (tc_plan_init(&request->plan, TC_PLAN_RECORD, &cli->err))
		return -1;
	while ((id = cli_next(cli)) != CLI_END)
		if (take_option(request, id))
			return -1;
	request->plan.remote.no_timeout = request->remote.no_timeout;
	request->plan.remote.tsync_interval_ms = request->remote.sync_interval_ms;
	return recording_options_end(cli, &request->plan);
}

static struct remote_context describe_for_remote(const struct request *request)
{
	const struct tc_plan *plan = &request->plan;
	struct remote_context context = {
		.file = {
			.output = plan->output.path,
			.temp_dir = plan->output.temp_dir,
			.file_version = plan->output.file_version,
			.compression = plan->output.compression,
			.bytes_per_cpu = request->local.bytes_per_cpu,
		},
		.has_instances = plan->instances.count > 1,
.has_agents = plan->remote.agents.count > 0,
	};

	for (size_t i = 0; i < plan->instances.count; i++)
		if (tc_is_latency_tracer(plan->instances.items[i].tracer))
			context.latency_tracer = plan->instances.items[i].tracer;
	return context;
}

static void announce_file(void *context, const struct tc_recording_result *summary)
{
	const struct request *request = context;

	recording_print_summary(summary, request->plan.quiet);
}

static int open_fleet(struct request *request, struct tc_destination **destination)
{
	struct tc_plan *plan = &request->plan;
	struct tc_destination *local = NULL;
	struct cli *cli = request->cli;

	if (request->file_only)
		return cli_usage_error(cli, "--%s incompatible with -A", request->file_only);
	if (tc_plan_traces(plan) || plan->instances.count > 1) {
		local = tc_local_destination(&plan->output, &request->local, &cli->log, &cli->err);
		if (!local)
			return -1;
	}
	*destination = tc_agent_destination_create(plan, local, announce_file, request, &cli->log,
						   &cli->err);
	return *destination ? 0 : -1;
}

static int open_destination(struct request *request, struct tc_destination **destination)
{
	const struct remote_context context = describe_for_remote(request);
	const struct remote_request *remote = &request->remote;
	struct cli *cli = request->cli;

	/*
	 * Before connecting, so that a wrong request is named whether or not the server is there.
	 */
	if (request->file_only && (remote->server || remote->vsock_server || remote->virt))
		return cli_usage_error(cli, "--%s needs a local file", request->file_only);
	if (remote_destination(cli, remote, &context, destination))
		return -1;
	if (context.has_agents)
		return open_fleet(request, destination);
	if (recording_check_traces(cli, &request->plan))
		return -1;
	if (!*destination)
		*destination = tc_local_destination(&request->plan.output, &request->local,
						    &cli->log, &cli->err);
	return *destination ? 0 : -1;
}

static void announce_start(void *context)
{
	struct request *request = context;

	if (request->daemonize)
		daemon_started(&request->daemon, request->cli);
	else if (!request->plan.command && !request->plan.quiet)
		fputs("Hit Ctrl^C to stop recording\n",
		      request->plan.profile.to_stderr ? stderr : stdout);
	fflush(stdout);
}

static int record(struct request *request)
{
	struct tc_destination *destination = NULL;
	struct tc_session_result result = { 0 };
	struct cli *cli = request->cli;
	int status = open_destination(request, &destination);

	request->session.started = announce_start;
	request->session.saved = announce_file;
	request->session.context = request;
	if (!status)
		status = tc_session_run(&request->plan, destination, &request->session, &cli->log,
					&result, &cli->err);
	if (result.finished)
		announce_file(request, &result.summary);
	if (destination)
		destination->ops->free(destination);
	return status;
}

static int record_in_background(struct request *request)
{
	int status = daemon_fork(&request->daemon, request->cli);

	if (status <= 0)
		return status;
	status = record(request);
	daemon_ended(&request->daemon, request->cli, status);
	return status;
}

static int run(struct cli *cli)
{
	struct request request = { .cli = cli };
	int status;

	tc_signals_block();
	status = parse(&request);
	if (!status)
		status = request.daemonize ? record_in_background(&request) : record(&request);
	tc_plan_free(&request.plan);
	return status;
}

const struct cli_command record_command = {
	.name = "record",
	.group = CLI_GROUP_RECORD,
	.summary = "record a trace into a file",
	.operands = "[COMMAND [ARGUMENT...]]",
	.runs_command = true,
	.options = { recording_tracing_options, recording_file_options, recording_metadata_options,
		     recording_time_options, recording_keep_options, recording_reader_options,
		     recording_profile_event_options, recording_profile_output_options, own_options,
		     remote_options, agents_options, cli_verbose_options },
	.run = run,
};
