#include "control/buffers.h"

static int run(struct cli *cli)
{
	return act_on_chosen_buffers(cli, tc_buffers_stop);
}

const struct cli_command stop_command = {
	.name = "stop",
	.group = CLI_GROUP_CONTROL,
	.summary = "stop writing to the kernel's buffer",
	.options = { buffer_choice_options },
	.run = run,
};
