#include "control/configure.h"
#include "record/ignored_options.h"

static int run(struct cli *cli)
{
	return configure_tracing(cli, TC_PLAN_START);
}

const struct cli_command start_command = {
	.name = "start",
	.group = CLI_GROUP_CONTROL,
	.summary = "start tracing into the kernel's buffer, without recording it",
	.operands = "[COMMAND [ARGUMENT...]]",
	.runs_command = true,
	.options = { recording_tracing_options, recording_keep_options,
		     recording_profile_event_options, configure_options, cli_verbose_options,
		     start_ignored_options },
	.run = run,
};
