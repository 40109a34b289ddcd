#include "remote/agent/listener.h"

#include "base/io.h"
#include "probe_events/file.h"
#include "remote/agent/serve.h"

/* A message about a file, or a probe in one, would tell the requester what the file holds. */
static int check_probe(const char *text, struct tc_error *err)
{
	TC_AUTO_SPEC struct tc_probe_spec spec = { 0 };

	if (!tc_probe_is_file_name(text)) {
		if (tc_probe_spec_parse(&spec, text, err))
			return -1;
		if (!tc_probe_subject_is_file(&spec.subject))
			return 0;
	}
	tc_error_set(err, EPERM, "an agent opens no file, which --probe '%s' needs", text);
	return tc_hint(err,
		       "Define the probe there with 'trace-cmd probe', and record it with -e.");
}

static int restrict_plan(struct tc_plan *plan, const struct tc_log *log, struct tc_error *err)
{
	for (size_t i = 0; i < plan->instances.count; i++) {
		const struct tc_instance_plan *instance = &plan->instances.items[i];

		for (size_t e = 0; e < instance->events.count; e++)
			if (instance->events.items[e].probe &&
			    check_probe(instance->events.items[e].pattern, err))
				return -1;
	}
	if (plan->keep)
		tc_warn(log, "the settings will be put back, though the requester gave -k or -K");
	plan->keep = false;
	return 0;
}

static int serve_request(const struct tc_server *server, const struct tc_agent_service *service,
			 struct tc_channel *channel, struct tc_trace_request *request,
			 struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings words = { 0 };
	TC_AUTO_PLAN struct tc_plan plan = { 0 };
	struct tc_message message;

	if (tc_channel_receive(channel, &message, err) || tc_request_decode(&message, request, err))
		return -1;
	if (request->proxy_cpus && !service->is_proxy)
		return tc_fail(err, EPERM, "this agent is not a proxy: start it with -P CID");
	for (size_t i = 0; i < request->arguments.count; i++)
		tc_log(server->log, TC_LOG_DEBUG, "argument: %s", request->arguments.items[i]);
	if (service->read_options(&request->arguments, &words, &plan, err) ||
	    restrict_plan(&plan, server->log, err))
		return -1;
	plan.remote.no_timeout = server->timeout_ms == TC_FOREVER;
	/* After a signal the ending is still told, to a requester that listens. */
	channel->link.timeouts = (struct tc_timeouts){ server->timeout_ms, server->stop_fd,
						       .grace_ms = TC_GRACE_MS };
	return tc_agent_record(channel, request, &plan, server->log, err);
}

static bool serve_requester(const struct tc_server *server, int connection, const void *service)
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
	if (serve_request(server, service, &channel, &request, &err)) {
		tc_log(server->log, TC_LOG_ERROR, "%s", err.message);
		tc_agent_refuse(&channel, &request, &err);
	}
	tc_strings_free(&request.arguments);
	tc_channel_close(&channel);
	return true;
}

int tc_agent_serve(const struct tc_server *server, int listener,
		   const struct tc_agent_service *service, struct tc_error *err)
{
	struct tc_server one_at_a_time = *server;

	one_at_a_time.max_clients = 1;
	one_at_a_time.undo = tc_agent_undo;
	if (tc_server_run(&one_at_a_time, listener, serve_requester, service, err) == 0)
		return 0;
	return err->code == EIO ? 0 : -1;
}
