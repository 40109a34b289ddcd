#include "base/flush.h"
#include "base/text.h"
#include "render/pipeline.h"
#include "report/facts.h"
#include "report/output.h"
#include "report/profile.h"

enum {
	OPTION_TS_DIFF = CLI_LONG_ONLY,
	OPTION_ALIGN_TS,
	OPTION_TS_CHECK,
	OPTION_BOUNDARY,
	OPTION_DEBUG,
	OPTION_THREADS,
	OPTION_NO_FLAGS,
};

static const struct cli_option layout_options[] = {
	{ 't', NULL, NULL, "show nanoseconds" },
	{ 'l', NULL, NULL, "use the shorter latency layout" },
	{ OPTION_NO_FLAGS, "no-flags", NULL, "leave out the column of flags, as upstream 3.1 did" },
	{ OPTION_TS_DIFF, "ts-diff", NULL, "show the time since the line before" },
	{ OPTION_ALIGN_TS, "align-ts", NULL, "count time from the first event" },
	{ OPTION_TS_CHECK, "ts-check", NULL, "warn where a CPU's time runs backwards" },
	{ 'w', NULL, NULL, "show how long each woken task waited to run" },
	{ 'R', NULL, NULL, "list the fields of every event" },
	{ 'r', NULL, "REGEX", "list the fields of matching events" },
	{ 'N', NULL, NULL, "use no plugins: print events as the kernel does" },
	{ 'n', NULL, "REGEX", "use no plugin for matching events" },
	{ 'L', NULL, NULL, "load no system plugins, only the user's own" },
	{ 'O', NULL, "OPTION", "set [PLUGIN:]OPTION[=VALUE]; see 'trace-cmd options'" },
	{ OPTION_BOUNDARY, "boundary", NULL, "mark where each page starts" },
	{ OPTION_DEBUG, "debug", NULL, "also show each record's delta, offset and size" },
	{ OPTION_THREADS, "threads", "N", "use so many threads (default: one for each CPU)" },
	{ 'q', NULL, NULL, "give no warnings" },
	{ 'V', NULL, "[LEVEL]", "the same as --verbose" },
	{ 0 },
};

struct report {
	struct reading reading;
	struct output output;
	struct facts facts;
	struct profile_request profile;
	struct tc_render_options layout;
	struct tc_plugin_settings plugin_settings;
	struct tc_strings plugin_options;
	struct tc_plugins plugins;
	struct tc_renderer *renderer;
	bool wakeup_latencies;
	uint64_t threads;
};

static void free_report(struct report *report)
{
	tc_renderer_free(report->renderer);
	tc_plugins_free(&report->plugins);
	tc_strings_free(&report->plugin_options);
	tc_strings_free(&report->layout.raw_events);
	tc_strings_free(&report->layout.unhandled_events);
	profile_request_free(&report->profile);
	reading_free(&report->reading);
}

static int take_option(struct report *report, struct cli *cli, int id)
{
	struct tc_render_options *layout = &report->layout;

	layout->nanoseconds |= id == 't';
	layout->latency_layout |= id == 'l';
	layout->no_flags |= id == OPTION_NO_FLAGS;
	layout->time_deltas |= id == OPTION_TS_DIFF;
	layout->check_times |= id == OPTION_TS_CHECK;
	report->wakeup_latencies |= id == 'w';
	layout->raw |= id == 'R';
	layout->page_starts |= id == OPTION_BOUNDARY || id == OPTION_DEBUG;
	layout->record_places |= id == OPTION_DEBUG;
	report->reading.from_first_event |= id == OPTION_ALIGN_TS;
	report->plugin_settings.none |= id == 'N';
	report->plugin_settings.no_system |= id == 'L';
	facts_option(&report->facts, cli, id);

	switch (id) {
	case 'r':
		return tc_strings_add(&layout->raw_events, cli->value, &cli->err);
	case 'n':
		return tc_strings_add(&layout->unhandled_events, cli->value, &cli->err);
	case 'O':
		return tc_strings_add(&report->plugin_options, cli->value, &cli->err);
	case OPTION_THREADS:
		return cli_unsigned(cli, 1, TC_PIPELINE_MOST_THREADS, &report->threads);
	case 'q':
		cli->log.level = TC_LOG_ERROR;
		return 0;
	case 'V':
		return cli_log_level(cli);
	default:
		if (output_option(&report->output, cli, id) ||
		    profile_option(&report->profile, cli, id))
			return -1;
		return reading_option(&report->reading, cli, id);
	}
}

static int prepare(struct report *report, struct cli *cli)
{
	report->reading.time_step = report->layout.nanoseconds ? 1 : TC_NS_PER_US;
	report->reading.shows_text = true;
	if (reading_open(&report->reading, cli))
		return -1;
	if ((report->wakeup_latencies || report->profile.wanted) &&
	    reading_start_model(&report->reading, cli))
		return -1;
	if (report->wakeup_latencies && !report->profile.wanted)
		report->layout.wakeup_latencies = report->reading.model;
	if (tc_plugins_load(&report->plugins, &report->plugin_settings, &cli->log, &cli->err))
		return -1;
	for (size_t i = 0; i < report->plugin_options.count; i++)
		if (tc_plugins_set_option(&report->plugins, report->plugin_options.items[i],
					  &cli->log, &cli->err))
			return -1;

	output_decide(&report->output, cli);
	report->layout.plugins = &report->plugins;
	report->layout.origin = report->reading.origin;
	report->layout.for_terminal = report->output.for_terminal;
	report->layout.color = report->output.color;
	report->layout.log = &cli->log;
	report->renderer = tc_renderer_new(&report->layout, report->reading.stream, &cli->err);
	return report->renderer ? 0 : -1;
}

static int write_text(const struct report *report, struct tc_buf *text, struct tc_error *err)
{
	if (report->output.for_terminal)
		tc_make_printable(text);
	return tc_flush(STDOUT_FILENO, text, err);
}

static int print_facts(const struct report *report, struct cli *cli)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	const int result =
		facts_describe(&report->facts, &report->reading, report->renderer, cli, &text);

	return write_text(report, &text, &cli->err) ? -1 : result;
}

/* Each file's count of CPUs, then the text that any latency tracer left instead of events. */
static int print_start(const struct report *report, struct tc_error *err)
{
	const struct tc_stream *stream = report->reading.stream;
	TC_AUTO_BUF struct tc_buf text = { 0 };

	for (size_t i = 0; i < tc_stream_buffer_count(stream); i++)
		if (tc_stream_buffer(stream, i)->index_in_file == 0)
			facts_add_heading(report->renderer, tc_stream_buffer(stream, i), &text);
	for (size_t i = 0; i < tc_stream_buffer_count(stream); i++)
		if (tc_stream_buffer(stream, i)->is_text &&
		    tc_stream_text(tc_stream_buffer(stream, i), &text, err))
			return -1;
	return write_text(report, &text, err);
}

static int print_events(struct report *report, struct cli *cli)
{
	const struct tc_pipeline_options pipeline = { .fd = STDOUT_FILENO,
						      .threads = (unsigned int)report->threads,
						      .progress = output_progress,
						      .context = &report->output };
	TC_AUTO_BUF struct tc_buf ending = { 0 };

	report->reading.shows_loss_marks = true;
	if (print_start(report, &cli->err) ||
	    tc_pipeline_run(report->renderer, report->reading.selection, &pipeline, &cli->err))
		return -1;
	tc_render_ending(report->renderer, &ending);
	return write_text(report, &ending, &cli->err);
}

static int print_profile(struct report *report, struct cli *cli)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (profile_describe(&report->profile, report->reading.model, &text, &cli->err) ||
	    print_start(report, &cli->err))
		return -1;
	return write_text(report, &text, &cli->err);
}

static int run(struct cli *cli)
{
	TC_AUTO(free_report) struct report report = { 0 };
	int id, result;

	while ((id = cli_next(cli)) != CLI_END)
		if (take_option(&report, cli, id))
			return -1;
	if (prepare(&report, cli) || output_open(&report.output, cli))
		return -1;
	if (report.facts.wanted)
		result = print_facts(&report, cli);
	else
		result = report.profile.wanted ? print_profile(&report, cli)
					       : print_events(&report, cli);
	output_close(&report.output);
	/* Whoever closed the pipe has read enough. */
	if (result)
		return cli->err.code == EPIPE ? 0 : -1;
	if (report.facts.wanted)
		return tc_stream_check(report.reading.stream, &cli->err);
	return reading_finish(&report.reading, cli);
}

const struct cli_command report_command = {
	.name = "report",
	.group = CLI_GROUP_READ,
	.summary = "print the events of a trace file as text",
	.operands = "[FILE...]",
	.options = { reading_input_options, reading_selection_options, layout_options,
		     reading_time_options, output_options, facts_options, profile_options,
		     cli_verbose_options },
	.run = run,
};
