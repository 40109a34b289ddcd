#include "control/configure.h"
#include "record/ignored_options.h"

static int run(struct cli *cli)
{
	return configure_tracing(cli, TC_PLAN_SET);
}

const struct cli_command set_command = {
	.name = "set",
	.group = CLI_GROUP_CONTROL,
	.summary = "change some tracing settings, and leave the rest",
	.operands = "[COMMAND [ARGUMENT...]]",
	.runs_command = true,
	.options = { recording_tracing_options, configure_options, cli_verbose_options,
		     set_ignored_options },
	.run = run,
};
