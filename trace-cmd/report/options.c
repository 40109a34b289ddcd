/* The options that name files and choose events. */
#include <inttypes.h>

#include "base/text.h"
#include "report/inputs.h"

enum {
	OPTION_CPU = CLI_IDS_READING,
	OPTION_PID,
	OPTION_COMM,
	OPTION_FROM,
	OPTION_TO,
	OPTION_TS_OFFSET,
	OPTION_TS2SECS,
	OPTION_NODATE,
	OPTION_RAW_TS,
	OPTION_KALLSYMS,
};

const struct cli_option reading_input_options[] = {
	{ 'i', NULL, "FILE", "read this file (default trace.dat); repeat it to merge several" },
	{ 0 },
};

const struct cli_option reading_selection_options[] = {
	{ 'F', NULL, "FILTER", "keep only the events that match EVENTS[:EXPRESSION]" },
	{ 'v', NULL, NULL, "make every later -F drop what it matches" },
	{ 'I', NULL, NULL, "drop events from hard interrupts" },
	{ 'S', NULL, NULL, "drop events from soft interrupts" },
	{ OPTION_CPU, "cpu", "LIST", "keep only these CPUs, such as 0,2-3" },
	{ OPTION_PID, "pid", "LIST", "keep only events by or about these pids" },
	{ OPTION_COMM, "comm", "LIST", "keep only events by or about tasks of these names" },
	{ OPTION_FROM, "from", "TIME", "start at this time, in seconds as report prints them" },
	{ OPTION_TO, "to", "TIME", "end at this time" },
	{ 0 },
};

const struct cli_option reading_task_options[] = {
	{ OPTION_PID, "pid", "LIST", "only the tasks with these pids" },
	{ OPTION_COMM, "comm", "LIST", "only the tasks of these names" },
	{ OPTION_FROM, "from", "TIME", "start at this time, in seconds as report prints them" },
	{ OPTION_TO, "to", "TIME", "end at this time" },
	{ 0 },
};

const struct cli_option reading_time_options[] = {
	{ OPTION_TS_OFFSET, "ts-offset", "N", "add N to the times of the preceding -i" },
	{ OPTION_TS2SECS, "ts2secs", "HZ", "times are ticks at this rate; show them as seconds" },
	{ OPTION_NODATE, "nodate", NULL, "ignore the offset that record --date stored" },
	{ OPTION_RAW_TS, "raw-ts", NULL, "use times as recorded, with no correction" },
	{ OPTION_KALLSYMS, "kallsyms", "FILE", "take further kernel symbols from this file" },
	{ 0 },
};

static struct reading_input *latest_input(struct reading *reading)
{
	return reading->inputs.count ? &reading->inputs.items[reading->inputs.count - 1] : NULL;
}

static int add_input(struct reading *reading, struct cli *cli)
{
	struct reading_input *input = TC_PUSH(&reading->inputs);

	if (!input)
		return tc_fail_memory(&cli->err);
	input->path = cli->value;
	return 0;
}

static int add_filter(struct reading *reading, struct cli *cli)
{
	struct tc_filter_text *filter = TC_PUSH(&reading->criteria.filters);

	if (!filter)
		return tc_fail_memory(&cli->err);
	*filter = (struct tc_filter_text){
		.text = cli->value,
		.drop = reading->dropping,
		.trace = reading->inputs.count ? reading->inputs.count - 1 : TC_EVERY_TRACE,
	};
	return 0;
}

static int add_cpus(struct tc_criteria *criteria, struct cli *cli, char *word)
{
	struct tc_cpu_range *range = TC_PUSH(&criteria->cpus);

	if (!range)
		return tc_fail_memory(&cli->err);
	return tc_parse_cpu_range(word, range)
		       ? 0
		       : cli_bad_value(cli, "a list of CPUs, such as 0,2-3");
}

static int add_pid(struct tc_criteria *criteria, struct cli *cli, char *word)
{
	uint64_t value;
	int32_t *pid;

	if (!tc_parse_unsigned(word, 10, &value) || value > INT32_MAX)
		return cli_bad_value(cli, "a list of pids, such as 1,204");
	pid = TC_PUSH(&criteria->pids);
	if (!pid)
		return tc_fail_memory(&cli->err);
	*pid = (int32_t)value;
	return 0;
}

static int add_comm(struct tc_criteria *criteria, struct cli *cli, char *word)
{
	return tc_strings_add(&criteria->comms, word, &cli->err);
}

static int add_each(struct reading *reading, struct cli *cli, const char *separators,
		    int (*add)(struct tc_criteria *, struct cli *, char *))
{
	TC_AUTO_FREE char *list = strdup(cli->value);
	char *rest, *word;

	if (!list)
		return tc_fail_memory(&cli->err);
	word = strtok_r(list, separators, &rest);
	if (!word)
		return cli_bad_value(cli, "a list with something in it");
	for (; word; word = strtok_r(NULL, separators, &rest))
		if (add(&reading->criteria, cli, word))
			return -1;
	return 0;
}

/* Whether it counts seconds or ticks is known only once the file is open. */
static int take_time(struct cli *cli, struct reading_time *time)
{
	time->text = cli->value;
	time->is_seconds = tc_parse_seconds(cli->value, &time->nanoseconds);
	time->is_ticks = tc_parse_unsigned(cli->value, 10, &time->ticks);
	if (time->is_seconds || time->is_ticks)
		return 0;
	return cli_bad_value(cli, "a time in seconds, such as 12.5");
}

static int take_offset(struct reading *reading, struct cli *cli)
{
	if (!latest_input(reading))
		return cli_usage_error(cli, "--ts-offset must follow the -i that it applies to");
	return cli_signed(cli, &latest_input(reading)->options.offset);
}

/* Given before the second -i, the rate is that of every file that is not given its own. */
static int take_rate(struct reading *reading, struct cli *cli)
{
	struct tc_trace_options *options =
		reading->inputs.count > 1 ? &latest_input(reading)->options : &reading->defaults;

	return cli_unsigned(cli, 1, INT64_MAX, &options->ticks_per_second);
}

void reading_add_inputs(const struct reading *reading, struct tc_buf *command)
{
	for (size_t i = 0; i < reading->inputs.count; i++) {
		const struct reading_input *input = &reading->inputs.items[i];

		tc_buf_add_text(command, " -i");
		tc_add_shell_word(command, input->path);
		if (input->options.offset)
			tc_buf_printf(command, " --ts-offset %" PRId64, input->options.offset);
		if (input->options.ticks_per_second)
			tc_buf_printf(command, " --ts2secs %" PRIu64,
				      input->options.ticks_per_second);
	}
	tc_buf_add_text(command, reading->defaults.ignore_date ? " --nodate" : "");
	tc_buf_add_text(command, reading->defaults.raw_times ? " --raw-ts" : "");
}

int reading_option(struct reading *reading, struct cli *cli, int id)
{
	switch (id) {
	case 'i':
		return add_input(reading, cli);
	case 'F':
		return add_filter(reading, cli);
	case 'v':
		if (reading->dropping)
			return cli_usage_error(cli, "-v can be given only once");
		reading->dropping = true;
		return 0;
	case 'I':
		reading->criteria.no_hard_interrupts = true;
		return 0;
	case 'S':
		reading->criteria.no_soft_interrupts = true;
		return 0;
	case OPTION_CPU:
		return add_each(reading, cli, ",: ", add_cpus);
	case OPTION_PID:
		return add_each(reading, cli, ", ", add_pid);
	case OPTION_COMM:
		return add_each(reading, cli, ",", add_comm);
	case OPTION_FROM:
		return take_time(cli, &reading->from);
	case OPTION_TO:
		return take_time(cli, &reading->to);
	case OPTION_TS_OFFSET:
		return take_offset(reading, cli);
	case OPTION_TS2SECS:
		return take_rate(reading, cli);
	case OPTION_NODATE:
		reading->defaults.ignore_date = true;
		return 0;
	case OPTION_RAW_TS:
		reading->defaults.raw_times = true;
		return 0;
	case OPTION_KALLSYMS:
		reading->kallsyms = cli->value;
		return 0;
	default:
		return 0;
	}
}
