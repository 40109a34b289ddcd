#include "record/outcome.h"

#include <stdio.h>

int recording_check_traces(struct cli *cli, const struct tc_plan *plan)
{
	if (tc_plan_traces(plan))
		return 0;
	return cli_usage_error(cli, "nothing to record: give an event with -e or a tracer with -p");
}

void recording_print_summary(const struct tc_recording_result *summary, bool quiet)
{
	TC_AUTO_BUF struct tc_buf line = { 0 };
	const char *text;

	if (quiet && !summary->lost && !summary->lost_unknown && !summary->cut_short)
		return;
	tc_recording_result_describe(summary, &line);
	text = tc_buf_text(&line);
	fprintf(stderr, "%.*s\n", (int)strcspn(text, "\n"), text);
}
