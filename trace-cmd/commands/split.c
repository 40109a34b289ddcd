#include "rewrite/split.h"

#include "base/metadata.h"
#include "base/text.h"
#include "cli.h"
#include "files/written.h"
#include "import/import.h"

enum {
	OPTION_TOP = CLI_LONG_ONLY
};

static const struct cli_option options[] = {
	{ 'i', NULL, "FILE", "read FILE (default: trace.dat)" },
	{ 'o', NULL, "FILE", "write FILE (default: INPUT.1)" },
	{ 's', NULL, "SECONDS", "end a piece after so many seconds" },
	{ 'm', NULL, "MSECS", "or milliseconds" },
	{ 'u', NULL, "USECS", "or microseconds" },
	{ 'e', NULL, "EVENTS", "or events of each buffer" },
	{ 'p', NULL, "PAGES", "or pages of each CPU" },
	{ 'r', NULL, NULL, "go on with further pieces: FILE.0001, FILE.0002..." },
	{ 'c', NULL, NULL, "apply the limit to each CPU on its own" },
	{ 'C', NULL, "CPU", "keep only this CPU" },
	{ 'B', NULL, "NAME", "keep this instance; may be repeated" },
	{ 't', NULL, NULL, "after -B: make that instance the top buffer" },
	{ OPTION_TOP, "top", NULL, "keep the top buffer" },
	{ 'b', NULL, "NAME", "after --top: make it an instance of this name" },
	{ 0 },
};

struct request {
	const char *input;
	struct tc_split_options split;
	TC_ARRAY(struct tc_split_buffer) buffers;
};

static int take_limit(struct tc_split_options *split, struct cli *cli, int id)
{
	const uint64_t bare_unit = id == 's'   ? TC_NS_PER_SECOND
				   : id == 'm' ? TC_NS_PER_MS
					       : TC_NS_PER_US;

	if (split->unit != TC_SPLIT_NO_LIMIT)
		return cli_usage_error(cli, "give only one of -s, -m, -u, -e and -p");
	split->unit = id == 'e'	  ? TC_SPLIT_EVENTS
		      : id == 'p' ? TC_SPLIT_PAGES
				  : TC_SPLIT_NANOSECONDS;
	if (split->unit == TC_SPLIT_NANOSECONDS)
		return cli_duration(cli, bare_unit, 1, UINT64_MAX, &split->limit);
	return cli_unsigned(cli, 1, UINT64_MAX, &split->limit);
}

static int keep_buffer(struct request *request, struct cli *cli, const char *name)
{
	struct tc_split_buffer *buffer = TC_PUSH(&request->buffers);

	if (!buffer)
		return tc_fail_memory(&cli->err);
	*buffer = (struct tc_split_buffer){ name, name };
	return 0;
}

/* An instance can become the top buffer, and the top buffer an instance. */
static int rename_last_buffer(struct request *request, struct cli *cli, const char *name)
{
	const size_t count = request->buffers.count;

	if (!count || !*request->buffers.items[count - 1].name == !*name)
		return cli_usage_error(cli, *name ? "-b must follow --top" : "-t must follow -B");
	request->buffers.items[count - 1].new_name = name;
	return 0;
}

static int take_option(struct request *request, struct cli *cli, int id)
{
	struct tc_split_options *split = &request->split;
	uint64_t cpu = 0;

	switch (id) {
	case 'i':
		request->input = cli->value;
		return 0;
	case 'o':
		split->output = cli->value;
		return 0;
	case 'r':
		split->repeats = true;
		return 0;
	case 'c':
		split->per_cpu = true;
		return 0;
	case 'C':
		split->one_cpu = cli_unsigned(cli, 0, TC_MAX_CPUS - 1, &cpu) == 0;
		split->cpu = (uint32_t)cpu;
		return split->one_cpu ? 0 : -1;
	case 'B':
		return keep_buffer(request, cli, cli->value);
	case OPTION_TOP:
		return keep_buffer(request, cli, "");
	case 't':
		return rename_last_buffer(request, cli, "");
	case 'b':
		return rename_last_buffer(request, cli, cli->value);
	default:
		return take_limit(split, cli, id);
	}
}

static int take_times(struct tc_split_options *split, struct cli *cli)
{
	if (cli_limit_operands(cli, 2))
		return -1;
	for (int i = 0; i < cli->operand_count; i++)
		if (!tc_parse_seconds(cli->operands[i], i ? &split->to : &split->from))
			return cli_usage_error(
				cli, "'%s' is not a time in seconds; name the input with -i",
				cli->operands[i]);
	return split->from > split->to ? cli_usage_error(cli, "the end comes before the start") : 0;
}

static void free_request(struct request *request)
{
	free(request->buffers.items);
}

static int run(struct cli *cli)
{
	TC_AUTO(free_request)
	struct request request = {
		.input = "trace.dat",
		.split = { .to = UINT64_MAX, .written = describe_written_file },
	};
	struct tc_split_options *split = &request.split;
	TC_AUTO_BUF struct tc_buf output = { 0 };
	struct tc_reader *reader;
	int result;

	for (int id; (id = cli_next(cli)) != CLI_END;)
		if (take_option(&request, cli, id))
			return -1;
	if (take_times(split, cli))
		return -1;
	if (!split->output && tc_input_path(request.input) != request.input)
		return cli_usage_error(
			cli, "standard input has no name for the pieces: give one with -o");
	tc_buf_printf(&output, "%s%s", request.input, split->repeats ? "" : ".1");
	if (!split->output)
		split->output = tc_buf_text(&output);
	split->buffers = request.buffers.items;
	split->buffer_count = request.buffers.count;
	reader = tc_import_open(request.input, &(struct tc_import_options){ &cli->log }, &cli->err);
	result = reader ? tc_split(reader, split, &cli->log, &cli->err) : -1;
	tc_reader_free(reader);
	return result;
}

const struct cli_command split_command = {
	.name = "split",
	.group = CLI_GROUP_FILES,
	.summary = "cut a trace by time, events, pages, CPU or instance",
	.operands = "[START [END]]",
	.options = { options },
	.run = run,
};
