#include "record/stacks.h"

#include <strings.h>

#include "base/text.h"

#define MOST_HZ 100000
#define LEAST_STACK_BYTES 64

enum {
	OPTION_SAMPLE = CLI_IDS_STACKS,
	OPTION_USER_STACKS,
	OPTION_CALL_GRAPH,
	OPTION_MAX_STACK,
};

const struct cli_option stacks_recording_options[] = {
	{ OPTION_SAMPLE, "sample", "[HZ]",
	  "take so many CPU samples a second (default: 999), with kernel and user stacks" },
	{ OPTION_USER_STACKS, "user-stacks", NULL,
	  "add kernel and user stacks to task switches and to the events of -e" },
	{ 0 },
};

const struct cli_option stacks_unwinding_options[] = {
	{ OPTION_CALL_GRAPH, "call-graph", "[HOW]",
	  "take user stacks by dwarf[,BYTES] (the default), or by fp: frame pointers" },
	{ OPTION_MAX_STACK, "max-stack", "N", "keep the innermost N frames of a stack" },
	{ 0 },
};

static const char *next_word(const struct cli *cli)
{
	return optind < cli->argc ? cli->argv[optind] : "";
}

static int take_frequency(struct cli *cli, struct tc_stack_plan *plan)
{
	uint64_t hz = TC_DEFAULT_SAMPLE_HZ;

	if (!cli->value && *next_word(cli) && !next_word(cli)[strspn(next_word(cli), "0123456789")])
		cli->value = cli->argv[optind++];
	if (cli->value && cli_unsigned(cli, 1, MOST_HZ, &hz))
		return -1;
	plan->hz = (uint32_t)hz;
	return 0;
}

static bool is_method(const char *word, const char *method)
{
	return strcspn(word, ",") == strlen(method) &&
	       strncasecmp(word, method, strlen(method)) == 0;
}

static int take_method(struct cli *cli, struct tc_stack_plan *plan)
{
	const char *word = next_word(cli), *size;
	uint64_t bytes = TC_DEFAULT_STACK_BYTES;

	/* perf has lbr too, which is no command to run. */
	if (!cli->value &&
	    (is_method(word, "dwarf") || is_method(word, "fp") || is_method(word, "lbr")))
		cli->value = cli->argv[optind++];
	word = cli->value ? cli->value : "dwarf";
	size = strchr(word, ',');
	plan->frame_pointers = strcasecmp(word, "fp") == 0;
	if (!plan->frame_pointers &&
	    (!is_method(word, "dwarf") || (size && !tc_parse_size(size + 1, 1, &bytes)) ||
	     bytes < LEAST_STACK_BYTES || bytes > 64 * TC_KIB))
		return cli_bad_value(cli, "fp, dwarf, or dwarf,BYTES with 64 to 64K bytes");
	plan->bytes = (uint32_t)TC_MIN(bytes, TC_MOST_STACK_BYTES) / 8 * 8;
	return 0;
}

int stacks_take_option(struct cli *cli, int id, struct stacks_request *request)
{
	uint64_t depth;

	switch (id) {
	case OPTION_SAMPLE:
		return take_frequency(cli, &request->plan) ? -1 : 1;
	case OPTION_USER_STACKS:
		request->user_stacks = true;
		return 1;
	case OPTION_CALL_GRAPH:
		request->call_graph = true;
		return take_method(cli, &request->plan) ? -1 : 1;
	case OPTION_MAX_STACK:
		if (cli_unsigned(cli, 1, TC_MOST_STACK_DEPTH, &depth))
			return -1;
		request->plan.depth = (uint16_t)depth;
		return 1;
	default:
		return 0;
	}
}

static int take_event_depth(struct cli *cli, struct tc_plan *plan, struct tc_event_plan *event)
{
	char *pattern;

	if (event->probe || !strchr(event->pattern, '='))
		return 0;
	if (tc_strings_add(&plan->texts, event->pattern, &cli->err))
		return -1;
	event->pattern = pattern = plan->texts.items[plan->texts.count - 1];
	if (tc_take_stack_depth(pattern, &event->stack_depth, &cli->err))
		return -1;
	if (event->stack_depth && strpbrk(pattern, TC_LIST_SEPARATORS))
		return cli_usage_error(cli, "give an event with /max-stack=N/ an -e of its own");
	return 0;
}

static int add_switches(struct cli *cli, struct tc_plan *plan)
{
	struct tc_instance_plan *instance = plan->instances.items;
	struct tc_event_plan *event;

	if (!tc_plan_uses(plan, instance) && plan->instances.count > 1)
		instance++;
	event = tc_plan_add_event(instance, "sched:sched_switch", &cli->err);
	if (event)
		event->stack_depth = plan->stacks.depth;
	return event ? 0 : -1;
}

int stacks_add_to_plan(struct cli *cli, const struct stacks_request *request, struct tc_plan *plan)
{
	struct tc_stack_plan *stacks = &plan->stacks;

	*stacks = request->plan;
	stacks->wanted = stacks->hz || request->user_stacks;
	if (!stacks->depth)
		stacks->depth = TC_MOST_STACK_DEPTH;
	for (size_t i = 0; i < plan->instances.count; i++) {
		for (size_t k = 0; k < plan->instances.items[i].events.count; k++) {
			struct tc_event_plan *event = &plan->instances.items[i].events.items[k];

			if (take_event_depth(cli, plan, event))
				return -1;
			if (request->user_stacks && event->typed && !event->stack_depth)
				event->stack_depth = stacks->depth;
			stacks->wanted |= event->stack_depth > 0;
		}
	}
	if (!stacks->wanted && (request->call_graph || request->plan.depth))
		return cli_usage_error(cli,
				       "%s needs --sample, --user-stacks or -e EVENT/max-stack=N/",
				       request->call_graph ? "--call-graph" : "--max-stack");
	if (stacks->wanted && plan->remote.agents.count)
		return cli_usage_error(cli, "samples and user stacks cannot be recorded with -A; "
					    "a guest can send them with --virt");
	return request->user_stacks ? add_switches(cli, plan) : 0;
}
