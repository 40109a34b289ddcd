/* trace and trace record: one recording, which goes to the view or to a file. */
#include <inttypes.h>
#include <sys/wait.h>

#include "record/outcome.h"
#include "session/live.h"
#include "session/local.h"
#include "session/signals.h"
#include "trace/annotator.h"
#include "trace/plan.h"
#include "trace/probes.h"
#include "trace/text.h"

#define SIGNAL_STATUS_BASE 128

struct run {
	struct trace_request *request;
	struct tc_tracefs fs;
	struct trace_plan plan;
	struct annotator annotator;
	struct text text;
	struct tc_view *view;
	bool has_enough; /* we end the trace, and with it the command */
};

static int begin_view(void *context, struct tc_live *live, struct tc_error *err)
{
	struct tc_catalog *catalog = tc_live_trace(live)->catalog;
	struct run *run = context;

	annotator_go_live(&run->annotator, live);
	run->view = tc_view_new(catalog, &run->request->view, &run->text.lines,
				&run->request->cli->log, err);
	/* Now, so that the first fault in the kernel does not hold up the lines. */
	if (run->request->view.faults)
		tc_catalog_symbols(catalog);
	return run->view ? 0 : -1;
}

static int feed_view(void *context, struct tc_live *live, struct tc_error *err)
{
	const struct tc_trace_buffer *calls = tc_live_buffer(live, 0);
	struct run *run = context;
	const struct tc_event *event;

	do {
		const bool in_gap = tc_live_loss_ahead(live, calls);

		event = tc_live_next(live);
		run->has_enough = event && !tc_view_take(run->view, event, in_gap);
		if ((!event || run->text.lines.size >= TEXT_BATCH) &&
		    text_write(&run->text, run->annotator.base.stop_fd, err))
			return -1;
		run->has_enough |= run->text.unwanted;
	} while (event && !run->has_enough);
	return run->has_enough;
}

static int end_view(void *context, const struct tc_ending *ending TC_UNUSED, struct tc_error *err)
{
	struct run *run = context;
	struct tc_view_totals totals;

	if (tc_view_end(run->view, &totals, err) ||
	    text_write(&run->text, run->annotator.base.stop_fd, err))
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
					       .own_buffers = annotator_own_buffers(run->request) };
	struct targets *targets = &run->request->targets;
	struct cli *cli = run->request->cli;

	/* As with strace, standard output is left to the command. */
	if (text_open(&run->text, run->request->output, STDERR_FILENO, &cli->err) ||
	    ((targets->everyone || targets_change(targets)) && !run->request->view.no_lines &&
	     targets_leave_out_relays(targets, run->text.fd, &cli->log, &cli->err)))
		return NULL;
	return tc_live_destination(&reader, &cli->log, &cli->err);
}

static int add_probes(void *context, struct tc_setup *setup, struct tc_error *err)
{
	struct run *run = context;
	const struct trace_request *request = run->request;

	if (request->view.no_calls || (request->view.no_lines && !request->view.statistics))
		return 0;
	return probes_add(tc_setup_journal(setup), &run->plan, &request->view.selection,
			  &request->cli->log, err);
}

static int start(void *context, struct tc_setup *setup, pid_t command, struct tc_error *err)
{
	return annotator_start(&((struct run *)context)->annotator, setup, command, err);
}

static void announce_start(void *context)
{
	const struct trace_request *request = ((struct run *)context)->request;

	if (!request->command && (request->record || request->view.no_lines))
		fputs("Hit Ctrl^C to stop tracing\n", stderr);
}

static int exit_status(const struct run *run, const struct tc_session_result *result)
{
	const int status = result->command_status;

	if (status < 0)
		return run->request->command && result->stop_signal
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
	const struct tc_session_options options = {
		.opened = add_probes,
		.prepared = start,
		.started = announce_start,
		.context = run,
	};
	struct trace_request *request = run->request;
	struct tc_destination *const outer = &run->annotator.base;
	struct tc_session_result result = { 0 };
	struct cli *cli = request->cli;
	struct tc_destination *inner =
		request->record
			? tc_local_destination(&run->plan.plan.output, NULL, &cli->log, &cli->err)
			: open_live(run);
	int status;

	if (!inner)
		return -1;
	status = annotator_open(&run->annotator, inner, request, &run->fs, &cli->err);
	if (!status)
		status = tc_session_run(&run->plan.plan, outer, &options, &cli->log, &result,
					&cli->err);
	if (request->record && result.finished)
		recording_print_summary(&result.summary, false);
	tc_view_free(run->view);
	outer->ops->free(outer);
	return status ? -1 : exit_status(run, &result);
}

int trace_run(struct trace_request *request)
{
	struct tc_error *err = &request->cli->err, later;
	struct run run = { .request = request };
	int status = -1;

	tc_signals_block();
	if (!targets_check(&request->targets, err) &&
	    !pids_add(&request->targets.left_out, getpid(), err) &&
	    !tc_tracefs_open(&run.fs, err) && !tc_tracefs_check_pids(&run.fs, err) &&
	    !trace_plan_make(&run.plan, request, &run.fs, err))
		status = run_session(&run);
	tc_plan_free(&run.plan.plan);
	tc_tracefs_close(&run.fs);
	return text_close(&run.text, status < 0 ? &later : err) ? -1 : status;
}
