#include "export/latency.h"

#include "base/flush.h"
#include "report/digest.h"
#include "report/span.h"

#define DEFAULT_GROUPS 20
#define MILLISECOND 1000000

enum {
	OPTION_BY = CLI_LONG_ONLY,
	OPTION_SORT,
	OPTION_TOP,
	OPTION_MIN,
	OPTION_KEY,
	OPTION_LIST,
	OPTION_JSON,
};

static const struct cli_option options[] = {
	{ OPTION_BY, "by", "WHAT", "group by task, comm, cpu or key" },
	{ OPTION_SORT, "sort", "WHAT",
	  "order the groups by max (default), total, mean, count or self" },
	{ OPTION_TOP, "top", "N", "show N groups, or 0 for all (default 20; all in JSON)" },
	{ OPTION_MIN, "min", "DURATION", "pass over what is shorter" },
	{ OPTION_KEY, "key", "PATTERN", "keep only this function, call, interrupt or other key" },
	{ OPTION_LIST, "list", NULL, "print a row for each interval" },
	{ OPTION_JSON, "json", NULL, "print JSON" },
	{ 0 },
};

struct request {
	struct tc_latency_options options;
	uint64_t most_groups;
	bool has_top, json;

	struct digest digest;
	struct tc_latency latency;
	struct tc_error *err;
	bool has_heading, failed;
};

static void request_free(struct request *request)
{
	tc_latency_free(&request->latency);
	digest_free(&request->digest);
}

static void list(void *context, const struct tc_latency_sample *sample)
{
	struct request *request = context;
	struct tc_buf *text = &request->digest.text;
	const bool many_files = request->latency.machine_count > 1;

	if (request->failed)
		return;
	if (!request->json && !request->has_heading)
		tc_latency_list_heading(sample->kind, many_files, text);
	request->has_heading = true;
	if (request->json)
		tc_latency_row_json(sample, text);
	else
		tc_latency_row(sample, many_files, text);
	request->failed = tc_flush_if_full(STDOUT_FILENO, text, request->err);
}

static int take_option(struct request *request, struct cli *cli, int id)
{
	static const char *const groupings[] = { "task", "comm", "cpu", "key" };
	static const char *const orders[] = { "max", "total", "mean", "count", "self" };
	struct tc_latency_options *wanted = &request->options;
	int choice;

	switch (id) {
	case OPTION_BY:
		choice = cli_choice(cli, groupings, TC_COUNT(groupings));
		wanted->by = (enum tc_latency_grouping)(TC_BY_TASK + choice);
		return choice < 0 ? -1 : 0;
	case OPTION_SORT:
		choice = cli_choice(cli, orders, TC_COUNT(orders));
		wanted->order = (enum tc_latency_order)choice;
		return choice < 0 ? -1 : 0;
	case OPTION_TOP:
		request->has_top = true;
		return cli_unsigned(cli, 0, UINT32_MAX, &request->most_groups);
	case OPTION_MIN:
		return cli_duration(cli, MILLISECOND, 0, INT64_MAX, &wanted->least);
	case OPTION_KEY:
		wanted->key = cli->value;
		return 0;
	case OPTION_LIST:
		wanted->list = list;
		return 0;
	case OPTION_JSON:
		request->json = true;
		return 0;
	default:
		span_option(&wanted->ends, cli, id);
		return reading_option(&request->digest.reading, cli, id);
	}
}

/* --begin and --end say the kind by themselves. */
static int take_kind(struct tc_latency_options *wanted, struct cli *cli)
{
	const bool is_named =
		cli->operand_count &&
		tc_latency_kind_named(cli->operands[0], &wanted->kind, &cli->err) == 0;

	if (is_named) {
		cli->operands++;
		cli->operand_count--;
	} else if (wanted->ends.begin) {
		cli->err = (struct tc_error){ 0 };
		wanted->kind = TC_LATENCY_SPAN;
	} else {
		return cli->operand_count ? -1
					  : cli_usage_error(cli, "name a kind of latency, such as "
								 "wakeup, irq, syscall or block");
	}
	if ((wanted->kind == TC_LATENCY_SPAN) != (wanted->ends.begin != NULL))
		return cli_usage_error(
			cli, "--begin and --end go with the kind span, and with no other");
	return 0;
}

static int parse(struct request *request, struct cli *cli)
{
	struct tc_latency_options *wanted = &request->options;

	for (int id; (id = cli_next(cli)) != CLI_END;)
		if (take_option(request, cli, id))
			return -1;
	if (wanted->list && (wanted->by || wanted->order || request->has_top))
		return cli_usage_error(
			cli, "--list has no groups, so --by, --sort and --top do not apply");
	if (!request->most_groups)
		request->most_groups =
			request->has_top || request->json ? UINT32_MAX : DEFAULT_GROUPS;
	return span_options_end(&wanted->ends, cli) ? -1 : take_kind(wanted, cli);
}

static int run(struct cli *cli)
{
	TC_AUTO(request_free)
	struct request request = { .options.context = &request, .err = &cli->err };
	struct digest *digest = &request.digest;

	if (parse(&request, cli) || digest_open(digest, cli) ||
	    tc_latency_start(&request.latency, digest->reading.model, &request.options,
			     &cli->err) ||
	    tc_model_run(digest->reading.model, &cli->err) || request.failed ||
	    tc_latency_finish(&request.latency, &cli->err))
		return -1;
	if (!request.options.list)
		(request.json ? tc_latency_json : tc_latency_text)(
			&request.latency, (size_t)request.most_groups, &digest->text);
	return digest_finish(digest, cli);
}

const struct cli_command latency_command = {
	.name = "latency",
	.group = CLI_GROUP_READ,
	.summary = "give percentiles and the worst cases of one kind of latency",
	.operands = "KIND [FILE...]",
	.options = { reading_input_options, options, span_options, reading_selection_options,
		     reading_time_options },
	.run = run,
};
