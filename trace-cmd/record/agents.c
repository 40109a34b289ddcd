#include "record/agents.h"

#include <string.h>

#include "record/options.h"

enum {
	OPTION_NAME = CLI_IDS_AGENTS,
	OPTION_PROXY,
	OPTION_NO_FIFOS,
	OPTION_SYNC_INTERVAL,
	OPTION_REQUESTERS_OWN,
};

const struct cli_option agents_options[] = {
	{ 'A', NULL, "GUEST[:PORT]", "record from this agent too, with the options that follow" },
	{ OPTION_PROXY, "proxy", "CID[:PORT]", "like -A, from a guest to its host" },
	{ OPTION_NAME, "name", "NAME", "call that agent so, in its file's name" },
	{ OPTION_NO_FIFOS, "nofifos", NULL,
	  "take agents' pages by socket even if there are FIFOs" },
	{ 0 },
};

/* A stock requester passes on every option after its -A, even these, which are about itself. */
static const struct cli_option requester_options[] = {
	{ OPTION_SYNC_INTERVAL, "tsync-interval", "MS" },
	{ OPTION_REQUESTERS_OWN, "nofifos" },
	{ OPTION_REQUESTERS_OWN, "notimeout" },
	{ OPTION_REQUESTERS_OWN, "daemonize" },
	{ OPTION_REQUESTERS_OWN, "stderr" },
	{ OPTION_REQUESTERS_OWN, "by-comm" },
	{ 'G' },
	{ 't' },
	{ 0 },
};

/* What an agent takes. A requester of ours keeps the last two tables for itself. */
static const struct cli_command request_command = {
	.name = "agent",
	.runs_command = true,
	.options = { recording_tracing_options, recording_metadata_options, recording_time_options,
		     recording_keep_options, recording_reader_options,
		     recording_profile_event_options, cli_verbose_options, recording_file_options,
		     requester_options },
};

static bool is_forwarded(const struct cli_option *wanted)
{
	for (const struct cli_option *const *table = request_command.options;
	     *table != recording_file_options; table++)
		for (const struct cli_option *option = *table; option->id; option++)
			if (option == wanted)
				return true;
	return false;
}

static int forward(struct cli *cli, struct tc_strings *arguments)
{
	const struct cli_option *option = cli->option;
	char word[64];

	if (option->id < CLI_LONG_ONLY)
		snprintf(word, sizeof(word), "-%c", option->id);
	else
		snprintf(word, sizeof(word), "--%s", option->name);
	if (tc_strings_add(arguments, word, &cli->err) ||
	    (cli->value && tc_strings_add(arguments, cli->value, &cli->err)))
		return -1;
	return 1;
}

int agents_take_option(struct cli *cli, int id, struct tc_plan *plan, bool *forwarding)
{
	struct tc_remote_plan *remote = &plan->remote;
	struct tc_agent_plan *agent;

	if (id == 'A' || id == OPTION_PROXY) {
		agent = TC_PUSH(&remote->agents);
		if (!agent)
			return tc_fail_memory(&cli->err);
		*agent = (struct tc_agent_plan){ .address = cli->value,
						 .proxy = id == OPTION_PROXY };
		*forwarding = true;
		return 1;
	}
	if (id == OPTION_NO_FIFOS) {
		remote->no_fifos = true;
		return 1;
	}
	*forwarding &= id != 'B';
	if (!*forwarding)
		return id == OPTION_NAME ? cli_usage_error(cli, "--name needs a -A before it") : 0;
	agent = &remote->agents.items[remote->agents.count - 1];
	if (id == OPTION_NAME) {
		agent->name = cli->value;
		return 1;
	}
	if (id == 'm')
		return cli_usage_error(cli, "-m incompatible with -A");
	return is_forwarded(cli->option) ? forward(cli, &agent->arguments) : 0;
}

static int read_option(struct cli *cli, int id, struct tc_plan *plan)
{
	const char *name = cli->option->name;

	if (id == 'o' || id == 'B')
		return tc_fail(&cli->err, EPERM, "an agent takes no -o or -B");
	if (id == OPTION_SYNC_INTERVAL)
		return cli_signed(cli, &plan->remote.tsync_interval_ms);
	if (id == OPTION_REQUESTERS_OWN || id == 'G' || id == 't' ||
	    (name && strcmp(name, "temp") == 0))
		return 0;
	return recording_option(cli, plan);
}

static int read_options(struct cli *cli, struct tc_plan *plan)
{
	for (int id; (id = cli_next(cli)) != CLI_END;)
		if (id == CLI_REFUSED || read_option(cli, id, plan))
			return -1;
	if (cli->operand_count)
		return tc_fail(&cli->err, EPERM, "an agent runs no command");
	if (tc_is_latency_tracer(plan->instances.items[0].tracer))
		return tc_fail(&cli->err, EINVAL, "an agent cannot send a latency tracer's text");
	return recording_options_end(cli, plan);
}

int agents_read_request(const struct tc_strings *arguments, struct tc_strings *words,
			struct tc_plan *plan, struct tc_error *err)
{
	struct cli cli;

	if (tc_plan_init(plan, TC_PLAN_RECORD, err) || tc_strings_add(words, "agent", err))
		return -1;
	for (size_t i = 0; i < arguments->count; i++)
		if (tc_strings_add(words, arguments->items[i], err))
			return -1;
	if (!TC_PUSH(words))
		return tc_fail_memory(err);
	cli_init(&cli, &request_command, (int)words->count - 1, words->items);
	cli.from_peer = true;
	if (read_options(&cli, plan) == 0)
		return 0;
	*err = cli.err;
	return -1;
}
