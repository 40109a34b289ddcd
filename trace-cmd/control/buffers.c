#include "control/buffers.h"

const struct cli_option buffer_choice_options[] = {
	{ 'B', NULL, "NAME", "act on this instance, not on the top buffer; may be repeated" },
	{ 'a', NULL, NULL, "act on every instance and on the top buffer" },
	{ 't', NULL, NULL, "with -B, act on the top buffer too" },
	{ 0 },
};

int buffer_choice_option(struct cli *cli, struct tc_buffer_choice *choice)
{
	choice->all_instances |= cli->option->id == 'a';
	choice->top |= cli->option->id == 't';
	if (cli->option->id != 'B' || tc_strings_contain(&choice->named, cli->value))
		return 0;
	if (tc_tracefs_check_instance_name(cli->value, &cli->err))
		return -1;
	return tc_strings_add(&choice->named, cli->value, &cli->err);
}

int act_on_chosen_buffers(struct cli *cli,
			  int (*act)(const struct tc_tracefs *fs, const struct tc_strings *buffers,
				     struct tc_error *err))
{
	TC_AUTO(tc_buffer_choice_free) struct tc_buffer_choice choice = { 0 };
	TC_AUTO(tc_strings_free) struct tc_strings buffers = { 0 };
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };

	while (cli_next(cli) != CLI_END)
		if (buffer_choice_option(cli, &choice))
			return -1;
	if (cli_limit_operands(cli, 0) || tc_tracefs_open(&fs, &cli->err) ||
	    tc_buffers_choose(&fs, &choice, &buffers, &cli->err))
		return -1;
	return act(&fs, &buffers, &cli->err);
}
