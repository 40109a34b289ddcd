#include "cli.h"
#include "render/plugin/loader.h"

static int run(struct cli *cli)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };

	while (cli_next(cli) != CLI_END)
		;
	if (cli_limit_operands(cli, 0) || tc_plugins_list_options(&text, &cli->log, &cli->err))
		return -1;
	fputs(tc_buf_text(&text), stdout);
	return 0;
}

const struct cli_command options_command = {
	.name = "options",
	.group = CLI_GROUP_READ,
	.summary = "list the plugin options that report -O takes",
	.operands = "",
	.options = { cli_verbose_options },
	.run = run,
};
