#include "record/latency_plan.h"

#include "base/text.h"
#include "record/options.h"

/* A word that names no event is the text of a marker. */
static int add_span_end(struct tc_plan *plan, const char *end, struct tc_error *err)
{
	const size_t length = strcspn(end, ".");
	struct tc_event_plan *event;
	TC_AUTO_BUF struct tc_buf name = { 0 };

	if (tc_starts_with(end, "marker:") || strcspn(end, TC_LIST_SEPARATORS "*?[(") < length)
		return 0;
	tc_buf_printf(&name, "%s%.*s", memchr(end, ':', length) ? "" : "*:", (int)length, end);
	if (tc_strings_add(&plan->texts, tc_buf_text(&name), err) ||
	    !(event = tc_plan_add_event(tc_plan_current(plan),
					plan->texts.items[plan->texts.count - 1], err)))
		return -1;
	event->optional = true;
	return 0;
}

/* Takes the options that the kind's advice gives for `record`. */
static int add_advised(struct cli *cli, const struct tc_latency_options *wanted,
		       struct tc_plan *plan)
{
	static const struct cli_command tracing = { "latency",
						    .options = { recording_tracing_options } };
	char *words[32] = { cli->argv[0] }, *rest;
	struct cli advice;
	int count = 1;

	if (tc_strings_add(&plan->texts, tc_latency_info(wanted->kind)->recording, &cli->err))
		return -1;
	for (rest = plan->texts.items[plan->texts.count - 1]; rest; count++) {
		words[count] = strsep(&rest, " ");
		if (strcmp(words[count], "FUNCTION") == 0)
			words[count] = (char *)(uintptr_t)wanted->key;
	}
	cli_init(&advice, &tracing, count, words);
	while (cli_next(&advice) != CLI_END) {
		if (recording_option(&advice, plan)) {
			cli->err = advice.err;
			return -1;
		}
	}
	return 0;
}

int latency_plan(struct cli *cli, const struct tc_latency_options *wanted, struct tc_plan *plan)
{
	struct tc_error *err = &cli->err;

	if (wanted->kind == TC_LATENCY_FUNCTION && !wanted->key)
		return cli_usage_error(cli, "name the functions to trace, with --key");
	if (tc_plan_init(plan, TC_PLAN_RECORD, err))
		return -1;
	if (wanted->kind == TC_LATENCY_SPAN
		    ? !tc_plan_add_event(tc_plan_current(plan), "ftrace:print", err) ||
			      add_span_end(plan, wanted->ends.begin, err) ||
			      add_span_end(plan, wanted->ends.end, err)
		    : add_advised(cli, wanted, plan))
		return -1;
	return recording_options_end(cli, plan);
}
