#include "report/inputs.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/io.h"
#include "container/output.h"
#include "import/import.h"
#include "stream/alignment.h"
#include "stream/lost.h"

#define LARGEST_KALLSYMS (256 * TC_MIB)
#define LOSSES_LISTED 8

void reading_free(struct reading *reading)
{
	tc_model_free(reading->model);
	tc_selection_free(reading->selection);
	tc_stream_free(reading->stream);
	tc_criteria_free(&reading->criteria);
	free(reading->inputs.items);
}

static int take_operands(struct reading *reading, struct cli *cli)
{
	if (reading->inputs.count && cli->operand_count)
		return cli_usage_error(cli, "name every file with -i, or none: '%s' has no -i",
				       cli->operands[0]);
	for (int i = 0; i < cli->operand_count || !reading->inputs.count; i++) {
		struct reading_input *input = TC_PUSH(&reading->inputs);

		if (!input)
			return tc_fail_memory(&cli->err);
		input->path = cli->operand_count ? cli->operands[i] : "trace.dat";
	}
	return 0;
}

static int open_files(struct reading *reading, struct cli *cli)
{
	TC_AUTO_BUF struct tc_buf symbols = { 0 };

	if (reading->kallsyms &&
	    tc_read_file(AT_FDCWD, reading->kallsyms, LARGEST_KALLSYMS, &symbols, &cli->err))
		return -1;
	for (size_t i = 0; i < reading->inputs.count; i++) {
		struct reading_input *input = &reading->inputs.items[i];
		struct tc_reader *reader = tc_import_open(
			input->path, &(struct tc_import_options){ &cli->log, &symbols }, &cli->err);

		if (!reader)
			return -1;
		input->path = tc_input_path(input->path);
		input->options.ignore_date = reading->defaults.ignore_date;
		input->options.raw_times = reading->defaults.raw_times;
		if (!input->options.ticks_per_second)
			input->options.ticks_per_second = reading->defaults.ticks_per_second;
		input->trace = tc_stream_add_reader(reading->stream, reader, input->path,
						    &input->options, &cli->err);
		if (!input->trace || (symbols.size && tc_catalog_add_symbols(input->trace->catalog,
									     &symbols, &cli->err)))
			return -1;
	}
	return 0;
}

/* A time copied from a report was rounded, so an end moves out by SLACK to keep its own event. */
static int resolve_time(const struct reading *reading, struct cli *cli,
			const struct reading_time *time, int64_t slack, uint64_t *value)
{
	const bool in_seconds = !tc_stream_buffer_count(reading->stream) ||
				tc_stream_buffer(reading->stream, 0)->in_nanoseconds;
	const char *point = strchr(time->text, '.');

	if (in_seconds ? !time->is_seconds : !time->is_ticks)
		return cli_usage_error(cli, "this trace's times are %s, and '%s' is not one",
				       in_seconds ? "seconds" : "whole ticks of its clock",
				       time->text);
	if (!in_seconds || (point && strlen(point + 1) > 6))
		slack = 0;
	if (__builtin_add_overflow(in_seconds ? time->nanoseconds : time->ticks, reading->origin,
				   value))
		*value = UINT64_MAX;
	else if (__builtin_add_overflow(*value, slack, value))
		*value = slack < 0 ? 0 : UINT64_MAX;
	return 0;
}

static int resolve_span(struct reading *reading, struct cli *cli)
{
	struct tc_criteria *criteria = &reading->criteria;
	const int64_t step = (int64_t)reading->time_step;

	if (reading->from_first_event)
		reading->origin = tc_stream_whole_extent(reading->stream).first_time;
	criteria->has_from = reading->from.text;
	criteria->has_to = reading->to.text;
	if ((criteria->has_from &&
	     resolve_time(reading, cli, &reading->from, -(step / 2), &criteria->from)) ||
	    (criteria->has_to &&
	     resolve_time(reading, cli, &reading->to, (step - 1) / 2, &criteria->to)))
		return -1;
	if (criteria->has_from && criteria->has_to && criteria->from > criteria->to)
		return cli_usage_error(cli, "--from %s is later than --to %s", reading->from.text,
				       reading->to.text);
	return 0;
}

static int check_cpus(const struct reading *reading, struct cli *cli)
{
	uint32_t cpus = 0;

	for (size_t i = 0; i < tc_stream_buffer_count(reading->stream); i++)
		cpus = TC_MAX(cpus, tc_stream_buffer(reading->stream, i)->info.cpus);
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		if (tc_criteria_want_cpu(&reading->criteria, cpu))
			return 0;
	if (!cpus)
		return 0;
	return cli_usage_error(cli, "--cpu names none of the trace's CPUs, which are 0 to %" PRIu32,
			       cpus - 1);
}

int reading_open(struct reading *reading, struct cli *cli)
{
	struct tc_alignment alignment;

	if (take_operands(reading, cli))
		return -1;
	reading->stream = tc_stream_new(&cli->log, &cli->err);
	if (!reading->stream || open_files(reading, cli) || resolve_span(reading, cli) ||
	    check_cpus(reading, cli))
		return -1;
	reading->selection = tc_selection_new(reading->stream, &reading->criteria, &cli->err);
	alignment = tc_stream_alignment(reading->stream);
	if (alignment.message[0])
		tc_warn(&cli->log, "%s", alignment.message);
	return reading->selection ? 0 : -1;
}

int reading_start_model(struct reading *reading, struct cli *cli)
{
	tc_stream_set_readers(reading->stream, tc_usable_cpus() - 1);
	reading->model = tc_model_new(
		reading->stream, reading->model_sees_all ? NULL : reading->selection, &cli->err);
	return reading->model ? 0 : -1;
}

int reading_check_output(const struct reading *reading, struct cli *cli, const char *path)
{
	for (size_t i = 0; path && i < reading->inputs.count; i++) {
		if (tc_same_file(path, reading->inputs.items[i].path)) {
			tc_error_set(&cli->err, EEXIST,
				     "%s is the trace being read, and would be overwritten", path);
			return tc_hint(&cli->err,
				       "Name the trace with -i, and another file for the output.");
		}
	}
	return 0;
}

static void warn_of_text(const struct tc_stream *stream, const struct tc_log *log)
{
	for (size_t i = 0; i < tc_stream_buffer_count(stream); i++)
		if (tc_stream_buffer(stream, i)->is_text)
			tc_warn(log, "%s holds a latency tracer's text, which only report shows",
				tc_stream_buffer(stream, i)->trace->path);
}

static void warn_of_losses(const struct tc_trace *trace, const struct tc_lost *lost,
			   const struct tc_log *log)
{
	const struct tc_losses *losses = &lost->by_cpu;
	TC_AUTO_BUF struct tc_buf places = { 0 };

	if (losses->count && !losses->exact)
		tc_buf_add_text(&places, ", by the kernel's statistics");
	for (size_t i = 0; i < TC_MIN(losses->count, LOSSES_LISTED); i++) {
		const struct tc_loss *loss = &losses->items[i];

		tc_buf_printf(&places, "%s %" PRIu64 "%s on CPU %" PRIu32 "%s%s", i ? "," : ":",
			      loss->in_kernel + loss->on_the_way, loss->more ? " or more" : "",
			      loss->cpu, *loss->buffer ? " of " : "", loss->buffer);
	}
	if (losses->count > LOSSES_LISTED)
		tc_buf_printf(&places, ", the rest on %zu others", losses->count - LOSSES_LISTED);
	tc_warn(log, "%s: %s%" PRIu64 " events were lost%s", trace->path,
		lost->more ? "at least " : "", lost->total + lost->uncounted_marks,
		tc_buf_text(&places));
}

int reading_finish(struct reading *reading, struct cli *cli)
{
	if (!reading->shows_text)
		warn_of_text(reading->stream, &cli->log);
	for (size_t i = 0; i < tc_stream_trace_count(reading->stream); i++) {
		const struct tc_trace *trace = tc_stream_trace(reading->stream, i);
		const struct tc_buf *cut = tc_metadata_option(trace->meta, TC_OPTION_CUT_SHORT);
		TC_AUTO(tc_lost_free) struct tc_lost lost = { 0 };

		if (tc_trace_lost(trace, &lost, &cli->err))
			return -1;
		if (lost.by_cpu.count || ((lost.total || lost.more) && !reading->shows_loss_marks))
			warn_of_losses(trace, &lost, &cli->log);
		if (cut && !trace->is_further_boot)
			tc_warn(&cli->log, "%s: the recording was cut short: %s", trace->path,
				tc_buf_text(cut));
	}
	tc_selection_check_names(reading->selection, &cli->log);
	return tc_stream_check(reading->stream, &cli->err);
}
