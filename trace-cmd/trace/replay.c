/* trace -i: the view of a file. */
#include "base/cpus.h"
#include "container/output.h"
#include "report/inputs.h"
#include "synthetic/notes.h"
#include "trace/request.h"
#include "trace/text.h"

static int open_input(const struct trace_request *request, struct reading *reading)
{
	struct reading_input *input = TC_PUSH(&reading->inputs);
	struct cli *cli = request->cli;

	if (!input)
		return tc_fail_memory(&cli->err);
	input->path = request->input;
	if (request->output && tc_same_file(request->input, request->output))
		return cli_usage_error(cli, "-o would overwrite the trace %s", request->input);
	return reading_open(reading, cli);
}

static int walk(struct tc_view *view, struct text *text, struct tc_error *err)
{
	for (bool more = true; more && !text->unwanted;) {
		more = tc_view_read(view, TEXT_BATCH);
		if (text_write(text, -1, err))
			return -1;
	}
	return 0;
}

static void warn_of_unrecorded(const struct trace_request *request,
			       const struct tc_view_totals *totals)
{
	const struct tc_view_options *asked = &request->traced.view;
	const struct tc_log *log = &request->cli->log;

	if (asked->max_lines) /* the rest of the file was not read */
		return;
	if (asked->faults && !(asked->faults & totals->fault_kinds))
		tc_warn(log, "%s holds no such page faults: 'trace record -F all' records them",
			request->input);
	if (asked->runtime && !totals->has_runtimes)
		tc_warn(log, "%s holds no running times: 'trace record --sched' records them",
			request->input);
}

static int show(const struct trace_request *request, struct reading *reading, struct tc_view *view,
		struct text *text)
{
	struct tc_view_totals totals;
	struct cli *cli = request->cli;

	tc_stream_set_readers(reading->stream, tc_usable_cpus() - 1);
	if (walk(view, text, &cli->err) || tc_view_end(view, &totals, &cli->err))
		return -1;
	if (!totals.events &&
	    !tc_catalog_find(reading->inputs.items->trace->catalog, TC_NOTES_SYSTEM, "survey")) {
		if (reading_finish(reading, cli))
			return -1;
		tc_error_set(&cli->err, ENODATA, "%s holds no system calls and no page faults",
			     request->input);
		return tc_hint(&cli->err, "Record with 'trace-cmd trace record', or with "
					  "'trace-cmd record -e raw_syscalls'.");
	}
	warn_of_unrecorded(request, &totals);
	if (tc_view_buffer(view) && !tc_view_buffer(view)->in_nanoseconds)
		tc_warn(&cli->log,
			"the clock %s only counts: a millisecond stands for a million ticks",
			tc_view_buffer(view)->info.clock);
	if (text_write(text, -1, &cli->err) || text_commit(text, &cli->err))
		return -1;
	return reading_finish(reading, cli);
}

int trace_replay(const struct trace_request *request)
{
	TC_AUTO(reading_free)
	struct reading reading = { .shows_loss_marks = !request->traced.view.no_lines };
	struct cli *cli = request->cli;
	TC_AUTO(text_close) struct text text = { 0 };
	struct tc_view *view;
	int status;

	if (open_input(request, &reading))
		return -1;
	view = tc_view_new(reading.stream, &request->traced.view, &text.lines, &cli->log,
			   &cli->err);
	if (!view)
		return tc_context(&cli->err, "%s", request->input);
	status = text_open(&text, request->output, STDOUT_FILENO, request->input, &cli->log,
			   &cli->err);
	if (!status)
		status = show(request, &reading, view, &text);
	tc_view_free(view);
	return status;
}
