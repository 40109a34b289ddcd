#include "control/buffers.h"

const struct cli_option buffer_choice_options[] = {
	{ 'B', NULL, "NAME", "act on this instance, not on the top buffer; may be repeated" },
	{ 'a', NULL, NULL, "act on every instance and on the top buffer" },
	{ 't', NULL, NULL, "with -B, act on the top buffer too" },
	{ 0 },
};

void buffer_choice_free(struct buffer_choice *choice)
{
	tc_strings_free(&choice->named);
}

int buffer_choice_option(struct cli *cli, struct buffer_choice *choice)
{
	choice->all_instances |= cli->option->id == 'a';
	choice->top |= cli->option->id == 't';
	if (cli->option->id != 'B' || tc_strings_contain(&choice->named, cli->value))
		return 0;
	if (tc_tracefs_check_instance_name(cli->value, &cli->err))
		return -1;
	return tc_strings_add(&choice->named, cli->value, &cli->err);
}

int buffer_choice_resolve(const struct buffer_choice *choice, const struct tc_tracefs *fs,
			  struct tc_strings *buffers, struct tc_error *err)
{
	if ((choice->top || choice->all_instances || !choice->named.count) &&
	    tc_strings_add(buffers, TC_TOP, err))
		return -1;
	for (size_t i = 0; i < choice->named.count; i++)
		if (tc_tracefs_require_instance(fs, choice->named.items[i], err) ||
		    (!choice->all_instances &&
		     tc_strings_add(buffers, choice->named.items[i], err)))
			return -1;
	return choice->all_instances ? tc_tracefs_instances(fs, buffers, err) : 0;
}

int write_to_chosen_buffers(struct cli *cli, const char *file, const char *text)
{
	AUTO_BUFFER_CHOICE struct buffer_choice choice = { 0 };
	TC_AUTO(tc_strings_free) struct tc_strings buffers = { 0 };
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };

	while (cli_next(cli) != CLI_END)
		if (buffer_choice_option(cli, &choice))
			return -1;
	if (cli_limit_operands(cli, 0) || tc_tracefs_open(&fs, &cli->err) ||
	    buffer_choice_resolve(&choice, &fs, &buffers, &cli->err))
		return -1;
	for (size_t i = 0; i < buffers.count; i++)
		if (tc_tracefs_write(&fs, buffers.items[i], file, text, &cli->err))
			return -1;
	return 0;
}
