#include "control/buffers.h"

static const struct cli_option options[] = {
	{ 'B', NULL, "NAME", "empty this instance, not the top buffer; may be repeated" },
	{ 'a', "all", NULL, "empty the top buffer and every instance" },
	{ 0 },
};

static int run(struct cli *cli)
{
	return act_on_chosen_buffers(cli, tc_buffers_clear);
}

const struct cli_command clear_command = {
	.name = "clear",
	.group = CLI_GROUP_CONTROL,
	.summary = "empty the kernel's buffer",
	.options = { options },
	.run = run,
};
