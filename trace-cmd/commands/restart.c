#include "control/buffers.h"

static int run(struct cli *cli)
{
	return act_on_chosen_buffers(cli, tc_buffers_restart);
}

const struct cli_command restart_command = {
	.name = "restart",
	.group = CLI_GROUP_CONTROL,
	.summary = "resume tracing after stop",
	.options = { buffer_choice_options },
	.run = run,
};
