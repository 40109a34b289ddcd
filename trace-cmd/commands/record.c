/* trace-cmd record: traces into a file, here or on another machine. */
#include "sources/record.h"
#include "record/agents.h"
#include "record/catch.h"
#include "record/daemon.h"
#include "record/destination.h"
#include "record/flight.h"
#include "record/options.h"
#include "record/outcome.h"
#include "record/stacks.h"
#include "remote/agent/destination.h"
#include "session/local.h"
#include "session/signals.h"

enum {
	OPTION_DAEMONIZE = CLI_LONG_ONLY,
	OPTION_CATCH,
};

static const struct cli_option own_options[] = {
	{ 'm', NULL, "KB", "keep only about the newest KB of each CPU" },
	{ OPTION_CATCH, "catch", "CASE",
	  "keep and explain only the worst cases, such as 'wakeup>5ms'" },
	{ OPTION_DAEMONIZE, "daemonize", NULL, "go into the background once tracing is on" },
	{ 0 },
};

struct request {
	struct cli *cli;
	struct tc_plan plan;
	struct remote_request remote;
	struct flight_request flight;
	struct catcher catcher;
	struct stacks_request stacks;
	bool forwarding; /* the options are an agent's */
	bool daemonize;
	struct daemon daemon;
};

static int take_option(struct request *request, int id)
{
	int taken = agents_take_option(request->cli, id, &request->plan, &request->forwarding);

	if (!taken)
		taken = remote_take_option(request->cli, id, &request->remote);
	if (!taken)
		taken = flight_take_option(request->cli, id, &request->flight);
	if (!taken)
		taken = stacks_take_option(request->cli, id, &request->stacks);
	if (taken)
		return taken < 0 ? -1 : 0;
	if (id == OPTION_CATCH) {
		request->flight.option = "catch";
		return catch_take_option(&request->catcher, request->cli);
	}
	if (id == 'm')
		return cli_size(request->cli, TC_KIB, TC_KIB, FLIGHT_MOST_BYTES,
				&request->flight.local.bytes_per_cpu);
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
	if (stacks_add_to_plan(cli, &request->stacks, &request->plan))
		return -1;
	if (request->catcher.text && catch_prepare(&request->catcher, &request->plan,
						   &request->flight.plan, &request->flight.local))
		return -1;
	return recording_options_end(cli, &request->plan);
}

static struct remote_context describe_for_remote(struct request *request)
{
	struct tc_plan *plan = &request->plan;
	struct remote_context context = {
		.file = {
			.output = plan->output.path,
			.temp_dir = plan->output.temp_dir,
			.mode = plan->output.mode,
			.file_version = plan->output.file_version,
			.compression = plan->output.compression,
			.bytes_per_cpu = request->flight.local.bytes_per_cpu,
		},
		.plan = plan,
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

static int open_agents(struct request *request, struct tc_destination **destination)
{
	struct tc_plan *plan = &request->plan;
	struct tc_destination *local = NULL;
	struct cli *cli = request->cli;

	if (request->flight.option)
		return cli_usage_error(cli, "--%s incompatible with -A", request->flight.option);
	if (tc_plan_traces(plan) || plan->instances.count > 1) {
		local = tc_local_destination(&plan->output, &request->flight.local, &cli->log,
					     &cli->err);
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

	if (flight_check(cli, &request->flight, remote) ||
	    remote_destination(cli, remote, &context, destination))
		return -1;
	if (context.has_agents)
		return open_agents(request, destination);
	if (recording_check_traces(cli, &request->plan))
		return -1;
	if (!*destination)
		*destination = tc_local_destination(&request->plan.output, &request->flight.local,
						    &cli->log, &cli->err);
	return *destination ? 0 : -1;
}

static void announce_start(void *context)
{
	struct request *request = context;

	recording_print_tracers(&request->plan);
	if (request->daemonize)
		daemon_started(&request->daemon, request->cli);
	else if (!request->plan.command && !request->plan.quiet)
		fputs("Hit Ctrl^C to stop recording\n",
		      request->plan.profile.to_stderr ? stderr : stdout);
	fflush(stdout);
}

static bool writes_own_file(const struct request *request)
{
	const struct remote_request *remote = &request->remote;

	return !remote->server && !remote->vsock_server && !remote->virt;
}

static int record(struct request *request)
{
	const struct tc_session_options options = {
		.flight = request->flight.plan,
		.started = announce_start,
		.saved = announce_file,
		.context = request,
	};
	struct tc_destination *destination = NULL;
	struct tc_session_result result = { 0 };
	struct cli *cli = request->cli;
	int status = open_destination(request, &destination);

	if (!status)
		status = tc_record(&request->plan, destination, &options, &cli->log, &result,
				   &cli->err);
	if (result.finished && writes_own_file(request))
		recording_print_losses(&request->plan, &result.summary);
	if (result.finished) {
		announce_file(request, &result.summary);
		catch_print_incidents(&request->catcher);
	}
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
	catch_free(&request.catcher);
	return status;
}

const struct cli_command record_command = {
	.name = "record",
	.group = CLI_GROUP_RECORD,
	.summary = "record a trace into a file",
	.operands = "[COMMAND [ARGUMENT...]]",
	.runs_command = true,
	.options = { recording_tracing_options, stacks_recording_options, stacks_unwinding_options,
		     recording_file_options, recording_metadata_options, recording_time_options,
		     recording_keep_options, recording_reader_options,
		     recording_profile_event_options, recording_profile_output_options, own_options,
		     flight_options, remote_options, agents_options, cli_verbose_options },
	.run = run,
};
