#include "control/buffers.h"

static int run(struct cli *cli)
{
	return write_to_chosen_buffers(cli, "tracing_on", "1");
}

const struct cli_command restart_command = {
	.name = "restart",
	.group = CLI_GROUP_CONTROL,
	.summary = "resume tracing after stop",
	.options = { buffer_choice_options },
	.run = run,
};
