#include "session/session.h"

#include "base/io.h"
#include "recorder/own_events.h"
#include "session/clock.h"
#include "session/command.h"
#include "session/flight.h"
#include "session/followed.h"

#define FOLLOWED_CHECK_MS 100
#define COMMAND_GRACE_MS 2000
/* Readers wake when a buffer is this full, which leaves most of it to absorb a burst. */
#define WAKE_PERCENT "25"

struct session {
	const struct tc_plan *plan;
	const struct tc_session_options *options;
	const struct tc_log *log;
	struct tc_tracefs fs;
	struct tc_setup *setup;
	struct tc_capture capture;
	struct tc_flight flight;
	struct tc_command command;
	struct tc_capture_news news;
};

static int add_buffer(struct session *session, const struct tc_setup_buffer *buffer,
		      struct tc_error *err)
{
	struct tc_strings *events = &session->capture.collection.events;

	for (size_t i = 0; i < buffer->events.count; i++)
		if (tc_strings_add(events, buffer->events.items[i], err))
			return -1;
	if (tc_tracefs_has(&session->fs, buffer->name, "buffer_percent") && !session->plan->keep &&
	    tc_journal_set(tc_setup_journal(session->setup), buffer->name, "buffer_percent",
			   WAKE_PERCENT, err))
		return -1;
	return tc_capture_add_buffer(&session->capture, buffer->name, buffer->clock,
				     tc_is_latency_tracer(buffer->tracer), err);
}

static int set_up_kernel(struct session *session, struct tc_error *err)
{
	const struct tc_session_options *options = session->options;
	const struct tc_plan *plan = session->plan;

	if ((plan->command && tc_command_check(plan->command, plan->user, err)) ||
	    tc_clock_check(plan, err) || tc_tracefs_open(&session->fs, err) ||
	    tc_flight_open(&session->flight, &session->capture, options, err))
		return -1;
	session->setup = tc_setup_open(&session->fs, plan, session->log, err);
	if (!session->setup ||
	    tc_sources_open(options->sources, &session->capture, plan, session->setup, err) ||
	    (options->opened && options->opened(options->context, session->setup, err)) ||
	    tc_setup_arrange(session->setup, err) || tc_setup_enable(session->setup, err))
		return -1;
	for (size_t i = 0; i < tc_setup_buffer_count(session->setup); i++)
		if (add_buffer(session, tc_setup_buffer(session->setup, i), err))
			return -1;
	if (tc_capture_describe(&session->capture, plan, err))
		return -1;
	return tc_sources_run(options->sources, TC_SOURCE_DESCRIBE, err);
}

/* A live destination prints in this process, and a polling recorder runs all the time. */
static bool would_flood(const struct session *session)
{
	return !session->capture.destination->ops->open_sink || session->plan->readers.poll ||
	       tc_setup_needs_pid_filter(session->setup);
}

static int hide_pids(struct session *session, const pid_t *pids, size_t count, struct tc_error *err)
{
	struct tc_capture *capture = &session->capture;
	struct tc_destination *destination = capture->destination;
	struct tc_metadata *meta = &capture->collection.meta;
	const bool filters = would_flood(session);

	if (tc_pids_store(meta, filters ? TC_OPTION_HIDDEN_PIDS : TC_OPTION_RECORDER_PIDS, pids,
			  count, err) ||
	    (filters ? tc_setup_hide(session->setup, pids, count, err)
		     : tc_recorders_remove_own_calls(capture->recorders, meta, err)))
		return -1;
	return destination->ops->save_options
		       ? destination->ops->save_options(destination, meta, err)
		       : 0;
}

static int hide_ourselves(struct session *session, struct tc_error *err)
{
	const struct tc_recorders *recorders = session->capture.recorders;
	const size_t most = tc_recorders_count(recorders);
	TC_AUTO_FREE pid_t *pids = tc_allocate((most + 2) * sizeof(*pids), err);
	struct tc_error in_namespace;
	size_t count = 0;

	if (!pids)
		return -1;
	if (session->plan->readers.visible)
		return 0;
	/* Our pids would be those of other tasks. */
	if (tc_tracefs_check_pids(&session->fs, &in_namespace)) {
		if (would_flood(session))
			tc_warn(session->log, "the trace will show its own recorders: %s",
				in_namespace.message);
		return 0;
	}
	pids[count++] = getpid();
	if (session->capture.destination->helper)
		pids[count++] = session->capture.destination->helper;
	for (size_t i = 0; i < most; i++)
		if (tc_recorders_pid(recorders, i))
			pids[count++] = tc_recorders_pid(recorders, i);
	return hide_pids(session, pids, count, err);
}

static int start_recorders(struct session *session, struct tc_error *err)
{
	const struct tc_reader_plan *readers = &session->plan->readers;
	const struct tc_recorder_options options = {
		.sleep_us = readers->sleep_us,
		.priority = readers->priority,
		.poll = readers->poll,
		.no_splice = readers->no_splice,
		.flush_ms = session->capture.destination->flush_ms,
		.sifter = session->capture.destination->sifter,
		.trimmer = session->capture.destination->trimmer,
	};

	return tc_capture_start(&session->capture, &options, err);
}

static int fork_command(struct session *session, struct tc_error *err)
{
	const struct tc_plan *plan = session->plan;

	if (tc_command_fork(&session->command, plan->command, plan->user, err) ||
	    tc_affinity_give_back(&session->capture.affinity, session->command.pid, err))
		return -1;
	return tc_setup_follow(session->setup, session->command.pid, err);
}

/* A signal that came during the set-up gives an empty recording, and the command is not run. */
static int start_tracing(struct session *session, struct tc_error *err)
{
	const struct tc_session_options *options = session->options;
	struct tc_destination *destination = session->capture.destination;

	tc_capture_wait(&session->capture, -1, 0, &session->news);
	if (session->news.stop_signal)
		return 0;
	/* The command is forked first, or it could inherit being hidden. */
	if ((session->plan->command && fork_command(session, err)) ||
	    hide_ourselves(session, err) ||
	    tc_sources_start(options->sources, session->command.pid, err) ||
	    (options->prepared &&
	     options->prepared(options->context, session->setup, session->command.pid, err)))
		return -1;
	if (tc_flight_start(&session->flight, &session->capture, err) ||
	    tc_setup_tracing(session->setup, true, err) ||
	    tc_sources_run(options->sources, TC_SOURCE_STARTED, err))
		return -1;
	if (destination->ops->started)
		destination->ops->started(destination);
	if (session->command.held && tc_command_release(&session->command, err))
		return -1;
	if (options->started)
		options->started(options->context);
	return 0;
}

static void record(struct session *session)
{
	const bool follows = !session->plan->command && tc_followed_any(session->plan);
	struct tc_capture *capture = &session->capture;
	uint64_t checked_at = 0;

	while (!session->news.stop_signal && !capture->cut_short && !capture->destination_done &&
	       !tc_command_reap(&session->command, false)) {
		int timeout = session->news.user_signal ? 0 : tc_flight_timeout(&session->flight);

		if (follows && (timeout < 0 || timeout > FOLLOWED_CHECK_MS))
			timeout = FOLLOWED_CHECK_MS;
		tc_capture_wait(capture, tc_flight_fd(&session->flight), timeout, &session->news);
		tc_flight_attend(&session->flight, capture, &session->news);
		if (!follows || tc_monotonic_ns() - checked_at < FOLLOWED_CHECK_MS * TC_NS_PER_MS)
			continue;
		checked_at = tc_monotonic_ns();
		if (!tc_followed_alive(&session->fs, session->plan))
			return;
	}
}

static void ask_command_to_end(struct session *session)
{
	if (session->command.pid && !session->news.from_terminal)
		kill(session->command.pid, SIGTERM);
}

/* It is never killed outright: the command may be a server in the middle of shutting down. */
static void await_command(struct session *session)
{
	const uint64_t deadline = tc_monotonic_ns() + COMMAND_GRACE_MS * TC_NS_PER_MS;
	struct tc_command *command = &session->command;

	while (command->pid && !tc_command_reap(command, false) && tc_monotonic_ns() < deadline)
		usleep(5000);
	if (command->pid)
		tc_warn(session->log, "%s (pid %d) is still running", command->name, command->pid);
}

static struct tc_ending stop_tracing(struct session *session)
{
	struct tc_capture *capture = &session->capture;
	struct tc_error err;

	if (tc_setup_tracing(session->setup, false, &err))
		tc_capture_cut_short(capture, &err);
	tc_sources_notify(capture->extra_sources, TC_SOURCE_STOP);
	ask_command_to_end(session);
	tc_sources_close(capture->extra_sources);
	tc_capture_drain(capture, session->plan->remote.no_timeout);
	tc_capture_texts(capture, "trace");
	return tc_capture_ending(capture);
}

/* The kernel is put back first: finishing a big file takes long, and needs nothing of it. */
static int conclude(struct session *session, struct tc_session_result *result, struct tc_error *err)
{
	struct tc_ending ending = stop_tracing(session);
	struct tc_error undo_err;
	int not_undone = tc_setup_finish(TC_TAKE(session->setup), &undo_err);

	not_undone |= tc_flight_close(&session->flight, &undo_err);
	if (tc_capture_finish(&session->capture, &ending, &result->summary, &result->finished,
			      err)) {
		if (not_undone)
			tc_warn(session->log, "%s", undo_err.message);
		return -1;
	}
	if (not_undone)
		*err = undo_err;
	return not_undone;
}

static void close_session(struct session *session)
{
	struct tc_error err;

	tc_command_cancel(&session->command);
	tc_sources_close(session->options->sources);
	tc_capture_close(&session->capture);
	tc_setup_abandon(session->setup);
	if (tc_flight_close(&session->flight, &err))
		tc_warn(session->log, "%s", err.message);
	await_command(session);
	tc_tracefs_close(&session->fs);
}

int tc_session_run(const struct tc_plan *plan, struct tc_destination *destination,
		   const struct tc_session_options *options, const struct tc_log *log,
		   struct tc_session_result *result, struct tc_error *err)
{
	static const struct tc_session_options plain;
	struct session session = { .plan = plan,
				   .options = options ? options : &plain,
				   .log = log };
	int status = -1;

	*result = (struct tc_session_result){ 0 };
	if (!tc_capture_open(&session.capture, &session.fs, destination, log, err) &&
	    !set_up_kernel(&session, err) && !start_recorders(&session, err) &&
	    !start_tracing(&session, err)) {
		record(&session);
		tc_flight_end(&session.flight, &session.capture, &session.news);
		status = conclude(&session, result, err);
	}
	close_session(&session);
	result->stop_signal = session.news.stop_signal;
	result->command_status = session.command.ended ? session.command.status : -1;
	return status;
}
