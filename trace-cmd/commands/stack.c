#include "cli.h"
#include "control/print.h"

#define SWITCH "stack_tracer_enabled"

enum {
	OPTION_START = CLI_LONG_ONLY,
	OPTION_STOP,
	OPTION_RESET
};

static const struct cli_option options[] = {
	{ OPTION_START, "start", NULL, "turn the stack tracer on" },
	{ OPTION_STOP, "stop", NULL, "turn it off" },
	{ OPTION_RESET, "reset", NULL, "forget the greatest depth, so that a smaller one counts" },
	{ 0 },
};

static int print_stack(const struct tc_tracefs *fs, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings lines = { 0 };
	uint64_t running;

	if (tc_tracefs_get_number(fs, TC_SYSCTL, SWITCH, &running, err) ||
	    tc_tracefs_get_lines(fs, TC_TOP, "stack_trace", &lines, err))
		return -1;
	printf("(stack tracer %srunning)\n", running ? "" : "not ");
	for (size_t i = 0; i < lines.count; i++)
		puts(lines.items[i]);
	return 0;
}

static int run(struct cli *cli)
{
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };
	struct tc_error *err = &cli->err;
	const char *state = NULL;
	bool reset = false;

	for (int id; (id = cli_next(cli)) != CLI_END;) {
		if (id == OPTION_RESET)
			reset = true;
		else if (state)
			return cli_usage_error(cli, "give only one of --start and --stop");
		else
			state = id == OPTION_START ? "1" : "0";
	}
	if (cli_limit_operands(cli, 0) || tc_tracefs_open(&fs, err))
		return -1;
	if (!tc_tracefs_has(&fs, TC_SYSCTL, SWITCH)) {
		tc_error_set(err, ENOTSUP, "this kernel has no stack tracer");
		return tc_hint(err, "It needs CONFIG_STACK_TRACER.");
	}
	if (state && tc_tracefs_set(&fs, TC_SYSCTL, SWITCH, state, err))
		return -1;
	if (reset)
		return tc_tracefs_write(&fs, TC_TOP, "stack_max_size", "0", err);
	return state ? 0 : print_stack(&fs, err);
}

const struct cli_command stack_command = {
	.name = "stack",
	.group = CLI_GROUP_CONTROL,
	.summary = "find the deepest kernel stack",
	.options = { options, cli_verbose_options },
	.run = run,
};
