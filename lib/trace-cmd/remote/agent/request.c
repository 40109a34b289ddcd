#include "remote/agent/request.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/random.h"
#include "remote/agent/sync.h"
#include "timesync/now.h"
#include "wire/agent.h"

/* The clock that the guest was given, or NULL. */
static const char *chosen_clock(const struct tc_agent_plan *agent)
{
	const struct tc_strings *arguments = &agent->arguments;

	if (tc_strings_contain(arguments, "--tsc2nsec"))
		return "tsc2nsec";
	for (size_t i = arguments->count; i > 1; i--)
		if (strcmp(arguments->items[i - 2], "-C") == 0)
			return arguments->items[i - 1];
	return NULL;
}

const char *tc_request_clock(const struct tc_agent_client_plan *plan)
{
	/* With --date the files are on the time of day already. */
	if (plan->plan->remote.tsync_interval_ms < 0 || plan->plan->output.date)
		return NULL;
	if (plan->buffer)
		return tc_now_source(plan->buffer->clock);
	/* Several guests share a timeline even if their host traces nothing. */
	return plan->plan->remote.agents.count > 1 && !plan->agent->proxy ? "mono" : NULL;
}

static unsigned sync_methods(const struct tc_agent_client_plan *plan)
{
	const char *ours = tc_request_clock(plan), *theirs = chosen_clock(plan->agent);

	if (!ours)
		return 0;
	theirs = theirs ? tc_now_source(theirs) : ours;
	if (!tc_now_comparable(theirs, ours)) {
		tc_warn(plan->log,
			"%s keeps its own times: the clocks %s and %s cannot be compared",
			plan->machine->name, theirs, ours);
		return 0;
	}
	if (strcmp(ours, "x86-tsc") == 0 && plan->machine->agent.vsock &&
	    (plan->agent->proxy || plan->machine->vcpus.folders.count))
		return TC_SYNC_PTP | TC_SYNC_KVM;
	return TC_SYNC_PTP;
}

/* The clock to ask the agent for, or NULL. */
static const char *default_clock(const struct tc_agent_client_plan *plan)
{
	if (!plan->buffer || chosen_clock(plan->agent))
		return NULL;
	/*
	 * A guest that is moved to this machine's TSC needs no rate of its own, and may know none.
	 */
	return tc_request_clock(plan) && !plan->agent->proxy ? tc_request_clock(plan)
							     : plan->buffer->clock;
}

static int list_arguments(const struct tc_agent_client_plan *plan, struct tc_strings *words,
			  struct tc_error *err)
{
	const struct tc_strings *given = &plan->agent->arguments;
	const int64_t interval_ms = plan->plan->remote.tsync_interval_ms;
	const char *clock = default_clock(plan);
	char number[24];

	if (clock && (tc_strings_add(words, "-C", err) || tc_strings_add(words, clock, err)))
		return -1;
	/* A proxy leads the comparisons of clocks. */
	snprintf(number, sizeof(number), "%" PRId64, interval_ms);
	if (plan->agent->proxy && interval_ms > 0 && interval_ms != TC_SYNC_AS_NEEDED &&
	    (tc_strings_add(words, "--tsync-interval", err) || tc_strings_add(words, number, err)))
		return -1;
	if (plan->plan->output.date && tc_strings_add(words, "--date", err))
		return -1;
	for (size_t i = 0; i < given->count; i++)
		if (tc_strings_add(words, given->items[i], err))
			return -1;
	return 0;
}

int tc_request_send(const struct tc_agent_client_plan *plan, bool fifos, struct tc_channel *channel,
		    struct tc_error *err)
{
	const uint32_t cpus =
		plan->buffer ? plan->buffer->cpus : (uint32_t)sysconf(_SC_NPROCESSORS_CONF);
	struct tc_trace_request request = {
		.fifos = fifos,
		.trace_id = tc_metadata_trace_id(plan->meta),
		.proxy_cpus = plan->agent->proxy ? cpus : 0,
		.sync_methods = sync_methods(plan),
		.terms = { .version = TC_EXTENSION_VERSION,
			   .features = TC_FEATURE_PING,
			   .token = tc_random_id() },
	};
	TC_AUTO_BUF struct tc_buf bytes = { 0 };
	const int failed = list_arguments(plan, &request.arguments, err) ||
			   tc_request_encode(&request, &bytes, err) ||
			   tc_channel_write(channel, &bytes, err);

	tc_strings_free(&request.arguments);
	return failed ? -1 : 0;
}
