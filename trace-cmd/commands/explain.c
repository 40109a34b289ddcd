#include "base/text.h"
#include "export/explanation.h"
#include "report/digest.h"
#include "report/span.h"

#define DEFAULT_DELAYS 3
#define MOST_DELAYS 1000
#define MILLISECOND 1000000

enum {
	OPTION_TOP = CLI_LONG_ONLY,
	OPTION_MIN,
	OPTION_JSON,
};

static const struct cli_option options[] = {
	{ OPTION_TOP, "top", "N", "explain the N worst delays (default 3)" },
	{ OPTION_MIN, "min", "DURATION", "pass over shorter delays (default 1ms, or 0 for spans)" },
	{ OPTION_JSON, "json", NULL, "print JSON" },
	{ 0 },
};

static int run(struct cli *cli)
{
	TC_AUTO(digest_free) struct digest digest = { .reading.model_sees_all = true };
	TC_AUTO(tc_delays_free) struct tc_delays delays = { 0 };
	TC_AUTO_BUF struct tc_buf report = { 0 };
	struct tc_delay_options wanted = { &digest.reading.criteria };
	uint64_t most = DEFAULT_DELAYS, least = UINT64_MAX;
	bool json = false;

	for (int id; (id = cli_next(cli)) != CLI_END;) {
		json |= id == OPTION_JSON;
		span_option(&wanted.ends, cli, id);
		if ((id == OPTION_TOP && cli_unsigned(cli, 1, MOST_DELAYS, &most)) ||
		    (id == OPTION_MIN && cli_duration(cli, MILLISECOND, 0, INT64_MAX, &least)) ||
		    reading_option(&digest.reading, cli, id))
			return -1;
	}
	wanted.most = (size_t)most;
	if (span_options_end(&wanted.ends, cli) || digest_open(&digest, cli))
		return -1;
	wanted.least = least != UINT64_MAX ? least : tc_delays_are_spans(&wanted) ? 0 : MILLISECOND;
	if (tc_delays_start(&delays, digest.reading.model, &wanted, &cli->err) ||
	    tc_model_run(digest.reading.model, &cli->err))
		return -1;
	if (tc_delays_finish(&delays, &cli->err)) {
		tc_selection_check_names(digest.reading.selection, &cli->log);
		return -1;
	}
	tc_buf_add_text(&report, "trace-cmd report");
	reading_add_inputs(&digest.reading, &report);
	if (json)
		tc_explanation_json(&delays, &digest.text);
	else
		tc_explanation_text(&delays, tc_buf_text(&report), &digest.text);
	return digest_finish(&digest, cli);
}

const struct cli_command explain_command = {
	.name = "explain",
	.group = CLI_GROUP_READ,
	.summary = "say why a task was late",
	.operands = "[FILE...]",
	.options = { reading_input_options, reading_task_options, span_options, options,
		     reading_time_options },
	.run = run,
};
