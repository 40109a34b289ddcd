#include "export/latency.h"

#include "base/flush.h"
#include "base/text.h"
#include "record/latency_plan.h"
#include "record/live.h"
#include "record/options.h"
#include "report/digest.h"
#include "report/span.h"
#include "session/signals.h"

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
	OPTION_LIVE,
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
	{ OPTION_LIVE, "live", NULL, "measure now, with no file, until COMMAND ends or Ctrl-C" },
	{ 'b', NULL, "KB", "with --live: the size of each CPU's buffer" },
	{ 0 },
};

struct request {
	struct tc_latency_options options;
	uint64_t most_groups;
	bool has_top, json, live;
	uint64_t buffer_kb;
	bool has_file_option;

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

static bool is_in(const struct cli_option *table, int id)
{
	while (table->id && table->id != id)
		table++;
	return table->id;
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
	case OPTION_LIVE:
		request->live = true;
		return 0;
	case 'b':
		return recording_buffer_size(cli, &request->buffer_kb);
	default:
		request->has_file_option |=
			is_in(reading_input_options, id) || is_in(reading_time_options, id);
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
	if (request->live && (request->has_file_option || request->digest.reading.from.text ||
			      request->digest.reading.to.text))
		return cli_usage_error(
			cli, "--live reads no file, so -i and the options for times do not apply");
	if (request->buffer_kb && !request->live)
		return cli_usage_error(cli, "-b goes with --live");
	if (!request->most_groups)
		request->most_groups =
			request->has_top || request->json ? UINT32_MAX : DEFAULT_GROUPS;
	return span_options_end(&wanted->ends, cli) ? -1 : take_kind(wanted, cli);
}

static int add_tables(struct request *request, struct tc_error *err)
{
	if (request->failed || tc_latency_finish(&request->latency, err))
		return -1;
	if (!request->options.list)
		(request->json ? tc_latency_json : tc_latency_text)(
			&request->latency, (size_t)request->most_groups, &request->digest.text);
	return 0;
}

static int begin_live(void *context, struct tc_live *live, struct tc_error *err)
{
	struct request *request = context;
	struct reading *reading = &request->digest.reading;

	if (!(reading->selection =
		      tc_selection_new(tc_live_stream(live), &reading->criteria, err)) ||
	    !(reading->model = tc_model_new(tc_live_stream(live), reading->selection, err)))
		return -1;
	return tc_latency_start(&request->latency, reading->model, &request->options, err);
}

static int take_live(void *context, const struct tc_event *event, TC_UNUSED struct tc_error *err)
{
	struct request *request = context;

	tc_model_add(request->digest.reading.model, event);
	return request->failed ? -1 : 0;
}

static int write_live(void *context, struct tc_error *err)
{
	struct tc_buf *text = &((struct request *)context)->digest.text;

	if (isatty(STDOUT_FILENO))
		tc_make_printable(text);
	return tc_flush(STDOUT_FILENO, text, err);
}

static int end_live(void *context, struct tc_error *err)
{
	struct request *request = context;

	if (tc_model_finish(request->digest.reading.model, err) || add_tables(request, err))
		return -1;
	return write_live(request, err);
}

static void release_live(void *context)
{
	struct request *request = context;

	request_free(request);
	*request = (struct request){ 0 };
}

static int measure_live(struct request *request, struct cli *cli)
{
	const struct live_consumer consumer = { begin_live, take_live,	  write_live,
						end_live,   release_live, request };
	TC_AUTO_PLAN struct tc_plan plan = { 0 };

	tc_signals_block();
	request->options.is_live = true;
	if (latency_plan(cli, &request->options, &plan))
		return -1;
	tc_plan_current(&plan)->buffer_kb = request->buffer_kb;
	return live_run(cli, &plan, &consumer);
}

static int run(struct cli *cli)
{
	TC_AUTO(request_free)
	struct request request = { .options.context = &request, .err = &cli->err };
	struct digest *digest = &request.digest;

	if (parse(&request, cli))
		return -1;
	if (request.live)
		return measure_live(&request, cli);
	if (digest_open(digest, cli) ||
	    tc_latency_start(&request.latency, digest->reading.model, &request.options,
			     &cli->err) ||
	    tc_model_run(digest->reading.model, &cli->err) || add_tables(&request, &cli->err))
		return -1;
	return digest_finish(digest, cli);
}

const struct cli_command latency_command = {
	.name = "latency",
	.group = CLI_GROUP_READ,
	.summary = "give percentiles and the worst cases of one kind of latency",
	.operands = "KIND [FILE... | --live [-- COMMAND...]]",
	.options = { reading_input_options, options, span_options, reading_selection_options,
		     reading_time_options },
	.run = run,
};
