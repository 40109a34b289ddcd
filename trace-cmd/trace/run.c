/* trace and trace record: one recording, which goes to the view or to a file. */
#include <inttypes.h>
#include <sys/wait.h>

#include "record/outcome.h"
#include "session/live.h"
#include "session/signals.h"
#include "sources/record.h"
#include "trace/request.h"
#include "trace/text.h"

#define SIGNAL_STATUS_BASE 128

struct run {
	struct trace_request *request;
	struct tc_syscall_recording recording;
	struct tc_destination *destination;
	struct text text;
	struct tc_view *view;
	bool has_enough; /* we end the trace, and with it the command */
};

static int begin_view(void *context, struct tc_live *live, struct tc_error *err)
{
	struct tc_stream *stream = tc_live_stream(live);
	struct run *run = context;

	run->view = tc_view_new(stream, &run->request->traced.view, &run->text.lines,
				&run->request->cli->log, err);
	/* Now, so that the first fault in the kernel does not hold up the lines. */
	if (run->request->traced.view.faults)
		tc_catalog_symbols(tc_stream_trace(stream, 0)->catalog);
	return run->view ? 0 : -1;
}

static int feed_view(void *context, struct tc_live *live TC_UNUSED, struct tc_error *err)
{
	struct run *run = context;

	for (bool more = true; more && !run->has_enough;) {
		more = tc_view_read(run->view, TEXT_BATCH);
		if (text_write(&run->text, run->destination->stop_fd, err))
			return -1;
		run->has_enough = run->text.unwanted || tc_view_has_all_lines(run->view);
	}
	return run->has_enough;
}

static int end_view(void *context, const struct tc_ending *ending TC_UNUSED, struct tc_error *err)
{
	struct run *run = context;
	struct tc_view_totals totals;

	if (tc_view_end(run->view, &totals, err) ||
	    text_write(&run->text, run->destination->stop_fd, err))
		return -1;
	if (totals.lost || totals.lost_unknown)
		tc_warn(&run->request->cli->log,
			"%s%" PRIu64 " events were lost: narrow the trace with -e, or enlarge the "
			"buffers with -m",
			totals.lost_unknown ? "at least " : "", TC_MAX(totals.lost, 1));
	return 0;
}

static struct tc_destination *open_live(struct run *run)
{
	const struct tc_live_reader reader = { begin_view, feed_view, end_view, run,
					       .guarded = true };
	struct tc_targets *targets = &run->request->traced.targets;
	struct cli *cli = run->request->cli;

	/* As with strace, standard output is left to the command. */
	if (text_open(&run->text, run->request->output, STDERR_FILENO, NULL, &cli->log,
		      &cli->err) ||
	    ((targets->everyone || tc_targets_change(targets)) &&
	     !run->request->traced.view.no_lines &&
	     tc_targets_leave_out_readers(targets, run->text.fd, &cli->log, &cli->err)))
		return NULL;
	return tc_live_destination(&reader, &cli->log, &cli->err);
}

static struct tc_destination *open_recording(struct run *run)
{
	const struct trace_request *request = run->request;
	struct tc_plan *plan = &run->recording.plan;
	const struct remote_context context = { .file.output = request->output,
						.file.mode = request->mode,
						.plan = plan };
	struct tc_destination *remote;
	struct cli *cli = request->cli;

	plan->output.path = request->output;
	plan->output.mode = request->mode;
	plan->remote.no_timeout = request->remote.no_timeout;
	if (remote_destination(cli, &request->remote, &context, &remote))
		return NULL;
	return remote ? remote
		      : tc_local_destination(&plan->output, &request->flight.local, &cli->log,
					     &cli->err);
}

static void announce_file(void *context TC_UNUSED, const struct tc_recording_result *file)
{
	recording_print_summary(file, false);
}

static void announce_start(void *context)
{
	const struct trace_request *request = ((struct run *)context)->request;

	if (!request->traced.command && (request->record || request->traced.view.no_lines))
		fputs("Hit Ctrl^C to stop tracing\n", stderr);
}

static int exit_status(const struct run *run, const struct tc_session_result *result)
{
	const int status = result->command_status;

	if (status < 0)
		return run->request->traced.command && result->stop_signal
			       ? SIGNAL_STATUS_BASE + result->stop_signal
			       : 0;
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	return run->has_enough && WTERMSIG(status) == SIGTERM
		       ? 0
		       : SIGNAL_STATUS_BASE + WTERMSIG(status);
}

static int run_session(struct run *run)
{
	const struct trace_request *request = run->request;
	const struct tc_session_options options = {
		.flight = request->flight.plan,
		.sources = &run->recording.sources,
		.started = announce_start,
		.saved = announce_file,
		.context = run,
	};
	struct tc_session_result result;
	struct cli *cli = request->cli;
	int status;

	run->destination = request->record ? open_recording(run) : open_live(run);
	if (!run->destination)
		return -1;
	/* The traced tasks' own events name them. A file has the task log for other readers. */
	status = (request->record ? tc_record : tc_session_run)(
		&run->recording.plan, run->destination, &options, &cli->log, &result, &cli->err);
	if (request->record && result.finished)
		announce_file(run, &result.summary);
	tc_view_free(run->view);
	run->destination->ops->free(run->destination);
	return status ? -1 : exit_status(run, &result);
}

int trace_run(struct trace_request *request)
{
	struct tc_error *err = &request->cli->err;
	struct run run = { .request = request };
	int status = -1;

	tc_signals_block();
	if (!tc_syscall_recording_plan(&run.recording, &request->traced, &request->cli->log, err))
		status = run_session(&run);
	tc_syscall_recording_free(&run.recording);
	if (status >= 0 && text_commit(&run.text, err))
		status = -1;
	text_close(&run.text);
	return status;
}
