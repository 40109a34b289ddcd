#include "report/span.h"

enum {
	OPTION_BEGIN = CLI_IDS_SPAN,
	OPTION_END,
	OPTION_ACROSS_TASKS,
};

const struct cli_option span_options[] = {
	{ OPTION_BEGIN, "begin", "WHAT",
	  "a span begins at each EVENT[.FIELD], or marker with this text" },
	{ OPTION_END, "end", "WHAT", "and ends at this one" },
	{ OPTION_ACROSS_TASKS, "across-tasks", NULL, "one task may end a span that another began" },
	{ 0 },
};

void span_option(struct tc_span_ends *ends, const struct cli *cli, int id)
{
	ends->begin = id == OPTION_BEGIN ? cli->value : ends->begin;
	ends->end = id == OPTION_END ? cli->value : ends->end;
	ends->across_tasks |= id == OPTION_ACROSS_TASKS;
}

int span_options_end(const struct tc_span_ends *ends, struct cli *cli)
{
	if ((ends->begin || ends->end || ends->across_tasks) && !(ends->begin && ends->end))
		return cli_usage_error(cli, "a span needs both --begin and --end");
	return 0;
}
