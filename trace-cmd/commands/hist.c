#include "analysis/hist.h"
#include "report/digest.h"

static const struct cli_option options[] = {
	{ 'P', NULL, NULL, "count all tasks together" },
	{ 0 },
};

static int run(struct cli *cli)
{
	TC_AUTO(digest_free) struct digest digest = { 0 };
	bool merge_tasks = false;

	for (int id; (id = cli_next(cli)) != CLI_END;) {
		merge_tasks |= id == 'P';
		if (reading_option(&digest.reading, cli, id))
			return -1;
	}
	if (digest_open(&digest, cli) ||
	    tc_hist(digest.reading.model, merge_tasks, &digest.text, &cli->err))
		return -1;
	return digest_finish(&digest, cli);
}

const struct cli_command hist_command = {
	.name = "hist",
	.group = CLI_GROUP_READ,
	.summary = "rank a trace's events and functions, with their callers",
	.operands = "[FILE...]",
	.options = { reading_input_options, options, reading_selection_options,
		     reading_time_options },
	.run = run,
};
