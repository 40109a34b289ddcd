#include "session/reset.h"
#include "control/buffers.h"
#include "record/options.h"

static const struct cli_option options[] = {
	{ 'b', NULL, "KB", "resize the buffers of the preceding -B, -a or -t, for each CPU" },
	{ 'd', NULL, NULL, "remove the instances of the preceding -B or -a" },
	{ 'k', NULL, "KIND",
	  "keep dynamic events: kprobe, kretprobe, uprobe, uretprobe, eprobe, synth or all" },
	{ 0 },
};

static int spare(struct cli *cli, struct tc_reset_plan *plan)
{
	static const struct {
		const char *name;
		unsigned kinds;
	} names[] = {
		{ "kprobe", TC_DYNAMIC_KPROBE }, { "kretprobe", TC_DYNAMIC_KRETPROBE },
		{ "uprobe", TC_DYNAMIC_UPROBE }, { "uretprobe", TC_DYNAMIC_URETPROBE },
		{ "eprobe", TC_DYNAMIC_EPROBE }, { "synth", TC_DYNAMIC_SYNTHETIC },
		{ "all", TC_DYNAMIC_ALL },
	};

	for (size_t i = 0; i < TC_COUNT(names); i++) {
		if (strcasecmp(cli->value, names[i].name) == 0) {
			plan->spared |= names[i].kinds;
			return 0;
		}
	}
	return cli_bad_value(cli, "kprobe, kretprobe, uprobe, uretprobe, eprobe, synth or all");
}

/* A -b or a -d, for the buffers that the option before it chose. */
static int add_change(struct cli *cli, struct tc_reset_plan *plan, const char *instance)
{
	const bool resize = cli->option->id == 'b';
	struct tc_buffer_change *change = TC_PUSH(&plan->changes);

	if (!change)
		return tc_fail_memory(&cli->err);
	if (!resize && instance && !*instance)
		return cli_usage_error(cli, "-d must follow -B or -a: the top buffer cannot go");
	change->instance = instance;
	plan->choice.top |= instance && !*instance;
	return resize ? recording_buffer_size(cli, &change->size_kb) : 0;
}

static int parse(struct cli *cli, struct tc_reset_plan *plan)
{
	const char *latest = TC_TOP;

	for (int id; (id = cli_next(cli)) != CLI_END;) {
		int result;

		if (id == 'k') {
			result = spare(cli, plan);
		} else if (id == 'b' || id == 'd') {
			result = add_change(cli, plan, latest);
		} else {
			latest = id == 't' ? TC_TOP : cli->value;
			result = buffer_choice_option(cli, &plan->choice);
		}
		if (result)
			return -1;
	}
	return cli_limit_operands(cli, 0);
}

static int run(struct cli *cli)
{
	TC_AUTO(tc_reset_plan_free) struct tc_reset_plan plan = { 0 };
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };

	if (parse(cli, &plan) || tc_tracefs_open(&fs, &cli->err))
		return -1;
	return tc_reset(&fs, &plan, &cli->log, &cli->err);
}

const struct cli_command reset_command = {
	.name = "reset",
	.group = CLI_GROUP_CONTROL,
	.summary = "turn every tracer and event off, and empty the buffer",
	.options = { buffer_choice_options, options },
	.run = run,
};
