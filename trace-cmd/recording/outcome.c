#include "recording/outcome.h"

#include <stdio.h>

void recording_print_summary(const struct tc_summary *summary, bool quiet)
{
	TC_AUTO_BUF struct tc_buf line = { 0 };
	const char *text;

	if (quiet && !summary->lost && !summary->lost_unknown && !summary->cut_short)
		return;
	tc_summary_describe(summary, &line);
	text = tc_buf_text(&line);
	fprintf(stderr, "%.*s\n", (int)strcspn(text, "\n"), text);
}
